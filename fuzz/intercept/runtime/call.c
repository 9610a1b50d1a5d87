#include "intercept/runtime/call.h"

#include "base/text.h"
#include "device/faults.h"

static _Thread_local struct {
    cudaError_t status;
    unsigned run_number;
} last_error;

void call_warn_of_failure(struct device *device, const char *call, const char *status_name)
{
    struct finding warning = {.kind = KIND_FAILED_CALL};
    device_lock(device);
    TEXT_SET(warning.headline, "%s failed with %s", call, status_name);
    TEXT_SET(warning.place.function, "%s", call);
    if (!report_explains_failure(&device->report))
        report_warning(&device->report, &warning);
    device_unlock(device);
}

cudaError_t call_end(const char *call, cuda_status status)
{
    if (status != cudaSuccess && status != cudaErrorNotReady) {
        struct device *device = intercept_device();
        call_warn_of_failure(device, call, LOCKED(device, cudaGetErrorName((cudaError_t)status)));
        last_error.status = (cudaError_t)status;
        last_error.run_number = intercept_run_number();
    }
    intercept_after_call();
    return (cudaError_t)status;
}

cuda_status call_refuse(struct device *device, const char *call, cudaError_t status)
{
    device_refuse_call(device, KIND_LAUNCH_ERROR, call, "failed with %s",
                       LOCKED(device, cudaGetErrorName(status)));
    return (cuda_status)status;
}

cudaError_t call_last_error(void)
{
    return last_error.run_number == intercept_run_number() ? last_error.status : cudaSuccess;
}

void call_clear_last_error(void)
{
    last_error.status = cudaSuccess;
}
