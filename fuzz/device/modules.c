#include "device/modules.h"

#include "base/random.h"
#include "base/text.h"
#include "device/fatbin.h"
#include "device/names.h"

#include <stdlib.h>

// Room that is never touched costs nothing.
enum { MAX_EDGES = 1 << 22, MAX_COMPARES = 1 << 20 };

void modules_create(struct modules *modules)
{
    *modules =
        (struct modules){.last_architecture = UINT32_MAX,
                         .feedback = {.edges = memory_allocate(MAX_EDGES, sizeof(uint8_t)),
                                      .compares = memory_allocate(MAX_COMPARES, sizeof(struct operands))}};
}

static struct kernel *find_kernel(const struct module *module, const char *name)
{
    for (size_t i = 0; i < module->kernels.count; i++)
        if (text_equal(module->kernels.items[i]->name, name))
            return module->kernels.items[i];
    return NULL;
}

static struct kernel *add_kernel(struct module *module, const char *name, const struct ptx_function *function)
{
    struct kernel *kernel = memory_allocate(1, sizeof *kernel);
    *kernel = (struct kernel){.module = module, .name = text_format("%s", name), .function = function};
    name_as_written(kernel->short_name, sizeof kernel->short_name, name);
    ARRAY_PUSH(module->kernels, kernel);
    return kernel;
}

static uint64_t pair_of(uint32_t edges, uint32_t compares)
{
    return (uint64_t)edges << 32 | compares;
}

void modules_share_numbering(struct modules *modules, struct numbering_table *table)
{
    numbering_table_reserve(table, pair_of(modules->feedback.edge_count, modules->feedback.compare_count));
    modules->shared_numbering = table;
}

static struct numbering choose_numbering(const struct modules *modules, const struct module_unit *unit)
{
    if (!modules->shared_numbering || !unit->ptx)
        return (struct numbering){modules->feedback.edge_count, modules->feedback.compare_count};
    const uint64_t first = numbering_table_find(modules->shared_numbering, unit->hash,
                                                pair_of(unit->ptx->edge_count, unit->ptx->compare_count));
    return (struct numbering){first >> 32, (uint32_t)first};
}

static void count_in(struct feedback *feedback, const struct module_unit *unit)
{
    if (!unit->ptx)
        return;
    feedback->edge_count = MAX(feedback->edge_count, unit->numbering.first_edge + unit->ptx->edge_count);
    feedback->compare_count =
        MAX(feedback->compare_count, unit->numbering.first_compare + unit->ptx->compare_count);
}

static bool has_system_atomics(const struct ptx_function *function)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        const struct ptx_instruction *at = &function->instructions[i];
        if ((at->opcode == PTX_OP_ATOM || at->opcode == PTX_OP_RED) && ptx_has(at, "sys"))
            return true;
    }
    return false;
}

bool modules_have_system_atomics(const struct modules *modules)
{
    for (size_t i = 0; i < modules->loaded.count; i++)
        if (modules->loaded.items[i]->has_system_atomics)
            return true;
    return false;
}

static void add_unit(struct module *module, struct module_unit unit, struct modules *modules)
{
    unit.numbering = choose_numbering(modules, &unit);
    ARRAY_PUSH(module->units, unit);
    if (!unit.ptx)
        return;
    count_in(&modules->feedback, &unit);
    for (size_t i = 0; i < unit.ptx->function_count; i++) {
        const struct ptx_function *function = unit.ptx->functions[i];
        module->has_system_atomics |= has_system_atomics(function);
        if (function->is_kernel && function->has_body && !find_kernel(module, function->name))
            add_kernel(module, function->name, function);
    }
}

// libcudadevrt, which -rdc links in. Each back end stands in for its functions, so their code must stay
// unread.
static bool is_device_runtime(const char *ptx)
{
    return strstr(ptx, "__cuda_syscall_cnp") != NULL;
}

// A file that cannot be read stops only the launches of its own kernels.
static struct module_unit read_fatbin(const void *fatbin, const struct modules *modules)
{
    struct module_unit unit = {.fatbin = fatbin};
    struct error error;
    char *text = fatbin_ptx(fatbin, modules->last_architecture);
    if (!text)
        unit.why_closed = text_format("its file has no PTX for this device; compile it with -arch=sm_XX");
    else if (is_device_runtime(text))
        unit.why_closed = text_format("it is in no PTX of the target's own");
    else if (!(unit.ptx = ptx_parse_readable(text, strlen(text), &error)))
        unit.why_closed = text_format("its file's PTX cannot be read: %s", error.message);
    unit.hash = unit.ptx && modules->shared_numbering ? hash_text(text) : 0;
    free(text);
    return unit;
}

static bool read_unit(struct module *module, const void *image, struct modules *modules, struct error *error)
{
    struct module_unit unit = {0};
    if (is_fatbin(image))
        unit = read_fatbin(image, modules);
    else if (is_cubin(image))
        unit.why_closed = text_format("it was loaded from a cubin, which has no PTX; load PTX or a fatbin, "
                                      "or compile it with -lineinfo");
    else if (!(unit.ptx = ptx_parse(image, strlen(image), error)))
        return error_prefix(error, "cannot read the target's PTX");
    else if (modules->shared_numbering)
        unit.hash = hash_text(image);
    add_unit(module, unit, modules);
    return true;
}

static bool read_image(struct module *module, const void *const *parts, struct modules *modules,
                       struct error *error)
{
    const struct feedback *feedback = &modules->feedback;
    const void *const whole[] = {module->image, NULL};
    for (const void *const *part = parts ? parts : whole; *part; part++)
        if (!read_unit(module, *part, modules, error))
            return false;
    return (feedback->edge_count <= MAX_EDGES && feedback->compare_count <= MAX_COMPARES) ||
           error_set(error, "the kernels have over %d branches or %d comparisons; build fewer files together",
                     MAX_EDGES, MAX_COMPARES);
}

struct module *modules_add(struct modules *modules, const void *image, const void *const *parts,
                           struct error *error)
{
    struct module *module = memory_allocate(1, sizeof *module);
    *module = (struct module){.image = image, .is_linked = parts != NULL};
    ARRAY_PUSH(modules->loaded, module);
    if (read_image(module, parts, modules, error))
        return module;
    modules_remove(modules, module);
    return NULL;
}

static void forget_variables(struct module *module)
{
    for (size_t i = 0; i < module->variables.count; i++) {
        free(module->variables.items[i]->name);
        free(module->variables.items[i]);
    }
    module->variables.count = 0;
}

static void destroy_module(struct module *module)
{
    for (size_t i = 0; i < module->units.count; i++) {
        ptx_module_destroy(module->units.items[i].ptx);
        free(module->units.items[i].why_closed);
    }
    for (size_t i = 0; i < module->kernels.count; i++) {
        free(module->kernels.items[i]->name);
        free(module->kernels.items[i]->unchecked);
        free(module->kernels.items[i]);
    }
    forget_variables(module);
    free(module->units.items);
    free(module->kernels.items);
    free(module->variables.items);
    free(module->parts.items);
    free(module);
}

// The numbers behind the last module that stays are free again.
static void recount_feedback(struct modules *modules)
{
    struct feedback *feedback = &modules->feedback;
    const struct feedback before = *feedback;
    feedback->edge_count = feedback->compare_count = 0;
    for (size_t i = 0; i < modules->loaded.count; i++)
        for (size_t k = 0; k < modules->loaded.items[i]->units.count; k++)
            count_in(feedback, &modules->loaded.items[i]->units.items[k]);
    // A run clears only the numbers in use. A module that was too large has counted beyond the arrays.
    memset(feedback->edges + feedback->edge_count, 0,
           MIN(before.edge_count, MAX_EDGES) - feedback->edge_count);
    memset(feedback->compares + feedback->compare_count, 0,
           (MIN(before.compare_count, MAX_COMPARES) - feedback->compare_count) * sizeof *feedback->compares);
}

void modules_remove(struct modules *modules, struct module *module)
{
    size_t kept = 0;
    for (size_t i = 0; i < modules->loaded.count; i++)
        if (modules->loaded.items[i] != module)
            modules->loaded.items[kept++] = modules->loaded.items[i];
    modules->loaded.count = kept;
    destroy_module(module);
    recount_feedback(modules);
}

void modules_release(struct modules *modules)
{
    for (size_t i = 0; i < modules->loaded.count; i++)
        destroy_module(modules->loaded.items[i]);
    free(modules->loaded.items);
    free(modules->feedback.edges);
    free(modules->feedback.compares);
}

bool module_has_variables(const struct module *module)
{
    for (size_t i = 0; i < module->units.count; i++) {
        const struct ptx_module *ptx = module->units.items[i].ptx;
        for (size_t k = 0; ptx && k < ptx->variable_count; k++)
            if (ptx->variables[k]->space != PTX_SHARED)
                return true;
    }
    return false;
}

void module_forget_state(struct module *module)
{
    forget_variables(module);
    module->has_attributes_set = false;
    for (size_t i = 0; i < module->kernels.count; i++) {
        struct kernel *kernel = module->kernels.items[i];
        kernel->is_loaded = kernel->allows_large_clusters = false;
        memset(kernel->cluster, 0, sizeof kernel->cluster);
    }
}

const char *module_why_closed(const struct module *module)
{
    for (size_t i = 0; i < module->units.count; i++)
        if (module->units.items[i].why_closed)
            return module->units.items[i].why_closed;
    return NULL;
}

struct kernel *module_kernel(struct module *module, const char *name)
{
    struct kernel *kernel = find_kernel(module, name);
    return !kernel && module_why_closed(module) ? add_kernel(module, name, NULL) : kernel;
}

#define EACH_KERNEL(modules, kernel)                                                           \
    for (size_t m_ = 0; m_ < (modules)->loaded.count; m_++)                                    \
        for (size_t k_ = 0; k_ < (modules)->loaded.items[m_]->kernels.count &&                 \
                            ((kernel) = (modules)->loaded.items[m_]->kernels.items[k_], true); \
             k_++)

const struct kernel *modules_kernel_of(const struct modules *modules, const struct ptx_function *function)
{
    const struct kernel *kernel;
    EACH_KERNEL (modules, kernel)
        if (function && kernel->function == function)
            return kernel;
    return NULL;
}

struct kernel *modules_kernel_named(const struct modules *modules, const char *name, struct error *error)
{
    struct kernel *kernel, *match = NULL;
    size_t count = 0, match_count = 0;
    EACH_KERNEL (modules, kernel) {
        if (text_equal(kernel->name, name))
            return kernel;
        count++;
        if (text_equal(kernel->short_name, name)) {
            match = kernel;
            match_count++;
        }
    }
    if (match_count == 1)
        return match;
    if (match_count == 0)
        error_set(error, "no kernel is named \"%s\"; the target has:%s", name, count ? "" : " none");
    else
        error_set(error, "several kernels are named \"%s\"; use one of:", name);
    EACH_KERNEL (modules, kernel)
        if (match_count == 0 || text_equal(kernel->short_name, name))
            TEXT_APPEND(error->message, " %s", match_count ? kernel->name : kernel->short_name);
    return NULL;
}

const struct variable *modules_variable_at(const struct modules *modules, const void *address)
{
    for (size_t i = 0; i < modules->loaded.count; i++) {
        const struct module *module = modules->loaded.items[i];
        for (size_t k = 0; k < module->variables.count; k++)
            if ((uintptr_t)address - (uintptr_t)module->variables.items[k]->address <
                module->variables.items[k]->bytes)
                return module->variables.items[k];
    }
    return NULL;
}
