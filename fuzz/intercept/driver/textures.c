// The driver's CUDA arrays, texture objects and surface objects.
#include "device/textures.h"
#include "intercept/driver/call.h"

// Its kernels would need the layout of a packed or compressed format.
#define WITH_SHAPE(shape, status)        \
    (!(shape) ? CUDA_ERROR_INVALID_VALUE \
     : texel_bytes((shape)->Format, 1)   \
         ? (status)                      \
         : driver_call_unsupported(device, call, "for a packed or compressed format"))

static CUresult create_plane(struct device *device, CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape)
{
    const CUDA_ARRAY3D_DESCRIPTOR volume = {shape->Width,  shape->Height,      0,
                                            shape->Format, shape->NumChannels, 0};
    return device_create_array(device, array, &volume);
}

EXECUTOR_CALL(cuArrayCreate, V2, (CUarray * array, const CUDA_ARRAY_DESCRIPTOR *shape),
              WITH_SHAPE(shape, create_plane(device, array, shape)))

EXECUTOR_CALL(cuArray3DCreate, V2, (CUarray * array, const CUDA_ARRAY3D_DESCRIPTOR *shape),
              WITH_SHAPE(shape, device_create_array(device, array, shape)))

static CUresult describe_plane(struct device *device, CUDA_ARRAY_DESCRIPTOR *shape, CUarray array)
{
    CUDA_ARRAY3D_DESCRIPTOR volume;
    const CUresult status = device_describe_array(device, &volume, array);
    return status != CUDA_SUCCESS
               ? status
               : ANSWER(shape, ((CUDA_ARRAY_DESCRIPTOR){volume.Width, volume.Height, volume.Format,
                                                        volume.NumChannels}));
}

EXECUTOR_CALL(cuArrayGetDescriptor, V2, (CUDA_ARRAY_DESCRIPTOR * shape, CUarray array),
              describe_plane(device, shape, array))

EXECUTOR_CALL(cuArray3DGetDescriptor, V2, (CUDA_ARRAY3D_DESCRIPTOR * shape, CUarray array),
              shape ? device_describe_array(device, shape, array) : CUDA_ERROR_INVALID_VALUE)

EXECUTOR_CALL(cuArrayDestroy, V1, (CUarray array), device_destroy_array(device, array))

EXECUTOR_CALL(cuMipmappedArrayCreate, V1,
              (CUmipmappedArray * mipmap, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned level_count),
              WITH_SHAPE(shape, device_create_mipmap(device, mipmap, shape, level_count)))

EXECUTOR_CALL(cuMipmappedArrayGetLevel, V1, (CUarray * array, CUmipmappedArray mipmap, unsigned level),
              device_get_mipmap_level(device, array, mipmap, level))

EXECUTOR_CALL(cuMipmappedArrayDestroy, V1, (CUmipmappedArray mipmap), device_destroy_mipmap(device, mipmap))

EXECUTOR_CALL(cuTexObjectCreate, V1,
              (CUtexObject * object, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling,
               const CUDA_RESOURCE_VIEW_DESC *view),
              object &&resource &&sampling ? device_create_texture(device, object, resource, sampling, view)
                                           : CUDA_ERROR_INVALID_VALUE)

EXECUTOR_CALL(cuTexObjectDestroy, V1, (CUtexObject object), device_destroy_texture(device, object, false))

EXECUTOR_CALL(cuSurfObjectCreate, V1, (CUsurfObject * object, const CUDA_RESOURCE_DESC *resource),
              object &&resource ? device_create_texture(device, object, resource, NULL, NULL)
                                : CUDA_ERROR_INVALID_VALUE)

EXECUTOR_CALL(cuSurfObjectDestroy, V1, (CUsurfObject object), device_destroy_texture(device, object, true))
