// Defines the driver's calls as translations into the device's. Each definition is a row of one table.
#pragma once

#include "base/text.h"
#include "intercept/runtime/call.h"

// The signatures that a function has had. Their symbols are NAME, NAME_v2 and so on.
enum { V1 = 1 << 1, V2 = 1 << 2, V3 = 1 << 3, V4 = 1 << 4 };
// Beside them, for a row that is not for both back ends.
enum { ONLY_ON_EXECUTOR = 1 << 16, ONLY_ON_GPU = 1 << 17 };

struct driver_call {
    const char *name;
    size_t length; // of the name, which spares a search at each call most of its comparisons
    unsigned versions;
    bool is_per_thread; // its symbol ends with _ptsz or _ptds, and the null stream means the thread's own
    void *function;
};

// `body` is an expression that gives the status. It sees `device`, and `call`, the call's name.
#define DRIVER_CALL(name, versions, parameters, body) \
    DRIVER_CALL_AS(NUMBERED(name##_at_), #name, versions, false, parameters, body)

// On a GPU the driver has it, with no warning: it issues no work, and the program has the driver's handles.
#define EXECUTOR_CALL(name, versions, parameters, body) \
    DRIVER_CALL_AS(NUMBERED(name##_at_), #name, (versions) | ONLY_ON_EXECUTOR, false, parameters, body)

// It takes the place of an EXECUTOR_CALL.
#define GPU_CALL(name, versions, parameters, body) \
    DRIVER_CALL_AS(NUMBERED(name##_at_), #name, (versions) | ONLY_ON_GPU, false, parameters, body)

// NVIDIA's function. Expands the name first, as cuda.h maps many to a versioned symbol.
#define IN_DRIVER(name) ((__typeof__(name) *)driver_function_of_nvidia(TEXT_OF(name)))
void *driver_function_of_nvidia(const char *symbol);

// On a GPU, `real_call` does the work, and `status` only takes note of it once that has succeeded.
#define AFTER_DRIVER(real_call, status)                                                          \
    __extension__({                                                                              \
        const cuda_status real_ = intercept_has_gpu() ? (cuda_status)(real_call) : CUDA_SUCCESS; \
        const cuda_status own_ = real_ == CUDA_SUCCESS ? (cuda_status)(status) : real_;          \
        intercept_has_gpu() ? real_ : own_;                                                      \
    })

// Its body passes streams through STREAM.
#define DRIVER_STREAM_CALL(name, versions, parameters, body) \
    IN_BOTH_STREAMS(name##_at_, #name, versions, parameters, body)
#define IN_BOTH_STREAMS(prefix, name, versions, parameters, body)             \
    DRIVER_CALL_AS(NUMBERED(prefix), name, versions, false, parameters, body) \
    DRIVER_CALL_AS(NUMBERED(per_thread_##prefix), name, versions, true, parameters, body)

// A call that no result depends on.
#define DRIVER_HINT(name, versions) \
    DRIVER_CALL_AS(NUMBERED(name##_at_), #name, versions, false, (void), CUDA_SUCCESS)

// For a function that is written out. It leaves no warning, and runs no hook unless it does so itself.
#define DRIVER_FUNCTION_IS(name, versions, function) \
    DRIVER_ROW(NUMBERED(name##_row_at_), #name, versions, false, function)

// A call of the runtime's that gives or takes the driver's modules. Older toolkits lack it, so it is not
// wrapped.
#define RUNTIME_MODULE_CALL(name, versions, parameters, body)                     \
    static cudaError_t modelled_##name parameters                                 \
    {                                                                             \
        __attribute__((unused)) struct device *const device = intercept_device(); \
        const char *const call = #name;                                           \
        return call_end(call, body);                                              \
    }                                                                             \
    DRIVER_FUNCTION_IS(name, versions, modelled_##name)

#define DRIVER_CALL_AS(function, name, versions, is_per_thread, parameters, body) \
    static CUresult function parameters                                           \
    {                                                                             \
        __attribute__((unused)) struct device *const device = intercept_device(); \
        __attribute__((unused)) struct CUstream_st *const null_stream =           \
            (is_per_thread) ? CU_STREAM_PER_THREAD : NULL;                        \
        const char *const call = name;                                            \
        return driver_call_end(call, body);                                       \
    }                                                                             \
    DRIVER_ROW(PASTE(row_of_, function), name, versions, is_per_thread, function)

// The linker gathers the rows.
#define DRIVER_ROW(row, name, versions, is_per_thread, function)                                   \
    __attribute__((used, section("lanefuzz_driver_calls"),                                         \
                   aligned(_Alignof(struct driver_call)))) static const struct driver_call row = { \
        name, sizeof(name) - 1, versions, is_per_thread, (void *)(function)};

#define NUMBERED(prefix) NUMBERED_AS(prefix, __LINE__)
#define NUMBERED_AS(prefix, line) PASTE(prefix, line)

// Stores an answer, unless there is nowhere to put it.
#define ANSWER(place, value) ((place) ? (*(place) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)
// There is exactly one device.
#define ON_DEVICE(number, status) ((number) == 0 ? (cuda_status)(status) : CUDA_ERROR_INVALID_DEVICE)

// A failure becomes a warning unless the run has its verdict. The runtime's last error stays as it is.
CUresult driver_call_end(const char *call, cuda_status status);
// Makes the failure of a launch or a copy the run's finding.
CUresult driver_call_refuse(struct device *device, const char *call, CUresult status, const char *reason);
// Stops the run at arguments that lanefuzz does not model. `what` follows the call's name.
CUresult driver_call_unsupported(struct device *device, const char *call, const char *what);
