#include "device/snapshot.h"

#include "base/lazy.h"
#include "base/text.h"
#include "device/device.h"
#include "device/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#define MOST_BYTES (64 * MEBIBYTE)

struct saved_object {
    struct allocation *allocation; // or else
    const char *variable;
    size_t bytes;
    const void *contents;
};

struct snapshot {
    struct module *module;
    ARRAY(struct saved_object) objects;
    struct arena arena;
};

// The most of each allocation that keeps all within the limit. None of that is lazy memory.
static size_t choose_length(const struct allocations *allocations)
{
    for (size_t length = LAZY_LEAST_BYTES / 2;; length /= 2) {
        size_t total = 0;
        const struct allocation *allocation;
        TAILQ_FOREACH (allocation, &allocations->live, among_live)
            total += MIN(allocation->bytes, length);
        if (total <= MOST_BYTES)
            return length;
    }
}

// What the compiler has made for itself, such as a string, has no name that the driver knows, and never
// changes.
static bool is_users(const struct ptx_variable *variable)
{
    return variable->space != PTX_SHARED && variable->linkage != PTX_EXTERN && variable->bytes &&
           !text_starts_with(variable->name, "$") && !text_starts_with(variable->name, "__unnamed_") &&
           !text_starts_with(variable->name, "__cudart_");
}

static bool list_variables(struct device *device, struct snapshot *snapshot, const struct ptx_module *ptx)
{
    for (size_t i = 0; ptx && i < ptx->variable_count; i++) {
        const struct variable *found;
        if (!is_users(ptx->variables[i]))
            continue;
        if (ptx->variables[i]->bytes >= LAZY_LEAST_BYTES ||
            device_get_variable(device, &found, snapshot->module, ptx->variables[i]->name) != CUDA_SUCCESS)
            return false;
        ARRAY_PUSH(snapshot->objects, (struct saved_object){.variable = ptx->variables[i]->name,
                                                            .bytes = found->bytes,
                                                            .contents = found->address});
    }
    return true;
}

// Until then, each object's contents are its device address.
static bool fetch(struct device *device, struct snapshot *snapshot)
{
    struct saved_object *objects = snapshot->objects.items, *end = objects + snapshot->objects.count;
    for (struct saved_object *object = objects; object < end; object++)
        object->contents = device_read(device, object->contents, object->bytes);
    device_synchronize(device);
    for (struct saved_object *object = objects; object < end && !report_is_decided(&device->report); object++)
        object->contents = arena_copy(&snapshot->arena, object->contents, object->bytes, 1);
    return !report_is_decided(&device->report);
}

struct snapshot *snapshot_take(struct device *device, struct module *module)
{
    struct snapshot *snapshot = memory_allocate(1, sizeof *snapshot);
    snapshot->module = module;
    bool ok = true;
    for (size_t i = 0; ok && i < module->units.count; i++)
        ok = list_variables(device, snapshot, module->units.items[i].ptx);
    const size_t length = choose_length(&device->allocations);
    struct allocation *allocation;
    TAILQ_FOREACH (allocation, &device->allocations.live, among_live)
        if (allocation->kind != MEMORY_REGISTERED)
            ARRAY_PUSH(snapshot->objects,
                       (struct saved_object){allocation, .bytes = MIN(allocation->bytes, length),
                                             .contents = allocation_start(allocation)});
    if (ok && fetch(device, snapshot))
        return snapshot;
    snapshot_destroy(snapshot);
    return NULL;
}

void snapshot_destroy(struct snapshot *snapshot)
{
    arena_release(&snapshot->arena);
    free(snapshot->objects.items);
    free(snapshot);
}

static bool holds_mark(const struct saved_object *object, size_t word)
{
    const uint32_t mark = UNWRITTEN_WORD;
    return memcmp((const uint32_t *)object->contents + word, &mark, sizeof mark) == 0;
}

// Among millions of random words, one may have the mark by chance. So it needs a like neighbour, or the edge.
static bool is_unwritten(const struct saved_object *object, size_t word, size_t count)
{
    return holds_mark(object, word) &&
           (word == 0 || word + 1 == count || holds_mark(object, word - 1) || holds_mark(object, word + 1));
}

static void restore_allocation(struct device *device, const struct saved_object *object)
{
    const size_t count = object->bytes / sizeof(uint32_t);
    char *start = allocation_start(object->allocation);
    for (size_t word = 0, first = 0; word <= count; word++) {
        if (word < count && !is_unwritten(object, word, count))
            continue;
        const size_t end = word < count ? word * sizeof(uint32_t) : object->bytes;
        device_write(device, start + first, (const char *)object->contents + first, end - first);
        first = end + sizeof(uint32_t);
    }
}

static bool restore(struct device *device, struct module *module, const struct saved_object *object)
{
    const struct variable *variable;
    if (object->allocation)
        restore_allocation(device, object);
    else if (device_get_variable(device, &variable, module, object->variable) == CUDA_SUCCESS)
        device_write(device, variable->address, object->contents, object->bytes);
    return !report_is_decided(&device->report);
}

bool snapshot_continue_on_executor(struct device *device, const struct snapshot *snapshot)
{
    struct module *module = snapshot->module;
    const struct saved_object *objects = snapshot->objects.items, *end = objects + snapshot->objects.count;
    struct device_settings settings = device->settings;
    settings.full_checks = settings.conditions.serial_streams = true;
    settings.marks_unwritten = false;
    munmap(pointer_to(SLOTS_BASE), ALL_SLOTS_BYTES); // the driver's reservation
    device->backend = BACKEND_CPU;
    device->calls = &cpu_backend;
    device->calls->create(device);
    module->parts.count = module->variables.count = 0;
    struct error error;
    if (!device_start(device, &(struct platform){0}, &error))
        return false;
    device_begin_run(device, &settings);
    device->report.repeats_gpu = true;
    bool ok = true;
    for (const struct saved_object *object = objects; ok && object < end; object++) {
        if (!object->allocation)
            continue;
        object->allocation->bytes = object->bytes;
        ok = device->calls->allocate(device, object->allocation) == CUDA_SUCCESS;
    }
    ok = ok && device->calls->add_module(device, module, &error);
    for (const struct saved_object *object = objects; ok && object < end; object++)
        ok = restore(device, module, object);
    return ok;
}
