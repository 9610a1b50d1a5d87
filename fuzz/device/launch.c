#include "device/launch.h"

#include "base/text.h"
#include "device/names.h"
#include "device/report.h"
#include "device/status.h"
#include "ptx/limits.h"

// A launcher may loop until a kernel says stop, which one that has faulted never does. So faults are fetched
// now and then, and a launcher that goes on regardless is left.
enum { LAUNCHES_BETWEEN_COLLECTIONS = 256, MAX_SKIPPED_WORK = 10000 };

#define BAD_GEOMETRY (CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration)

static unsigned skipped_work;

void work_begin_run(void)
{
    skipped_work = 0;
}

bool work_is_skipped(void)
{
    if (!run_is_decided())
        return false;
    if (++skipped_work > MAX_SKIPPED_WORK)
        run_abandon();
    return true;
}

cudaStream_t stream_in_use(cudaStream_t stream)
{
    return run_settings()->conditions.serial_streams ? NULL : stream;
}

struct kernel *kernel_loaded(struct kernel *kernel)
{
    if (kernel && !kernel->is_loaded) {
        backend()->load_kernel(kernel);
        kernel->is_loaded = true;
    }
    return kernel;
}

cudaError_t kernel_set_attribute(struct kernel *kernel, enum cudaFuncAttribute attribute, int value)
{
    const cudaError_t status = backend()->set_kernel_attribute(kernel, attribute, value);
    if (status == cudaSuccess && attribute == cudaFuncAttributeMaxDynamicSharedMemorySize)
        kernel->max_dynamic_shared_bytes = (uint32_t)value;
    return status;
}

static bool check_extents(const char *what, const uint32_t extents[3], const uint32_t limits[3],
                          struct error *error)
{
    for (int axis = 0; axis < 3; axis++) {
        if (extents[axis] == 0)
            return error_set(error, "%s.%c is 0", what, 'x' + axis);
        if (extents[axis] > limits[axis])
            return error_set(error, "%s.%c is %u, over the limit of %u", what, 'x' + axis, extents[axis],
                             limits[axis]);
    }
    return true;
}

static bool check_geometry(const struct geometry *geometry, struct error *error)
{
    return check_extents("grid", geometry->grid, MAX_GRID, error) &&
           check_extents("block", geometry->block, MAX_BLOCK, error);
}

static uint32_t thread_count(const struct geometry *geometry)
{
    return geometry->block[0] * geometry->block[1] * geometry->block[2];
}

static bool check_kernel_limits(const struct kernel *kernel, const struct geometry *geometry,
                                struct error *error)
{
    if (thread_count(geometry) > kernel->max_threads)
        return error_set(error, "a block has %u threads, over the kernel's limit of %u",
                         thread_count(geometry), kernel->max_threads);
    const uint32_t *required = kernel->function ? kernel->function->required_threads : NULL;
    for (int axis = 0; required && required[0] && axis < 3; axis++)
        if (geometry->block[axis] != MAX(required[axis], 1))
            return error_set(error, "block.%c is %u, and the kernel requires %u", 'x' + axis,
                             geometry->block[axis], MAX(required[axis], 1));
    if (geometry->shared_bytes > kernel->max_dynamic_shared_bytes)
        return error_set(
            error,
            "%u bytes of dynamic shared memory are over the kernel's limit of %u (it has %u static bytes)",
            geometry->shared_bytes, kernel->max_dynamic_shared_bytes, kernel->static_shared_bytes);
    return true;
}

static bool check_residency(const struct launch *launch, struct error *error)
{
    const struct geometry *geometry = &launch->geometry;
    int processors = 0, blocks_each = 0;
    backend()->get_attribute(&processors, cudaDevAttrMultiProcessorCount, 0);
    backend()->count_resident_blocks(&blocks_each, launch->kernel, (int)thread_count(geometry),
                                     geometry->shared_bytes);
    const uint64_t blocks = (uint64_t)geometry->grid[0] * geometry->grid[1] * geometry->grid[2];
    return blocks <= (uint64_t)processors * (uint64_t)blocks_each ||
           error_set(error, "a cooperative grid may have at most %d blocks", processors * blocks_each);
}

static cudaError_t refuse(const struct launch *launch, const char *reason, cudaError_t status)
{
    struct finding finding = {.kind = KIND_LAUNCH_ERROR, .has_launch = true, .launch = launch->geometry};
    TEXT_SET(finding.headline, "the launch fails: %s", reason);
    TEXT_SET(finding.place.function, "%s", launch->kernel->short_name);
    place_at_function(&finding.place, launch->kernel->function);
    return status_refuse(&finding, status);
}

cudaError_t launch_submit(struct launch *launch)
{
    if (run_settings()->before_launch)
        run_settings()->before_launch();
    if (work_is_skipped())
        return cudaSuccess;
    struct kernel *kernel = kernel_loaded(launch->kernel);
    if (!kernel)
        return status_of_work("cudaLaunchKernel", cudaErrorInvalidDeviceFunction);

    struct error reason;
    if (!check_geometry(&launch->geometry, &reason))
        return refuse(launch, reason.message, BAD_GEOMETRY);
    if (!check_kernel_limits(kernel, &launch->geometry, &reason))
        return refuse(launch, reason.message, cudaErrorInvalidValue);
    if (launch->cooperative && !check_residency(launch, &reason))
        return refuse(launch, reason.message, cudaErrorCooperativeLaunchTooLarge);

    if (kernel->unchecked)
        report_unchecked(kernel->short_name, "%s", kernel->unchecked);
    kernel->last_launch = launch->geometry;
    report_launch(kernel->short_name, &launch->geometry);
    launch->stream = stream_in_use(launch->stream);
    const cudaError_t status = WHILE_BUSY(backend()->launch(launch));
    if (status != cudaSuccess)
        return refuse(launch, cudaGetErrorName(status), status);
    if (device_report(NULL)->launch_count % LAUNCHES_BETWEEN_COLLECTIONS == 0)
        backend()->collect();
    return cudaSuccess;
}
