// Texture objects, and the arrays behind them. On a GPU these calls pass through. On the executor an array is
// ordinary guarded memory, row behind row.
#include "device/cpu/cpu.h"
#include "device/foreign.h"
#include "device/report.h"
#include "device/runtime/interpose.h"
#include "device/status.h"

#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // cudaMemcpyToArray, which programs still call

struct cudaArray {
    char *memory;
    struct cudaChannelFormatDesc format;
    size_t width, height, pitch;
};

DECLARE_REAL(cudaMallocArray);
DECLARE_REAL(cudaFreeArray);
DECLARE_REAL(cudaMemcpyToArray);
DECLARE_REAL(cudaMemcpy2DToArray);
DECLARE_REAL(cudaCreateTextureObject);
DECLARE_REAL(cudaDestroyTextureObject);

static bool passes_through(const char *call)
{
    if (backend_chosen() == BACKEND_CPU)
        return false;
    lf_before_foreign_call(call);
    return true;
}

static size_t texel_bytes(struct cudaChannelFormatDesc format)
{
    return (size_t)(format.x + format.y + format.z + format.w) / 8;
}

struct cudaChannelFormatDesc WRAPPED(cudaCreateChannelDesc)(int x, int y, int z, int w,
                                                            enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

cudaError_t WRAPPED(cudaMallocArray)(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                                     size_t width, size_t height, unsigned flags)
{
    if (passes_through("cudaMallocArray"))
        return REAL(cudaMallocArray)(array, format, width, height, flags);
    struct cudaArray made = {NULL, *format, width, MAX(height, 1), width * texel_bytes(*format)};
    if (!made.pitch)
        return status_of_call("cudaMallocArray", cudaErrorInvalidValue);
    const cudaError_t status = cudaMalloc((void **)&made.memory, made.pitch * made.height);
    if (status == cudaSuccess)
        *array = memcpy(memory_allocate(1, sizeof made), &made, sizeof made);
    return status;
}

cudaError_t WRAPPED(cudaFreeArray)(cudaArray_t array)
{
    if (passes_through("cudaFreeArray"))
        return REAL(cudaFreeArray)(array);
    const cudaError_t status = cudaFree(array ? array->memory : NULL);
    free(array);
    return status;
}

cudaError_t WRAPPED(cudaMemcpyToArray)(cudaArray_t array, size_t x_bytes, size_t y, const void *from,
                                       size_t bytes, enum cudaMemcpyKind direction)
{
    if (passes_through("cudaMemcpyToArray"))
        return REAL(cudaMemcpyToArray)(array, x_bytes, y, from, bytes, direction);
    return cudaMemcpy(array->memory + y * array->pitch + x_bytes, from, bytes, direction);
}

cudaError_t WRAPPED(cudaMemcpy2DToArray)(cudaArray_t array, size_t x_bytes, size_t y, const void *from,
                                         size_t pitch, size_t width, size_t height,
                                         enum cudaMemcpyKind direction)
{
    if (passes_through("cudaMemcpy2DToArray"))
        return REAL(cudaMemcpy2DToArray)(array, x_bytes, y, from, pitch, width, height, direction);
    return cudaMemcpy2D(array->memory + y * array->pitch + x_bytes, array->pitch, from, pitch, width, height,
                        direction);
}

static struct cudaArray as_array(const struct cudaResourceDesc *resource)
{
    const __typeof__(resource->res) *of = &resource->res;
    switch (resource->resType) {
    case cudaResourceTypeArray:
        return *of->array.array;
    case cudaResourceTypeLinear:
        return (struct cudaArray){of->linear.devPtr, of->linear.desc,
                                  of->linear.sizeInBytes / MAX(texel_bytes(of->linear.desc), 1), 1, 0};
    case cudaResourceTypePitch2D:
        return (struct cudaArray){of->pitch2D.devPtr, of->pitch2D.desc, of->pitch2D.width, of->pitch2D.height,
                                  of->pitch2D.pitchInBytes};
    default:
        return (struct cudaArray){0};
    }
}

static struct texture describe(const struct cudaArray *array, const struct cudaTextureDesc *sampling)
{
    static const enum ptx_class classes[] = {[cudaChannelFormatKindSigned] = PTX_SIGNED,
                                             [cudaChannelFormatKindUnsigned] = PTX_UNSIGNED,
                                             [cudaChannelFormatKindFloat] = PTX_FLOATING};
    struct texture texture = {
        .address = (uintptr_t)array->memory,
        .pitch = array->pitch,
        .extents = {array->width, array->height},
        .channels = (uint32_t)(8 * texel_bytes(array->format) / (size_t)array->format.x),
        .channel_bytes = (uint32_t)array->format.x / 8,
        .channel_class = classes[array->format.f],
        .reads_normalized = sampling->readMode == cudaReadModeNormalizedFloat,
        .normalized_coordinates = sampling->normalizedCoords,
        .filters = sampling->filterMode == cudaFilterModeLinear,
        .edges = {(enum texture_edge)sampling->addressMode[0], (enum texture_edge)sampling->addressMode[1]}};
    memcpy(texture.border, sampling->borderColor, sizeof texture.border);
    return texture;
}

static cudaError_t check_texture(const struct cudaArray *array, const struct cudaResourceDesc *resource)
{
    enum { PITCH_ALIGNMENT = 32 };
    const int bits = array->format.x;
    const size_t bytes = texel_bytes(array->format);
    if ((bits != 8 && bits != 16 && bits != 32) || bytes & (bytes - 1) || 8 * bytes > 4 * (size_t)bits)
        return cudaErrorInvalidChannelDescriptor;
    const bool is_misaligned = resource->resType == cudaResourceTypePitch2D && array->pitch % PITCH_ALIGNMENT;
    return !array->memory || !array->width || !array->height || is_misaligned ? cudaErrorInvalidValue
                                                                              : cudaSuccess;
}

cudaError_t WRAPPED(cudaCreateTextureObject)(cudaTextureObject_t *object,
                                             const struct cudaResourceDesc *resource,
                                             const struct cudaTextureDesc *sampling,
                                             const struct cudaResourceViewDesc *view)
{
    if (passes_through("cudaCreateTextureObject"))
        return REAL(cudaCreateTextureObject)(object, resource, sampling, view);
    const struct cudaArray array = as_array(resource);
    if (view || sampling->sRGB || resource->resType == cudaResourceTypeMipmappedArray ||
        (unsigned)array.format.f > cudaChannelFormatKindFloat)
        report_unsupported(
            "the cpu back end has no texture views, mipmaps, sRGB or packed formats; use --backend gpu");
    const cudaError_t status = check_texture(&array, resource);
    if (status == cudaSuccess) {
        const struct texture texture = describe(&array, sampling);
        *object = executor_create_texture(cpu_executor(), &texture);
    }
    return status_of_call("cudaCreateTextureObject", status);
}

cudaError_t WRAPPED(cudaDestroyTextureObject)(cudaTextureObject_t object)
{
    if (passes_through("cudaDestroyTextureObject"))
        return REAL(cudaDestroyTextureObject)(object);
    executor_destroy_texture(cpu_executor(), object);
    return cudaSuccess;
}
