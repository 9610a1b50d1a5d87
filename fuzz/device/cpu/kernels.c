// Modules and launches on the executor.
#include "base/text.h"
#include "device/cpu/calls.h"
#include "device/cpu/host_races.h"
#include "device/cpu/peers.h"
#include "device/cpu/suppressing.h"
#include "device/cpu/work.h"
#include "device/decoding.h"
#include "device/faults.h"
#include "device/names.h"
#include "device/slots.h"

#include <stdlib.h>

struct placing {
    struct device *device;
    struct module *module;
};

// The host and the kernels know a __managed__ variable by one address, which only a slot can give it.
static void *place_managed(void *context, const struct ptx_variable *variable)
{
    const struct placing *placing = context;
    struct allocation wanted = {.kind = MEMORY_MANAGED, .bytes = variable->bytes};
    name_as_written(wanted.name, sizeof wanted.name, variable->name);
    const struct allocation *allocation;
    if (slot_allocate(placing->device, &wanted, &allocation) != CUDA_SUCCESS)
        return NULL;
    ARRAY_PUSH(placing->module->parts, (void *)allocation);
    return allocation->host;
}

bool cpu_add_module(struct device *device, struct module *module, struct error *error)
{
    ARRAY(const struct ptx_module *) units = {0};
    ARRAY(struct numbering) numberings = {0};
    for (size_t i = 0; i < module->units.count; i++) {
        if (module->units.items[i].ptx) {
            ARRAY_PUSH(units, module->units.items[i].ptx);
            ARRAY_PUSH(numberings, module->units.items[i].numbering);
        }
    }
    executor_set_feedback(device->cpu->executor, device->modules.feedback);
    executor_set_placer(device->cpu->executor,
                        (struct placer){place_managed, &(struct placing){device, module}});
    const bool ok = units.count == 0 ||
                    executor_load(device->cpu->executor, units.items, numberings.items, units.count, error);
    free(units.items);
    free(numberings.items);
    return ok;
}

void cpu_remove_module(struct device *device, struct module *module)
{
    for (size_t i = 0; i < module->units.count; i++)
        if (module->units.items[i].ptx)
            executor_unload(device->cpu->executor, module->units.items[i].ptx);
    for (size_t i = 0; i < module->parts.count; i++)
        slot_release(device, module->parts.items[i], ALLOCATION_FREED);
    device->cpu->warned.count = 0;
    memset(device->cpu->suppressed, 0, sizeof device->cpu->suppressed);
}

void device_decode_ahead(struct device *device)
{
    // A large program launches few of its kernels, and each fork pays for the memory of all that are decoded.
    enum { MOST_INSTRUCTIONS = 20000 };
    size_t left = MOST_INSTRUCTIONS;
    for (size_t i = 0; i < device->modules.loaded.count; i++) {
        const struct module *module = device->modules.loaded.items[i];
        for (size_t k = 0; k < module->kernels.count; k++) {
            const struct ptx_function *kernel = module->kernels.items[k]->function;
            if (!kernel || kernel->instruction_count > left || ptx_reachable_unread(kernel))
                continue;
            left -= kernel->instruction_count;
            executor_decode(device->cpu->executor, kernel);
        }
    }
}

CUresult cpu_find_variable(struct device *device, struct module *module, struct variable *variable)
{
    for (size_t i = 0; i < module->units.count; i++) {
        const struct ptx_module *ptx = module->units.items[i].ptx;
        for (size_t k = 0; ptx && k < ptx->variable_count; k++) {
            if (ptx->variables[k]->linkage == PTX_EXTERN ||
                !text_equal(ptx->variables[k]->name, variable->name))
                continue;
            variable->address = pointer_to(
                executor_variable_address(device->cpu->executor, ptx, ptx->variables[k], variable->ordinal));
            variable->bytes = ptx->variables[k]->bytes;
            return CUDA_SUCCESS;
        }
    }
    if (module_why_closed(module))
        report_stop(&device->report, STOP_UNSUPPORTED, "the cpu back end lacks the variable %s: %s",
                    variable->name, module_why_closed(module));
    return CUDA_ERROR_NOT_FOUND;
}

static void excuse_host_address(struct device *device)
{
    const struct fault *fault = executor_fault(device->cpu->executor);
    if (fault && cpu_fault_is_at_host_address(device, fault))
        report_stop(&device->report, STOP_UNSUPPORTED,
                    "on the cpu back end, a kernel reaches registered memory only by the pointer from "
                    "cudaHostGetDevicePointer");
}

static bool launch_on_device(struct device *device, const struct executor_launch *launch, struct error *error)
{
    if (device->peers.count == 1)
        return executor_launch(device->cpu->executor, launch, error);
    cpu_enter_device(device);
    const bool ran = executor_launch(device->cpu->executor, launch, error);
    executor_leave_device(device->cpu->executor);
    return ran;
}

static bool is_on_current_device(struct device *device, const struct launch *request, const struct work *work)
{
    const uint32_t streams = device->cpu->timelines.all[work->timeline].ordinal,
                   current = peers_current(&device->peers);
    if (streams != current)
        device_refuse_call(device, KIND_LAUNCH_ERROR, request->kernel->short_name,
                           "is launched on device %u, into a stream of device %u", current, streams);
    return streams == current;
}

CUresult cpu_launch(struct device *device, const struct launch *request)
{
    struct work work;
    if (!work_begin(device, request->stream, request, &work) ||
        (device->peers.count > 1 && !is_on_current_device(device, request, &work)))
        return CUDA_ERROR_INVALID_HANDLE;
    host_races_before_launch(device);
    struct executor_launch launch = {
        .kernel = request->kernel->function,
        .shared_bytes = request->geometry.shared_bytes,
        .arguments = request->arguments,
        .timeline = work.timeline,
        .operation = work.operation,
        .is_dependent = request->is_dependent,
        .cooperative = request->cooperative,
        .has_huge_data = device->allocations.live_bytes >= 1024 * MEBIBYTE,
    };
    memcpy(launch.grid, request->geometry.grid, sizeof launch.grid);
    memcpy(launch.block, request->geometry.block, sizeof launch.block);
    memcpy(launch.cluster, request->cluster, sizeof launch.cluster);
    struct error error;
    const bool ran = launch_on_device(device, &launch, &error) ||
                     report_stop(&device->report, STOP_UNSUPPORTED, "%s", error.message);
    excuse_host_address(device);
    work_end(device);
    return ran ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}
