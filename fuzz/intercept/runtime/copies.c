// The runtime's copies and memsets.
#include "device/textures.h"
#include "device/transfer.h"
#include "intercept/runtime/call.h"
#include "intercept/runtime/registration.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // cudaMemcpyToArray, which programs still call

// Defines NAME and NAMEAsync, which takes a stream as well. `body` sees `work`, a transfer that has the
// call's name, stream and timing.
#define TRANSFER_CALLS(name, body, ...)                                          \
    STREAM_CALL(name, _ptds, (__VA_ARGS__), WITH_WORK(null_stream, false, body)) \
    STREAM_CALL(name##Async, _ptsz, (__VA_ARGS__, cudaStream_t stream), WITH_WORK(STREAM(stream), true, body))
#define WITH_WORK(in_stream, is_asynchronous, body)                                  \
    __extension__({                                                                  \
        const struct transfer work = {                                               \
            .call = call, .stream = (in_stream), .asynchronous = (is_asynchronous)}; \
        body;                                                                        \
    })

static struct transfer_side linear(const void *pointer, size_t pitch)
{
    return (struct transfer_side){.pointer = (char *)pointer, .pitch = pitch};
}

static struct transfer_side in_array(const void *array, size_t x_bytes, size_t y)
{
    return (struct transfer_side){.array = (CUarray)array, .x_bytes = x_bytes, .y = y};
}

static struct transfer_side in_volume(struct cudaPitchedPtr volume, struct cudaPos at)
{
    const uintptr_t start = (uintptr_t)volume.ptr + (at.z * volume.ysize + at.y) * volume.pitch + at.x;
    return (struct transfer_side){pointer_to(start), volume.pitch, .slice_rows = volume.ysize};
}

static struct cudaExtent rows_of(size_t width, size_t rows)
{
    return (struct cudaExtent){width, rows, 1};
}

static cuda_status submit(struct device *device, struct transfer work, struct cudaExtent extent)
{
    work.width = extent.width;
    work.rows = extent.height;
    work.slices = extent.depth;
    const CUresult status = device_transfer(device, &work);
    const bool has_short_pitch = (work.to.pointer && work.to.pitch < work.width) ||
                                 (work.from.pointer && work.from.pitch < work.width);
    return status == CUDA_ERROR_INVALID_VALUE && !work.is_fill && has_short_pitch ? cudaErrorInvalidPitchValue
                                                                                  : (cuda_status)status;
}

static cuda_status fill(struct device *device, struct transfer work, struct transfer_side to, int value,
                        struct cudaExtent extent)
{
    work.to = to;
    work.to.must_be_on_device = work.is_fill = true;
    work.fill = (uint8_t)value;
    return submit(device, work, extent);
}

TRANSFER_CALLS(cudaMemset, fill(device, work, linear(to, bytes), value, rows_of(bytes, 1)), void *to,
               int value, size_t bytes)

TRANSFER_CALLS(cudaMemset2D, fill(device, work, linear(to, pitch), value, rows_of(width, rows)), void *to,
               size_t pitch, int value, size_t width, size_t rows)

TRANSFER_CALLS(cudaMemset3D, fill(device, work, in_volume(to, (struct cudaPos){0}), value, extent),
               struct cudaPitchedPtr to, int value, struct cudaExtent extent)

static cuda_status copy(struct device *device, struct transfer work, struct transfer_side to,
                        struct transfer_side from, struct cudaExtent extent, enum cudaMemcpyKind direction)
{
    if ((unsigned)direction > cudaMemcpyDefault)
        return call_refuse(device, work.call, cudaErrorInvalidMemcpyDirection);
    work.to = to;
    work.from = from;
    work.to.must_be_on_device = direction == cudaMemcpyHostToDevice || direction == cudaMemcpyDeviceToDevice;
    work.from.must_be_on_device =
        direction == cudaMemcpyDeviceToHost || direction == cudaMemcpyDeviceToDevice;
    return submit(device, work, extent);
}

TRANSFER_CALLS(cudaMemcpy,
               copy(device, work, linear(to, bytes), linear(from, bytes), rows_of(bytes, 1), direction),
               void *to, const void *from, size_t bytes, enum cudaMemcpyKind direction)

TRANSFER_CALLS(cudaMemcpy2D,
               copy(device, work, linear(to, to_pitch), linear(from, from_pitch), rows_of(width, rows),
                    direction),
               void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t rows,
               enum cudaMemcpyKind direction)

TRANSFER_CALLS(cudaMemcpy2DToArray,
               copy(device, work, in_array(to, x_bytes, y), linear(from, pitch), rows_of(width, rows),
                    direction),
               cudaArray_t to, size_t x_bytes, size_t y, const void *from, size_t pitch, size_t width,
               size_t rows, enum cudaMemcpyKind direction)

TRANSFER_CALLS(cudaMemcpy2DFromArray,
               copy(device, work, linear(to, pitch), in_array(from, x_bytes, y), rows_of(width, rows),
                    direction),
               void *to, size_t pitch, cudaArray_const_t from, size_t x_bytes, size_t y, size_t width,
               size_t rows, enum cudaMemcpyKind direction)

// Both are 0 if it is no array.
static struct array_sizes {
    size_t texel_bytes, row_bytes;
} sizes_of(struct device *device, const void *array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    if (!array || device_describe_array(device, &shape, (CUarray)array) != CUDA_SUCCESS)
        return (struct array_sizes){0};
    const size_t texel = texel_bytes(shape.Format, shape.NumChannels);
    return (struct array_sizes){texel, texel * shape.Width};
}

// Where an array takes part, widths count its texels.
static cuda_status copy_volume(struct device *device, struct transfer work,
                               const struct cudaMemcpy3DParms *what)
{
    if (!what || !what->srcArray == !what->srcPtr.ptr || !what->dstArray == !what->dstPtr.ptr)
        return call_refuse(device, work.call, cudaErrorInvalidValue);
    const size_t texel =
        MAX(sizes_of(device, what->srcArray ? what->srcArray : what->dstArray).texel_bytes, 1);
    struct transfer_side to = in_array(what->dstArray, what->dstPos.x * texel, what->dstPos.y),
                         from = in_array(what->srcArray, what->srcPos.x * texel, what->srcPos.y);
    to.z = what->dstPos.z;
    from.z = what->srcPos.z;
    return copy(device, work, to.array ? to : in_volume(what->dstPtr, what->dstPos),
                from.array ? from : in_volume(what->srcPtr, what->srcPos),
                (struct cudaExtent){what->extent.width * texel, what->extent.height, what->extent.depth},
                what->kind);
}

TRANSFER_CALLS(cudaMemcpy3D, copy_volume(device, work, what), const struct cudaMemcpy3DParms *what)

// The bytes run on from one row of the array into the next: the rest of a row, whole rows, and a last part.
static cuda_status copy_through_rows(struct device *device, struct transfer work, struct transfer_side to,
                                     struct transfer_side from, size_t bytes, enum cudaMemcpyKind direction)
{
    struct transfer_side *array = to.array ? &to : &from, *memory = to.array ? &from : &to;
    const size_t row_bytes = sizes_of(device, array->array).row_bytes;
    if (array->x_bytes >= row_bytes)
        return call_refuse(device, work.call, cudaErrorInvalidValue);
    cuda_status status = cudaSuccess;
    while (bytes && status == cudaSuccess) {
        memory->pitch = MIN(bytes, row_bytes - array->x_bytes);
        const size_t rows = memory->pitch == row_bytes ? bytes / row_bytes : 1;
        status = copy(device, work, to, from, rows_of(memory->pitch, rows), direction);
        *array = in_array(array->array, 0, array->y + rows);
        memory->pointer += memory->pitch * rows;
        bytes -= memory->pitch * rows;
    }
    return status;
}

TRANSFER_CALLS(cudaMemcpyToArray,
               copy_through_rows(device, work, in_array(to, x_bytes, y), linear(from, 0), bytes, direction),
               cudaArray_t to, size_t x_bytes, size_t y, const void *from, size_t bytes,
               enum cudaMemcpyKind direction)

TRANSFER_CALLS(cudaMemcpyFromArray,
               copy_through_rows(device, work, linear(to, 0), in_array(from, x_bytes, y), bytes, direction),
               void *to, cudaArray_const_t from, size_t x_bytes, size_t y, size_t bytes,
               enum cudaMemcpyKind direction)

// `access` is what happens to the symbol.
static cuda_status copy_with_symbol(struct device *device, struct transfer work, enum access_kind access,
                                    const void *symbol, size_t offset, const void *other, size_t bytes,
                                    enum cudaMemcpyKind direction)
{
    const struct variable *variable = registration_find_variable(device, symbol);
    if (!variable)
        return call_refuse(device, work.call, cudaErrorInvalidSymbol);
    if (direction == cudaMemcpyHostToHost ||
        direction == (access == ACCESS_WRITE ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
        return call_refuse(device, work.call, cudaErrorInvalidMemcpyDirection);
    if (!device_check_variable(device, work.call, access, variable, offset, bytes))
        return cudaErrorInvalidValue;
    const struct transfer_side own = linear(variable->address + offset, bytes), far = linear(other, bytes);
    return copy(device, work, access == ACCESS_WRITE ? own : far, access == ACCESS_WRITE ? far : own,
                rows_of(bytes, 1), direction);
}

TRANSFER_CALLS(cudaMemcpyToSymbol,
               copy_with_symbol(device, work, ACCESS_WRITE, symbol, offset, from, bytes, direction),
               const void *symbol, const void *from, size_t bytes, size_t offset,
               enum cudaMemcpyKind direction)

TRANSFER_CALLS(cudaMemcpyFromSymbol,
               copy_with_symbol(device, work, ACCESS_READ, symbol, offset, to, bytes, direction), void *to,
               const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind direction)

static cuda_status describe_symbol(struct device *device, const void *symbol, void **address, size_t *bytes)
{
    const struct variable *variable = registration_find_variable(device, symbol);
    if (variable && address)
        *address = variable->address;
    if (variable && bytes)
        *bytes = variable->bytes;
    return variable ? cudaSuccess : cudaErrorInvalidSymbol;
}

RUNTIME_CALL(cudaGetSymbolAddress, (void **address, const void *symbol),
             describe_symbol(device, symbol, address, NULL))

RUNTIME_CALL(cudaGetSymbolSize, (size_t * bytes, const void *symbol),
             describe_symbol(device, symbol, NULL, bytes))
