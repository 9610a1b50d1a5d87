#include "device/gpu/driver.h"

#include "base/text.h"
#include "device/report.h"
#include "device/runtime/interpose.h"

#include <dlfcn.h>

DECLARE_REAL(cudaSetDevice);

#define NO_GPU_REMEDY "use --backend cpu to run on the PTX executor instead"
// Expands the name first, as cuda.h maps many to a versioned symbol.
#define SYMBOL_OF(name) QUOTE(name)
#define QUOTE(text) #text

struct driver driver;

static bool is_lost;

static bool find_functions(void *library, struct error *error)
{
#define X(name)                                           \
    if (!(driver.name = dlsym(library, SYMBOL_OF(name)))) \
        return error_set(error, "the NVIDIA driver lacks %s; install one for CUDA 12 or later", #name);
    DRIVER_FUNCTIONS(X)
#undef X
    return true;
}

static const char *name_of(int status)
{
    const char *name = NULL;
    driver.cuGetErrorName((CUresult)status, &name);
    return name ? name : "an unknown error";
}

bool driver_open(struct error *error)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return error_set(error, "no GPU: the NVIDIA driver is not installed; " NO_GPU_REMEDY);
    if (!find_functions(library, error))
        return false;
    CUresult result = driver.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = driver.cuDeviceGet(&driver.device, 0);
    if (result != CUDA_SUCCESS)
        return error_set(
            error, "no GPU: the driver says %s; check nvidia-smi and CUDA_VISIBLE_DEVICES, or " NO_GPU_REMEDY,
            name_of(result));
    const cudaError_t status = REAL(cudaSetDevice)(0);
    return status == cudaSuccess ||
           error_set(error, "cannot open the GPU: %s; " NO_GPU_REMEDY, cudaGetErrorString(status));
}

bool driver_ok(CUresult result, const char *what, struct error *error)
{
    return result == CUDA_SUCCESS || error_set(error, "cannot %s: %s", what, name_of(result));
}

// The driver and the runtime number these alike.
static bool is_fatal(int status)
{
    switch (status) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_MPS_RPC_FAILURE:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
        return true;
    default:
        return false;
    }
}

int driver_watch(int status)
{
    if (is_lost || !is_fatal(status))
        return status;
    is_lost = true;
    struct finding finding = {.kind = status == CUDA_ERROR_ASSERT ? KIND_ASSERT : KIND_DEVICE_FAULT};
    TEXT_SET(finding.headline, "the GPU stopped with %s", name_of(status));
    if (device_report(NULL)->last_kernel)
        TEXT_SET(finding.place.function, "%s", device_report(NULL)->last_kernel);
    report_finding(&finding);
    report_spent();
    return status;
}

void driver_require(CUresult result, const char *what)
{
    if (driver_watch(result) != CUDA_SUCCESS && !is_lost) {
        // The harness still waits for the device on its way out, which must not fail again.
        is_lost = true;
        report_spent();
        report_failure("cannot %s: %s", what, name_of(result));
    }
}

bool driver_is_lost(void)
{
    return is_lost;
}
