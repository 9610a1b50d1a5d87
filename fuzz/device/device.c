#include "device/device.h"

#include "base/text.h"
#include "device/faults.h"
#include "device/graphs/capture.h"
#include "device/graphs/nodes.h"
#include "device/launch.h"
#include "device/slots.h"

#include <stdlib.h>

struct device *device_create(enum backend backend)
{
    struct device *device = memory_allocate(1, sizeof *device);
    device->backend = backend;
    device->calls = backend == BACKEND_CPU ? &cpu_backend : &gpu_backend;
    allocations_create(&device->allocations);
    lock_create(&device->lock);
    modules_create(&device->modules);
    peers_create(&device->peers, backend == BACKEND_CPU ? MAX(chosen_device_count(), 1) : 1);
    device->calls->create(device);
    return device;
}

bool device_start(struct device *device, struct platform *platform, struct error *error)
{
    platform->backend = device->backend;
    TEXT_SET(platform->toolkit, "%d.%d", CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
    device->is_started = LOCKED(device, device->calls->start(device, platform, error));
    if (device->is_started)
        device_begin_run(device, &(struct device_settings){.budget = DEFAULT_BUDGET});
    return device->is_started;
}

void device_destroy(struct device *device)
{
    if (!device)
        return;
    device_lock(device);
    captures_abandon(device);
    graphs_release(device);
    device_unlock(device);
    while (device->modules.loaded.count)
        device_unload_module(device, device->modules.loaded.items[0]);
    device_lock(device);
    while (!TAILQ_EMPTY(&device->allocations.live))
        slot_release(device, TAILQ_FIRST(&device->allocations.live), ALLOCATION_UNUSED);
    device->calls->destroy(device);
    device_unlock(device);
    allocations_release(&device->allocations);
    modules_release(&device->modules);
    peers_release(&device->peers);
    lock_destroy(&device->lock);
    free(device->report.suppressed_signatures.items);
    free(device);
}

enum backend device_backend(const struct device *device)
{
    return device->backend;
}

// A caller may take the lock back between the first two looks.
bool device_is_busy(const struct device *device)
{
    return lock_is_in_use(&device->lock) || device->unlocked_callers > 0 || lock_is_in_use(&device->lock);
}

struct module *device_load_module(struct device *device, const void *image, const void *const *parts,
                                  struct error *error)
{
    device_lock(device);
    struct module *module = modules_add(&device->modules, image, parts, error);
    if (module && !device->calls->add_module(device, module, error)) {
        device_unload_module(device, module);
        module = NULL;
    }
    device_unlock(device);
    return module;
}

void device_unload_module(struct device *device, struct module *module)
{
    device_lock(device);
    if (device->is_started)
        device->calls->collect(device);
    device->report.launches.last_kernel = NULL;
    device->calls->remove_module(device, module);
    modules_remove(&device->modules, module);
    device_unlock(device);
}

// Counts `index` down by each unit that has PTX. NULL if there are too few.
static const struct module_unit *unit_with_ptx(const struct modules *modules, size_t *index)
{
    for (size_t i = 0; i < modules->loaded.count; i++)
        for (size_t k = 0; k < modules->loaded.items[i]->units.count; k++)
            if (modules->loaded.items[i]->units.items[k].ptx && (*index)-- == 0)
                return &modules->loaded.items[i]->units.items[k];
    return NULL;
}

size_t device_module_count(struct device *device)
{
    size_t left = SIZE_MAX;
    LOCKED(device, unit_with_ptx(&device->modules, &left));
    return SIZE_MAX - left;
}

const struct ptx_module *device_module(struct device *device, size_t index, struct numbering *numbering)
{
    const struct module_unit *unit = LOCKED(device, unit_with_ptx(&device->modules, &index));
    *numbering = unit->numbering;
    return unit->ptx;
}

const struct feedback *device_feedback(const struct device *device)
{
    return device->adopted_feedback ? device->adopted_feedback : &device->modules.feedback;
}

void device_begin_run(struct device *device, const struct device_settings *settings)
{
    device_lock(device);
    const struct feedback *feedback = &device->modules.feedback;
    memset(feedback->edges, 0, feedback->edge_count * sizeof *feedback->edges);
    memset(feedback->compares, 0, feedback->compare_count * sizeof *feedback->compares);
    device->settings = *settings;
    report_clear(&device->report);
    device->report.suppressions = settings->suppressions;
    if (device->peers.count > 1)
        peers_begin_run(&device->peers);
    device->calls->begin_run(device);
    device_unlock(device);
}

const struct device_report *device_report(const struct device *device)
{
    return &device->report;
}

void device_synchronize(struct device *device)
{
    device_lock(device);
    device->calls->collect(device);
    device->report.spent |= allocations_are_hoarded(&device->allocations);
    device->report.holds_memory = device->allocations.live_count > device->allocations.buffer_count;
    device_unlock(device);
}

bool device_leave_in_flight(struct device *device)
{
    return device->calls->leave_in_flight && LOCKED(device, device->calls->leave_in_flight(device));
}

void device_finish_oldest(struct device *device)
{
    device_lock(device);
    device->calls->finish_oldest(device);
    device_unlock(device);
}

void device_end_run(struct device *device)
{
    device_lock(device);
    captures_abandon(device);
    for (size_t i = 0; i < device->allocations.buffer_count; i++)
        slot_release(device, device->allocations.buffers[i], ALLOCATION_UNUSED);
    allocations_end_run(&device->allocations);
    device_unlock(device);
}

void device_reset(struct device *device)
{
    device_lock(device);
    captures_abandon(device);
    graphs_release(device);
    for (size_t i = 0; i < device->modules.loaded.count; i++)
        device->calls->reset_module(device, device->modules.loaded.items[i]);
    for (struct allocation *allocation = TAILQ_FIRST(&device->allocations.live), *next; allocation;
         allocation = next) {
        next = TAILQ_NEXT(allocation, among_live);
        slot_release(device, allocation, ALLOCATION_UNUSED);
    }
    device_unlock(device);
}

bool device_absorb_fault(struct device *device, const void *address, const struct call_stack *stack)
{
    return device->calls->absorb_fault && device->allocations.host_visible_count &&
           LOCKED(device, device->calls->absorb_fault(device, address, stack));
}

void *device_buffer_create(struct device *device, const struct buffer_label *label, size_t bytes)
{
    struct allocation wanted = {.bytes = bytes,
                                .type = label->type,
                                .element_bytes = label->element_bytes,
                                .lead_bytes = label->lead_bytes};
    memcpy(wanted.name, label->name, strnlen(label->name, sizeof wanted.name - 1));
    const struct allocation *buffer;
    return LOCKED(device, slot_allocate(device, &wanted, &buffer)) == CUDA_SUCCESS ? allocation_start(buffer)
                                                                                   : NULL;
}

void device_write(struct device *device, void *to, const void *from, size_t bytes)
{
    device_lock(device);
    if (bytes)
        device->calls->write(device, to, from, bytes);
    device_unlock(device);
}

const void *device_read(struct device *device, const void *from, size_t bytes)
{
    return bytes ? LOCKED(device, device->calls->read(device, from, bytes)) : "";
}

void device_launch_by_name(struct device *device, const char *name, const struct geometry *geometry,
                           void **arguments)
{
    device_lock(device);
    struct error error;
    struct kernel *kernel = modules_kernel_named(&device->modules, name, &error);
    if (kernel) {
        // Such a launch has no stub through which it could opt in to more shared memory.
        int allowed = 0;
        const CUfunction_attribute attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        if (geometry->shared_bytes && geometry->shared_bytes <= INT32_MAX &&
            device_get_kernel_attribute(device, &allowed, attribute, kernel) == CUDA_SUCCESS &&
            allowed < (int)geometry->shared_bytes)
            device_set_kernel_attribute(device, kernel, attribute, (int)geometry->shared_bytes);
        device_launch(device,
                      &(struct launch){.kernel = kernel, .geometry = *geometry, .arguments = arguments});
    } else {
        report_stop(&device->report, STOP_FAILED, "lf_launch: %s", error.message);
    }
    device_unlock(device);
}

bool device_admit_closed_code(struct device *device, const char *call)
{
    device_lock(device);
    if (device->calls->admit_closed_code) {
        char subject[sizeof((struct place *)0)->function + 32];
        TEXT_SET(subject, "%s passes through to CUDA", call);
        device_warn_of_closed_code(device, call, subject, device->calls->admit_closed_code(device));
        device->graphs.has_foreign_captures |= strstr(call, "BeginCapture") != NULL;
        device->graphs.has_closed_code = device->graphs.captures.count > 0;
    } else {
        report_stop(&device->report, STOP_UNSUPPORTED,
                    "the cpu back end cannot run %s; run this target on a GPU, with --backend gpu", call);
    }
    device_unlock(device);
    return device->calls->admit_closed_code;
}
