// The driver's calls that make tensor maps, and the calls through which a target asks for the driver's
// functions.
#include "device/tensor_maps.h"

#include "base/memory.h"
#include "base/text.h"
#include "intercept/foreign.h"
#include "intercept/libraries/shared_object.h"
#include "intercept/runtime/call.h"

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

// Any other function is foreign. `result` is a CUdriverProcAddressQueryResult, or the runtime's like of it.
static CUresult find_function(const char *name, void **function, int version, cuuint64_t flags, int *result)
{
    static const struct {
        const char *name;
        void *function;
    } ours[] = {{"cuTensorMapEncodeTiled", (void *)__wrap_cuTensorMapEncodeTiled},
                {"cuTensorMapEncodeIm2col", (void *)__wrap_cuTensorMapEncodeIm2col},
                {"cuTensorMapReplaceAddress", (void *)__wrap_cuTensorMapReplaceAddress}};
    static struct shared_object driver = {"libcuda.so.1", "install NVIDIA's driver", NULL};
    if (!name || !function)
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (text_equal(name, ours[i].name)) {
            *function = ours[i].function;
            if (result)
                *result = CU_GET_PROC_ADDRESS_SUCCESS;
            return CUDA_SUCCESS;
        }
    if (lf_before_foreign_call(name))
        return CUDA_ERROR_NOT_SUPPORTED;
    __typeof__(find_function) *real =
        LOCKED(intercept_device(), shared_object_function(&driver, "cuGetProcAddress_v2"));
    return real(name, function, version, flags, result);
}

CUresult WRAPPED(cuGetProcAddress_v2)(const char *name, void **function, int version, cuuint64_t flags,
                                      int *result)
{
    return find_function(name, function, version, flags, result);
}

// Flags of 0 leave the choice of the default stream to the build.
#define FLAGS (flags || !null_stream ? flags : CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)

STREAM_CALL(cudaGetDriverEntryPoint, _ptsz,
            (const char *name, void **function, unsigned long long flags, int *result),
            find_function(name, function, CUDART_VERSION, FLAGS, result))

STREAM_CALL(cudaGetDriverEntryPointByVersion, _ptsz,
            (const char *name, void **function, unsigned version, unsigned long long flags, int *result),
            find_function(name, function, (int)version, FLAGS, result))
