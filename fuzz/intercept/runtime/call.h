// Defines the runtime's calls as translations into the device's.
#pragma once

#include "device/graphs/capture.h"
#include "device/state.h"
#include "intercept/process.h"
#include "intercept/wrap.h"

#include <cuda_runtime_api.h>

// The driver and the runtime number their statuses alike, so either may be given as one of these.
typedef int cuda_status;

// `body` is an expression that gives the status. It sees `device`, and `call`, the call's name.
#define RUNTIME_CALL(name, parameters, body) RUNTIME_CALL_AS(name, #name, NULL, parameters, body)

// With --default-stream per-thread, calls carry a suffix and the null stream means the thread's own. So a
// call that uses a stream is defined twice, and its body passes streams through STREAM.
#define STREAM_CALL(name, suffix, parameters, body)      \
    RUNTIME_CALL_AS(name, #name, NULL, parameters, body) \
    RUNTIME_CALL_AS(name##suffix, #name, cudaStreamPerThread, parameters, body)
#define STREAM(stream) stream_or(stream, null_stream)

#define RUNTIME_CALL_AS(symbol, name, stream, parameters, body)                   \
    cudaError_t WRAPPED(symbol) parameters                                        \
    {                                                                             \
        __attribute__((unused)) struct device *const device = intercept_device(); \
        __attribute__((unused)) struct CUstream_st *const null_stream = stream;   \
        const char *const call = name;                                            \
        return call_end(call, body);                                              \
    }

// Gives the status of a call of NVIDIA's, for arguments that lanefuzz does not model. The executor refuses
// it.
#define PASSED_THROUGH(real_call)                                                 \
    LOCKED(device, device_admit_closed_code(device, call)                         \
                       ? (device_lend_captures(device), (cuda_status)(real_call)) \
                       : cudaErrorNotSupported)

// A call that no result depends on. It takes any parameters, as some differ between toolkits.
#define HINT(name)                  \
    cudaError_t WRAPPED(name)(void) \
    {                               \
        return cudaSuccess;         \
    }

static inline cudaStream_t stream_or(cudaStream_t stream, cudaStream_t null_stream)
{
    return stream ? stream : null_stream;
}

// A failure becomes the thread's last error, and a warning unless the run has its verdict.
cudaError_t call_end(const char *call, cuda_status status);
void call_warn_of_failure(struct device *device, const char *call, const char *status_name);
// For a launch or a copy that only the runtime would refuse: makes the failure the run's finding.
cuda_status call_refuse(struct device *device, const char *call, cudaError_t status);

// The calling thread's.
cudaError_t call_last_error(void);
void call_clear_last_error(void);
