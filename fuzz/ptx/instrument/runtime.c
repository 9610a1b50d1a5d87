// Adds the functions of runtime/ that a module needs, with each @NAME@ in them replaced by its number.
#include "ptx/instrument/rewriter.h"

#include "base/text.h"

#include <stdlib.h>

// The build makes these from the files.
extern const char ptx_runtime_checks[], ptx_runtime_doubts[], ptx_runtime_malloc[], ptx_runtime_free[],
    ptx_runtime_assert[], ptx_runtime_launch_buffer[], ptx_runtime_launch[];

static const struct wrapper {
    const char *wrapped, *name, *text;
} wrappers[] = {
    {"malloc", "$lf_malloc", ptx_runtime_malloc},
    {"free", "$lf_free", ptx_runtime_free},
    {"__assertfail", "$lf_assert", ptx_runtime_assert},
    {"__cudaCDP2GetParameterBufferV2", "$lf_launch_buffer", ptx_runtime_launch_buffer},
    {"__cudaCDP2LaunchDeviceV2", "$lf_launch", ptx_runtime_launch},
};

static const struct wrapper *find_wrapper(const struct ptx_function *function)
{
    for (size_t i = 0; !function->has_body && i < COUNT_OF(wrappers); i++)
        if (text_equal(function->name, wrappers[i].wrapped))
            return &wrappers[i];
    return NULL;
}

const char *runtime_wrapper(const struct ptx_function *function)
{
    const struct wrapper *wrapper = find_wrapper(function);
    return wrapper ? wrapper->name : NULL;
}

bool makes_unknown_addresses(const struct ptx_instruction *instruction)
{
    const struct ptx_function *callee = ptx_callee(instruction);
    if (!callee)
        return instruction->opcode == PTX_OP_MAPA;
    return !callee->has_body && is_system_function(callee) && !find_wrapper(callee) &&
           (strcasestr(callee->name, "malloc") || strstr(callee->name, "GetParameterBuffer"));
}

static bool has_unknown_addresses(const struct ptx_module *module)
{
    for (size_t f = 0; f < module->function_count; f++)
        for (size_t i = 0; i < module->functions[f]->instruction_count; i++)
            if (makes_unknown_addresses(&module->functions[f]->instructions[i]))
                return true;
    return false;
}

// clang-format off
#define NAMED(constant) {#constant, constant}
#define FIELD(type, field) {#type "." #field, offsetof(struct type, field)}
// clang-format on

struct constant {
    const char *name;
    uint64_t value;
};

static const struct constant constants[] = {
    {"FRAME_BYTES", sizeof(struct frame)},
    {"OBJECT_BYTES", sizeof(struct object)},
    {"LISTED_BYTES", sizeof(struct listed_access)},
    NAMED(PTX_GLOBAL),
    NAMED(PTX_SHARED),
    NAMED(PTX_LOCAL),
    NAMED(PTX_CONST),
    NAMED(SLOTS_BASE),
    NAMED(SLOT_BITS),
    NAMED(SLOT_COUNT),
    NAMED(SLOT_CLASSES),
    NAMED(LEAST_SMALL_BITS),
    NAMED(CLASS_INDEX_BITS),
    NAMED(CONTROL_CLASS_TABLES),
    NAMED(CLASS_TABLE_BYTES),
    FIELD(control, slot_classes),
    NAMED(GRANULE_BYTES),
    NAMED(GRANULE_USED),
    NAMED(GRANULE_FIRST),
    NAMED(GRANULE_FREED),
    NAMED(HEAP_GRANULES),
    NAMED(FAULT_OUT_OF_BOUNDS),
    NAMED(FAULT_MISALIGNED),
    NAMED(FAULT_FREED),
    NAMED(FAULT_ASSERT),
    NAMED(FAULT_LAUNCH),
    FIELD(control, slot_bytes),
    FIELD(control, alarm),
    FIELD(control, poison),
    FIELD(control, trust_unknown),
    FIELD(fault_record, claimed),
    FIELD(fault_record, grid),
    FIELD(fault_record, block),
    FIELD(fault_record, shared_bytes),
    FIELD(fault_words, kind),
    FIELD(fault_words, site),
    FIELD(fault_words, address),
    FIELD(fault_words, width),
    FIELD(fault_words, object),
    FIELD(fault_words, object_bytes),
    FIELD(fault_words, offset),
    FIELD(fault_words, thread),
    FIELD(fault_words, block),
    FIELD(listed_access, site),
    FIELD(listed_access, object),
    FIELD(listed_access, doubt),
    FIELD(listed_access, offset),
    FIELD(listed_access, bytes),
    FIELD(listed_access, alignment),
    FIELD(listed_access, space),
    FIELD(listed_access, is_last),
    FIELD(doubt, address),
    FIELD(doubt, start),
    FIELD(doubt, bytes),
    FIELD(doubt, limit),
    FIELD(doubts, listed),
    FIELD(doubts, address),
    FIELD(doubts, width),
    FIELD(doubts, room),
    FIELD(frame, previous),
    FIELD(frame, object_count),
    FIELD(object, start),
    FIELD(object, bytes),
    FIELD(object, subject),
    FIELD(hull, inverted_low),
    FIELD(hull, high),
};

static uint64_t constant_named(const char *name, size_t length, bool is_trusting)
{
    const struct constant computed[] = {
        {"CONTROL", slot_start(CONTROL_SLOT)},
        {"RECORD", CONTROL_ADDRESS(record)},
        {"WORDS", CONTROL_ADDRESS(record.words)},
        {"VARIABLES", PRIVATE_ADDRESS(variables)},
        {"HEAP", PRIVATE_ADDRESS(heap)},
        {"LIVE_GRANULES", PRIVATE_ADDRESS(live_granules)},
        {"GRANULES", PRIVATE_ADDRESS(granules)},
        {"LAUNCH_BUFFERS", PRIVATE_ADDRESS(launch_buffers)},
        {"IS_TRUSTING", is_trusting},
    };
    for (size_t i = 0; i < COUNT_OF(computed) + COUNT_OF(constants); i++) {
        const struct constant *constant =
            i < COUNT_OF(computed) ? &computed[i] : &constants[i - COUNT_OF(computed)];
        if (strncmp(constant->name, name, length) == 0 && !constant->name[length])
            return constant->value;
    }
    abort();
}

// An @ that opens no name is a guard.
static void expand(FILE *out, const char *text, bool is_trusting)
{
    for (; *text; text++) {
        const size_t length = *text == '@' ? strcspn(text + 1, "@ ") : 0;
        if (length && text[length + 1] == '@') {
            fprintf(out, "%" PRIu64, constant_named(text + 1, length, is_trusting));
            text += length + 1;
        } else {
            fputc(*text, out);
        }
    }
}

void emit_runtime(const struct ptx_module *module, FILE *out)
{
    const bool is_trusting = has_unknown_addresses(module);
    expand(out, ptx_runtime_checks, is_trusting);
    expand(out, ptx_runtime_doubts, is_trusting);
    for (size_t i = 0; i < module->function_count; i++) {
        const struct wrapper *wrapper = find_wrapper(module->functions[i]);
        if (wrapper)
            expand(out, wrapper->text, is_trusting);
    }
}
