// The calls through which a program asks for the driver's functions by name.
#include "base/host.h"
#include "base/text.h"
#include "intercept/driver/call.h"
#include "intercept/driver/table.h"
#include "intercept/foreign.h"
#include "intercept/libraries/shared_object.h"

// Those of one name are in the order of their releases.
static const struct signature {
    const char *symbol, *name;
    int release;
    bool is_per_thread;
} signatures[] = {
#define DRIVER_FUNCTION(symbol, name, release, is_per_thread) {#symbol, #name, release, is_per_thread},
#include <driver_functions.inc>
};

// Programs ask for hundreds of functions that they never call, so only the call is refused.
static void *refusal_of(struct device *device, const struct signature *signature)
{
    static struct host_detour_record refusals[COUNT_OF(signatures)];
    struct host_detour_record *refusal = &refusals[signature - signatures];
    if (refusal->choose)
        return refusal->code;
    if (host_make_writable(refusal, sizeof *refusal, true))
        return host_make_detour(refusal, (void *(*)(void *))lf_before_foreign_call,
                                (void *)signature->symbol);
    device_admit_closed_code(device, signature->symbol);
    return NULL;
}

static CUresult find_on_executor(const char *name, void **function, int version, cuuint64_t flags,
                                 int *result)
{
    if (version > CUDA_VERSION)
        return CUDA_ERROR_INVALID_VALUE;
    const struct signature *found = NULL;
    bool is_known = false;
    for (const struct signature *each = signatures; each < signatures + COUNT_OF(signatures); each++) {
        if (!text_equal(each->name, name))
            continue;
        is_known = true;
        if (each->release <= version &&
            (!each->is_per_thread || flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM))
            found = each;
    }
    *function = found ? driver_find_function(found->symbol) : NULL;
    if (found && !*function)
        *function = LOCKED(intercept_device(), refusal_of(intercept_device(), found));
    if (result)
        *result = found      ? CU_GET_PROC_ADDRESS_SUCCESS
                  : is_known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                             : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

// `result` is a CUdriverProcAddressQueryResult, or the runtime's like of it.
static CUresult find_function(const char *name, void **function, int version, cuuint64_t flags, int *result)
{
    static struct shared_object driver = {"libcuda.so.1", "install NVIDIA's driver", NULL};
    if (!name || !function)
        return CUDA_ERROR_INVALID_VALUE;
    // Every back end has these.
    if (text_starts_with(name, "cuTensorMap") && (*function = driver_find_function(name))) {
        if (result)
            *result = CU_GET_PROC_ADDRESS_SUCCESS;
        return CUDA_SUCCESS;
    }
    if (!intercept_has_gpu())
        return find_on_executor(name, function, version, flags, result);
    lf_before_foreign_call(name);
    __typeof__(find_function) *real =
        LOCKED(intercept_device(), shared_object_function(&driver, "cuGetProcAddress_v2"));
    return real(name, function, version, flags, result);
}

CUresult WRAPPED(cuGetProcAddress_v2)(const char *name, void **function, int version, cuuint64_t flags,
                                      int *result)
{
    return find_function(name, function, version, flags, result);
}

DRIVER_FUNCTION_IS(cuGetProcAddress, V2, find_function)

static CUresult find_function_or_fail(const char *name, void **function, int version, cuuint64_t flags)
{
    const CUresult status = find_function(name, function, version, flags, NULL);
    return status == CUDA_SUCCESS && !*function ? CUDA_ERROR_NOT_FOUND : status;
}

DRIVER_FUNCTION_IS(cuGetProcAddress, V1, find_function_or_fail)

// Flags of 0 leave the choice of the default stream to the build.
#define FLAGS (flags || !null_stream ? flags : CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)

STREAM_CALL(cudaGetDriverEntryPoint, _ptsz,
            (const char *name, void **function, unsigned long long flags, int *result),
            find_function(name, function, CUDART_VERSION, FLAGS, result))

STREAM_CALL(cudaGetDriverEntryPointByVersion, _ptsz,
            (const char *name, void **function, unsigned version, unsigned long long flags, int *result),
            find_function(name, function, (int)version, FLAGS, result))
