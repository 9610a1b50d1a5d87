#include "device/transfer.h"

#include "device/faults.h"
#include "device/graphs/capture.h"
#include "device/memory.h"

static bool fits(uint64_t offset, uint64_t bytes, uint64_t object_bytes)
{
    return offset <= object_bytes && bytes <= object_bytes - offset;
}

static bool refuse_overrun(struct device *device, struct actor actor, struct fault fault)
{
    fault.kind = FAULT_OUT_OF_BOUNDS;
    fault.actor = actor;
    struct finding finding;
    fault_to_finding(device, &fault, NULL, &finding);
    device_refuse(device, &finding);
    return false;
}

static bool check_object(struct device *device, struct actor actor, const char *object, size_t object_bytes,
                         size_t offset, size_t bytes)
{
    return bytes == 0 || fits(offset, bytes, object_bytes) ||
           refuse_overrun(device, actor,
                          (struct fault){.width = bytes,
                                         .object = object,
                                         .object_bytes = object_bytes,
                                         .offset = (int64_t)offset});
}

bool device_check_variable(struct device *device, const char *call, enum access_kind access,
                           const struct variable *variable, size_t offset, size_t bytes)
{
    const struct actor actor = {.call = call, .access = access};
    return LOCKED(device, check_object(device, actor, variable->name, variable->bytes, offset, bytes));
}

static bool check_range(struct device *device, struct actor actor, const void *start, size_t bytes)
{
    const uintptr_t address = (uintptr_t)start;
    const struct allocation *allocation = allocation_at(&device->allocations, start);
    const size_t lead = allocation && allocation->whole ? allocation->lead_bytes : 0;
    if (allocation)
        return (allocation->state == ALLOCATION_LIVE &&
                fits(address - slot_start(allocation->slot) - lead, bytes, allocation->bytes - lead)) ||
               refuse_overrun(device, actor, (struct fault){.address = address, .width = bytes});

    const struct variable *variable = modules_variable_at(&device->modules, start);
    if (variable)
        return check_object(device, actor, variable->name, variable->bytes,
                            address - (uintptr_t)variable->address, bytes);

    uintptr_t block;
    size_t block_bytes;
    return !device->settings.host_block || !device->settings.host_block(start, &block, &block_bytes) ||
           check_object(device, actor, "a block of the host's heap", block_bytes, address - block, bytes);
}

bool device_check_range(struct device *device, const char *call, enum access_kind access, const void *start,
                        size_t bytes)
{
    return LOCKED(device, check_range(device, (struct actor){.call = call, .access = access}, start, bytes));
}

// From the first byte to the last; SIZE_MAX if that overflows.
static size_t span(const struct transfer *transfer, const struct transfer_side *side)
{
    size_t rows, bytes;
    if (__builtin_mul_overflow(transfer->slices - 1, side->slice_rows, &rows) ||
        __builtin_add_overflow(rows, transfer->rows - 1, &rows) ||
        __builtin_mul_overflow(rows, side->pitch, &bytes) ||
        __builtin_add_overflow(bytes, transfer->width, &bytes))
        return SIZE_MAX;
    return bytes;
}

static bool fits_array(struct device *device, const struct transfer *transfer,
                       const struct transfer_side *side)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    if (device->calls->describe_array(device, &shape, side->array) != CUDA_SUCCESS)
        return false;
    const size_t texel = texel_bytes(shape.Format, shape.NumChannels);
    return !texel || (fits(side->x_bytes, transfer->width, shape.Width * texel) &&
                      fits(side->y, transfer->rows, MAX(shape.Height, 1)) &&
                      fits(side->z, transfer->slices, MAX(shape.Depth, 1)));
}

// NULL if there is nothing wrong with it.
static const char *problem_with(struct device *device, const struct transfer *transfer,
                                const struct transfer_side *side, enum memory_kind kind)
{
    if (side->array)
        return fits_array(device, transfer, side) ? NULL : "does not lie within a CUDA array";
    if (!side->pointer)
        return "is a null pointer";
    if (((uintptr_t)side->pointer | side->pitch) % MAX(transfer->fill_bytes, 1))
        return "is not aligned to the size of the value";
    if (side->must_be_on_device && kind == MEMORY_PAGEABLE)
        return "is not device memory";
    if ((transfer->rows > 1 || transfer->slices > 1) && side->pitch < transfer->width)
        return "has a pitch that is less than the width";
    if (transfer->slices > 1 && side->slice_rows < transfer->rows)
        return "has slices of fewer rows than are copied";
    return NULL;
}

static bool check_side(struct device *device, const struct transfer *transfer, enum access_kind access,
                       enum memory_kind *kind)
{
    const struct transfer_side *side = access == ACCESS_READ ? &transfer->from : &transfer->to;
    *kind = side->array ? MEMORY_DEVICE : device_memory_kind(device, side->pointer);
    const char *problem = problem_with(device, transfer, side, *kind);
    if (problem)
        device_refuse_call(device, KIND_LAUNCH_ERROR, transfer->call, "fails: its %s %s",
                           access == ACCESS_READ ? "source" : "destination", problem);
    return !problem && (side->array || device_check_range(device, transfer->call, access, side->pointer,
                                                          span(transfer, side)));
}

static bool is_on_host(enum memory_kind kind)
{
    return kind != MEMORY_DEVICE && kind != MEMORY_MANAGED;
}

// By the runtime manual's "API synchronization behavior". A copy from pageable memory returns once its source
// has been staged.
static enum transfer_wait wait_of(const struct transfer *transfer, enum memory_kind to, enum memory_kind from)
{
    if (transfer->is_node)
        return WAITS_FOR_NOTHING;
    if (transfer->asynchronous)
        return to == MEMORY_PAGEABLE || (is_on_host(to) && is_on_host(from)) ? WAITS_FOR_ITSELF
                                                                             : WAITS_FOR_NOTHING;
    if (to == MEMORY_DEVICE && from == MEMORY_PAGEABLE)
        return WAITS_FOR_EARLIER_WORK;
    return to == MEMORY_DEVICE && from == MEMORY_DEVICE ? WAITS_FOR_NOTHING : WAITS_FOR_ITSELF;
}

static CUresult submit(struct device *device, struct transfer transfer)
{
    CUresult status = CUDA_SUCCESS;
    if (!transfer.width || !transfer.rows || !transfer.slices ||
        capture_take(device, transfer.stream, &(struct node_work){NODE_TRANSFER, .transfer = transfer},
                     &status) ||
        report_skips_work(&device->report))
        return status;
    device->report.work_count++;
    enum memory_kind to, from = MEMORY_DEVICE;
    if ((!transfer.is_fill && !check_side(device, &transfer, ACCESS_READ, &from)) ||
        !check_side(device, &transfer, ACCESS_WRITE, &to))
        return CUDA_ERROR_INVALID_VALUE;

    transfer.stream = stream_in_use(device, transfer.stream);
    status = device->calls->transfer(device, &transfer, wait_of(&transfer, to, from));
    if (status != CUDA_SUCCESS)
        device_refuse_call(device, KIND_LAUNCH_ERROR, transfer.call, "failed with %s",
                           device->calls->status_name(device, status));
    return status;
}

CUresult device_transfer(struct device *device, const struct transfer *transfer)
{
    return LOCKED(device, submit(device, *transfer));
}
