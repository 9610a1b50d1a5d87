// A device's CUDA arrays, and the texture and surface objects through which kernels reach them.
#pragma once

#include "device/state.h"

CUresult device_create_array(struct device *device, CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape);
CUresult device_describe_array(struct device *device, CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array);
CUresult device_destroy_array(struct device *device, CUarray array);

CUresult device_create_mipmap(struct device *device, CUmipmappedArray *mipmap,
                              const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned level_count);
CUresult device_get_mipmap_level(struct device *device, CUarray *array, CUmipmappedArray mipmap,
                                 unsigned level);
CUresult device_destroy_mipmap(struct device *device, CUmipmappedArray mipmap);

// Without `sampling`, it is a surface object. `view` may be NULL.
CUresult device_create_texture(struct device *device, CUtexObject *object, const CUDA_RESOURCE_DESC *resource,
                               const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view);
CUresult device_destroy_texture(struct device *device, CUtexObject object, bool is_surface);
