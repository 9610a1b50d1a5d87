// The runtime's copies and memsets.
#include "device/streams.h"
#include "device/transfer.h"
#include "intercept/runtime/registration.h"
#include "intercept/runtime/transfers.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // cudaMemcpyToArray, which programs still call

DECLARE_REAL(cudaMemcpy3DAsync);
DECLARE_REAL(cudaMemcpyFromArrayAsync);
DECLARE_REAL(cudaMemcpyToArrayAsync);

// Defines NAME and NAMEAsync, which takes a stream as well. `body` sees `work`, a transfer that has the
// call's name, stream and timing, and describes the rest.
#define TRANSFER_CALLS(name, body, ...)                                          \
    STREAM_CALL(name, _ptds, (__VA_ARGS__), WITH_WORK(null_stream, false, body)) \
    STREAM_CALL(name##Async, _ptsz, (__VA_ARGS__, cudaStream_t stream), WITH_WORK(STREAM(stream), true, body))
#define WITH_WORK(in_stream, is_asynchronous, body)                                                      \
    __extension__({                                                                                      \
        struct transfer work = {.call = call, .stream = (in_stream), .asynchronous = (is_asynchronous)}; \
        submit(device, &work, body);                                                                     \
    })

static cuda_status submit(struct device *device, const struct transfer *work, cuda_status described)
{
    if (described != cudaSuccess)
        return described;
    const CUresult status = device_transfer(device, work);
    const bool has_short_pitch = (work->to.pointer && work->to.pitch < work->width) ||
                                 (work->from.pointer && work->from.pitch < work->width);
    return status == CUDA_ERROR_INVALID_VALUE && !work->is_fill && has_short_pitch
               ? cudaErrorInvalidPitchValue
               : (cuda_status)status;
}

TRANSFER_CALLS(cudaMemset, describe_fill(&work, side_in_rows(to, bytes), value, rows_of(bytes, 1)), void *to,
               int value, size_t bytes)

TRANSFER_CALLS(cudaMemset2D, describe_fill(&work, side_in_rows(to, pitch), value, rows_of(width, rows)),
               void *to, size_t pitch, int value, size_t width, size_t rows)

TRANSFER_CALLS(cudaMemset3D, describe_fill(&work, side_in_volume(to, (struct cudaPos){0}), value, extent),
               struct cudaPitchedPtr to, int value, struct cudaExtent extent)

TRANSFER_CALLS(cudaMemcpy, describe_linear_copy(device, &work, to, from, bytes, direction), void *to,
               const void *from, size_t bytes, enum cudaMemcpyKind direction)

TRANSFER_CALLS(cudaMemcpy2D,
               describe_copy(device, &work, side_in_rows(to, to_pitch), side_in_rows(from, from_pitch),
                             rows_of(width, rows), direction),
               void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t rows,
               enum cudaMemcpyKind direction)

TRANSFER_CALLS(cudaMemcpy2DToArray,
               describe_copy(device, &work, side_in_array(to, x_bytes, y), side_in_rows(from, pitch),
                             rows_of(width, rows), direction),
               cudaArray_t to, size_t x_bytes, size_t y, const void *from, size_t pitch, size_t width,
               size_t rows, enum cudaMemcpyKind direction)

TRANSFER_CALLS(cudaMemcpy2DFromArray,
               describe_copy(device, &work, side_in_rows(to, pitch), side_in_array(from, x_bytes, y),
                             rows_of(width, rows), direction),
               void *to, size_t pitch, cudaArray_const_t from, size_t x_bytes, size_t y, size_t width,
               size_t rows, enum cudaMemcpyKind direction)

static cuda_status finish_passed(struct device *device, const struct transfer *work, cuda_status status)
{
    return status != cudaSuccess || work->asynchronous
               ? status
               : (cuda_status)device_wait_for_stream(device, work->stream);
}

// Only NVIDIA's runtime knows the rows and texels of a packed or compressed array. This leaves `work` empty.
#define PASSED_COPY(name, ...) \
    finish_passed(device, &work, PASSED_THROUGH(REAL(name##Async)(__VA_ARGS__, work.stream)))

TRANSFER_CALLS(cudaMemcpy3D,
               what &&has_packed_array(device, what) ? PASSED_COPY(cudaMemcpy3D, what)
                                                     : describe_volume_copy(device, &work, what),
               const struct cudaMemcpy3DParms *what)

// The bytes run on from one row of the array into the next: the rest of a row, whole rows, and a last part.
// It makes these copies itself, and leaves `empty` as it is.
static cuda_status copy_through_rows(struct device *device, const struct transfer *empty,
                                     struct transfer_side to, struct transfer_side from, size_t bytes,
                                     enum cudaMemcpyKind direction)
{
    struct transfer_side *array = to.array ? &to : &from, *memory = to.array ? &from : &to;
    const size_t row_bytes = array_sizes(device, array->array).row_bytes;
    if (array->x_bytes >= row_bytes)
        return call_refuse(device, empty->call, cudaErrorInvalidValue);
    cuda_status status = cudaSuccess;
    while (bytes && status == cudaSuccess) {
        memory->pitch = MIN(bytes, row_bytes - array->x_bytes);
        const size_t rows = memory->pitch == row_bytes ? bytes / row_bytes : 1;
        struct transfer part = *empty;
        status = submit(device, &part,
                        describe_copy(device, &part, to, from, rows_of(memory->pitch, rows), direction));
        *array = side_in_array(array->array, 0, array->y + rows);
        memory->pointer += memory->pitch * rows;
        bytes -= memory->pitch * rows;
    }
    return status;
}

TRANSFER_CALLS(cudaMemcpyToArray,
               array_sizes(device, to).is_packed
                   ? PASSED_COPY(cudaMemcpyToArray, to, x_bytes, y, from, bytes, direction)
                   : copy_through_rows(device, &work, side_in_array(to, x_bytes, y), side_in_rows(from, 0),
                                       bytes, direction),
               cudaArray_t to, size_t x_bytes, size_t y, const void *from, size_t bytes,
               enum cudaMemcpyKind direction)

TRANSFER_CALLS(cudaMemcpyFromArray,
               array_sizes(device, from).is_packed
                   ? PASSED_COPY(cudaMemcpyFromArray, to, from, x_bytes, y, bytes, direction)
                   : copy_through_rows(device, &work, side_in_rows(to, 0), side_in_array(from, x_bytes, y),
                                       bytes, direction),
               void *to, cudaArray_const_t from, size_t x_bytes, size_t y, size_t bytes,
               enum cudaMemcpyKind direction)

TRANSFER_CALLS(cudaMemcpyToSymbol,
               describe_symbol_copy(device, &work, ACCESS_WRITE, symbol, offset, from, bytes, direction),
               const void *symbol, const void *from, size_t bytes, size_t offset,
               enum cudaMemcpyKind direction)

TRANSFER_CALLS(cudaMemcpyFromSymbol,
               describe_symbol_copy(device, &work, ACCESS_READ, symbol, offset, to, bytes, direction),
               void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind direction)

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
