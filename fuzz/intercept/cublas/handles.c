// cuBLAS's calls about handles, and its helpers that copy.
#include "device/transfer.h"
#include "intercept/cublas/cublas.h"

#define NAMED(name) [CUBLAS_STATUS_##name] = TEXT_OF(CUBLAS_STATUS_##name)

struct library cublas = {
    .name = "cuBLAS",
    .stand_in = "OpenBLAS",
    .object = {.file = VERSIONED("libcublas.so", CUBLAS_VER_MAJOR),
               .remedy = "install the CUDA toolkit's cuBLAS, or add its folder to LD_LIBRARY_PATH"},
    .get_stream = "cublasGetStream_v2",
    .get_pointer_mode = "cublasGetPointerMode_v2",
    .status_names = {NAMED(NOT_INITIALIZED), NAMED(INVALID_VALUE), NAMED(ARCH_MISMATCH), NAMED(MAPPING_ERROR),
                     NAMED(EXECUTION_FAILED), NAMED(INTERNAL_ERROR), NAMED(NOT_SUPPORTED)},
    .out_of_memory = CUBLAS_STATUS_ALLOC_FAILED,
    .invalid_value = CUBLAS_STATUS_INVALID_VALUE,
    .not_supported = CUBLAS_STATUS_NOT_SUPPORTED,
    .wrong_architecture = CUBLAS_STATUS_ARCH_MISMATCH,
};

HANDLE_CALLS(cublas)

CONTEXT_CALLS(cublas, MathMode, int, math_mode)

STAND_IN_CALL(cublas, cublasSetAtomicsMode, (void *handle, int mode), (handle, mode), LIBRARY_SUCCESS)

STAND_IN_CALL(cublas, cublasGetVersion, (void *handle, int *version), (handle, version),
              version ? (*version = CUBLAS_VERSION, LIBRARY_SUCCESS) : cublas.invalid_value)

LIBRARY_CALL(cublas, cublasSetWorkspace, "cublasSetWorkspace", (void *handle, void *workspace, size_t bytes),
             workspace &&bytes &&
                     !device_check_range(intercept_device(), call, ACCESS_WRITE, workspace, bytes)
                 ? cublas.invalid_value
             : intercept_has_gpu() ? REAL_FUNCTION(cublas, cublasSetWorkspace)(handle, workspace, bytes)
                                   : LIBRARY_SUCCESS)

// A vector is a matrix of one row. `work` has the call's name, stream and timing.
static int copy_matrix(struct transfer work, bool uploads, int rows, int columns, int element_bytes,
                       const void *from, int from_step, void *to, int to_step)
{
    if (rows < 0 || columns < 0 || element_bytes <= 0 || from_step <= 0 || to_step <= 0)
        return CUBLAS_STATUS_INVALID_VALUE;
    const bool is_dense = from_step == rows && to_step == rows;
    work.from = (struct transfer_side){(char *)from, (size_t)from_step * element_bytes,
                                       .must_be_on_device = !uploads};
    work.to = (struct transfer_side){to, (size_t)to_step * element_bytes, .must_be_on_device = uploads};
    work.width = (size_t)rows * element_bytes * (is_dense ? columns : 1);
    work.rows = is_dense ? 1 : columns;
    work.slices = 1;
    return device_transfer(intercept_device(), &work) == CUDA_SUCCESS ? LIBRARY_SUCCESS
                                                                      : CUBLAS_STATUS_MAPPING_ERROR;
}

#define COPY_CALLS(name, uploads, rows, columns, ...)                                                        \
    LIBRARY_CALL(cublas, name, #name,                                                                        \
                 (__VA_ARGS__, int element_bytes, const void *from, int from_step, void *to, int to_step),   \
                 copy_matrix((struct transfer){.call = call}, uploads, rows, columns, element_bytes, from,   \
                             from_step, to, to_step))                                                        \
    LIBRARY_CALL(cublas, name##Async, #name "Async",                                                         \
                 (__VA_ARGS__, int element_bytes, const void *from, int from_step, void *to, int to_step,    \
                  CUstream stream),                                                                          \
                 copy_matrix((struct transfer){call, .stream = stream, .asynchronous = true}, uploads, rows, \
                             columns, element_bytes, from, from_step, to, to_step))

COPY_CALLS(cublasSetVector, true, 1, count, int count)

COPY_CALLS(cublasGetVector, false, 1, count, int count)

COPY_CALLS(cublasSetMatrix, true, rows, columns, int rows, int columns)

COPY_CALLS(cublasGetMatrix, false, rows, columns, int rows, int columns)
