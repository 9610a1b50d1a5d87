#include "intercept/cublas/stand_in.h"

#include "base/memory.h"
#include "intercept/libraries/packed.h"
#include "intercept/libraries/shared_object.h"

#include <cublas_v2.h>
#include <math.h>

static struct shared_object openblas = {
    .file = "libopenblas.so.0",
    .remedy = "OpenBLAS stands in for cuBLAS without a GPU; install libopenblas0-serial"};

// Fortran's interface takes everything by address, so one type serves real and complex numbers, and needs no
// header.
typedef void gemm_function(const char *, const char *, const int *, const int *, const int *, const double *,
                           const double *, const int *, const double *, const int *, const double *, double *,
                           const int *);
typedef void symm_function(const char *, const char *, const int *, const int *, const double *,
                           const double *, const int *, const double *, const int *, const double *, double *,
                           const int *);
typedef void syrk_function(const char *, const char *, const int *, const int *, const double *,
                           const double *, const int *, const double *, double *, const int *);
typedef void trsm_function(const char *, const char *, const char *, const char *, const int *, const int *,
                           const double *, const double *, const int *, double *, const int *);

// A campaign has a job on each core already, and the same input must give the same bits.
static bool open_blas(void)
{
    if (openblas.handle)
        return true;
    if (!shared_object_require(&openblas))
        return false;
    ((void (*)(int))shared_object_function(&openblas, "openblas_set_num_threads"))(1);
    return true;
}

#define BLAS(name) \
    ((name##_function *)shared_object_function(&openblas, c.is_complex ? "z" #name "_" : "d" #name "_"))
#define NUMBER(value) (&(const int){(int)(value)})
#define MATRIX(matrix) (matrix).values, NUMBER(MAX((matrix).rows, 1))
#define OPERATION(option) (&"NTC"[call->options[option]])
#define SIDE (call->options[BLAS_SIDE] == CUBLAS_SIDE_LEFT ? "L" : "R")
#define TRIANGLE(index) (call->operands[index].triangle == LOWER_TRIANGLE ? "L" : "U")

bool blas_gemm(struct device *device, const struct library_call *call, double *const values[])
{
    (void)device;
    if (!open_blas())
        return false;
    for (size_t i = 0; i < PACKED(BLAS_C).batch; i++) {
        const struct packed a = packed_member(PACKED(BLAS_A), i), b = packed_member(PACKED(BLAS_B), i),
                            c = packed_member(PACKED(BLAS_C), i);
        const size_t depth = call->options[BLAS_OPERATION_A] == CUBLAS_OP_N ? a.columns : a.rows;
        BLAS(gemm)
        (OPERATION(BLAS_OPERATION_A), OPERATION(BLAS_OPERATION_B), NUMBER(c.rows), NUMBER(c.columns),
         NUMBER(depth), values[BLAS_ALPHA], MATRIX(a), MATRIX(b), values[BLAS_BETA], MATRIX(c));
    }
    return true;
}

bool blas_symm(struct device *device, const struct library_call *call, double *const values[])
{
    (void)device;
    const struct packed a = PACKED(BLAS_A), b = PACKED(BLAS_B), c = PACKED(BLAS_C);
    if (!open_blas())
        return false;
    BLAS(symm)
    (SIDE, TRIANGLE(BLAS_A), NUMBER(c.rows), NUMBER(c.columns), values[BLAS_ALPHA], MATRIX(a), MATRIX(b),
     values[BLAS_BETA], MATRIX(c));
    return true;
}

bool blas_syrk(struct device *device, const struct library_call *call, double *const values[])
{
    (void)device;
    const struct packed a = PACKED(BLAS_A), c = PACKED(BLAS_C);
    const bool is_transposed = call->options[BLAS_OPERATION_A] != CUBLAS_OP_N;
    if (!open_blas())
        return false;
    BLAS(syrk)
    (TRIANGLE(BLAS_C), is_transposed ? "T" : "N", NUMBER(c.rows), NUMBER(is_transposed ? a.rows : a.columns),
     values[BLAS_ALPHA], MATRIX(a), values[BLAS_BETA], MATRIX(c));
    return true;
}

bool blas_trsm(struct device *device, const struct library_call *call, double *const values[])
{
    (void)device;
    if (!open_blas())
        return false;
    for (size_t i = 0; i < PACKED(BLAS_C).batch; i++) {
        const struct packed a = packed_member(PACKED(BLAS_A), i), c = packed_member(PACKED(BLAS_C), i);
        BLAS(trsm)
        (SIDE, TRIANGLE(BLAS_A), OPERATION(BLAS_OPERATION_A),
         call->options[BLAS_DIAGONAL] == CUBLAS_DIAG_UNIT ? "U" : "N", NUMBER(c.rows), NUMBER(c.columns),
         values[BLAS_ALPHA], MATRIX(a), MATRIX(c));
    }
    return true;
}

static number element(struct packed matrix, int64_t operation, size_t row, size_t column)
{
    if (operation == CUBLAS_OP_N)
        return packed_get(matrix, column * matrix.rows + row);
    const number value = packed_get(matrix, row * matrix.rows + column);
    return operation == CUBLAS_OP_C ? conj(value) : value;
}

bool blas_geam(struct device *device, const struct library_call *call, double *const values[])
{
    (void)device;
    const struct packed a = PACKED(BLAS_A), b = PACKED(BLAS_B), c = PACKED(BLAS_C);
    const number alpha = packed_get(PACKED(BLAS_ALPHA), 0), beta = packed_get(PACKED(BLAS_BETA), 0);
    for (size_t column = 0; column < c.columns; column++)
        for (size_t row = 0; row < c.rows; row++)
            packed_set(c, column * c.rows + row,
                       times(alpha, element(a, call->options[BLAS_OPERATION_A], row, column)) +
                           times(beta, element(b, call->options[BLAS_OPERATION_B], row, column)));
    return true;
}

bool blas_dgmm(struct device *device, const struct library_call *call, double *const values[])
{
    (void)device;
    const struct packed a = PACKED(BLAS_A), diagonal = PACKED(BLAS_B), c = PACKED(BLAS_C);
    const bool scales_rows = call->options[BLAS_SIDE] == CUBLAS_SIDE_LEFT;
    for (size_t i = 0; i < c.rows * c.columns; i++)
        packed_set(c, i,
                   times(packed_get(a, i), packed_get(diagonal, scales_rows ? i % c.rows : i / c.rows)));
    return true;
}

// Brings the largest element at or below the diagonal onto it, and returns its row.
static size_t pivot(struct packed a, size_t step)
{
    size_t best = step;
    for (size_t row = step + 1; row < a.rows; row++) {
        const number value = packed_get(a, step * a.rows + row), held = packed_get(a, step * a.rows + best);
        if (fabs(creal(value)) + fabs(cimag(value)) > fabs(creal(held)) + fabs(cimag(held)))
            best = row;
    }
    for (size_t start = 0; start < a.rows * a.rows; start += a.rows) {
        const number value = packed_get(a, start + step);
        packed_set(a, start + step, packed_get(a, start + best));
        packed_set(a, start + best, value);
    }
    return best;
}

// Returns the first step, from 1, that meets a zero; or 0. LAPACK's call cannot leave the rows in their
// order.
static size_t factor(struct packed a, double *pivots)
{
    const size_t n = a.rows;
    size_t singular = 0;
    for (size_t step = 0; step < n; step++) {
        if (pivots)
            pivots[step] = (double)pivot(a, step) + 1;
        const number diagonal = packed_get(a, step * n + step);
        if (diagonal == 0 && !singular)
            singular = step + 1;
        for (size_t row = step + 1; diagonal != 0 && row < n; row++) {
            const number ratio = over(packed_get(a, step * n + row), diagonal);
            packed_set(a, step * n + row, ratio);
            for (size_t column = step + 1; column < n; column++)
                packed_set(a, column * n + row,
                           packed_get(a, column * n + row) - times(ratio, packed_get(a, column * n + step)));
        }
    }
    return singular;
}

bool blas_getrf(struct device *device, const struct library_call *call, double *const values[])
{
    (void)device;
    const struct packed matrices = PACKED(LU_MATRICES), pivots = PACKED(LU_PIVOTS), info = PACKED(LU_INFO);
    for (size_t i = 0; i < matrices.batch; i++) {
        const size_t singular =
            factor(packed_member(matrices, i), pivots.rows ? pivots.values + i * matrices.rows : NULL);
        if (info.rows)
            packed_set(info, i, (double)singular);
    }
    return true;
}
