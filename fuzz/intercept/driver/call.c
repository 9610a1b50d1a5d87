#include "intercept/driver/call.h"

#include "device/faults.h"
#include "intercept/libraries/shared_object.h"

void *driver_function_of_nvidia(const char *symbol)
{
    static struct shared_object driver = {"libcuda.so.1", "install NVIDIA's driver", NULL};
    return LOCKED(intercept_device(), shared_object_function(&driver, symbol));
}

// NULL if there is no such status.
static const char *status_name(cuda_status status)
{
    static const struct {
        cuda_status status;
        const char *name;
    } statuses[] = {
#define DRIVER_STATUS(name) {name, #name},
#include <driver_statuses.inc>
    };
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (statuses[i].status == status)
            return statuses[i].name;
    return NULL;
}

CUresult driver_call_end(const char *call, cuda_status status)
{
    if (status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY)
        call_warn_of_failure(intercept_device(), call, status_name(status));
    intercept_after_call();
    return (CUresult)status;
}

CUresult driver_call_refuse(struct device *device, const char *call, CUresult status, const char *reason)
{
    device_refuse_call(device, KIND_LAUNCH_ERROR, call, "failed with %s: %s", status_name(status), reason);
    return status;
}

CUresult driver_call_unsupported(struct device *device, const char *call, const char *what)
{
    LOCKED(device, report_stop(&device->report, STOP_UNSUPPORTED, "%s cannot run %s %s",
                               intercept_has_gpu() ? "lanefuzz" : "the cpu back end", call, what));
    return CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult name_status(CUresult status, const char **name)
{
    return name && (*name = status_name(status)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

DRIVER_FUNCTION_IS(cuGetErrorName, V1, name_status)

static CUresult describe_status(CUresult status, const char **text)
{
    const CUresult named = name_status(status, text);
    if (named == CUDA_SUCCESS)
        *text = LOCKED(intercept_device(), cudaGetErrorString((cudaError_t)status));
    return named;
}

DRIVER_FUNCTION_IS(cuGetErrorString, V1 | ONLY_ON_EXECUTOR, describe_status)
