// Arrays, textures and surfaces on the executor. An array is ordinary guarded memory, row behind row.
#include "device/cpu/calls.h"
#include "device/cpu/work.h"
#include "device/slots.h"

#include <string.h>

enum { PITCH_ALIGNMENT = 32 };

static CUresult refuse_format(struct device *device)
{
    report_stop(&device->report, STOP_UNSUPPORTED,
                "the cpu back end has no texture views, sRGB, packed formats or seamless cubemaps; use "
                "--backend gpu");
    return CUDA_ERROR_NOT_SUPPORTED;
}

static bool has_valid_channels(unsigned channels)
{
    return channels == 1 || channels == 2 || channels == 4;
}

CUresult cpu_create_array(struct device *device, CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    if (!has_valid_channels(shape->NumChannels) || shape->Width > INT32_MAX || shape->Height > INT32_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    struct allocation wanted = {.maker = "cudaMallocArray",
                                .bytes = texel_bytes(shape->Format, shape->NumChannels)};
    if (!wanted.bytes)
        return refuse_format(device);
    if (__builtin_mul_overflow(wanted.bytes * shape->Width, MAX(shape->Height, 1), &wanted.bytes) ||
        __builtin_mul_overflow(wanted.bytes, MAX(shape->Depth, 1), &wanted.bytes))
        return CUDA_ERROR_INVALID_VALUE;
    const struct allocation *allocation;
    const CUresult status = slot_allocate(device, &wanted, &allocation);
    if (status == CUDA_SUCCESS) {
        cpu_slot(device, allocation)->array_shape = *shape;
        *array = (CUarray)allocation_start(allocation);
    }
    return status;
}

// NULL unless the handle is that of a live array.
static const struct allocation *memory_of(struct device *device, CUarray array)
{
    const struct allocation *allocation = allocation_at(&device->allocations, array);
    return allocation && allocation->state == ALLOCATION_LIVE &&
                   cpu_slot(device, allocation)->array_shape.Width
               ? allocation
               : NULL;
}

CUresult cpu_describe_array(struct device *device, CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array)
{
    const struct allocation *allocation = memory_of(device, array);
    *shape = allocation ? cpu_slot(device, allocation)->array_shape : (CUDA_ARRAY3D_DESCRIPTOR){0};
    return allocation ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cpu_destroy_array(struct device *device, CUarray array)
{
    const struct allocation *allocation = memory_of(device, array);
    if (!allocation)
        return CUDA_ERROR_INVALID_HANDLE;
    work_finish_all(device);
    cpu_slot(device, allocation)->array_shape.Width = 0;
    slot_release(device, allocation, ALLOCATION_FREED);
    return CUDA_SUCCESS;
}

static bool has_layers(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    return shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
}

// NULL unless the handle is that of a live mipmap.
static struct mipmap *mipmap_of(struct device *device, CUmipmappedArray handle)
{
    for (size_t i = 0; i < device->cpu->mipmaps.count; i++)
        if (device->cpu->mipmaps.items[i].levels[0] == (CUarray)handle)
            return &device->cpu->mipmaps.items[i];
    return NULL;
}

static size_t halved(size_t extent)
{
    return extent > 1 ? extent / 2 : extent;
}

CUresult cpu_create_mipmap(struct device *device, CUmipmappedArray *handle,
                           const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned level_count)
{
    struct mipmap mipmap = {0};
    CUDA_ARRAY3D_DESCRIPTOR level = *shape;
    for (bool is_last = false; !is_last;) {
        const CUresult status = cpu_create_array(device, &mipmap.levels[mipmap.count], &level);
        if (status != CUDA_SUCCESS) {
            while (mipmap.count)
                cpu_destroy_array(device, mipmap.levels[--mipmap.count]);
            return status;
        }
        is_last = ++mipmap.count >= MIN(level_count, MAX_MIPMAP_LEVELS) ||
                  (level.Width <= 1 && level.Height <= 1 && (level.Depth <= 1 || has_layers(shape)));
        level.Width = halved(level.Width);
        level.Height = halved(level.Height);
        level.Depth = has_layers(shape) ? level.Depth : halved(level.Depth);
    }
    ARRAY_PUSH(device->cpu->mipmaps, mipmap);
    *handle = (CUmipmappedArray)mipmap.levels[0];
    return CUDA_SUCCESS;
}

CUresult cpu_get_mipmap_level(struct device *device, CUarray *array, CUmipmappedArray handle, unsigned level)
{
    const struct mipmap *mipmap = mipmap_of(device, handle);
    if (!mipmap || level >= mipmap->count)
        return mipmap ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_HANDLE;
    *array = mipmap->levels[level];
    return CUDA_SUCCESS;
}

CUresult cpu_destroy_mipmap(struct device *device, CUmipmappedArray handle)
{
    struct mipmap *mipmap = mipmap_of(device, handle);
    if (!mipmap)
        return CUDA_ERROR_INVALID_HANDLE;
    for (unsigned level = 0; level < mipmap->count; level++)
        cpu_destroy_array(device, mipmap->levels[level]);
    *mipmap = device->cpu->mipmaps.items[--device->cpu->mipmaps.count];
    return CUDA_SUCCESS;
}

static CUresult find_array(struct device *device, CUarray array, CUDA_ARRAY3D_DESCRIPTOR *shape,
                           struct texture *texture)
{
    const CUresult status = cpu_describe_array(device, shape, array);
    texture->address = (uintptr_t)array;
    texture->pitch = shape->Width * texel_bytes(shape->Format, shape->NumChannels);
    return status;
}

static CUresult find_memory(struct device *device, const CUDA_RESOURCE_DESC *resource,
                            CUDA_ARRAY3D_DESCRIPTOR *shape, struct texture *texture)
{
    const __typeof__(resource->res) *of = &resource->res;
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_ARRAY:
        return find_array(device, of->array.hArray, shape, texture);
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY: {
        const struct mipmap *mipmap = mipmap_of(device, of->mipmap.hMipmappedArray);
        if (!mipmap)
            return CUDA_ERROR_INVALID_HANDLE;
        texture->last_level = mipmap->count - 1;
        for (unsigned level = 0; level < mipmap->count; level++)
            texture->level_addresses[level] = (uintptr_t)mipmap->levels[level];
        return find_array(device, mipmap->levels[0], shape, texture);
    }
    case CU_RESOURCE_TYPE_LINEAR:
        *shape =
            (CUDA_ARRAY3D_DESCRIPTOR){.Format = of->linear.format, .NumChannels = of->linear.numChannels};
        shape->Width = of->linear.sizeInBytes / MAX(texel_bytes(shape->Format, shape->NumChannels), 1);
        texture->address = of->linear.devPtr;
        return CUDA_SUCCESS;
    case CU_RESOURCE_TYPE_PITCH2D:
        *shape =
            (CUDA_ARRAY3D_DESCRIPTOR){of->pitch2D.width, of->pitch2D.height, .Format = of->pitch2D.format,
                                      .NumChannels = of->pitch2D.numChannels};
        texture->address = of->pitch2D.devPtr;
        texture->pitch = of->pitch2D.pitchInBytes;
        return shape->Height && texture->pitch % PITCH_ALIGNMENT == 0 ? CUDA_SUCCESS
                                                                      : CUDA_ERROR_INVALID_VALUE;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

static enum ptx_class class_of(CUarray_format format)
{
    if (format == CU_AD_FORMAT_HALF || format == CU_AD_FORMAT_FLOAT)
        return PTX_FLOATING;
    return format <= CU_AD_FORMAT_UNSIGNED_INT32 ? PTX_UNSIGNED : PTX_SIGNED;
}

static void set_sampling(struct texture *texture, const CUDA_TEXTURE_DESC *sampling)
{
    texture->reads_normalized =
        texture->channel_class != PTX_FLOATING && !(sampling->flags & CU_TRSF_READ_AS_INTEGER);
    texture->normalized_coordinates = sampling->flags & CU_TRSF_NORMALIZED_COORDINATES;
    texture->filters = sampling->filterMode == CU_TR_FILTER_MODE_LINEAR;
    for (size_t axis = 0; axis < COUNT_OF(texture->edges); axis++)
        texture->edges[axis] = (enum texture_edge)sampling->addressMode[axis];
    memcpy(texture->border, sampling->borderColor, sizeof texture->border);
    texture->filters_levels = sampling->mipmapFilterMode == CU_TR_FILTER_MODE_LINEAR;
    texture->level_bias = sampling->mipmapLevelBias;
    texture->level_range[0] = sampling->minMipmapLevelClamp;
    texture->level_range[1] = sampling->maxMipmapLevelClamp;
}

CUresult cpu_create_texture(struct device *device, CUtexObject *object, const CUDA_RESOURCE_DESC *resource,
                            const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view)
{
    struct texture texture = {.is_surface = !sampling};
    CUDA_ARRAY3D_DESCRIPTOR shape;
    const CUresult status = find_memory(device, resource, &shape, &texture);
    if (status != CUDA_SUCCESS)
        return status;
    if (!texture.address || !shape.Width || !has_valid_channels(shape.NumChannels) ||
        (texture.is_surface && resource->resType != CU_RESOURCE_TYPE_ARRAY))
        return CUDA_ERROR_INVALID_VALUE;
    texture.channel_bytes = (uint32_t)texel_bytes(shape.Format, 1);
    if (view || !texture.channel_bytes ||
        (sampling && sampling->flags & (CU_TRSF_SRGB | CU_TRSF_SEAMLESS_CUBEMAP)))
        return refuse_format(device);
    texture.extents[0] = shape.Width;
    texture.extents[1] = MAX(shape.Height, 1);
    texture.depth = shape.Depth;
    texture.has_layers = has_layers(&shape);
    texture.channels = shape.NumChannels;
    texture.channel_class = class_of(shape.Format);
    if (sampling)
        set_sampling(&texture, sampling);
    *object = executor_create_texture(device->cpu->executor, &texture);
    return CUDA_SUCCESS;
}

CUresult cpu_destroy_texture(struct device *device, CUtexObject object, bool is_surface)
{
    (void)is_surface;
    executor_destroy_texture(device->cpu->executor, object);
    return CUDA_SUCCESS;
}
