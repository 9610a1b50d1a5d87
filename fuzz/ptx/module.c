// Questions about a parsed module.
#include "ptx/module.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

void ptx_module_destroy(struct ptx_module *module)
{
    if (module)
        arena_release(&module->arena);
    free(module);
}

const char *ptx_space_name(enum ptx_space space)
{
    static const char *const names[] = {
        [PTX_GENERIC] = "generic", [PTX_GLOBAL] = "global", [PTX_SHARED] = "shared", [PTX_LOCAL] = "local",
        [PTX_CONST] = "const",     [PTX_PARAM] = "param",   [PTX_REG] = "reg",
    };
    return names[space];
}

const char *ptx_linkage_directive(enum ptx_linkage linkage)
{
    static const char *const directives[] = {
        [PTX_INTERNAL] = "",      [PTX_VISIBLE] = ".visible", [PTX_WEAK] = ".weak",
        [PTX_EXTERN] = ".extern", [PTX_COMMON] = ".common",
    };
    return directives[linkage];
}

bool ptx_has(const struct ptx_instruction *instruction, const char *modifier)
{
    for (size_t i = 0; i < instruction->modifier_count; i++)
        if (text_equal(instruction->modifiers[i], modifier))
            return true;
    return false;
}

const struct ptx_function *ptx_find_function(const struct ptx_module *module, const char *name)
{
    for (size_t i = 0; i < module->function_count; i++)
        if (text_equal(module->functions[i]->name, name))
            return module->functions[i];
    return NULL;
}

const struct ptx_function *ptx_callee(const struct ptx_instruction *instruction)
{
    if (instruction->opcode != PTX_OP_CALL)
        return NULL;
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_FUNCTION)
            return instruction->operands[i].function;
    return NULL;
}

const struct ptx_operand *ptx_branch_targets(const struct ptx_instruction *instruction, size_t *count)
{
    if (instruction->opcode == PTX_OP_BRX && instruction->operand_count == 2) {
        *count = instruction->operands[1].item_count;
        return instruction->operands[1].items;
    }
    *count = instruction->opcode == PTX_OP_BRA ? instruction->operand_count : 0;
    return instruction->operands;
}

const struct ptx_variable *ptx_named_variable(const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_ADDRESS)
        operand = operand->items;
    return operand->kind == PTX_OPERAND_VARIABLE ? operand->variable : NULL;
}

bool ptx_writes_first_operand(const struct ptx_instruction *instruction)
{
    if (!instruction->operand_count || instruction->operands[0].kind == PTX_OPERAND_ADDRESS)
        return false;
    switch (instruction->opcode) {
    case PTX_OP_BAR:
    case PTX_OP_BARRIER:
        return ptx_has(instruction, "red");
    case PTX_OP_CALL:
        return instruction->operands[0].kind == PTX_OPERAND_LIST;
    case PTX_OP_BRA:
    case PTX_OP_BRX:
    case PTX_OP_NANOSLEEP:
    case PTX_OP_STACKRESTORE:
        return false;
    default:
        return true;
    }
}

struct search {
    bool *reached;
    bool has_indirect_call;
    ARRAY(const struct ptx_function *) waiting;
};

static void reach(struct search *search, const struct ptx_function *function)
{
    if (!function || search->reached[function->index])
        return;
    search->reached[function->index] = true;
    ARRAY_PUSH(search->waiting, function);
}

static void reach_if_pointed_to(struct search *search, const struct ptx_function *function)
{
    if (function && !function->is_kernel)
        reach(search, function);
}

// An indirect call may go to any function whose address is taken.
static void reach_all_pointed_to(struct search *search, const struct ptx_module *module)
{
    for (size_t i = 0; i < module->variable_count; i++)
        for (size_t r = 0; r < module->variables[i]->relocation_count; r++)
            reach_if_pointed_to(search, module->variables[i]->relocations[r].function);
    for (size_t f = 0; f < module->function_count; f++)
        for (size_t i = 0; i < module->functions[f]->instruction_count; i++) {
            const struct ptx_instruction *instruction = &module->functions[f]->instructions[i];
            if (instruction->opcode == PTX_OP_MOV && instruction->operand_count == 2 &&
                instruction->operands[1].kind == PTX_OPERAND_FUNCTION)
                reach_if_pointed_to(search, instruction->operands[1].function);
        }
}

bool *ptx_reachable(const struct ptx_function *function)
{
    struct search search = {.reached = memory_allocate(function->module->function_count, sizeof(bool))};
    reach(&search, function);
    while (search.waiting.count) {
        const struct ptx_function *caller = search.waiting.items[--search.waiting.count];
        for (size_t i = 0; i < caller->instruction_count; i++) {
            const struct ptx_function *callee = ptx_callee(&caller->instructions[i]);
            reach(&search, callee);
            if (caller->instructions[i].opcode == PTX_OP_CALL && !callee && !search.has_indirect_call) {
                search.has_indirect_call = true;
                reach_all_pointed_to(&search, function->module);
            }
        }
    }
    free(search.waiting.items);
    return search.reached;
}

// Lays out behind `bytes` the shared variables that the function names and that are not yet `counted`.
static uint64_t add_shared_bytes(uint64_t bytes, const struct ptx_function *function, bool *counted)
{
    bool *counted_here = memory_allocate(function->variable_count, sizeof(bool));
    for (size_t i = 0; i < function->instruction_count; i++)
        for (size_t o = 0; o < function->instructions[i].operand_count; o++) {
            const struct ptx_variable *variable = ptx_named_variable(&function->instructions[i].operands[o]);
            if (!variable || variable->space != PTX_SHARED || !variable->bytes)
                continue;
            bool *is_counted = &(variable->owner ? counted_here : counted)[variable->index];
            if (!*is_counted)
                bytes = align_up(bytes, variable->alignment) + variable->bytes;
            *is_counted = true;
        }
    free(counted_here);
    return bytes;
}

uint64_t ptx_static_shared_bytes(const struct ptx_function *kernel)
{
    const struct ptx_module *module = kernel->module;
    bool *reached = ptx_reachable(kernel);
    bool *counted = memory_allocate(module->variable_count, sizeof(bool));
    uint64_t bytes = 0;
    for (size_t i = 0; i < module->function_count; i++)
        if (reached[i])
            bytes = add_shared_bytes(bytes, module->functions[i], counted);
    free(counted);
    free(reached);
    return bytes;
}

// nvcc reaches its headers through its own folder, though it names some by their real paths. Distributions
// put them among the system's.
bool ptx_is_toolkit_header(const char *file)
{
    static const char *const folders[] = {
        "/bin/../",         "-linux/include/",    "/include/cccl/",   "/include/cub/",
        "/include/thrust/", "/include/cuda/std/", "/include/cuda/__", "/include/cooperative_groups"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    return text_starts_with(file, "/usr/include/") ||
           (text_starts_with(file, "/usr/local/cuda") && strstr(file, "/include/"));
}

// The intrinsics are in headers such as sm_32_intrinsics.hpp and device_atomic_functions.hpp.
bool ptx_is_library_code(const struct ptx_instruction *instruction)
{
    for (const struct ptx_location *at = instruction->location; at && ptx_is_toolkit_header(at->file);
         at = at->inlined_at)
        if (!text_starts_with(basename(at->file), "sm_") && !text_starts_with(basename(at->file), "device_"))
            return true;
    return false;
}

// Other compilers for Python, such as Numba, leave the block's size open.
bool ptx_is_from_triton(const struct ptx_function *kernel)
{
    for (size_t i = 0; kernel->required_threads[0] && i < kernel->instruction_count; i++)
        if (kernel->instructions[i].location && kernel->instructions[i].location->file)
            return text_ends_with(kernel->instructions[i].location->file, ".py");
    return false;
}

const struct ptx_location *ptx_own_location(const struct ptx_instruction *instruction)
{
    const struct ptx_location *own = instruction->location;
    while (own && ptx_is_toolkit_header(own->file))
        own = own->inlined_at;
    return own;
}

const struct ptx_function *ptx_reachable_unread(const struct ptx_function *function)
{
    const struct ptx_function *unread = NULL;
    bool *reached = ptx_reachable(function);
    for (size_t i = 0; i < function->module->function_count; i++)
        if (reached[i] && function->module->functions[i]->why_unread)
            unread = function->module->functions[i];
    free(reached);
    return unread;
}
