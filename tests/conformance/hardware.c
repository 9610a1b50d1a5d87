#include "conformance/hardware.h"

#include "base/text.h"

#include <cuda.h>
#include <dlfcn.h>

static void *driver;
static CUmodule module;
static CUdeviceptr device_sources, device_results;

// cuda.h turns a name into that of its current version, so the name is expanded before it is quoted.
#define CALL(name, ...) \
    succeeded(((__typeof__(name) *)dlsym(driver, TEXT_OF(name)))(__VA_ARGS__), #name, error)

static bool succeeded(CUresult result, const char *call, struct error *error)
{
    return result == CUDA_SUCCESS || error_set(error, "%s gave error %d", call, result);
}

bool hardware_open(char name[static 128], struct error *error)
{
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        return error_set(error, "there is no CUDA driver");
    CUdevice device;
    int major;
    if (!CALL(cuInit, 0) || !CALL(cuDeviceGet, &device, 0) || !CALL(cuDeviceGetName, name, 128, device) ||
        !CALL(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device))
        return false;
    if (major != 9)
        return error_set(error, "the executor follows compute capability 9, which %s is not", name);
    CUcontext context;
    return CALL(cuDevicePrimaryCtxRetain, &context, device) && CALL(cuCtxSetCurrent, context);
}

bool hardware_load(const char *text, struct error *error)
{
    return CALL(cuModuleLoadData, &module, text) &&
           CALL(cuMemAlloc, &device_sources, MAX_SOURCES * sizeof(sample_row)) &&
           CALL(cuMemAlloc, &device_results, MAX_RESULTS * sizeof(sample_row));
}

bool hardware_run(size_t form, sample_row *sources, sample_row *results, struct error *error)
{
    char name[32];
    TEXT_SET(name, "form%zu", form);
    CUfunction kernel;
    void *arguments[] = {&device_sources, &device_results};
    return CALL(cuModuleGetFunction, &kernel, module, name) &&
           CALL(cuMemcpyHtoD, device_sources, sources, MAX_SOURCES * sizeof(sample_row)) &&
           CALL(cuMemsetD8, device_results, 0, MAX_RESULTS * sizeof(sample_row)) &&
           CALL(cuLaunchKernel, kernel, SAMPLES / BLOCK_THREADS, 1, 1, BLOCK_THREADS, 1, 1, 0, NULL,
                arguments, NULL) &&
           CALL(cuMemcpyDtoH, results, device_results, MAX_RESULTS * sizeof(sample_row));
}
