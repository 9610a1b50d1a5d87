// The driver's calls that make tensor maps.
#include "device/tensor_maps.h"

#include "intercept/driver/call.h"

static CUresult encode(const char *call, CUtensorMap *map, struct tensor_layout layout)
{
    const CUresult status = device_encode_tensor_map(intercept_device(), call, map, &layout);
    intercept_after_call();
    return status;
}

CUresult WRAPPED(cuTensorMapEncodeTiled)(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                         void *address, const cuuint64_t *extents, const cuuint64_t *strides,
                                         const cuuint32_t *box, const cuuint32_t *steps,
                                         CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                         CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    return encode("cuTensorMapEncodeTiled", map,
                  (struct tensor_layout){type, rank, address, extents, strides, box, steps, interleave,
                                         swizzle, promotion, fill, NULL, NULL});
}

CUresult WRAPPED(cuTensorMapEncodeIm2col)(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                          void *address, const cuuint64_t *extents, const cuuint64_t *strides,
                                          const int *lower_corner, const int *upper_corner,
                                          cuuint32_t channels, cuuint32_t pixels, const cuuint32_t *steps,
                                          CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                          CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    if (!lower_corner)
        return CUDA_ERROR_INVALID_VALUE;
    return encode("cuTensorMapEncodeIm2col", map,
                  (struct tensor_layout){type, rank, address, extents, strides,
                                         (cuuint32_t[]){channels, pixels}, steps, interleave, swizzle,
                                         promotion, fill, lower_corner, upper_corner});
}

CUresult WRAPPED(cuTensorMapReplaceAddress)(CUtensorMap *map, void *address)
{
    return device_move_tensor_map(intercept_device(), map, address);
}

DRIVER_FUNCTION_IS(cuTensorMapEncodeTiled, V1, __wrap_cuTensorMapEncodeTiled)

DRIVER_FUNCTION_IS(cuTensorMapEncodeIm2col, V1, __wrap_cuTensorMapEncodeIm2col)

DRIVER_FUNCTION_IS(cuTensorMapReplaceAddress, V1, __wrap_cuTensorMapReplaceAddress)
