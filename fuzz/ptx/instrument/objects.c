// The memory outside the slots: tells the checks where it is, and poisons it while it is fresh.
#include "ptx/instrument/rewriter.h"

#include "base/text.h"

#include <stdlib.h>

// Devices since sm_80 add so much to each block, whatever the PTX was compiled for. Cooperative groups use
// it.
enum { RESERVED_SHARED_BYTES = 1024 };
// All of a thread's local memory, as alloca leaves no trace of its bounds.
enum { STACK_WINDOW_BYTES = 1 << 24 };

enum ptx_space space_of_address(const struct ptx_variable *variable)
{
    return variable->space == PTX_PARAM && variable->owner && !variable->owner->is_kernel ? PTX_LOCAL
                                                                                          : variable->space;
}

bool is_dynamic_shared(const struct ptx_variable *variable)
{
    return variable->space == PTX_SHARED && !variable->bytes;
}

void emit_generic_address(FILE *out, const char *to, const struct ptx_variable *variable)
{
    emit(out, "mov.u64 %s, %s;", to, PTX_NAME(variable));
    emit(out, "cvta.%s.u64 %s, %s;", ptx_space_name(space_of_address(variable)), to, to);
}

void emit_size(FILE *out, const char *to, const struct ptx_variable *variable)
{
    if (is_dynamic_shared(variable)) {
        emit(out, "mov.u32 %%lf_word, %%dynamic_smem_size;");
        emit(out, "cvt.u64.u32 %s, %%lf_word;", to);
    } else {
        emit(out, "mov.u64 %s, %" PRIu64 ";", to, variable->bytes);
    }
}

static void list_once(variable_list *list, const struct ptx_variable *variable)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == variable)
            return;
    ARRAY_PUSH(*list, variable);
}

// A parameter counts only if its address is taken.
void list_named_variables(const struct ptx_function *function, enum ptx_space space, variable_list *list)
{
    for (size_t i = 0; i < function->instruction_count; i++)
        for (size_t o = 0; o < function->instructions[i].operand_count; o++) {
            const struct ptx_operand *operand = &function->instructions[i].operands[o];
            const struct ptx_variable *variable = ptx_named_variable(operand);
            if (variable && space_of_address(variable) == space &&
                (variable->space != PTX_PARAM || operand->kind == PTX_OPERAND_VARIABLE))
                list_once(list, variable);
        }
}

// What the code of a function or a kernel may use beyond its variables.
struct extras {
    bool stack, shared_window, generic_parameters;
    const char *reserved_shared; // the special register that says where it is, or NULL
};

static void find_extras(const struct ptx_function *function, struct extras *extras)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        const struct ptx_instruction *instruction = &function->instructions[i];
        const struct ptx_function *callee = ptx_callee(instruction);
        const struct ptx_operand *source = instruction->operand_count == 2 ? &instruction->operands[1] : NULL;
        extras->stack |= instruction->opcode == PTX_OP_ALLOCA;
        extras->generic_parameters |= instruction->opcode == PTX_OP_CVTA && instruction->space == PTX_PARAM;
        // Code in another module has shared variables of its own.
        extras->shared_window |=
            instruction->opcode == PTX_OP_CALL && (!callee || (!callee->has_body && takes_frame(callee)));
        if (source && source->kind == PTX_OPERAND_SPECIAL &&
            text_starts_with(source->name, "%reserved_smem")) {
            extras->shared_window |=
                extras->reserved_shared && !text_equal(extras->reserved_shared, source->name);
            extras->reserved_shared = source->name;
        }
    }
}

// A kernel answers for the shared memory of its callees, as pointers to it outlive their calls.
static struct extras list_objects(const struct ptx_function *function, variable_list *objects)
{
    struct extras extras = {0};
    list_named_variables(function, PTX_LOCAL, objects);
    if (!function->is_kernel)
        return extras;
    bool *reached = ptx_reachable(function);
    for (size_t i = 0; i < function->module->function_count; i++)
        if (reached[i]) {
            list_named_variables(function->module->functions[i], PTX_SHARED, objects);
            find_extras(function->module->functions[i], &extras);
        }
    free(reached);
    if (extras.generic_parameters)
        list_named_variables(function, PTX_PARAM, objects);
    return extras;
}

// Stores `unit` bytes of poison at a time, from %lf_offset on while they fit, `stride` units apart.
static void emit_fill(FILE *out, const struct ptx_variable *variable, uint32_t unit, const char *stride)
{
    emit(out, "{\n$lf_fill:\n.pragma \"nounroll\";");
    emit(out, "add.u64 %%lf_wide, %%lf_offset, %u;", unit);
    emit(out, "setp.gt.u64 %%lf_test, %%lf_wide, %%lf_size;");
    emit(out, "@%%lf_test bra $lf_filled;");
    emit(out, "add.u64 %%lf_wide, %%lf_start, %%lf_offset;");
    emit(out, "st.%s.u%u [%%lf_wide], %%lf_poison;", ptx_space_name(variable->space), 8 * unit);
    emit(out, "mad.wide.u32 %%lf_offset, %s, %u, %%lf_offset;", stride, unit);
    emit(out, "bra $lf_fill;\n$lf_filled:\n}");
}

// The threads of a block share the work on shared memory.
static void poison(FILE *out, const struct ptx_variable *variable)
{
    const char *first = variable->space == PTX_SHARED ? "%lf_thread" : "0";
    const char *stride = variable->space == PTX_SHARED ? "%lf_threads" : "1";
    const bool has_words = variable->alignment >= sizeof(uint32_t);
    emit(out, "mov.u64 %%lf_start, %s;", PTX_NAME(variable));
    emit_size(out, "%lf_size", variable);
    if (has_words) {
        emit(out, "mul.wide.u32 %%lf_offset, %s, 4;", first);
        emit_fill(out, variable, sizeof(uint32_t), stride);
    }
    if (!has_words || !variable->bytes || variable->bytes % sizeof(uint32_t)) {
        emit(out, "and.b64 %%lf_offset, %%lf_size, %d;", has_words ? -4 : 0);
        emit(out, "mad.wide.u32 %%lf_offset, %s, 1, %%lf_offset;", first);
        emit_fill(out, variable, 1, stride);
    }
}

static void poison_all(FILE *out, const variable_list *objects)
{
    bool has_shared = false;
    emit_linear(out, "tid", "%lf_thread", "%lf_threads");
    emit(out, "ld.global.nc.u32 %%lf_poison, [%%lf_control+%zu];", offsetof(struct control, poison));
    for (size_t i = 0; i < objects->count; i++) {
        if (objects->items[i]->space != PTX_PARAM)
            poison(out, objects->items[i]);
        has_shared |= objects->items[i]->space == PTX_SHARED;
    }
    if (has_shared)
        emit(out, "bar.sync 0;"); // no thread has branched yet
}

// Writes the object at %lf_start, of %lf_size bytes, into the list at %lf_frame.
static void store_object(FILE *out, size_t index, uint32_t subject)
{
    const size_t at = sizeof(struct frame) + index * sizeof(struct object);
    emit(out, "st.u64 [%%lf_frame+%zu], %%lf_start;", at + offsetof(struct object, start));
    emit(out, "st.u64 [%%lf_frame+%zu], %%lf_size;", at + offsetof(struct object, bytes));
    emit(out, "st.u64 [%%lf_frame+%zu], %u;", at + offsetof(struct object, subject), subject);
}

static void store_variable(struct instrumenter *instrumenter, FILE *out, size_t index,
                           const struct ptx_variable *variable)
{
    emit_generic_address(out, "%lf_start", variable);
    emit_size(out, "%lf_size", variable);
    store_object(out, index, add_subject(instrumenter, (struct subject){.variable = variable}));
}

// Memory that no variable declares: %lf_size bytes of a space, from the 32-bit address `start`.
static void store_undeclared(FILE *out, size_t index, enum ptx_space space, const char *start)
{
    emit(out, "mov.u32 %%lf_word, %s;", start);
    emit(out, "cvt.u64.u32 %%lf_start, %%lf_word;");
    emit(out, "cvta.%s.u64 %%lf_start, %%lf_start;", ptx_space_name(space));
    store_object(out, index, 0);
}

static void store_extras(FILE *out, size_t index, struct extras extras)
{
    if (extras.reserved_shared) {
        emit(out, "mov.u64 %%lf_size, %d;", RESERVED_SHARED_BYTES);
        store_undeclared(out, index++, PTX_SHARED, extras.reserved_shared);
    }
    if (extras.shared_window) {
        emit(out, "mov.u32 %%lf_word, %%total_smem_size;");
        emit(out, "mad.wide.u32 %%lf_size, %%lf_word, 1, %d;", RESERVED_SHARED_BYTES);
        store_undeclared(out, index++, PTX_SHARED, "0");
    }
    if (extras.stack) {
        emit(out, "mov.u64 %%lf_size, %d;", STACK_WINDOW_BYTES);
        store_undeclared(out, index, PTX_LOCAL, "0");
    }
}

static void push_frame(const struct rewriter *rewriter, FILE *out, const variable_list *objects,
                       struct extras extras)
{
    const size_t count =
        objects->count + (extras.reserved_shared != NULL) + extras.shared_window + extras.stack;
    emit(out, ".local .align 8 .b8 $lf_own_frame[%zu];",
         sizeof(struct frame) + count * sizeof(struct object));
    emit(out, "mov.u64 %%lf_wide, %%lf_frame;");
    emit(out, "mov.u64 %%lf_frame, $lf_own_frame;");
    emit(out, "cvta.local.u64 %%lf_frame, %%lf_frame;");
    emit(out, "st.u64 [%%lf_frame+%zu], %%lf_wide;", offsetof(struct frame, previous));
    emit(out, "st.u64 [%%lf_frame+%zu], %zu;", offsetof(struct frame, object_count), count);
    emit(out, "st.u64 [%%lf_frame+%zu], %%lf_kernel;", offsetof(struct frame, kernel));
    emit(out, "st.u64 [%%lf_frame+%zu], %%lf_doubts;", offsetof(struct frame, doubts));
    for (size_t i = 0; i < objects->count; i++)
        store_variable(rewriter->instrumenter, out, i, objects->items[i]);
    store_extras(out, objects->count, extras);
}

void prepare_objects(const struct rewriter *rewriter, FILE *out)
{
    variable_list objects = {0};
    const struct extras extras = list_objects(rewriter->function, &objects);
    const bool has_caller = takes_frame(rewriter->function);
    if (has_caller)
        emit(out, "mov.u64 %%lf_frame, %%lf_caller;");
    else
        emit(out, "mov.u64 %%lf_frame, %" PRIu64 ";", PRIVATE_ADDRESS(variables));
    if (rewriter->needs_frame && (objects.count || !has_caller))
        push_frame(rewriter, out, &objects, extras);
    if (objects.count)
        poison_all(out, &objects);
    free(objects.items);
}

static void list_lasting(variable_list *list, const struct ptx_variable *const *variables, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if ((variables[i]->space == PTX_GLOBAL || variables[i]->space == PTX_CONST) &&
            variables[i]->linkage != PTX_EXTERN)
            ARRAY_PUSH(*list, variables[i]);
}

// The first gap in the private memory's list that has room.
static uint32_t find_room(const struct instrumenter *instrumenter, size_t count)
{
    uint32_t first = 0;
    for (size_t i = 0; i < instrumenter->modules.count;) {
        const struct rewritten_module *other = &instrumenter->modules.items[i++];
        if (first < other->end_variable && other->first_variable < first + count) {
            first = other->end_variable;
            i = 0;
        }
    }
    return first;
}

void emit_registrar(struct instrumenter *instrumenter, struct rewritten_module *rewritten, FILE *out)
{
    const struct ptx_module *module = rewritten->module;
    variable_list variables = {0};
    list_lasting(&variables, module->variables, module->variable_count);
    for (size_t i = 0; i < module->function_count; i++)
        list_lasting(&variables, module->functions[i]->variables, module->functions[i]->variable_count);
    if (!variables.count)
        return;

    rewritten->end_variable = rewritten->first_variable = find_room(instrumenter, variables.count);
    TEXT_SET(rewritten->registrar, "lanefuzz_register_%u", rewritten->first_variable);
    emit(out, "\n.visible .entry %s()\n{\n.reg .b64 %%lf_frame, %%lf_start, %%lf_size;",
         rewritten->registrar);
    emit(out, "mov.u64 %%lf_frame, %" PRIu64 ";", PRIVATE_ADDRESS(variables));
    for (size_t i = 0; i < variables.count; i++)
        store_variable(instrumenter, out, rewritten->end_variable++, variables.items[i]);
    emit(out, "red.global.max.u64 [%%lf_frame+%zu], %u;", offsetof(struct frame, object_count),
         rewritten->end_variable);
    emit(out, "ret;\n}");
    free(variables.items);
}
