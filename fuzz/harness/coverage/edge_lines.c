#include "harness/coverage/edge_lines.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"

#include <fcntl.h>
#include <jansson.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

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

static uint32_t add_module(json_t *files, uint32_t first_edge, const struct ptx_module *module)
{
    uint32_t count = 0;
    for (size_t i = 0; i < module->function_count; i++)
        if (module->functions[i]->edge)
            count += add_function(files, first_edge, module->functions[i]);
    return count;
}

// Takes over `files`.
static bool save(json_t *files, const char *path, struct error *error)
{
    char *text = memory_require(json_dumps(files, JSON_COMPACT));
    const bool ok = file_write_quickly(path, text, strlen(text), error);
    free(text);
    json_decref(files);
    return ok;
}

bool edge_lines_write(struct device *device, const char *path, uint32_t *count, struct error *error)
{
    json_t *files = json_object();
    *count = 0;
    for (size_t i = 0; i < device_module_count(device); i++) {
        struct numbering numbering;
        const struct ptx_module *module = device_module(device, i, &numbering);
        *count += add_module(files, numbering.first_edge, module);
    }
    return save(files, path, error);
}

// A file from before the campaign's first module is an earlier session's.
static json_t *load(const struct shared_memory *shared)
{
    json_t *files = shared->edge_end ? json_load_file(shared->edge_lines, 0, NULL) : NULL;
    return files ? files : json_object();
}

bool edge_lines_add(struct device *device, struct shared_memory *shared, struct error *error)
{
    char path[sizeof shared->edge_lines];
    TEXT_SET(path, "%s", shared->edge_lines);
    const int folder = open(dirname(path), O_RDONLY | O_CLOEXEC);
    flock(folder, LOCK_EX);
    json_t *files = NULL;
    for (size_t i = 0, count = device_module_count(device); i < count; i++) {
        struct numbering numbering;
        const struct ptx_module *module = device_module(device, i, &numbering);
        if (!module->edge_count ||
            atomic_exchange(&shared->described[numbering.first_edge % SHARED_EDGES], true))
            continue;
        files = files ? files : load(shared);
        shared->edge_count += add_module(files, numbering.first_edge, module);
        shared->edge_end = MAX(shared->edge_end, numbering.first_edge + module->edge_count);
    }
    const bool ok = !files || save(files, shared->edge_lines, error);
    close(folder);
    return ok;
}
