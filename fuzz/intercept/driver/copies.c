// The driver's copies and memsets. A CUdeviceptr is passed as a pointer is.
#include "device/transfer.h"
#include "intercept/driver/call.h"
#include "intercept/runtime/transfers.h"

// Defines NAME and NAMEAsync, which takes a stream as well. `body` sees `work`, a transfer that has the
// call's name, stream and timing, and describes the rest.
#define TRANSFER_CALLS(name, versions, async_versions, body, ...)                                    \
    IN_BOTH_STREAMS(name##_at_, #name, versions, (__VA_ARGS__), WITH_WORK(null_stream, false, body)) \
    IN_BOTH_STREAMS(name##Async_at_, #name "Async", async_versions, (__VA_ARGS__, CUstream stream),  \
                    WITH_WORK(STREAM(stream), true, body))
#define WITH_WORK(in_stream, is_asynchronous, body)                                                      \
    __extension__({                                                                                      \
        struct transfer work = {.call = call, .stream = (in_stream), .asynchronous = (is_asynchronous)}; \
        const cuda_status described = (body);                                                            \
        described == CUDA_SUCCESS ? (cuda_status)device_transfer(device, &work) : described;             \
    })

TRANSFER_CALLS(cuMemcpy, V1, V1, describe_linear_copy(device, &work, to, from, bytes, cudaMemcpyDefault),
               void *to, const void *from, size_t bytes)

TRANSFER_CALLS(cuMemcpyHtoD, V2, V2,
               describe_linear_copy(device, &work, to, from, bytes, cudaMemcpyHostToDevice), void *to,
               const void *from, size_t bytes)

TRANSFER_CALLS(cuMemcpyDtoH, V2, V2,
               describe_linear_copy(device, &work, to, from, bytes, cudaMemcpyDeviceToHost), void *to,
               const void *from, size_t bytes)

TRANSFER_CALLS(cuMemcpyDtoD, V2, V2,
               describe_linear_copy(device, &work, to, from, bytes, cudaMemcpyDeviceToDevice), void *to,
               const void *from, size_t bytes)

TRANSFER_CALLS(cuMemcpyPeer, V1, V1,
               ((void)to_context, (void)from_context,
                describe_linear_copy(device, &work, to, from, bytes, cudaMemcpyDeviceToDevice)),
               void *to, CUcontext to_context, const void *from, CUcontext from_context, size_t bytes)

TRANSFER_CALLS(cuMemcpyHtoA, V2, V2,
               describe_copy(device, &work, side_in_array(to, offset, 0), side_in_rows(from, bytes),
                             rows_of(bytes, 1), cudaMemcpyHostToDevice),
               CUarray to, size_t offset, const void *from, size_t bytes)

TRANSFER_CALLS(cuMemcpyAtoH, V2, V2,
               describe_copy(device, &work, side_in_rows(to, bytes), side_in_array(from, offset, 0),
                             rows_of(bytes, 1), cudaMemcpyDeviceToHost),
               void *to, CUarray from, size_t offset, size_t bytes)

struct end {
    CUmemorytype type;
    const void *host;
    CUdeviceptr on_device;
    CUarray array;
    size_t pitch, slice_rows;
    struct cudaPos at;
};

// clang-format off
#define END_OF(what, side, slice_rows, z)                                                           \
    (struct end){(what)->side##MemoryType, (what)->side##Host, (what)->side##Device, (what)->side##Array, \
                 (what)->side##Pitch, slice_rows, {(what)->side##XInBytes, (what)->side##Y, z}}
// clang-format on

static bool describe_side(struct transfer_side *side, struct end end)
{
    void *start = end.type == CU_MEMORYTYPE_HOST ? (void *)end.host : pointer_to(end.on_device);
    *side =
        end.type == CU_MEMORYTYPE_ARRAY
            ? (struct transfer_side){.array = end.array, .x_bytes = end.at.x, .y = end.at.y, .z = end.at.z}
            : side_in_volume((struct cudaPitchedPtr){start, end.pitch, .ysize = end.slice_rows}, end.at);
    side->must_be_on_device = end.type == CU_MEMORYTYPE_DEVICE;
    return end.type >= CU_MEMORYTYPE_HOST && end.type <= CU_MEMORYTYPE_UNIFIED;
}

static CUresult describe_ends(struct device *device, struct transfer *work, struct end to, struct end from,
                              struct cudaExtent extent)
{
    work->width = extent.width;
    work->rows = extent.height;
    work->slices = extent.depth;
    return describe_side(&work->to, to) && describe_side(&work->from, from)
               ? CUDA_SUCCESS
               : driver_call_refuse(device, work->call, CUDA_ERROR_INVALID_VALUE, "a memory type is not set");
}

static CUresult describe_plane(struct device *device, struct transfer *work, const CUDA_MEMCPY2D *what)
{
    return what ? describe_ends(device, work, END_OF(what, dst, 0, 0), END_OF(what, src, 0, 0),
                                rows_of(what->WidthInBytes, what->Height))
                : CUDA_ERROR_INVALID_VALUE;
}

static CUresult describe_volume(struct device *device, struct transfer *work, const CUDA_MEMCPY3D *what)
{
    return what ? describe_ends(device, work, END_OF(what, dst, what->dstHeight, what->dstZ),
                                END_OF(what, src, what->srcHeight, what->srcZ),
                                (struct cudaExtent){what->WidthInBytes, what->Height, what->Depth})
                : CUDA_ERROR_INVALID_VALUE;
}

TRANSFER_CALLS(cuMemcpy2D, V2, V2, describe_plane(device, &work, what), const CUDA_MEMCPY2D *what)

DRIVER_STREAM_CALL(cuMemcpy2DUnaligned, V2, (const CUDA_MEMCPY2D *what),
                   WITH_WORK(null_stream, false, describe_plane(device, &work, what)))

TRANSFER_CALLS(cuMemcpy3D, V2, V2, describe_volume(device, &work, what), const CUDA_MEMCPY3D *what)

// The width counts values.
static cuda_status describe_values(struct transfer *work, void *to, size_t pitch, unsigned value,
                                   uint32_t value_bytes, size_t width, size_t rows)
{
    work->fill_bytes = value_bytes;
    const size_t bytes = width > SIZE_MAX / value_bytes ? SIZE_MAX : width * value_bytes;
    return describe_fill(work, side_in_rows(to, rows > 1 ? pitch : bytes), value, rows_of(bytes, rows));
}

#define FILL_CALLS(bits)                                                                                  \
    TRANSFER_CALLS(cuMemsetD##bits, V2, V1, describe_values(&work, to, 0, value, sizeof value, count, 1), \
                   void *to, uint##bits##_t value, size_t count)                                          \
    TRANSFER_CALLS(cuMemsetD2D##bits, V2, V1,                                                             \
                   describe_values(&work, to, pitch, value, sizeof value, width, rows), void *to,         \
                   size_t pitch, uint##bits##_t value, size_t width, size_t rows)

FILL_CALLS(8)

FILL_CALLS(16)

FILL_CALLS(32)
