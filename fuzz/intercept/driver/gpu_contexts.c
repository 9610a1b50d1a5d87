#include "intercept/driver/gpu_contexts.h"

#include "device/memory.h"
#include "intercept/driver/call.h"

// Under the device's lock.
static struct {
    unsigned live_count, owner;
} created;

// Taking the lock makes it current.
CUcontext gpu_context(void)
{
    CUcontext context = NULL;
    LOCKED(intercept_device(), IN_DRIVER(cuCtxGetCurrent)(&context));
    return context;
}

unsigned gpu_context_owner(void)
{
    return LOCKED(intercept_device(), created.live_count ? created.owner : 0);
}

static CUresult create(struct device *device, CUcontext *context)
{
    if (!context)
        return CUDA_ERROR_INVALID_VALUE;
    *context = gpu_context();
    LOCKED(device, created.owner += created.live_count++ == 0);
    return IN_DRIVER(cuCtxPushCurrent)(*context);
}

GPU_CALL(cuCtxCreate, V2, (CUcontext * context, __attribute__((unused)) unsigned flags, CUdevice number),
         ON_DEVICE(number, create(device, context)))

GPU_CALL(cuCtxCreate, V3,
         (CUcontext * context, const void *affinities, int count, __attribute__((unused)) unsigned flags,
          CUdevice number),
         ON_DEVICE(number,
                   affinities &&count ? CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY : create(device, context)))

GPU_CALL(cuCtxCreate, V4,
         (CUcontext * context, __attribute__((unused)) const void *wishes,
          __attribute__((unused)) unsigned flags, CUdevice number),
         ON_DEVICE(number, create(device, context)))

static CUresult destroy(struct device *device, CUcontext context)
{
    if (context != gpu_context() || !gpu_context_owner())
        return context ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_INVALID_VALUE;
    IN_DRIVER(cuCtxPopCurrent)(NULL);
    return LOCKED(device, --created.live_count ? CUDA_SUCCESS : device_free_all(device, created.owner));
}

GPU_CALL(cuCtxDestroy, V1 | V2, (CUcontext context), destroy(device, context))
