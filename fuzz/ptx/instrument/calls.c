// Calls. A thread's frames and loop turns follow it through one more parameter of each function.
#include "ptx/instrument/rewriter.h"

#include "base/text.h"

#include <stdlib.h>

// By name alone, so that all modules of a program agree.
bool is_system_function(const struct ptx_function *function)
{
    static const char *const names[] = {"malloc", "free", "vprintf", "vfprintf", "__assertfail", "__profile"};
    static const char *const starts[] = {"__cuda", "__nv_", "cuda", "cnp"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(function->name, names[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(function->name, starts[i]))
            return true;
    return false;
}

bool takes_frame(const struct ptx_function *function)
{
    const bool is_private = function->has_body && function->linkage == PTX_INTERNAL;
    return !function->is_kernel && (is_private || !is_system_function(function));
}

static bool calls_only(const struct ptx_function *function, const bool *allowed)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        const struct ptx_function *callee = ptx_callee(&function->instructions[i]);
        if (function->instructions[i].opcode == PTX_OP_CALL && (!callee || !allowed[callee->index]))
            return false;
    }
    return true;
}

// What an indirect call reaches, or a function of another module, might call back.
bool instrument_may_recurse(const struct ptx_module *module)
{
    bool *is_finite = memory_allocate(module->function_count, sizeof *is_finite), may_recurse = false;
    for (bool changed = true; changed;) {
        changed = may_recurse = false;
        for (size_t i = 0; i < module->function_count; i++) {
            const struct ptx_function *function = module->functions[i];
            if (!is_finite[i] &&
                (function->has_body ? calls_only(function, is_finite) : !takes_frame(function)))
                changed = is_finite[i] = true;
            may_recurse |= !is_finite[i] && function->has_body && !function->is_kernel;
        }
    }
    free(is_finite);
    return may_recurse;
}

static struct ptx_function with_parameter(struct arena *arena, const struct ptx_function *function,
                                          const struct ptx_variable *added)
{
    struct ptx_function copy = *function;
    const struct ptx_variable **parameters =
        arena_allocate(arena, ++copy.parameter_count, sizeof *parameters);
    for (size_t i = 0; i < function->parameter_count; i++)
        parameters[i] = function->parameters[i];
    parameters[function->parameter_count] = added;
    copy.parameters = parameters;
    return copy;
}

struct ptx_function with_frame_parameter(struct arena *arena, const struct ptx_function *function)
{
    static const struct ptx_variable caller = {.name = "%lf_caller", .space = PTX_REG, .type = PTX_B64};
    return takes_frame(function) ? with_parameter(arena, function, &caller) : *function;
}

static struct ptx_operand with_item(struct arena *arena, const struct ptx_operand *list, const char *added)
{
    struct ptx_operand *items = arena_allocate(arena, list->item_count + 1, sizeof *items);
    for (size_t i = 0; i < list->item_count; i++)
        items[i] = list->items[i];
    items[list->item_count] = (struct ptx_operand){.kind = PTX_OPERAND_SPECIAL, .name = added};
    return (struct ptx_operand){.kind = PTX_OPERAND_LIST, .items = items, .item_count = list->item_count + 1};
}

// call (results)?, callee, (arguments)?, targets?
// `callee` is NULL to keep the original.
static void print_with_argument(FILE *out, const struct ptx_instruction *call, const char *callee,
                                const char *argument)
{
    static const struct ptx_variable unnamed = {.name = "_", .space = PTX_REG, .type = PTX_B64};
    struct arena arena = {0};
    struct ptx_operand operands[4];
    struct ptx_function prototype;
    const struct ptx_operand *next = call->operands, *end = next + call->operand_count;
    size_t count = 0;
    if (next < end && next->kind == PTX_OPERAND_LIST)
        operands[count++] = *next++;
    if (next < end)
        operands[count++] = *next++;
    if (callee && count)
        operands[count - 1].name = callee;
    operands[count++] = with_item(
        &arena, next < end && next->kind == PTX_OPERAND_LIST ? next++ : &(struct ptx_operand){0}, argument);
    if (next < end)
        operands[count++] = *next;
    if (next < end && next->function) {
        prototype = with_parameter(&arena, next->function, &unnamed);
        operands[count - 1].function = &prototype;
    }

    struct ptx_instruction copy = *call;
    copy.operands = operands;
    copy.operand_count = count;
    ptx_print_instruction(out, &copy);
    arena_release(&arena);
}

void rewrite_call(struct rewriter *rewriter, const struct ptx_instruction *call)
{
    FILE *out = rewriter->hot;
    const struct ptx_function *callee = ptx_callee(call);
    if (!callee || takes_frame(callee)) {
        rewriter->needs_frame = true;
        rewriter->most_doubts = GROUP_SPANS;
        emit(out, "st.u64 [%%lf_frame+%zu], %%lf_turns;", offsetof(struct frame, turns));
        print_with_argument(out, call, NULL, "%lf_frame");
        emit(out, "ld.u64 %%lf_turns, [%%lf_frame+%zu];", offsetof(struct frame, turns));
    } else if (runtime_wrapper(callee)) {
        emit(out, "or.b64 %%lf_who, %%lf_kernel, %u;",
             add_subject(rewriter->instrumenter, (struct subject){.instruction = call}));
        print_with_argument(out, call, runtime_wrapper(callee), "%lf_who");
    } else {
        ptx_print_instruction(out, call);
    }
}
