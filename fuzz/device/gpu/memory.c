// Allocations, copies and memsets on the GPU.
#include "device/faults.h"
#include "device/gpu/calls.h"
#include "device/gpu/control.h"
#include "device/gpu/order.h"
#include "device/gpu/redzones.h"

#include <string.h>

// Several processes may share the GPU, and none must take the memory that the others need to start.
static bool is_within_limits(struct device *device, size_t bytes)
{
    const struct limits *limits = &device->settings.limits;
    const size_t usable = device->gpu->memory_bytes / 8 * 7;
    const bool is_given = limits->memory_bytes && limits->memory_bytes < usable;
    const size_t most = (is_given ? limits->memory_bytes : usable) / MAX(limits->parts, 1);
    return device->allocations.live_bytes + bytes <= most ||
           report_stop(&device->report, STOP_TOO_LARGE, "the run needs more than its %zu MiB of %s",
                       most / MEBIBYTE, is_given ? "the memory that --memory allows" : "the GPU's memory");
}

CUresult gpu_allocate(struct device *device, const struct allocation *allocation)
{
    struct gpu *gpu = device->gpu;
    if (allocation->kind == MEMORY_REGISTERED) {
        const CUresult status = DRIVER(device, cuMemHostRegister, allocation->host, allocation->bytes,
                                       CU_MEMHOSTREGISTER_DEVICEMAP);
        gpu->registered_count += status == CUDA_SUCCESS;
        return status;
    }
    if (!is_within_limits(device, allocation->bytes))
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult status = control_prepare_slot(device, allocation->slot);
    if (status == CUDA_SUCCESS)
        status = mappings_provide(&gpu->mappings, allocation->slot, allocation->bytes, allocation->host);
    if (status != CUDA_SUCCESS)
        return status;
    // The host may use its own memory at once, before the next batch.
    if (!allocation->host && device->settings.marks_unwritten)
        batch_fill_words(&gpu->batch, slot_start(allocation->slot), UNWRITTEN_WORD,
                         align_up(allocation->bytes, sizeof(uint32_t)) / sizeof(uint32_t));
    else if (!allocation->host)
        batch_fill(&gpu->batch, slot_start(allocation->slot), device_poison(device), allocation->bytes);
    else if (batch_finish(&gpu->batch))
        memset(allocation->host, device_poison(device), allocation->bytes);
    control_set_bounds(device, allocation->slot, allocation->bytes);
    // Raising them guards only what is live, which this allocation is not yet.
    if (device->settings.has_unseen_code)
        redzones_raise(device);
    redzones_add(device, allocation);
    order_after_batch(device);
    return CUDA_SUCCESS;
}

void gpu_release(struct device *device, const struct allocation *allocation)
{
    if (allocation->kind == MEMORY_REGISTERED) {
        DRIVER(device, cuMemHostUnregister, allocation->host);
        device->gpu->registered_count--;
        return;
    }
    // A fault is described by the state of its slot, so it has to come in before that changes. The harness's
    // own buffers last until the run has been collected, or left in flight.
    if (allocation->maker) {
        device_notice_fault(device);
        redzones_check_now(device, allocation);
    }
    control_set_bounds(device, allocation->slot, 0);
    mappings_retire(&device->gpu->mappings, allocation->slot);
}

// The memory is there at once. Using it too early is for the executor to find.
CUresult gpu_order_allocation(struct device *device, const struct allocation *allocation, CUstream stream)
{
    (void)device, (void)allocation, (void)stream;
    return CUDA_SUCCESS;
}

// The batches change a slot's bounds in the legacy stream's order. A job then has to wait only before the
// slot leaves its quarantine, so that a fault is not put down to the next owner.
static bool may_free_ahead(const struct device *device, const struct allocation *allocation, CUstream stream)
{
    return device->settings.is_unreported && is_legacy(stream) && !device->gpu->other_streams_in_use &&
           !allocation->host && !allocation->is_of_graph &&
           (device->allocations.freed_count + 1) % QUARANTINE_SLOTS != 0;
}

// Any other stream has to be through with it. What is still in the batch can stay there, as it needs no
// bounds and comes before the slot's next owner.
CUresult gpu_order_free(struct device *device, const char *call, const struct allocation *allocation,
                        CUstream stream)
{
    (void)call;
    ((struct allocation *)allocation)->is_freed_ahead = may_free_ahead(device, allocation, stream);
    return allocation->is_freed_ahead ? CUDA_SUCCESS : DRIVER_WAIT(device, cuStreamSynchronize, stream);
}

CUresult gpu_map_registered(struct device *device, const struct allocation *allocation, void **pointer)
{
    report_unchecked(&device->report, allocation->maker,
                     "on a GPU, kernels reach memory from %s without bounds checks", allocation->maker);
    CUdeviceptr address = 0;
    const CUresult status = DRIVER(device, cuMemHostGetDevicePointer, &address, allocation->host, 0);
    *pointer = pointer_to(address);
    return status;
}

enum memory_kind gpu_unguarded_kind(struct device *device, const void *pointer)
{
    unsigned type = 0, is_managed = 0;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    device->gpu->driver.cuPointerGetAttributes(COUNT_OF(asked), asked, (void *[]){&type, &is_managed},
                                               (uintptr_t)pointer);
    if (is_managed)
        return MEMORY_MANAGED;
    if (type)
        return type == CU_MEMORYTYPE_HOST ? MEMORY_PINNED : MEMORY_DEVICE;
    // The driver knows a graph's allocation only while the graph has it mapped.
    for (size_t i = 0; i < device->gpu->graph_allocations.count; i++) {
        const struct device_range *range = &device->gpu->graph_allocations.items[i];
        if ((uintptr_t)pointer - range->address < range->bytes)
            return MEMORY_DEVICE;
    }
    return MEMORY_PAGEABLE;
}

CUresult gpu_allocate_in_graph(struct device *device, void **pointer, size_t bytes, CUstream stream)
{
    CUdeviceptr address = 0;
    const CUresult status = DRIVER(device, cuMemAllocAsync, &address, bytes, stream);
    if (status == CUDA_SUCCESS)
        ARRAY_PUSH(device->gpu->graph_allocations, (struct device_range){address, bytes});
    *pointer = pointer_to(address);
    return status;
}

CUresult gpu_free_unguarded(struct device *device, void *pointer, CUstream stream)
{
    struct gpu *gpu = device->gpu;
    const enum memory_kind kind = gpu_unguarded_kind(device, pointer);
    for (size_t i = gpu->graph_allocations.count; i-- > 0;)
        if (gpu->graph_allocations.items[i].address == (uintptr_t)pointer)
            gpu->graph_allocations.items[i] = gpu->graph_allocations.items[--gpu->graph_allocations.count];
    if (stream)
        return DRIVER(device, cuMemFreeAsync, (uintptr_t)pointer, stream);
    return kind == MEMORY_PINNED ? DRIVER(device, cuMemFreeHost, pointer)
                                 : DRIVER(device, cuMemFree, (uintptr_t)pointer);
}

void gpu_write(struct device *device, void *to, const void *from, size_t bytes)
{
    order_before_batch(device);
    batch_write(&device->gpu->batch, (uintptr_t)to, from, bytes);
    order_after_batch(device);
}

const void *gpu_read(struct device *device, const void *from, size_t bytes)
{
    order_before_batch(device);
    return batch_read(&device->gpu->batch, (uintptr_t)from, bytes);
}

void gpu_peek(struct device *device, void *to, const void *from, size_t bytes)
{
    order_wait(device);
    DRIVER(device, cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, bytes, NULL);
    order_wait_for_stream(device, NULL);
}

#define FILL(bits)                                                                                        \
    (work->rows == 1                                                                                      \
         ? DRIVER(device, cuMemsetD##bits##Async, to, work->fill, work->width / (bits / 8), work->stream) \
         : DRIVER(device, cuMemsetD2D##bits##Async, to, work->to.pitch, work->fill,                       \
                  work->width / (bits / 8), work->rows, work->stream))

static CUresult fill(struct device *device, const struct transfer *work)
{
    CUresult status = CUDA_SUCCESS;
    for (size_t slice = 0; status == CUDA_SUCCESS && slice < work->slices; slice++) {
        const CUdeviceptr to = (uintptr_t)work->to.pointer + slice * work->to.slice_rows * work->to.pitch;
        status = work->fill_bytes == 4 ? FILL(32) : work->fill_bytes == 2 ? FILL(16) : FILL(8);
    }
    return status;
}

static CUmemorytype type_of(struct device *device, const struct transfer_side *side)
{
    if (side->array)
        return CU_MEMORYTYPE_ARRAY;
    return allocation_at(&device->allocations, side->pointer) ||
                   gpu_unguarded_kind(device, side->pointer) != MEMORY_PAGEABLE
               ? CU_MEMORYTYPE_UNIFIED
               : CU_MEMORYTYPE_HOST;
}

// A copy to pageable memory waits inside the driver, even in its asynchronous form.
static CUresult copy(struct device *device, const struct transfer *work)
{
    const struct transfer_side *to = &work->to, *from = &work->from;
    if (work->rows == 1 && work->slices == 1 && !to->array && !from->array)
        return DRIVER_WAIT(device, cuMemcpyAsync, (uintptr_t)to->pointer, (uintptr_t)from->pointer,
                           work->width, work->stream);
#define SIDE(prefix, side)                                                               \
    .prefix##MemoryType = type_of(device, side), .prefix##Host = (side)->pointer,        \
    .prefix##Device = (uintptr_t)(side)->pointer, .prefix##Array = (side)->array,        \
    .prefix##XInBytes = (side)->x_bytes, .prefix##Y = (side)->y, .prefix##Z = (side)->z, \
    .prefix##Pitch = MAX((side)->pitch, work->width), .prefix##Height = MAX((side)->slice_rows, work->rows)
    const CUDA_MEMCPY3D description = {SIDE(src, from), SIDE(dst, to), .WidthInBytes = work->width,
                                       .Height = work->rows, .Depth = work->slices};
#undef SIDE
    return DRIVER_WAIT(device, cuMemcpy3DAsync, &description, work->stream);
}

// It then starts only with the next batch.
static bool may_be_batched(struct device *device, const struct transfer *work, enum transfer_wait wait)
{
    const bool may_be_late = work->is_fill
                                 ? work->fill_bytes <= 1 && !work->asynchronous
                                 : work->is_own && allocation_at(&device->allocations, work->from.pointer);
    return may_be_late && work->rows == 1 && work->slices == 1 && is_legacy(work->stream) &&
           wait == WAITS_FOR_NOTHING && allocation_at(&device->allocations, work->to.pointer);
}

CUresult gpu_transfer(struct device *device, const struct transfer *work, enum transfer_wait wait)
{
    if (may_be_batched(device, work, wait)) {
        const uint64_t to = (uintptr_t)work->to.pointer;
        if (work->is_fill)
            batch_fill(&device->gpu->batch, to, work->fill, work->width);
        else
            batch_copy(&device->gpu->batch, to, (uintptr_t)work->from.pointer, work->width);
        order_after_batch(device);
        return CUDA_SUCCESS;
    }
    order_before_work(device, work->stream);
    const CUresult status = work->is_fill ? fill(device, work) : copy(device, work);
    return status == CUDA_SUCCESS && wait != WAITS_FOR_NOTHING && !order_is_capturing(device, work->stream)
               ? order_wait_for_stream(device, work->stream)
               : status;
}
