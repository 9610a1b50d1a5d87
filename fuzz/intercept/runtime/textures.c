// The runtime's CUDA arrays, texture objects and surface objects. Its handles are the driver's.
#include "device/textures.h"
#include "intercept/runtime/call.h"

#include <string.h>

DECLARE_REAL(cudaArrayGetInfo);
DECLARE_REAL(cudaCreateTextureObject);
DECLARE_REAL(cudaMalloc3DArray);
DECLARE_REAL(cudaMallocMipmappedArray);

struct texel_format {
    CUarray_format format;
    unsigned channels; // 0 unless it is one to four plain channels of one size
};

static struct texel_format format_of(struct cudaChannelFormatDesc description)
{
    static const CUarray_format formats[][3] = {
        [cudaChannelFormatKindSigned] = {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16,
                                         CU_AD_FORMAT_SIGNED_INT32},
        [cudaChannelFormatKindUnsigned] = {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                                           CU_AD_FORMAT_UNSIGNED_INT32},
        [cudaChannelFormatKindFloat] = {0, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT},
    };
    const int bits = description.x;
    const unsigned channels = description.w ? 4 : description.y ? 2 : 1;
    const bool is_even = description.y == (channels > 1 ? bits : 0) && description.z == description.w &&
                         description.w == (channels > 2 ? bits : 0);
    if ((size_t)description.f >= COUNT_OF(formats) || (bits != 8 && bits != 16 && bits != 32) || !is_even)
        return (struct texel_format){0};
    const CUarray_format format = formats[description.f][bits / 16];
    return (struct texel_format){format, format ? channels : 0};
}

struct cudaChannelFormatDesc WRAPPED(cudaCreateChannelDesc)(int x, int y, int z, int w,
                                                            enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

// The driver's flags are the runtime's.
static cuda_status translate_shape(const struct cudaChannelFormatDesc *description, struct cudaExtent extent,
                                   unsigned flags, CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    if (!description)
        return cudaErrorInvalidValue;
    const struct texel_format texel = format_of(*description);
    *shape = (CUDA_ARRAY3D_DESCRIPTOR){extent.width, extent.height,  extent.depth,
                                       texel.format, texel.channels, flags};
    return texel.channels ? cudaSuccess : cudaErrorInvalidChannelDescriptor;
}

// Packed and compressed formats are left to NVIDIA's runtime.
static bool is_packed(const struct cudaChannelFormatDesc *description)
{
    return description && description->f > cudaChannelFormatKindNone;
}

static cuda_status create_array(struct device *device, const char *call, cudaArray_t *array,
                                const struct cudaChannelFormatDesc *description, struct cudaExtent extent,
                                unsigned flags)
{
    if (is_packed(description))
        return PASSED_THROUGH(REAL(cudaMalloc3DArray)(array, description, extent, flags));
    CUDA_ARRAY3D_DESCRIPTOR shape;
    const cuda_status status = translate_shape(description, extent, flags, &shape);
    return status == cudaSuccess ? (cuda_status)device_create_array(device, (CUarray *)array, &shape)
                                 : status;
}

static cuda_status create_mipmap(struct device *device, const char *call, cudaMipmappedArray_t *mipmap,
                                 const struct cudaChannelFormatDesc *description, struct cudaExtent extent,
                                 unsigned level_count, unsigned flags)
{
    if (is_packed(description))
        return PASSED_THROUGH(
            REAL(cudaMallocMipmappedArray)(mipmap, description, extent, level_count, flags));
    CUDA_ARRAY3D_DESCRIPTOR shape;
    const cuda_status status = translate_shape(description, extent, flags, &shape);
    return status == cudaSuccess
               ? (cuda_status)device_create_mipmap(device, (CUmipmappedArray *)mipmap, &shape, level_count)
               : status;
}

RUNTIME_CALL(cudaMallocMipmappedArray,
             (cudaMipmappedArray_t * mipmap, const struct cudaChannelFormatDesc *format,
              struct cudaExtent extent, unsigned level_count, unsigned flags),
             create_mipmap(device, call, mipmap, format, extent, level_count, flags))

RUNTIME_CALL(cudaGetMipmappedArrayLevel, (CUarray * array, CUmipmappedArray mipmap, unsigned level),
             device_get_mipmap_level(device, array, mipmap, level))

RUNTIME_CALL(cudaFreeMipmappedArray, (CUmipmappedArray mipmap), device_destroy_mipmap(device, mipmap))

RUNTIME_CALL(cudaMallocArray,
             (cudaArray_t * array, const struct cudaChannelFormatDesc *format, size_t width, size_t height,
              unsigned flags),
             create_array(device, call, array, format, (struct cudaExtent){width, height, 0}, flags))

RUNTIME_CALL(cudaMalloc3DArray,
             (cudaArray_t * array, const struct cudaChannelFormatDesc *format, struct cudaExtent extent,
              unsigned flags),
             create_array(device, call, array, format, extent, flags))

RUNTIME_CALL(cudaFreeArray, (cudaArray_t array), device_destroy_array(device, (CUarray)array))

static cuda_status describe_array(struct device *device, const char *call,
                                  struct cudaChannelFormatDesc *description, struct cudaExtent *extent,
                                  unsigned *flags, cudaArray_t array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    if (device_describe_array(device, &shape, (CUarray)array) != CUDA_SUCCESS)
        return cudaErrorInvalidResourceHandle;
    const int bits = 8 * (int)texel_bytes(shape.Format, 1), more = shape.NumChannels > 2 ? bits : 0;
    if (!bits)
        return PASSED_THROUGH(REAL(cudaArrayGetInfo)(description, extent, flags, array));
    const enum cudaChannelFormatKind kind =
        shape.Format <= CU_AD_FORMAT_UNSIGNED_INT32 ? cudaChannelFormatKindUnsigned
        : shape.Format <= CU_AD_FORMAT_SIGNED_INT32 ? cudaChannelFormatKindSigned
                                                    : cudaChannelFormatKindFloat;
    if (description)
        *description =
            (struct cudaChannelFormatDesc){bits, shape.NumChannels > 1 ? bits : 0, more, more, kind};
    if (extent)
        *extent = (struct cudaExtent){shape.Width, shape.Height, shape.Depth};
    if (flags)
        *flags = shape.Flags;
    return cudaSuccess;
}

RUNTIME_CALL(cudaArrayGetInfo,
             (struct cudaChannelFormatDesc * format, struct cudaExtent *extent, unsigned *flags,
              cudaArray_t array),
             describe_array(device, call, format, extent, flags, array))

RUNTIME_CALL(cudaGetChannelDesc, (struct cudaChannelFormatDesc * format, cudaArray_t array),
             describe_array(device, call, format, NULL, NULL, array))

// Also finds the format of its texels.
static cuda_status translate_resource(struct device *device, const struct cudaResourceDesc *resource,
                                      CUDA_RESOURCE_DESC *translated, CUarray_format *format)
{
    const __typeof__(resource->res) *of = &resource->res;
    struct texel_format texel = {.channels = 1};
    CUDA_ARRAY3D_DESCRIPTOR shape;
    memset(translated, 0, sizeof *translated);
    translated->resType = (CUresourcetype)resource->resType;
    switch (resource->resType) {
    case cudaResourceTypeArray:
    case cudaResourceTypeMipmappedArray: {
        CUarray array = (CUarray)of->array.array;
        translated->res.array.hArray = array; // a mipmap's handle lies in the same place
        if ((resource->resType == cudaResourceTypeMipmappedArray &&
             device_get_mipmap_level(device, &array, (CUmipmappedArray)array, 0) != CUDA_SUCCESS) ||
            device_describe_array(device, &shape, array) != CUDA_SUCCESS)
            return cudaErrorInvalidResourceHandle;
        texel.format = shape.Format;
        break;
    }
    case cudaResourceTypeLinear:
        texel = format_of(of->linear.desc);
        translated->res.linear = (__typeof__(translated->res.linear)){
            (uintptr_t)of->linear.devPtr, texel.format, texel.channels, of->linear.sizeInBytes};
        break;
    case cudaResourceTypePitch2D:
        texel = format_of(of->pitch2D.desc);
        translated->res.pitch2D = (__typeof__(translated->res.pitch2D)){(uintptr_t)of->pitch2D.devPtr,
                                                                        texel.format,
                                                                        texel.channels,
                                                                        of->pitch2D.width,
                                                                        of->pitch2D.height,
                                                                        of->pitch2D.pitchInBytes};
        break;
    default:
        return cudaErrorInvalidValue;
    }
    *format = texel.format;
    return texel.channels ? cudaSuccess : cudaErrorInvalidChannelDescriptor;
}

// The runtime refuses to filter whole numbers, and to normalize those of 32 bits.
static cuda_status translate_sampling(const struct cudaTextureDesc *sampling, CUarray_format format,
                                      CUDA_TEXTURE_DESC *translated)
{
    const size_t bytes = texel_bytes(format, 1);
    const bool is_whole = bytes && format != CU_AD_FORMAT_HALF && format != CU_AD_FORMAT_FLOAT;
    const bool reads_elements = sampling->readMode == cudaReadModeElementType;
    *translated = (CUDA_TEXTURE_DESC){
        .filterMode = (CUfilter_mode)sampling->filterMode,
        .flags = (reads_elements && (is_whole || !bytes) ? CU_TRSF_READ_AS_INTEGER : 0) |
                 (sampling->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                 (sampling->sRGB ? CU_TRSF_SRGB : 0) |
                 (sampling->disableTrilinearOptimization ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
                 (sampling->seamlessCubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0),
        .maxAnisotropy = sampling->maxAnisotropy,
        .mipmapFilterMode = (CUfilter_mode)sampling->mipmapFilterMode,
        .mipmapLevelBias = sampling->mipmapLevelBias,
        .minMipmapLevelClamp = sampling->minMipmapLevelClamp,
        .maxMipmapLevelClamp = sampling->maxMipmapLevelClamp,
    };
    for (size_t axis = 0; axis < COUNT_OF(translated->addressMode); axis++)
        translated->addressMode[axis] = (CUaddress_mode)sampling->addressMode[axis];
    memcpy(translated->borderColor, sampling->borderColor, sizeof translated->borderColor);
    if (is_whole && reads_elements && sampling->filterMode == cudaFilterModeLinear)
        return cudaErrorInvalidFilterSetting;
    return is_whole && bytes == 4 && !reads_elements ? cudaErrorInvalidNormSetting : cudaSuccess;
}

// Without `sampling`, it is a surface object.
static cuda_status create_object(struct device *device, unsigned long long *object,
                                 const struct cudaResourceDesc *resource,
                                 const struct cudaTextureDesc *sampling,
                                 const struct cudaResourceViewDesc *view)
{
    CUDA_RESOURCE_DESC memory;
    CUDA_TEXTURE_DESC texture;
    CUarray_format format;
    cuda_status status =
        resource ? translate_resource(device, resource, &memory, &format) : cudaErrorInvalidValue;
    if (status == cudaSuccess && sampling)
        status = translate_sampling(sampling, format, &texture);
    if (status != cudaSuccess)
        return status;
    CUDA_RESOURCE_VIEW_DESC viewed = {0};
    if (view)
        viewed = (CUDA_RESOURCE_VIEW_DESC){(CUresourceViewFormat)view->format,
                                           view->width,
                                           view->height,
                                           view->depth,
                                           view->firstMipmapLevel,
                                           view->lastMipmapLevel,
                                           view->firstLayer,
                                           .lastLayer = view->lastLayer};
    return device_create_texture(device, object, &memory, sampling ? &texture : NULL, view ? &viewed : NULL);
}

static bool has_packed_memory(const struct cudaResourceDesc *resource)
{
    return resource &&
           ((resource->resType == cudaResourceTypeLinear && is_packed(&resource->res.linear.desc)) ||
            (resource->resType == cudaResourceTypePitch2D && is_packed(&resource->res.pitch2D.desc)));
}

RUNTIME_CALL(cudaCreateTextureObject,
             (cudaTextureObject_t * object, const struct cudaResourceDesc *resource,
              const struct cudaTextureDesc *sampling, const struct cudaResourceViewDesc *view),
             has_packed_memory(resource)
                 ? PASSED_THROUGH(REAL(cudaCreateTextureObject)(object, resource, sampling, view))
             : sampling ? create_object(device, object, resource, sampling, view)
                        : cudaErrorInvalidValue)

RUNTIME_CALL(cudaCreateSurfaceObject, (cudaSurfaceObject_t * object, const struct cudaResourceDesc *resource),
             create_object(device, object, resource, NULL, NULL))

RUNTIME_CALL(cudaDestroyTextureObject, (cudaTextureObject_t object),
             device_destroy_texture(device, object, false))

RUNTIME_CALL(cudaDestroySurfaceObject, (cudaSurfaceObject_t object),
             device_destroy_texture(device, object, true))
