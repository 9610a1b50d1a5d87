#include "device/launch.h"

#include "base/text.h"
#include "device/faults.h"
#include "device/graphs/capture.h"
#include "device/names.h"
#include "ptx/limits.h"

struct kernel *device_get_kernel(struct device *device, struct module *module, const char *name)
{
    return LOCKED(device, module_kernel(module, name));
}

static bool is_readable(struct device *device, const struct kernel *kernel)
{
    const struct ptx_function *unread = kernel->function ? ptx_reachable_unread(kernel->function) : NULL;
    return !unread || device->backend == BACKEND_UNMODIFIED ||
           report_stop(&device->report, STOP_UNSUPPORTED,
                       "cannot run the kernel %s, as its PTX cannot be read: %s", kernel->short_name,
                       unread->why_unread);
}

static bool load(struct device *device, struct kernel *kernel)
{
    kernel->is_loaded =
        kernel->is_loaded || (is_readable(device, kernel) && device->calls->load_kernel(device, kernel));
    return kernel->is_loaded;
}

#define WITH_LOADED(kernel, call) LOCKED(device, load(device, kernel) ? (call) : CUDA_ERROR_INVALID_IMAGE)

CUresult device_get_kernel_attribute(struct device *device, int *value, CUfunction_attribute attribute,
                                     struct kernel *kernel)
{
    return WITH_LOADED(kernel, device->calls->get_kernel_attribute(device, value, attribute, kernel));
}

static CUresult set_attribute(struct device *device, struct kernel *kernel, CUfunction_attribute attribute,
                              int value)
{
    const CUresult status = device->calls->set_kernel_attribute(device, kernel, attribute, value);
    if (status == CUDA_SUCCESS && attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        kernel->max_dynamic_shared_bytes = (uint32_t)value;
    kernel->module->has_attributes_set = true;
    const uint32_t axis = (uint32_t)attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH;
    if (status == CUDA_SUCCESS && axis < COUNT_OF(kernel->cluster))
        kernel->cluster[axis] = (uint32_t)value;
    if (status == CUDA_SUCCESS && attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
        kernel->allows_large_clusters = value;
    return status;
}

CUresult device_set_kernel_attribute(struct device *device, struct kernel *kernel,
                                     CUfunction_attribute attribute, int value)
{
    return WITH_LOADED(kernel, set_attribute(device, kernel, attribute, value));
}

CUresult device_count_resident_blocks(struct device *device, int *blocks, struct kernel *kernel, int threads,
                                      size_t shared_bytes)
{
    return WITH_LOADED(kernel,
                       device->calls->count_resident_blocks(device, blocks, kernel, threads, shared_bytes));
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

bool geometry_is_valid(const struct geometry *geometry, struct error *error)
{
    return check_extents("grid", geometry->grid, MAX_GRID, error) &&
           check_extents("block", geometry->block, MAX_BLOCK, error);
}

static uint32_t thread_count(const struct geometry *geometry)
{
    return geometry->block[0] * geometry->block[1] * geometry->block[2];
}

static uint32_t launch_bound(const struct kernel *kernel)
{
    return kernel->function ? max_threads_of(kernel->function) : kernel->max_threads;
}

static bool check_kernel_limits(const struct kernel *kernel, const struct geometry *geometry,
                                struct error *error)
{
    const uint32_t bound = launch_bound(kernel);
    if (thread_count(geometry) > bound)
        return error_set(error, "a block has %u threads, over the kernel's limit of %u",
                         thread_count(geometry), bound);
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

static bool check_registers(const struct kernel *kernel, const struct geometry *geometry, struct error *error)
{
    return thread_count(geometry) <= kernel->max_threads ||
           error_set(error, "a block has %u threads of %u registers each, and only %u such threads fit",
                     thread_count(geometry), kernel->registers, kernel->max_threads);
}

static uint32_t largest_cluster_of(const struct kernel *kernel)
{
    static const char directive[] = ".maxclusterrank";
    const char *text = kernel->function ? strstr(kernel->function->other_directives, directive) : NULL;
    const uint32_t limit = kernel->allows_large_clusters ? MAX_CLUSTER_BLOCKS : PORTABLE_CLUSTER_BLOCKS;
    return text ? MIN(limit, (uint32_t)strtoul(text + strlen(directive), NULL, 0)) : limit;
}

uint32_t potential_cluster_of(const struct kernel *kernel)
{
    uint32_t required[3];
    const bool is_required = kernel->function && required_cluster_of(kernel->function, required);
    return is_required ? required[0] * required[1] * required[2] : largest_cluster_of(kernel);
}

CUresult device_count_resident_clusters(struct device *device, int *clusters, struct launch launch)
{
    int blocks_each = 0, processors = 0;
    const CUresult status =
        device_count_resident_blocks(device, &blocks_each, launch.kernel, (int)thread_count(&launch.geometry),
                                     launch.geometry.shared_bytes);
    if (status != CUDA_SUCCESS)
        return status;
    if (!launch.cluster[0] && launch.kernel->function)
        required_cluster_of(launch.kernel->function, launch.cluster);
    const uint32_t blocks = launch.cluster[0] * launch.cluster[1] * launch.cluster[2];
    if (!blocks || blocks > largest_cluster_of(launch.kernel))
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    LOCKED(device,
           device->calls->get_attribute(device, &processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    *clusters = processors * blocks_each / (int)blocks;
    return CUDA_SUCCESS;
}

// Fills in the size that the kernel requires, if the launch gives none.
static bool settle_clusters(struct launch *launch, struct error *error)
{
    const struct kernel *kernel = launch->kernel;
    uint32_t required[3], *cluster = launch->cluster;
    const bool is_required = kernel->function && required_cluster_of(kernel->function, required);
    if (!cluster[0])
        memcpy(cluster, is_required ? required : kernel->cluster, sizeof required);
    if (!cluster[0])
        return !kernel->function || !strstr(kernel->function->other_directives, ".explicitcluster") ||
               error_set(error, "the kernel requires a size of cluster, and the launch gives none");
    uint64_t blocks = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (is_required && cluster[axis] != required[axis])
            return error_set(error, "cluster.%c is %u, and the kernel requires %u", 'x' + axis, cluster[axis],
                             required[axis]);
        if (!cluster[axis] || launch->geometry.grid[axis] % cluster[axis])
            return error_set(error, "grid.%c is %u, which is no multiple of the cluster's %u", 'x' + axis,
                             launch->geometry.grid[axis], cluster[axis]);
        blocks *= cluster[axis];
    }
    return blocks <= largest_cluster_of(kernel) ||
           error_set(error, "a cluster has %llu blocks, over the kernel's limit of %u",
                     (unsigned long long)blocks, largest_cluster_of(kernel));
}

static bool check_residency(struct device *device, const struct launch *launch, struct error *error)
{
    const struct geometry *geometry = &launch->geometry;
    int processors = 0, blocks_each = 0;
    device->calls->get_attribute(device, &processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    device->calls->count_resident_blocks(device, &blocks_each, launch->kernel, (int)thread_count(geometry),
                                         geometry->shared_bytes);
    const uint64_t blocks = (uint64_t)geometry->grid[0] * geometry->grid[1] * geometry->grid[2];
    return blocks <= (uint64_t)processors * (uint64_t)blocks_each ||
           error_set(error, "a cooperative grid may have at most %d blocks", processors * blocks_each);
}

static CUresult refuse(struct device *device, const struct launch *launch, const char *reason,
                       CUresult status)
{
    struct finding finding = {.kind = KIND_LAUNCH_ERROR, .has_launch = true, .launch = launch->geometry};
    TEXT_SET(finding.headline, "the launch fails: %s", reason);
    TEXT_SET(finding.place.function, "%s", launch->kernel->short_name);
    place_at_function(&finding.place, launch->kernel->function);
    device_refuse(device, &finding);
    return status;
}

static CUresult submit(struct device *device, struct launch launch)
{
    struct kernel *kernel = launch.kernel;
    struct error reason;
    if (!geometry_is_valid(&launch.geometry, &reason) ||
        !check_kernel_limits(kernel, &launch.geometry, &reason))
        return refuse(device, &launch, reason.message, CUDA_ERROR_INVALID_VALUE);
    if (!check_registers(kernel, &launch.geometry, &reason))
        return refuse(device, &launch, reason.message, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    if (!settle_clusters(&launch, &reason))
        return refuse(device, &launch, reason.message, CUDA_ERROR_INVALID_CLUSTER_SIZE);
    if (launch.cooperative && !check_residency(device, &launch, &reason))
        return refuse(device, &launch, reason.message, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);

    if (kernel->unchecked)
        report_unchecked(&device->report, kernel->short_name, "%s", kernel->unchecked);
    kernel->last_launch = launch.geometry;
    kernel->launch_count++;
    report_launch(&device->report, kernel->short_name, &launch.geometry);
    launch.stream = stream_in_use(device, launch.stream);
    const CUresult status = device->calls->launch(device, &launch);
    if (status != CUDA_SUCCESS)
        return refuse(device, &launch, device->calls->status_name(device, status), status);
    // A launcher may loop until a kernel says stop, which one that has faulted never does.
    if (device->report.launches.count > DEVICE_LAUNCHES_KEPT &&
        !device->calls->is_capturing(device, launch.stream))
        device_notice_fault(device);
    return CUDA_SUCCESS;
}

static CUresult capture_or_submit(struct device *device, const struct launch *launch)
{
    // A graph may outlive a run that has its finding, so it must be whole.
    CUresult status = CUDA_SUCCESS;
    if ((device->graphs.captures.count &&
         capture_take(device, launch->stream, &(struct node_work){NODE_KERNEL, .launch = *launch},
                      &status)) ||
        report_skips_work(&device->report))
        return status;
    return load(device, launch->kernel) ? submit(device, *launch) : CUDA_ERROR_INVALID_IMAGE;
}

CUresult device_launch(struct device *device, const struct launch *launch)
{
    return LOCKED(device, capture_or_submit(device, launch));
}
