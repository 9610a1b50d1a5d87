#include "intercept/driver/contexts.h"

#include "device/memory.h"
#include "device/queries.h"
#include "device/streams.h"
#include "intercept/driver/call.h"
#include "intercept/driver/gpu_contexts.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STACKED_CONTEXTS = 64, API_VERSION = 3020 };

struct CUctx_st {
    unsigned flags;
    unsigned number;
    LIST_ENTRY(CUctx_st) among_created;
};

static struct CUctx_st primary;

// Under the device's lock.
static struct {
    LIST_HEAD(, CUctx_st) live;
    unsigned count;
} created;

// A thread starts with the primary context, as it does once the runtime or the harness has used the device.
static _Thread_local struct {
    CUcontext items[MAX_STACKED_CONTEXTS];
    size_t count;
} stack = {{&primary}, 1};

CUcontext context_current(void)
{
    if (intercept_has_gpu())
        return gpu_context();
    return stack.count ? stack.items[stack.count - 1] : NULL;
}

static bool is_live(struct device *device, CUcontext context)
{
    device_lock(device);
    CUcontext found = LIST_FIRST(&created.live);
    while (found && found != context)
        found = LIST_NEXT(found, among_created);
    device_unlock(device);
    return found || context == &primary || (intercept_has_gpu() && context == gpu_context());
}

unsigned context_owner(void)
{
    struct device *device = intercept_device();
    if (intercept_has_gpu())
        return gpu_context_owner();
    return LOCKED(device, is_live(device, context_current()) ? context_current()->number : 0);
}

bool context_owner_lives(struct device *device, unsigned owner)
{
    if (intercept_has_gpu())
        return owner == 0 || owner == gpu_context_owner();
    device_lock(device);
    CUcontext found = LIST_FIRST(&created.live);
    while (found && found->number != owner)
        found = LIST_NEXT(found, among_created);
    device_unlock(device);
    return found || owner == 0;
}

// NULL stands for the current one.
#define IN_CONTEXT(context, status)                                               \
    __extension__({                                                               \
        struct CUctx_st *const it = (context) ? (context) : context_current();    \
        is_live(device, it) ? (cuda_status)(status) : CUDA_ERROR_INVALID_CONTEXT; \
    })
#define IN_CURRENT(status) IN_CONTEXT((CUcontext)NULL, status)

static CUresult push(struct device *device, CUcontext context)
{
    if (!is_live(device, context))
        return context ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_INVALID_VALUE;
    // A run of a target may end before it has popped, so the oldest give way.
    if (stack.count == MAX_STACKED_CONTEXTS)
        memmove((void *)stack.items, (void *)(stack.items + 1), --stack.count * sizeof(CUcontext));
    stack.items[stack.count++] = context;
    return CUDA_SUCCESS;
}

static CUresult pop(CUcontext *context)
{
    if (context)
        *context = context_current();
    if (!stack.count)
        return CUDA_ERROR_INVALID_CONTEXT;
    stack.count--;
    return CUDA_SUCCESS;
}

static CUresult set_current(struct device *device, CUcontext context)
{
    if (context && !is_live(device, context))
        return CUDA_ERROR_INVALID_CONTEXT;
    pop(NULL);
    return context ? push(device, context) : CUDA_SUCCESS;
}

EXECUTOR_CALL(cuCtxPushCurrent, V1 | V2, (CUcontext context), push(device, context))

EXECUTOR_CALL(cuCtxPopCurrent, V1 | V2, (CUcontext * context), pop(context))

EXECUTOR_CALL(cuCtxSetCurrent, V1, (CUcontext context), set_current(device, context))

EXECUTOR_CALL(cuCtxGetCurrent, V1, (CUcontext * context), ANSWER(context, context_current()))

static CUresult create(struct device *device, CUcontext *context, unsigned flags)
{
    if (!context || flags & ~CU_CTX_FLAGS_MASK)
        return CUDA_ERROR_INVALID_VALUE;
    *context = memory_allocate(1, sizeof **context);
    device_lock(device);
    **context = (struct CUctx_st){.flags = flags, .number = ++created.count};
    LIST_INSERT_HEAD(&created.live, *context, among_created);
    device_unlock(device);
    return push(device, *context);
}

EXECUTOR_CALL(cuCtxCreate, V2, (CUcontext * context, unsigned flags, CUdevice number),
              ON_DEVICE(number, create(device, context, flags)))

EXECUTOR_CALL(cuCtxCreate, V3,
              (CUcontext * context, const void *affinities, int count, unsigned flags, CUdevice number),
              ON_DEVICE(number, affinities &&count ? CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY
                                                   : create(device, context, flags)))

#if CUDA_VERSION >= 12050
EXECUTOR_CALL(cuCtxCreate, V4,
              (CUcontext * context, const CUctxCreateParams *wishes, unsigned flags, CUdevice number),
              ON_DEVICE(number, wishes && wishes->cigParams ? CUDA_ERROR_NOT_SUPPORTED
                                : wishes && wishes->execAffinityParams && wishes->numExecAffinityParams
                                    ? CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY
                                    : create(device, context, flags)))
#endif

static CUresult destroy(struct device *device, CUcontext context)
{
    if (!context || context == &primary || !is_live(device, context))
        return context ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_INVALID_VALUE;
    if (context == context_current())
        pop(NULL);
    const CUresult status = device_free_all(device, context->number);
    device_lock(device);
    LIST_REMOVE(context, among_created);
    device_unlock(device);
    free(context);
    return status;
}

EXECUTOR_CALL(cuCtxDestroy, V1 | V2, (CUcontext context), destroy(device, context))

EXECUTOR_CALL(cuDevicePrimaryCtxRetain, V1, (CUcontext * context, CUdevice number),
              ON_DEVICE(number, ANSWER(context, &primary)))

// The runtime may hold it too, so it is never the last release.
DRIVER_CALL(cuDevicePrimaryCtxRelease, V1 | V2, (CUdevice number), ON_DEVICE(number, CUDA_SUCCESS))

// In a target, a real reset would take the harness's buffers with it.
DRIVER_CALL(cuDevicePrimaryCtxReset, V1 | V2, (CUdevice number),
            ON_DEVICE(number, intercept_owns_device() ? device_free_all(device, 0) : device_wait(device)))

static CUresult set_flags(CUcontext context, unsigned flags)
{
    if (flags & ~CU_CTX_FLAGS_MASK)
        return CUDA_ERROR_INVALID_VALUE;
    context->flags = flags;
    return CUDA_SUCCESS;
}

EXECUTOR_CALL(cuDevicePrimaryCtxSetFlags, V1 | V2, (CUdevice number, unsigned flags),
              ON_DEVICE(number, set_flags(&primary, flags)))

EXECUTOR_CALL(cuDevicePrimaryCtxGetState, V1, (CUdevice number, unsigned *flags, int *is_active),
              ON_DEVICE(number,
                        flags ? (*flags = primary.flags, ANSWER(is_active, 1)) : CUDA_ERROR_INVALID_VALUE))

EXECUTOR_CALL(cuCtxSetFlags, V1, (unsigned flags), IN_CURRENT(set_flags(it, flags)))

EXECUTOR_CALL(cuCtxGetFlags, V1, (unsigned *flags), IN_CURRENT(ANSWER(flags, it->flags)))

EXECUTOR_CALL(cuCtxGetId, V1, (CUcontext context, unsigned long long *id),
              IN_CONTEXT(context, ANSWER(id, it->number + 1ULL)))

EXECUTOR_CALL(cuCtxGetApiVersion, V1, (CUcontext context, unsigned *version),
              IN_CONTEXT(context, ANSWER(version, API_VERSION)))

EXECUTOR_CALL(cuCtxGetDevice, V1, (CUdevice * number), IN_CURRENT(ANSWER(number, 0)))

EXECUTOR_CALL(cuCtxGetDevice, V2, (CUdevice * number, CUcontext context),
              IN_CONTEXT(context, ANSWER(number, 0)))

DRIVER_CALL(cuCtxSynchronize, V1, (void), IN_CURRENT(device_wait(device)))

DRIVER_CALL(cuCtxSynchronize, V2, (CUcontext context), IN_CONTEXT(context, device_wait(device)))

DRIVER_CALL(cuCtxGetLimit, V1, (size_t * value, CUlimit limit), device_get_limit(device, value, limit))

DRIVER_CALL(cuCtxSetLimit, V1, (CUlimit limit, size_t value), device_set_limit(device, limit, value))

EXECUTOR_CALL(cuCtxGetStreamPriorityRange, V1, (int *least, int *greatest),
              device_get_priority_range(least, greatest))

// The answer of a device whose cache has a fixed size.
EXECUTOR_CALL(cuCtxGetCacheConfig, V1, (CUfunc_cache * preference),
              ANSWER(preference, CU_FUNC_CACHE_PREFER_NONE))

DRIVER_HINT(cuCtxSetCacheConfig, V1)

DRIVER_HINT(cuCtxSetSharedMemConfig, V1)

DRIVER_HINT(cuCtxResetPersistingL2Cache, V1)
