// The gpu back end, for the instrumented kernels and for the unmodified ones.
//
// A typical run is three launches and one wait: a batch brings the inputs, the user's kernel runs, and a
// batch fetches the results. One that is left in flight needs no wait, and its last batch is the next one's
// first.
#include "base/text.h"
#include "device/gpu/calls.h"
#include "device/gpu/control.h"
#include "device/gpu/order.h"
#include "device/gpu/redzones.h"

#include <stdlib.h>

static void create(struct device *device)
{
    device->gpu = memory_allocate(1, sizeof *device->gpu);
    device->gpu->instrumenter = instrumenter_create();
    pthread_key_create(&device->gpu->is_attached, NULL);
}

static void identify(struct device *device, struct device_identity *identity)
{
    const struct driver *driver = &device->gpu->driver;
    driver->cuDeviceGetName(identity->name, sizeof identity->name, driver->device);
    driver->cuDeviceGetUuid(&identity->uuid, driver->device);
    driver->cuDeviceTotalMem(&identity->memory_bytes, driver->device);
    driver->cuDriverGetVersion(&identity->driver_version);
}

static CUresult get_limit(struct device *device, size_t *value, CUlimit limit)
{
    *value = device->gpu->heap_bytes;
    return limit == CU_LIMIT_MALLOC_HEAP_SIZE ? CUDA_SUCCESS : DRIVER(device, cuCtxGetLimit, value, limit);
}

static CUresult set_limit(struct device *device, CUlimit limit, size_t value)
{
    if (limit != CU_LIMIT_MALLOC_HEAP_SIZE)
        return DRIVER(device, cuCtxSetLimit, limit, value);
    // The instrumented malloc puts a header before each block, which must not make a program's heap run out.
    const size_t headers = device->backend == BACKEND_GPU ? MIN(value, 1024 * MEBIBYTE) : 0;
    const CUresult status = DRIVER(device, cuCtxSetLimit, limit, value + headers);
    if (status == CUDA_SUCCESS)
        device->gpu->heap_bytes = value;
    return status;
}

static bool open_gpu(struct device *device, struct error *error)
{
    struct gpu *gpu = device->gpu;
    if (device->backend == BACKEND_GPU)
        patches_create(&gpu->patches);
    if (!driver_open(&gpu->driver, &device->report, error) ||
        !batch_start(&gpu->batch, &gpu->driver, error) ||
        !mappings_start(&gpu->mappings, &gpu->batch, device->backend == BACKEND_UNMODIFIED, error) ||
        !control_start(device, error))
        return false;
    patches_exempt(&gpu->patches, gpu->batch.kernel.module);
    patches_watch_context(&gpu->patches, gpu->driver.context);
    gpu->driver.cuCtxGetLimit(&gpu->heap_bytes, CU_LIMIT_MALLOC_HEAP_SIZE);
    if (device->backend == BACKEND_GPU)
        set_limit(device, CU_LIMIT_MALLOC_HEAP_SIZE, gpu->heap_bytes);

    int major = 0, minor = 0;
    gpu->driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                     gpu->driver.device);
    gpu->driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                     gpu->driver.device);
    device->modules.last_architecture = (uint32_t)(10 * major + minor);
    return true;
}

static bool start(struct device *device, struct platform *platform, struct error *error)
{
    struct gpu *gpu = device->gpu;
    if (!device->is_started && !open_gpu(device, error))
        return false;
    struct device_identity identity = {0};
    identify(device, &identity);
    gpu->memory_bytes = identity.memory_bytes;
    TEXT_SET(platform->device, "%s", identity.name);
    TEXT_SET(platform->driver, "%d.%d", identity.driver_version / 1000, identity.driver_version % 1000 / 10);
    return gpu_load_early(device, error);
}

static void destroy(struct device *device)
{
    struct gpu *gpu = device->gpu;
    mappings_release(&gpu->mappings);
    control_release(device);
    gpu_release_runs_in_flight(gpu);
    batch_release(&gpu->batch);
    driver_close(&gpu->driver);
    patches_release(&gpu->patches);
    instrumenter_destroy(gpu->instrumenter);
    pthread_key_delete(gpu->is_attached);
    free(gpu->redzones.items);
    free(gpu->graph_allocations.items);
    free(gpu);
}

static void attach_thread(struct device *device)
{
    struct gpu *gpu = device->gpu;
    if (pthread_getspecific(gpu->is_attached) && !device->has_foreign_calls && !gpu->has_closed_code)
        return;
    gpu->driver.cuCtxSetCurrent(gpu->driver.context);
    pthread_setspecific(gpu->is_attached, gpu);
}

static const char *status_name(struct device *device, CUresult status)
{
    return driver_status_name(&device->gpu->driver, status);
}

static void begin_run(struct device *device)
{
    control_begin_run(device);
    redzones_begin_run(device);
}

static void collect(struct device *device)
{
    struct gpu *gpu = device->gpu;
    if (gpu->driver.is_lost)
        return;
    order_before_batch(device);
    const struct control_fetch fetch = control_queue_fetch(device);
    redzones_queue_fetch(device);
    const bool may_poll = device->settings.is_unreported && !gpu->has_closed_code && fetch.record;
    if (!(may_poll ? batch_reach(&gpu->batch, batch_mark(&gpu->batch)) : batch_finish(&gpu->batch)))
        return;
    control_deliver(device, &fetch);
    redzones_check(device);
    patches_report(&gpu->patches, &device->report);
    staging_recycle(&gpu->batch.staging);
}

// The rest is the driver's own, in order with the batches where it is work.

static CUresult create_array(struct device *device, CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    const CUresult status = DRIVER(device, cuArray3DCreate, array, shape);
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        report_stop(&device->report, STOP_TOO_LARGE, "the device has no room for a CUDA array");
    return status;
}

static CUresult describe_array(struct device *device, CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array)
{
    return DRIVER(device, cuArray3DGetDescriptor, shape, array);
}

static CUresult destroy_array(struct device *device, CUarray array)
{
    return DRIVER_WAIT(device, cuArrayDestroy, array);
}

static CUresult encode_tensor_map(struct device *device, CUtensorMap *map, const struct tensor_layout *of)
{
    if (of->lower_corner)
        return DRIVER(device, cuTensorMapEncodeIm2col, map, of->type, of->rank, of->address, of->extents,
                      of->strides, of->lower_corner, of->upper_corner, of->box[0], of->box[1], of->steps,
                      of->interleave, of->swizzle, of->promotion, of->fill);
    return DRIVER(device, cuTensorMapEncodeTiled, map, of->type, of->rank, of->address, of->extents,
                  of->strides, of->box, of->steps, of->interleave, of->swizzle, of->promotion, of->fill);
}

static CUresult move_tensor_map(struct device *device, CUtensorMap *map, void *address)
{
    return DRIVER(device, cuTensorMapReplaceAddress, map, address);
}

static CUresult create_mipmap(struct device *device, CUmipmappedArray *mipmap,
                              const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned level_count)
{
    return DRIVER(device, cuMipmappedArrayCreate, mipmap, shape, level_count);
}

static CUresult get_mipmap_level(struct device *device, CUarray *array, CUmipmappedArray mipmap,
                                 unsigned level)
{
    return DRIVER(device, cuMipmappedArrayGetLevel, array, mipmap, level);
}

static CUresult destroy_mipmap(struct device *device, CUmipmappedArray mipmap)
{
    return DRIVER_WAIT(device, cuMipmappedArrayDestroy, mipmap);
}

static CUresult create_texture(struct device *device, CUtexObject *object, const CUDA_RESOURCE_DESC *resource,
                               const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view)
{
    return sampling ? DRIVER(device, cuTexObjectCreate, object, resource, sampling, view)
                    : DRIVER(device, cuSurfObjectCreate, object, resource);
}

static CUresult destroy_texture(struct device *device, CUtexObject object, bool is_surface)
{
    return is_surface ? DRIVER(device, cuSurfObjectDestroy, object)
                      : DRIVER(device, cuTexObjectDestroy, object);
}

static CUresult launch_host_function(struct device *device, CUstream stream, CUhostFn function, void *data)
{
    order_before_work(device, stream);
    device->gpu->other_streams_in_use = true; // so that its run waits for it
    return DRIVER(device, cuLaunchHostFunc, stream, function, data);
}

static CUresult create_stream(struct device *device, CUstream *stream, unsigned flags, int priority)
{
    return DRIVER(device, cuStreamCreateWithPriority, stream, flags, priority);
}

static CUresult describe_stream(struct device *device, CUstream stream, struct stream_facts *facts)
{
    const CUresult status = DRIVER(device, cuStreamGetFlags, stream, &facts->flags);
    return status == CUDA_SUCCESS ? DRIVER(device, cuStreamGetPriority, stream, &facts->priority) : status;
}

static CUresult destroy_stream(struct device *device, CUstream stream)
{
    return DRIVER(device, cuStreamDestroy, stream);
}

static CUresult query_stream(struct device *device, CUstream stream)
{
    return DRIVER(device, cuStreamQuery, stream);
}

static CUresult follow_event(struct device *device, CUstream stream, CUevent event, unsigned flags)
{
    return DRIVER(device, cuStreamWaitEvent, stream, event, flags);
}

static CUresult create_event(struct device *device, CUevent *event, unsigned flags)
{
    return DRIVER(device, cuEventCreate, event, flags);
}

static CUresult destroy_event(struct device *device, CUevent event)
{
    return DRIVER(device, cuEventDestroy, event);
}

static CUresult record_event(struct device *device, CUevent event, CUstream stream, unsigned flags)
{
    order_before_work(device, stream);
    return DRIVER(device, cuEventRecordWithFlags, event, stream, flags);
}

static CUresult wait_for_event(struct device *device, CUevent event)
{
    return DRIVER_WAIT(device, cuEventSynchronize, event);
}

static CUresult query_event(struct device *device, CUevent event)
{
    return DRIVER(device, cuEventQuery, event);
}

static bool is_recorded(struct device *device, CUevent event)
{
    return query_event(device, event) == CUDA_ERROR_NOT_READY;
}

static CUresult time_events(struct device *device, float *milliseconds, CUevent first, CUevent last)
{
    return DRIVER(device, cuEventElapsedTime, milliseconds, first, last);
}

static CUresult get_attribute(struct device *device, int *value, CUdevice_attribute attribute)
{
    return DRIVER(device, cuDeviceGetAttribute, value, attribute, device->gpu->driver.device);
}

static CUresult get_kernel_attribute(struct device *device, int *value, CUfunction_attribute attribute,
                                     struct kernel *kernel)
{
    return DRIVER(device, cuFuncGetAttribute, value, attribute, kernel->unmodified_handle);
}

static CUresult set_kernel_attribute(struct device *device, struct kernel *kernel,
                                     CUfunction_attribute attribute, int value)
{
    const CUresult status = DRIVER(device, cuFuncSetAttribute, kernel->unmodified_handle, attribute, value);
    return status == CUDA_SUCCESS ? DRIVER(device, cuFuncSetAttribute, kernel->handle, attribute, value)
                                  : status;
}

static CUresult count_resident_blocks(struct device *device, int *blocks, struct kernel *kernel, int threads,
                                      size_t shared_bytes)
{
    return DRIVER(device, cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks, kernel->unmodified_handle,
                  threads, shared_bytes);
}

const struct backend_calls gpu_backend = {
    .create = create,
    .start = start,
    .destroy = destroy,
    .attach_thread = attach_thread,
    .status_name = status_name,
    .begin_run = begin_run,
    .write = gpu_write,
    .read = gpu_read,
    .collect = collect,
    .leave_in_flight = gpu_leave_in_flight,
    .finish_oldest = gpu_finish_oldest,
    .has_fault = control_has_fault,
    .admit_closed_code = order_admit_closed_code,
    .add_module = gpu_add_module,
    .remove_module = gpu_remove_module,
    .reset_module = gpu_reset_module,
    .load_kernel = gpu_load_kernel,
    .find_variable = gpu_find_variable,
    .allocate = gpu_allocate,
    .release = gpu_release,
    .order_allocation = gpu_order_allocation,
    .order_free = gpu_order_free,
    .map_registered = gpu_map_registered,
    .unguarded_kind = gpu_unguarded_kind,
    .allocate_in_graph = gpu_allocate_in_graph,
    .free_unguarded = gpu_free_unguarded,
    .create_array = create_array,
    .describe_array = describe_array,
    .destroy_array = destroy_array,
    .create_mipmap = create_mipmap,
    .get_mipmap_level = get_mipmap_level,
    .destroy_mipmap = destroy_mipmap,
    .create_texture = create_texture,
    .destroy_texture = destroy_texture,
    .encode_tensor_map = encode_tensor_map,
    .move_tensor_map = move_tensor_map,
    .launch = gpu_launch,
    .launch_host_function = launch_host_function,
    .transfer = gpu_transfer,
    .wait = order_wait,
    .create_stream = create_stream,
    .describe_stream = describe_stream,
    .destroy_stream = destroy_stream,
    .wait_for_stream = order_wait_for_stream,
    .query_stream = query_stream,
    .follow_event = follow_event,
    .create_event = create_event,
    .destroy_event = destroy_event,
    .record_event = record_event,
    .wait_for_event = wait_for_event,
    .query_event = query_event,
    .is_recorded = is_recorded,
    .time_events = time_events,
    .is_capturing = order_is_capturing,
    .begin_closed_capture = gpu_begin_closed_capture,
    .end_closed_capture = gpu_end_closed_capture,
    .launch_closed_graph = gpu_launch_closed_graph,
    .destroy_closed_graph = gpu_destroy_closed_graph,
    .find_closed_parameter = gpu_find_closed_parameter,
    .peek = gpu_peek,
    .identify = identify,
    .get_attribute = get_attribute,
    .get_limit = get_limit,
    .set_limit = set_limit,
    .get_kernel_attribute = get_kernel_attribute,
    .set_kernel_attribute = set_kernel_attribute,
    .count_resident_blocks = count_resident_blocks,
};
