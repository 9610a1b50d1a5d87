// Rewrites whole modules, and remembers what their fault records will refer to.
#include "ptx/instrument/rewriter.h"

#include <stdlib.h>

enum {
    MAX_EDGES = CONTROL_COMPARES - CONTROL_EDGES,
    MAX_COMPARES = (CONTROL_PRIVATE - CONTROL_COMPARES) / sizeof(struct operands),
};

struct instrumenter *instrumenter_create(void)
{
    struct instrumenter *instrumenter = memory_allocate(1, sizeof *instrumenter);
    add_subject(instrumenter, (struct subject){0});
    return instrumenter;
}

void instrumenter_destroy(struct instrumenter *instrumenter)
{
    if (!instrumenter)
        return;
    while (instrumenter->modules.count)
        instrument_forget(instrumenter, instrumenter->modules.items[0].module);
    free(instrumenter->modules.items);
    free(instrumenter->subjects.items);
    free(instrumenter);
}

static bool fits(uint64_t count, uint32_t limit, const char *what, struct error *error)
{
    return count <= limit ||
           error_set(error,
                     "the kernels have more than the limit of %u %s; build fewer of them into one target",
                     limit, what);
}

const char *instrument_module(struct instrumenter *instrumenter, const struct ptx_module *module,
                              struct numbering numbering, bool is_linked, struct error *error)
{
    if (!fits((uint64_t)numbering.first_edge + module->edge_count, MAX_EDGES, "branch edges", error) ||
        !fits((uint64_t)numbering.first_compare + module->compare_count, MAX_COMPARES, "comparisons", error))
        return NULL;

    struct rewritten_module rewritten = {.module = module,
                                         .numbering = numbering,
                                         .is_linked = is_linked,
                                         .needs_all_threads = needs_all_threads(module)};
    rewritten.functions = memory_allocate(module->function_count, sizeof *rewritten.functions);
    rewritten.first_subject = instrumenter->subjects.count;
    find_lone_kernels(&rewritten);
    struct stream out;
    stream_open(&out);
    emit_opening(out.file, module, NULL, false);
    instrumenter->uses_heap |= ptx_find_function(module, "malloc") != NULL;
    for (size_t i = 0; i < module->function_count; i++) {
        struct rewritten_function *function = &rewritten.functions[i];
        function->start = ftell(out.file);
        if (module->functions[i]->has_body)
            function->unchecked = rewrite_function(instrumenter, &rewritten, module->functions[i], out.file);
        function->end = ftell(out.file);
    }
    rewritten.registrar_start = ftell(out.file);
    emit_registrar(instrumenter, &rewritten, out.file);
    rewritten.end_subject = instrumenter->subjects.count;
    rewritten.text = stream_close(&out);
    ARRAY_PUSH(instrumenter->modules, rewritten);
    return fits(rewritten.end_variable, MAX_VARIABLES, "global and constant variables", error)
               ? rewritten.text
               : NULL;
}

const struct rewritten_module *find_rewritten(const struct instrumenter *instrumenter,
                                              const struct ptx_module *module)
{
    for (size_t i = 0; i < instrumenter->modules.count; i++)
        if (instrumenter->modules.items[i].module == module)
            return &instrumenter->modules.items[i];
    return NULL;
}

struct device_range instrument_forget(struct instrumenter *instrumenter, const struct ptx_module *module)
{
    const struct rewritten_module *found = find_rewritten(instrumenter, module);
    if (!found)
        return (struct device_range){0};
    const struct rewritten_module gone = *found;
    instrumenter->modules.items[found - instrumenter->modules.items] =
        instrumenter->modules.items[--instrumenter->modules.count];
    free(gone.text);
    free(gone.functions);

    for (size_t i = gone.first_subject; i < gone.end_subject; i++)
        instrumenter->subjects.items[i] = (struct subject){0};
    instrumenter->subjects.count = 1;
    for (size_t i = 0; i < instrumenter->modules.count; i++)
        instrumenter->subjects.count =
            MAX(instrumenter->subjects.count, instrumenter->modules.items[i].end_subject);

    const uint32_t count = gone.end_variable > MAX_VARIABLES ? 0 : gone.end_variable - gone.first_variable;
    return (struct device_range){PRIVATE_ADDRESS(objects) + gone.first_variable * sizeof(struct object),
                                 count * sizeof(struct object)};
}

const char *instrument_registrar(const struct instrumenter *instrumenter, const struct ptx_module *module)
{
    const struct rewritten_module *rewritten = find_rewritten(instrumenter, module);
    return rewritten && *rewritten->registrar ? rewritten->registrar : NULL;
}

typedef ARRAY(const struct ptx_function *) function_list;

// Adds what other modules define under the declaration's name, unless the list has it.
static void list_definitions(const struct instrumenter *instrumenter, const struct ptx_function *declaration,
                             function_list *list)
{
    for (size_t m = 0; m < instrumenter->modules.count; m++) {
        const struct ptx_function *found =
            ptx_find_function(instrumenter->modules.items[m].module, declaration->name);
        bool is_new = found && found->has_body && found->linkage != PTX_INTERNAL;
        for (size_t i = 0; is_new && i < list->count; i++)
            is_new = list->items[i] != found;
        if (is_new)
            ARRAY_PUSH(*list, found);
    }
}

const struct ptx_instruction *instrument_unchecked(const struct instrumenter *instrumenter,
                                                   const struct ptx_function *kernel)
{
    const struct ptx_instruction *unchecked = NULL;
    function_list entries = {0};
    ARRAY_PUSH(entries, kernel);
    for (size_t next = 0; next < entries.count && !unchecked; next++) {
        const struct ptx_module *module = entries.items[next]->module;
        const struct rewritten_module *rewritten = find_rewritten(instrumenter, module);
        bool *reached = ptx_reachable(entries.items[next]);
        for (size_t i = 0; rewritten && i < module->function_count && !unchecked; i++) {
            unchecked = reached[i] ? rewritten->functions[i].unchecked : NULL;
            if (reached[i] && !module->functions[i]->has_body)
                list_definitions(instrumenter, module->functions[i], &entries);
        }
        free(reached);
    }
    free(entries.items);
    return unchecked;
}
