// The calls through which a program asks for the driver's functions by name.
#include "base/host.h"
#include "base/text.h"
#include "intercept/driver/call.h"
#include "intercept/driver/table.h"
#include "intercept/foreign.h"

// Those of one name are in the order of their releases.
static const struct signature {
    const char *symbol, *name;
    int release;
    bool is_per_thread;
} signatures[] = {
#define DRIVER_FUNCTION(symbol, name, release, is_per_thread) {#symbol, #name, release, is_per_thread},
#include <driver_functions.inc>
};

static void *announce(void *symbol)
{
    void *instead = lf_before_foreign_call(symbol);
    return instead ? instead : driver_function_of_nvidia(symbol);
}

// Programs ask for hundreds of functions that they never call, so only a call is refused or warned of.
static void *announcing(struct device *device, const struct signature *signature)
{
    static struct host_detour_record detours[COUNT_OF(signatures)];
    struct host_detour_record *detour = &detours[signature - signatures];
    if (detour->choose)
        return detour->code;
    if (host_make_writable(detour, sizeof *detour, true))
        return host_make_detour(detour, announce, (void *)signature->symbol);
    return device_admit_closed_code(device, signature->symbol) ? driver_function_of_nvidia(signature->symbol)
                                                               : NULL;
}

static const struct signature *find_signature(const char *name, int version, cuuint64_t flags, bool *is_known)
{
    const struct signature *found = NULL;
    *is_known = false;
    for (const struct signature *each = signatures; each < signatures + COUNT_OF(signatures); each++) {
        if (!text_equal(each->name, name))
            continue;
        *is_known = true;
        if (each->release <= version &&
            (!each->is_per_thread || flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM))
            found = each;
    }
    return found;
}

static CUresult find_on_executor(const char *name, void **function, int version, cuuint64_t flags,
                                 int *result)
{
    if (version > CUDA_VERSION)
        return CUDA_ERROR_INVALID_VALUE;
    bool is_known;
    const struct signature *found = find_signature(name, version, flags, &is_known);
    *function = found ? driver_find_function(found->symbol) : NULL;
    if (found && !*function)
        *function = LOCKED(intercept_device(), announcing(intercept_device(), found));
    if (result)
        *result = found      ? CU_GET_PROC_ADDRESS_SUCCESS
                  : is_known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                             : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

// A driver that is newer than lanefuzz's toolkit may give a function that lanefuzz does not know.
static CUresult find_on_gpu(const char *name, void **function, int version, cuuint64_t flags, int *result)
{
    __typeof__(find_on_gpu) *real = driver_function_of_nvidia("cuGetProcAddress_v2");
    const CUresult status = real(name, function, version, flags, result);
    if (status != CUDA_SUCCESS || !*function)
        return status;
    const struct signature *found =
        version <= CUDA_VERSION ? find_signature(name, version, flags, &(bool){0}) : NULL;
    if (found)
        *function = LOCKED(intercept_device(), announcing(intercept_device(), found));
    else
        device_admit_closed_code(intercept_device(), name);
    return status;
}

// `result` is a CUdriverProcAddressQueryResult, or the runtime's like of it.
static CUresult find_function(const char *name, void **function, int version, cuuint64_t flags, int *result)
{
    if (!name || !function)
        return CUDA_ERROR_INVALID_VALUE;
    return (intercept_has_gpu() ? find_on_gpu : find_on_executor)(name, function, version, flags, result);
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
