#include "device/textures.h"

CUresult device_create_array(struct device *device, CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    return array && shape->Width ? LOCKED(device, device->calls->create_array(device, array, shape))
                                 : CUDA_ERROR_INVALID_VALUE;
}

CUresult device_describe_array(struct device *device, CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array)
{
    return LOCKED(device, device->calls->describe_array(device, shape, array));
}

CUresult device_destroy_array(struct device *device, CUarray array)
{
    return array ? LOCKED(device, device->calls->destroy_array(device, array)) : CUDA_SUCCESS;
}

CUresult device_create_mipmap(struct device *device, CUmipmappedArray *mipmap,
                              const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned level_count)
{
    return mipmap && shape->Width
               ? LOCKED(device, device->calls->create_mipmap(device, mipmap, shape, level_count))
               : CUDA_ERROR_INVALID_VALUE;
}

CUresult device_get_mipmap_level(struct device *device, CUarray *array, CUmipmappedArray mipmap,
                                 unsigned level)
{
    return array ? LOCKED(device, device->calls->get_mipmap_level(device, array, mipmap, level))
                 : CUDA_ERROR_INVALID_VALUE;
}

CUresult device_destroy_mipmap(struct device *device, CUmipmappedArray mipmap)
{
    return mipmap ? LOCKED(device, device->calls->destroy_mipmap(device, mipmap)) : CUDA_SUCCESS;
}

CUresult device_create_texture(struct device *device, CUtexObject *object, const CUDA_RESOURCE_DESC *resource,
                               const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view)
{
    return object ? LOCKED(device, device->calls->create_texture(device, object, resource, sampling, view))
                  : CUDA_ERROR_INVALID_VALUE;
}

CUresult device_destroy_texture(struct device *device, CUtexObject object, bool is_surface)
{
    return object ? LOCKED(device, device->calls->destroy_texture(device, object, is_surface)) : CUDA_SUCCESS;
}
