#include "intercept/runtime/transfers.h"

#include "device/textures.h"
#include "device/transfer.h"
#include "intercept/runtime/registration.h"

struct transfer_side side_in_volume(struct cudaPitchedPtr volume, struct cudaPos at)
{
    const uintptr_t start = (uintptr_t)volume.ptr + (at.z * volume.ysize + at.y) * volume.pitch + at.x;
    return (struct transfer_side){pointer_to(start), volume.pitch, .slice_rows = volume.ysize};
}

struct array_sizes array_sizes(struct device *device, const void *array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    if (!array || device_describe_array(device, &shape, (CUarray)array) != CUDA_SUCCESS)
        return (struct array_sizes){0};
    const size_t texel = texel_bytes(shape.Format, shape.NumChannels);
    return (struct array_sizes){texel, texel * shape.Width, .is_packed = !texel};
}

bool has_packed_array(struct device *device, const struct cudaMemcpy3DParms *what)
{
    return array_sizes(device, what->srcArray).is_packed || array_sizes(device, what->dstArray).is_packed;
}

static cuda_status set_extent(struct transfer *work, struct cudaExtent extent)
{
    work->width = extent.width;
    work->rows = extent.height;
    work->slices = extent.depth;
    return cudaSuccess;
}

cuda_status describe_fill(struct transfer *work, struct transfer_side to, unsigned value,
                          struct cudaExtent extent)
{
    work->to = to;
    work->to.must_be_on_device = work->is_fill = true;
    work->fill = value;
    return set_extent(work, extent);
}

cuda_status describe_copy(struct device *device, struct transfer *work, struct transfer_side to,
                          struct transfer_side from, struct cudaExtent extent, enum cudaMemcpyKind direction)
{
    if ((unsigned)direction > cudaMemcpyDefault)
        return call_refuse(device, work->call, cudaErrorInvalidMemcpyDirection);
    work->to = to;
    work->from = from;
    work->to.must_be_on_device = direction == cudaMemcpyHostToDevice || direction == cudaMemcpyDeviceToDevice;
    work->from.must_be_on_device =
        direction == cudaMemcpyDeviceToHost || direction == cudaMemcpyDeviceToDevice;
    return set_extent(work, extent);
}

cuda_status describe_linear_copy(struct device *device, struct transfer *work, void *to, const void *from,
                                 size_t bytes, enum cudaMemcpyKind direction)
{
    return describe_copy(device, work, side_in_rows(to, bytes), side_in_rows(from, bytes), rows_of(bytes, 1),
                         direction);
}

// Where an array takes part, widths count its texels.
cuda_status describe_volume_copy(struct device *device, struct transfer *work,
                                 const struct cudaMemcpy3DParms *what)
{
    if (!what || !what->srcArray == !what->srcPtr.ptr || !what->dstArray == !what->dstPtr.ptr)
        return call_refuse(device, work->call, cudaErrorInvalidValue);
    if (has_packed_array(device, what)) {
        LOCKED(device, report_stop(&device->report, STOP_UNSUPPORTED,
                                   "lanefuzz cannot run %s on a packed or compressed array; capture the copy",
                                   work->call));
        return cudaErrorNotSupported;
    }
    const size_t texel =
        MAX(array_sizes(device, what->srcArray ? what->srcArray : what->dstArray).texel_bytes, 1);
    struct transfer_side to = side_in_array(what->dstArray, what->dstPos.x * texel, what->dstPos.y),
                         from = side_in_array(what->srcArray, what->srcPos.x * texel, what->srcPos.y);
    to.z = what->dstPos.z;
    from.z = what->srcPos.z;
    return describe_copy(
        device, work, to.array ? to : side_in_volume(what->dstPtr, what->dstPos),
        from.array ? from : side_in_volume(what->srcPtr, what->srcPos),
        (struct cudaExtent){what->extent.width * texel, what->extent.height, what->extent.depth}, what->kind);
}

cuda_status describe_symbol_copy(struct device *device, struct transfer *work, enum access_kind access,
                                 const void *symbol, size_t offset, const void *other, size_t bytes,
                                 enum cudaMemcpyKind direction)
{
    const struct variable *variable = registration_find_variable(device, symbol);
    if (!variable)
        return call_refuse(device, work->call, cudaErrorInvalidSymbol);
    if (direction == cudaMemcpyHostToHost ||
        direction == (access == ACCESS_WRITE ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
        return call_refuse(device, work->call, cudaErrorInvalidMemcpyDirection);
    if (!device_check_variable(device, work->call, access, variable, offset, bytes))
        return cudaErrorInvalidValue;
    char *own = variable->address + offset;
    return describe_linear_copy(device, work, access == ACCESS_WRITE ? own : (void *)other,
                                access == ACCESS_WRITE ? other : own, bytes, direction);
}
