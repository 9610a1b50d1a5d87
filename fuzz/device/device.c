#include "device/device.h"

#include "base/text.h"
#include "device/backend.h"
#include "device/fft/fft.h"
#include "device/foreign.h"
#include "device/launch.h"
#include "device/report.h"
#include "device/status.h"

bool device_prepare(enum backend chosen, struct error *error)
{
    backend_choose(chosen);
    return registry_parse(error) && backend()->prepare(error);
}

bool device_start(struct platform *platform, struct error *error)
{
    platform->backend = backend_chosen();
    TEXT_SET(platform->toolkit, "%d.%d", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    if (!backend()->start(platform, error))
        return false;
    for (size_t i = 0; i < registry()->variables.count; i++) {
        struct variable *variable = registry()->variables.items[i];
        if (variable->managed)
            *variable->managed = backend()->host_view(variable);
    }
    return true;
}

size_t device_module_count(__attribute__((unused)) struct device *device)
{
    return registry()->parsed.count;
}

const struct ptx_module *device_module(__attribute__((unused)) struct device *device, size_t index,
                                       struct numbering *numbering)
{
    *numbering = registry()->parsed.items[index]->numbering;
    return registry()->parsed.items[index]->module;
}

const struct feedback *device_feedback(__attribute__((unused)) struct device *device)
{
    return &registry()->feedback;
}

void device_begin_run(const struct device_settings *settings)
{
    const struct feedback *feedback = device_feedback(NULL);
    memset(feedback->edges, 0, feedback->edge_count * sizeof *feedback->edges);
    memset(feedback->compares, 0, feedback->compare_count * sizeof *feedback->compares);
    report_begin(settings);
    status_clear();
    work_begin_run();
    backend()->begin_run();
    fft_begin_run();
}

void device_synchronize(__attribute__((unused)) struct device *device)
{
    backend()->collect();
    if (allocations_are_hoarded())
        report_spent();
}

void device_end_run(__attribute__((unused)) struct device *device)
{
    allocations_end_run();
}

void *device_buffer_create(__attribute__((unused)) struct device *device, const struct buffer_label *label,
                           size_t bytes)
{
    return allocate_buffer(label, bytes);
}

void device_write(__attribute__((unused)) struct device *device, void *to, const void *from, size_t bytes)
{
    if (bytes)
        backend()->write(to, from, bytes);
}

const void *device_read(__attribute__((unused)) struct device *device, const void *from, size_t bytes)
{
    return bytes ? backend()->read(from, bytes) : "";
}

void lf_add_ptx(const char *text)
{
    registry_add_ptx(text);
}

void device_launch_by_name(__attribute__((unused)) struct device *device, const char *name,
                           const struct geometry *geometry, void **arguments)
{
    struct error error;
    struct kernel *kernel = registry_kernel_named(name, &error);
    if (!kernel)
        report_failure("lf_launch: %s", error.message);
    // Such a launch has no stub through which it could opt in to more shared memory.
    if (geometry->shared_bytes > kernel_loaded(kernel)->max_dynamic_shared_bytes &&
        geometry->shared_bytes <= INT32_MAX)
        kernel_set_attribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             (int)geometry->shared_bytes);
    launch_submit(&(struct launch){.kernel = kernel, .geometry = *geometry, .arguments = arguments});
}

void lf_before_foreign_call(const char *name)
{
    if (!backend()->admit_closed_code)
        report_unsupported("the cpu back end cannot run %s; run this target on a GPU, with --backend gpu",
                           name);
    report_unchecked(name, "%s passes through to CUDA: only a write just behind a buffer would be seen",
                     name);
    fft_note_foreign_call(name);
    backend()->admit_closed_code();
}
