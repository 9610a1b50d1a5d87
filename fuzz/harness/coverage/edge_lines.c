#include "harness/coverage/edge_lines.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"

#include <jansson.h>
#include <stdlib.h>

static void add_location(json_t *files, uint32_t edge, const struct ptx_location *location)
{
    for (; location; location = location->inlined_at) {
        if (!location->line || !location->file)
            continue;
        json_t *pairs = json_object_get(files, location->file);
        if (!pairs && json_object_set_new(files, location->file, pairs = json_array()) != 0)
            continue; // the name is not UTF-8
        json_array_append_new(pairs, json_pack("[II]", (json_int_t)edge, (json_int_t)location->line));
    }
}

static bool is_jump(const struct ptx_instruction *instruction)
{
    return instruction->opcode == PTX_OP_BRA && instruction->operands[0].kind == PTX_OPERAND_LABEL;
}

// Follows the code from `index` to the next choice.
static void add_stretch(json_t *files, uint32_t edge, const struct ptx_function *function, size_t index)
{
    const struct ptx_location *previous = NULL;
    for (size_t steps = 0; index < function->instruction_count && steps < function->instruction_count;
         steps++) {
        const struct ptx_instruction *instruction = &function->instructions[index];
        if (instruction->location != previous)
            add_location(files, edge, previous = instruction->location);
        const enum ptx_opcode opcode = instruction->opcode;
        const bool leaves = opcode == PTX_OP_RET || opcode == PTX_OP_EXIT || opcode == PTX_OP_TRAP;
        if (instruction->edge || (leaves && !instruction->guard))
            return;
        index = is_jump(instruction) ? (size_t)instruction->operands[0].value : index + 1;
    }
}

// Returns the function's count of edges.
static uint32_t add_function(json_t *files, uint32_t first_edge, const struct ptx_function *function)
{
    uint32_t count = 1;
    add_stretch(files, first_edge + function->edge, function, 0);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const struct ptx_instruction *instruction = &function->instructions[i];
        if (!instruction->edge)
            continue;
        if (is_jump(instruction))
            add_stretch(files, first_edge + instruction->edge, function, instruction->operands[0].value);
        add_stretch(files, first_edge + instruction->edge + 1, function, i + 1);
        count += 2;
    }
    return count;
}

bool edge_lines_write(struct device *device, const char *path, uint32_t *count, struct error *error)
{
    json_t *files = json_object();
    *count = 0;
    for (size_t i = 0; i < device_module_count(device); i++) {
        struct numbering numbering;
        const struct ptx_module *module = device_module(device, i, &numbering);
        for (size_t j = 0; j < module->function_count; j++)
            if (module->functions[j]->edge)
                *count += add_function(files, numbering.first_edge, module->functions[j]);
    }
    char *text = memory_require(json_dumps(files, JSON_COMPACT));
    const bool ok = file_write_quickly(path, text, strlen(text), error);
    free(text);
    json_decref(files);
    return ok;
}
