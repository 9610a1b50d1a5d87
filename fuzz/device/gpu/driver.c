#include "device/gpu/driver.h"

#include "base/text.h"

#include <dlfcn.h>

#define NO_GPU_REMEDY "use --backend cpu to run on the PTX executor instead"

static bool find_functions(struct driver *driver, void *library, struct error *error)
{
#define X(name)                                                                                           \
    if (!(driver->name = dlsym(library, TEXT_OF(name))))                                                  \
        return error_set(error, "the NVIDIA driver lacks %s; install one for CUDA %d.%d or later", #name, \
                         CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
    DRIVER_FUNCTIONS(X)
#undef X
    return true;
}

const char *driver_status_name(const struct driver *driver, CUresult status)
{
    const char *name = NULL;
    driver->cuGetErrorName(status, &name);
    return name ? name : "an unknown error";
}

bool driver_open(struct driver *driver, struct device_report *report, struct error *error)
{
    driver->report = report;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library && dlsym(library, "lf_is_stand_in_driver"))
        return error_set(error, "no GPU: LD_LIBRARY_PATH leads to lanefuzz's stand-in for the driver; remove "
                                "it there, or " NO_GPU_REMEDY);
    if (!library)
        return error_set(error, "no GPU: the NVIDIA driver is not installed; " NO_GPU_REMEDY);
    if (!find_functions(driver, library, error))
        return false;
    CUresult status = driver->cuInit(0);
    if (status == CUDA_SUCCESS)
        status = driver->cuDeviceGet(&driver->device, 0);
    if (status != CUDA_SUCCESS)
        return error_set(
            error, "no GPU: the driver says %s; check nvidia-smi and CUDA_VISIBLE_DEVICES, or " NO_GPU_REMEDY,
            driver_status_name(driver, status));
    status = driver->cuDevicePrimaryCtxRetain(&driver->context, driver->device);
    if (status == CUDA_SUCCESS)
        status = driver->cuCtxSetCurrent(driver->context);
    return status == CUDA_SUCCESS ||
           error_set(error, "cannot open the GPU: %s; " NO_GPU_REMEDY, driver_status_name(driver, status));
}

void driver_close(struct driver *driver)
{
    if (driver->context)
        driver->cuDevicePrimaryCtxRelease(driver->device);
}

bool driver_ok(const struct driver *driver, CUresult status, const char *what, struct error *error)
{
    return status == CUDA_SUCCESS ||
           error_set(error, "cannot %s: %s", what, driver_status_name(driver, status));
}

static bool is_fault_of_kernel(CUresult status)
{
    switch (status) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
        return true;
    default:
        return false;
    }
}

static bool is_fault_of_machine(CUresult status)
{
    return status == CUDA_ERROR_ECC_UNCORRECTABLE || status == CUDA_ERROR_NVLINK_UNCORRECTABLE ||
           status == CUDA_ERROR_MPS_RPC_FAILURE || status == CUDA_ERROR_MPS_CLIENT_TERMINATED;
}

static void lose(struct driver *driver)
{
    driver->is_lost = driver->report->spent = true;
}

CUresult driver_watch(struct driver *driver, CUresult status)
{
    if (status == CUDA_SUCCESS || driver->is_lost)
        return status;
    if (status == CUDA_ERROR_DEINITIALIZED) { // a destructor runs after the driver's
        lose(driver);
    } else if (is_fault_of_machine(status)) {
        lose(driver);
        report_stop(driver->report, STOP_FAILED,
                    "the GPU failed with %s, which no kernel causes; see nvidia-smi",
                    driver_status_name(driver, status));
    } else if (is_fault_of_kernel(status)) {
        lose(driver);
        struct finding finding = {.kind = status == CUDA_ERROR_ASSERT ? KIND_ASSERT : KIND_DEVICE_FAULT};
        TEXT_SET(finding.headline, "the GPU stopped with %s", driver_status_name(driver, status));
        if (driver->report->launches.last_kernel)
            TEXT_SET(finding.place.function, "%s", driver->report->launches.last_kernel);
        report_finding(driver->report, &finding);
    }
    return status;
}

bool driver_require(struct driver *driver, CUresult status, const char *what)
{
    if (driver_watch(driver, status) == CUDA_SUCCESS)
        return true;
    if (!driver->is_lost)
        report_stop(driver->report, STOP_FAILED, "cannot %s: %s", what, driver_status_name(driver, status));
    lose(driver);
    return false;
}
