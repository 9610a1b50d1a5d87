// cuBLAS's calls on vectors alone, each with its stand-in.
#include "intercept/cublas/cublas.h"
#include "intercept/libraries/packed.h"

#include <math.h>

enum update { AXPY, SCAL };
enum reduction { DOT, CONJUGATE_DOT, NRM2, ASUM, AMAX, AMIN };

// x = alpha * x, or y += alpha * x
static bool compute_update(struct device *device, const struct library_call *call, double *const values[])
{
    (void)device;
    const struct packed x = PACKED(1), y = PACKED(2);
    for (size_t i = 0; i < x.rows; i++) {
        const number scaled = times(packed_get(PACKED(0), 0), packed_get(x, i));
        if (call->options[0] == SCAL)
            packed_set(x, i, scaled);
        else
            packed_set(y, i, packed_get(y, i) + scaled);
    }
    return true;
}

static void describe_axpy(struct library_work *work, struct number_type type, int n, const void *alpha,
                          const void *x, int x_step, void *y, int y_step)
{
    work_add_number(work, "alpha", OPERAND_READ, type, alpha);
    work_add_vector(work, "x", OPERAND_READ, type, x, n, x_step)->factor = 1;
    work_add_vector(work, "y", OPERAND_UPDATED, type, y, n, y_step);
    work->call.compute = n > 0 ? compute_update : NULL;
    work->call.options[0] = AXPY;
    work->call.terms = 1;
}

static void describe_scal(struct library_work *work, struct number_type alpha_type, struct number_type type,
                          int n, const void *alpha, void *x, int step)
{
    work_add_number(work, "alpha", OPERAND_READ, alpha_type, alpha);
    work_add_vector(work, "x", OPERAND_UPDATED, type, x, n, step);
    work->call.compute = n > 0 && step > 0 ? compute_update : NULL;
    work->call.options[0] = SCAL;
    work->call.terms = 1;
}

// A copy only reads x, and so drops the half of the swap that goes there.
static bool compute_swap(struct device *device, const struct library_call *call, double *const values[])
{
    (void)device;
    const struct packed x = PACKED(0), y = PACKED(1);
    for (size_t i = 0; i < x.rows; i++) {
        const number old = packed_get(y, i);
        packed_set(y, i, packed_get(x, i));
        packed_set(x, i, old);
    }
    return true;
}

static void describe_move(struct library_work *work, struct number_type type, bool swaps, int n,
                          const void *x, int x_step, void *y, int y_step)
{
    work_add_vector(work, "x", swaps ? OPERAND_UPDATED : OPERAND_READ, type, x, n, x_step);
    work_add_vector(work, "y", swaps ? OPERAND_UPDATED : OPERAND_WRITTEN, type, y, n, y_step);
    work->call.compute = n > 0 ? compute_swap : NULL;
}

static double magnitude(number value)
{
    return fabs(creal(value)) + fabs(cimag(value));
}

static number reduce(enum reduction reduction, struct packed x, struct packed y, number result, size_t i)
{
    const number value = packed_get(x, i);
    if (reduction <= CONJUGATE_DOT)
        return result + times(reduction == DOT ? value : conj(value), packed_get(y, i));
    if (reduction == NRM2)
        return hypot(creal(result), cabs(value));
    if (reduction == ASUM)
        return result + magnitude(value);
    // Indices count from 1.
    const double best = i ? magnitude(packed_get(x, (size_t)creal(result) - 1)) : 0;
    return !i || (reduction == AMAX ? magnitude(value) > best : magnitude(value) < best) ? (double)i + 1
                                                                                         : result;
}

static bool compute_reduction(struct device *device, const struct library_call *call, double *const values[])
{
    (void)device;
    const struct packed x = PACKED(1), y = PACKED(2);
    number result = 0;
    for (size_t i = 0; i < x.rows; i++)
        result = reduce((enum reduction)call->options[0], x, y, result, i);
    packed_set(PACKED(0), 0, result);
    return true;
}

static void describe_reduction(struct library_work *work, enum reduction reduction, struct number_type type,
                               int n, const void *x, int step, void *result)
{
    const bool is_dot = reduction <= CONJUGATE_DOT;
    work_add_number(
        work, "result", OPERAND_WRITTEN,
        reduction >= AMAX ? TYPE_INT : (struct number_type){type.scalar, is_dot && type.is_complex}, result);
    work_add_vector(work, "x", OPERAND_READ, type, x, is_dot || step > 0 ? n : 0, step);
    work->call.compute = compute_reduction;
    work->call.options[0] = reduction;
    work->call.terms = reduction >= AMAX ? 0 : MAX(n, 0);
}

#define X_AND_Y const void *x, int x_step, void *y, int y_step

#define VECTOR_CALLS(T)                                                                                      \
    LIBRARY_WORK(cublas, cublas##T##axpy, (void *handle, int n, const void *alpha, X_AND_Y),                 \
                 (handle, n, alpha, x, x_step, y, y_step),                                                   \
                 describe_axpy(work, TYPE_##T, n, alpha, x, x_step, y, y_step))                              \
    LIBRARY_WORK(cublas, cublas##T##copy, (void *handle, int n, X_AND_Y), (handle, n, x, x_step, y, y_step), \
                 describe_move(work, TYPE_##T, false, n, x, x_step, y, y_step))                              \
    LIBRARY_WORK(cublas, cublas##T##swap, (void *handle, int n, X_AND_Y), (handle, n, x, x_step, y, y_step), \
                 describe_move(work, TYPE_##T, true, n, x, x_step, y, y_step))

#define SCAL_CALL(letters, alpha_type, T)                                                                    \
    LIBRARY_WORK(cublas, cublas##letters##scal, (void *handle, int n, const void *alpha, void *x, int step), \
                 (handle, n, alpha, x, step),                                                                \
                 describe_scal(work, TYPE_##alpha_type, TYPE_##T, n, alpha, x, step))

#define DOT_CALL(T, suffix, reduction)                                                         \
    LIBRARY_WORK(cublas, cublas##T##dot##suffix, (void *handle, int n, X_AND_Y, void *result), \
                 (handle, n, x, x_step, y, y_step, result),                                    \
                 (describe_reduction(work, reduction, TYPE_##T, n, x, x_step, result),         \
                  work_add_vector(work, "y", OPERAND_READ, TYPE_##T, y, n, y_step)))

#define REDUCTION_CALL(rest, reduction, T)                                                           \
    LIBRARY_WORK(cublas, cublas##rest, (void *handle, int n, const void *x, int step, void *result), \
                 (handle, n, x, step, result),                                                       \
                 describe_reduction(work, reduction, TYPE_##T, n, x, step, result))

#define REDUCTION_CALLS(T, of_norms, of_indices) \
    REDUCTION_CALL(of_norms##nrm2, NRM2, T)      \
    REDUCTION_CALL(of_norms##asum, ASUM, T)      \
    REDUCTION_CALL(of_indices##amax, AMAX, T) REDUCTION_CALL(of_indices##amin, AMIN, T)

// clang-format off
FOR_EACH_TYPE(VECTOR_CALLS)
SCAL_CALL(S, S, S) SCAL_CALL(D, D, D) SCAL_CALL(C, C, C) SCAL_CALL(Z, Z, Z) SCAL_CALL(Cs, S, C) SCAL_CALL(Zd, D, Z)
DOT_CALL(S, , DOT) DOT_CALL(C, u, DOT) DOT_CALL(C, c, CONJUGATE_DOT)
DOT_CALL(D, , DOT) DOT_CALL(Z, u, DOT) DOT_CALL(Z, c, CONJUGATE_DOT)
REDUCTION_CALLS(S, S, Is) REDUCTION_CALLS(D, D, Id) REDUCTION_CALLS(C, Sc, Ic) REDUCTION_CALLS(Z, Dz, Iz)
