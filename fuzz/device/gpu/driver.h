// NVIDIA's driver, opened when it is first needed so that a target also starts where there is none.
#pragma once

#include "base/clock.h"
#include "device/report.h"

#include <cuda.h>

#if CUDA_VERSION >= 12040
#define SINCE_12_4(functions) functions
#else
#define SINCE_12_4(functions)
#endif

// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuArray3DCreate) X(cuArray3DGetDescriptor) X(cuArrayDestroy) \
    X(cuCtxGetLimit) X(cuCtxSetCurrent) X(cuCtxSetLimit) X(cuCtxSynchronize) \
    X(cuDeviceGet) X(cuDeviceGetAttribute) X(cuDeviceGetName) X(cuDeviceGetUuid) X(cuDeviceTotalMem) \
    X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxRetain) \
    X(cuDriverGetVersion) X(cuGetErrorName) X(cuInit) \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventElapsedTime) X(cuEventQuery) X(cuEventRecordWithFlags) \
    X(cuEventSynchronize) \
    X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
    X(cuGraphDestroy) X(cuGraphExecDestroy) X(cuGraphGetNodes) X(cuGraphInstantiateWithFlags) X(cuGraphLaunch) \
    X(cuStreamBeginCapture) X(cuStreamEndCapture) SINCE_12_4(X(cuFuncGetParamInfo)) \
    X(cuLaunchHostFunc) X(cuLaunchKernel) X(cuLaunchKernelEx) \
    X(cuLinkAddData) X(cuLinkComplete) X(cuLinkCreate) X(cuLinkDestroy) \
    X(cuMemAddressFree) X(cuMemAddressReserve) X(cuMemCreate) X(cuMemGetAllocationGranularity) X(cuMemMap) \
    X(cuMemRelease) X(cuMemSetAccess) X(cuMemUnmap) \
    X(cuMemAllocAsync) X(cuMemFree) X(cuMemFreeAsync) \
    X(cuMemFreeHost) X(cuMemHostAlloc) X(cuMemHostGetDevicePointer) X(cuMemHostRegister) \
    X(cuMemHostUnregister) \
    X(cuMemcpy3DAsync) X(cuMemcpyAsync) X(cuMemcpyDtoH) X(cuMemsetD2D8Async) X(cuMemsetD8Async) \
    X(cuMemsetD2D16Async) X(cuMemsetD16Async) X(cuMemsetD2D32Async) X(cuMemsetD32Async) \
    X(cuMipmappedArrayCreate) X(cuMipmappedArrayDestroy) X(cuMipmappedArrayGetLevel) \
    X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuModuleLoadDataEx) X(cuModuleUnload) \
    X(cuPointerGetAttributes) \
    X(cuStreamCreateWithPriority) X(cuStreamDestroy) X(cuStreamGetFlags) X(cuStreamGetPriority) \
    X(cuStreamIsCapturing) X(cuStreamQuery) X(cuStreamSynchronize) X(cuStreamWaitEvent) \
    X(cuSurfObjectCreate) X(cuSurfObjectDestroy) X(cuTexObjectCreate) X(cuTexObjectDestroy) \
    X(cuTensorMapEncodeIm2col) X(cuTensorMapEncodeTiled) X(cuTensorMapReplaceAddress) \
    X(cuThreadExchangeStreamCaptureMode)
// clang-format on

struct driver {
#define X(name) __typeof__(name) *(name);
    DRIVER_FUNCTIONS(X)
#undef X
    CUdevice device;
    CUcontext context;
    struct device_report *report; // which hears of its failures
    bool is_lost;                 // nothing on the device works again
};

// For a call that waits for the GPU.
#define TIMED(driver, wait)                                          \
    __extension__({                                                  \
        const double start_ = clock_seconds();                       \
        const CUresult timed_ = (wait);                              \
        (driver)->report->waits.seconds += clock_seconds() - start_; \
        (driver)->report->waits.count++;                             \
        timed_;                                                      \
    })

// Makes the first visible GPU's primary context current, which is the one that NVIDIA's libraries use.
bool driver_open(struct driver *driver, struct device_report *report, struct error *error);
void driver_close(struct driver *driver);

const char *driver_status_name(const struct driver *driver, CUresult status);
// For lanefuzz's own use of the driver; `what` completes "cannot ...".
bool driver_ok(const struct driver *driver, CUresult status, const char *what, struct error *error);
// The same during a run, which it stops on failure.
bool driver_require(struct driver *driver, CUresult status, const char *what);
// Returns the status. One that says that a kernel has brought the GPU down becomes the run's finding.
CUresult driver_watch(struct driver *driver, CUresult status);
