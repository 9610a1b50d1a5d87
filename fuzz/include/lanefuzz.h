// The lanefuzz harness API, for targets in C11, C++17 and CUDA.
//
//     LF_TARGET(scale)
//     {
//         int n = lf_size("n", 1, 4096);
//         dim3 block = lf_block("block", 1);
//         float *in = lf_input(float, "in", n);
//         float *out = lf_output(float, "out", n);
//
//         scale<<<lf_grid_over("grid", block, n, 1, 1), block>>>(n, in, out);
//         scale_serial(n, lf_host(in), lf_host(out));
//     }
//
// When a target returns, the device is synchronised, the outputs are compared and the buffers are released.
// A target must depend only on its drawn values and its buffers' data, so that it can be run again.
#ifndef LANEFUZZ_H
#define LANEFUZZ_H

#include <cuda_runtime.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#ifdef __cplusplus
#define LF_API extern "C" __attribute__((visibility("default")))
#else
#define LF_API __attribute__((visibility("default")))
#endif

// Defines a target. A program may hold several, and a `main` of its own, which is never run.
#define LF_TARGET(name)                                                  \
    static void lf_target_##name(void);                                  \
    __attribute__((constructor)) static void lf_register_##name##_(void) \
    {                                                                    \
        lf_impl_register(#name, lf_target_##name);                       \
    }                                                                    \
    static void lf_target_##name(void)

// ---- Values ----
// Bounds are inclusive and may depend on earlier values. Minimizing moves a value towards its lower bound, or
// towards zero if the range spans it. Each name may be drawn once in a run.

LF_API int64_t lf_int(const char *name, int64_t lo, int64_t hi);
// An extent: small, boundary and prime values first, the whole range in time.
LF_API int64_t lf_size(const char *name, int64_t lo, int64_t hi);
LF_API int64_t lf_pow2(const char *name, int64_t lo, int64_t hi);
LF_API int64_t lf_multiple(const char *name, int64_t lo, int64_t hi, int64_t step);
LF_API double lf_real(const char *name, double lo, double hi);

// A block of 1 to 3 axes within the device's limits. Its values are NAME.x, NAME.y and NAME.z.
LF_API dim3 lf_block(const char *name, int rank);
LF_API dim3 lf_block_up_to(const char *name, int rank, int max_threads);
// A grid that covers the extents, with 0 to 8 surplus blocks an axis: NAME.extra_x and so on. A grid beyond
// the device's limits discards the input.
LF_API dim3 lf_grid_over(const char *name, dim3 block, int64_t nx, int64_t ny, int64_t nz);

// Discards the input unless the condition holds.
#define lf_assume(condition) ((condition) ? (void)0 : lf_impl_discard(#condition))

// ---- Buffers ----
// Each returns a guarded device pointer of type T *. T is an arithmetic, half, bfloat16, vector or complex
// type; any other is taken as bytes. Seeded data lies in [-1, 1] for floating types and [0, 100] for
// integers.

// Seeded data that must stay unchanged.
#define lf_input(T, name, count) LF_BUFFER(LF_INPUT, T, #T, name, count)
// Starts as poison, and is compared, but for the elements that neither side wrote.
#define lf_output(T, name, count) LF_BUFFER(LF_OUTPUT, T, #T, name, count)
// Seeded data that is compared.
#define lf_inout(T, name, count) LF_BUFFER(LF_INOUT, T, #T, name, count)
// Starts as poison, and is not compared.
#define lf_scratch(T, name, count) LF_BUFFER(LF_SCRATCH, T, #T, name, count)

// In the calls below, `p` may point anywhere in a buffer, or one past its end.

// The same element of the buffer's host copy, which the reference works on.
#define lf_host(p) ((LF_POINTER_TYPE(p))lf_impl_host(p))
// Fills the whole buffer and its host copy from another range. (A long double holds any 64-bit integer.)
LF_API void lf_fill(const void *p, long double lo, long double hi);
// Copies the whole host copy, as the target has written it, to the device.
LF_API void lf_upload(const void *p);
// Replaces the buffer's default tolerance: passes where fabs(got - want) <= abs + rel * fabs(want).
LF_API void lf_tolerance(const void *p, double rel, double abs);
// These elements are not compared.
#define lf_ignore(p, count) lf_impl_ignore(p, (int64_t)(count), sizeof *(p))
// These elements are compared as a multiset.
#define lf_unordered(p, count) lf_impl_unordered(p, (int64_t)(count), sizeof *(p))
// Synchronises, and returns the same element of a host copy of what the device holds.
#define lf_result(p) ((LF_POINTER_TYPE(p))lf_impl_result(p))

// ---- Structured inputs ----
// Each makes an lf_input, and draws a value or two named after it, so that its shape is searched and
// minimized. T is an integer type, except in lf_crowded. Bounds are inclusive.

enum { LF_SORTED = 1, LF_DISTINCT = 2 };

// Each of 0 to count - 1, once.
#define lf_permutation(T, name, count) ((T *)lf_impl_permutation(LF_ELEMENT(T), name, (int64_t)(count)))
// Numbers from lo to hi. `order` is 0, LF_SORTED, LF_DISTINCT or both.
#define lf_indices(T, name, count, lo, hi, order) \
    ((T *)lf_impl_indices(LF_ELEMENT(T), name, (int64_t)(count), lo, hi, order))
// segments + 1 offsets that rise from 0 to `total`. Segments may be empty.
#define lf_offsets(T, name, segments, total) lf_offsets_within(T, name, segments, total, 0, INT64_MAX)
#define lf_offsets_within(T, name, segments, total, shortest, longest) \
    ((T *)lf_impl_offsets(LF_ELEMENT(T), name, segments, total, shortest, longest))
// The pattern of a CSR matrix, with rising columns in each row. It sets two variables of type T *, through
// their addresses, to the buffers NAME.offsets and NAME.columns.
#define lf_csr(T, name, rows, cols, nonzeros, offsets, columns) \
    lf_impl_csr(LF_ELEMENT(T), name, rows, cols, nonzeros, 1 ? (offsets) : (T **)0, 1 ? (columns) : (T **)0)
// Numbers from lo to hi that crowd around a few values.
#define lf_crowded(T, name, count, lo, hi) \
    ((T *)lf_impl_crowded(LF_ELEMENT(T), name, (int64_t)(count), lo, hi))

// ---- Inputs as production gives them ----

enum {
    LF_SPECIAL_VALUES = 1, // NaN, infinities, -0 and denormals
    LF_LARGE_VALUES = 2,   // magnitudes up to what the type holds
    LF_OFFSET_VIEWS = 4,   // buffers that are aligned to their element and no more
    LF_SIDE_STREAM = 8,    // a non-blocking lf_stream()
    LF_STRIDED_VIEWS = 16, // for Python targets only
};

// Says that the code must cope with these items, so that a failure under one is a finding. Under any other,
// it is only listed as an assumption. A range from lf_fill stays as it was given.
LF_API void lf_accept(unsigned items);
// The stream to give the launcher: the default one or, under LF_SIDE_STREAM, one on which the inputs arrive
// and the outputs are read.
LF_API cudaStream_t lf_stream(void);

// ---- Checks and launches ----

// lf_check(ok, format, ...) fails as a mismatch, with a message as printf would write it.
#define lf_check(ok, ...) ((ok) ? lf_impl_pass() : lf_impl_fail(__FILE__, __LINE__, __VA_ARGS__))

// Says that the target has no reference. Its outputs are then compared with those of the same kernels under
// another drawn geometry, and run serially on the executor. All other checks stay.
LF_API void lf_no_reference(void);

// Launches by name, for targets in plain C and kernels given as PTX. `args` points to each argument.
LF_API void lf_launch(const char *kernel_name, dim3 grid, dim3 block, size_t shared_bytes, void **args);

// ---- The rest serves the macros above, and is no part of the API ----

enum lf_role { LF_INPUT, LF_OUTPUT, LF_INOUT, LF_SCRATCH };

// What an element is made of. Seeded data depends on these numbers.
enum lf_scalar {
    LF_BYTES,
    LF_BOOL,
    LF_INT8,
    LF_UINT8,
    LF_INT16,
    LF_UINT16,
    LF_INT32,
    LF_UINT32,
    LF_INT64,
    LF_UINT64,
    LF_HALF,
    LF_BFLOAT16,
    LF_FLOAT,
    LF_DOUBLE,
};

LF_API void lf_impl_register(const char *name, void (*function)(void));
LF_API __attribute__((noreturn)) void lf_impl_discard(const char *condition);
LF_API void lf_impl_pass(void);
LF_API __attribute__((noreturn, format(printf, 3, 4))) void lf_impl_fail(const char *file, int line,
                                                                         const char *format, ...);
LF_API void *lf_impl_buffer(enum lf_role role, enum lf_scalar scalar, const char *type, size_t element_bytes,
                            const char *name, int64_t count);
LF_API void *lf_impl_host(const void *p);
LF_API void *lf_impl_result(const void *p);
LF_API void lf_impl_ignore(const void *p, int64_t count, size_t element_bytes);
LF_API void lf_impl_unordered(const void *p, int64_t count, size_t element_bytes);

// The first three parameters of each are from LF_ELEMENT.
LF_API void *lf_impl_permutation(enum lf_scalar scalar, const char *type, size_t element_bytes,
                                 const char *name, int64_t count);
LF_API void *lf_impl_indices(enum lf_scalar scalar, const char *type, size_t element_bytes, const char *name,
                             int64_t count, int64_t lo, int64_t hi, unsigned order);
LF_API void *lf_impl_offsets(enum lf_scalar scalar, const char *type, size_t element_bytes, const char *name,
                             int64_t segments, int64_t total, int64_t shortest, int64_t longest);
LF_API void lf_impl_csr(enum lf_scalar scalar, const char *type, size_t element_bytes, const char *name,
                        int64_t rows, int64_t cols, int64_t nonzeros, void *offsets, void *columns);
LF_API void *lf_impl_crowded(enum lf_scalar scalar, const char *type, size_t element_bytes, const char *name,
                             int64_t count, long double lo, long double hi);

#define LF_ELEMENT(T) LF_SCALAR_OF(T), #T, sizeof(T)
#define LF_BUFFER(role, T, type, name, count) \
    ((T *)lf_impl_buffer(role, LF_SCALAR_OF(T), type, sizeof(T), name, (int64_t)(count)))

// CUDA 13 deprecates the vectors of four 64-bit scalars, and only a pointer to one can be named without a
// warning.
#if CUDART_VERSION >= 13000
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
typedef long4 *lf_long4_pointer;
typedef ulong4 *lf_ulong4_pointer;
typedef longlong4 *lf_longlong4_pointer;
typedef ulonglong4 *lf_ulonglong4_pointer;
typedef double4 *lf_double4_pointer;
#pragma GCC diagnostic pop
#define LF_WIDE(X, stem, scalar) \
    X(stem##4_16a *, scalar) X(stem##4_32a *, scalar) X(lf_##stem##4_pointer, scalar)
#else
#define LF_WIDE(X, stem, scalar) X(stem##4 *, scalar)
#endif
#define LF_SHORT_VECTORS(X, T, stem, scalar) \
    X(T *, scalar) X(stem##1 *, scalar) X(stem##2 *, scalar) X(stem##3 *, scalar)
#define LF_VECTORS(X, T, stem, scalar) LF_SHORT_VECTORS(X, T, stem, scalar) X(stem##4 *, scalar)
#define LF_WIDE_VECTORS(X, T, stem, scalar) LF_SHORT_VECTORS(X, T, stem, scalar) LF_WIDE(X, stem, scalar)

// clang-format off
#define LF_TYPES(X)                                              \
    X(bool *, LF_BOOL) X(char *, LF_INT8)                            \
    LF_VECTORS(X, signed char, char, LF_INT8)                    \
    LF_VECTORS(X, unsigned char, uchar, LF_UINT8)                \
    LF_VECTORS(X, short, short, LF_INT16)                        \
    LF_VECTORS(X, unsigned short, ushort, LF_UINT16)             \
    LF_VECTORS(X, int, int, LF_INT32)                            \
    LF_VECTORS(X, unsigned, uint, LF_UINT32)                     \
    LF_WIDE_VECTORS(X, long, long, LF_INT64)                     \
    LF_WIDE_VECTORS(X, unsigned long, ulong, LF_UINT64)          \
    LF_WIDE_VECTORS(X, long long, longlong, LF_INT64)            \
    LF_WIDE_VECTORS(X, unsigned long long, ulonglong, LF_UINT64) \
    LF_VECTORS(X, float, float, LF_FLOAT)                        \
    LF_WIDE_VECTORS(X, double, double, LF_DOUBLE)
// clang-format on

#ifdef __cplusplus

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

template <class Pointer, class = void> struct lf_traits {
    static constexpr lf_scalar scalar = LF_BYTES;
};
// The complex types of the standard library, Thrust and libcu++.
template <class T>
struct lf_traits<T *, decltype((void)T().imag(), (void)typename T::value_type())>
    : lf_traits<typename T::value_type *> {
};
#define LF_TRAITS(P, value)                        \
    template <> struct lf_traits<P, void> {        \
        static constexpr lf_scalar scalar = value; \
    };
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
LF_TYPES(LF_TRAITS)
#pragma GCC diagnostic pop
LF_TRAITS(__half *, LF_HALF)
LF_TRAITS(__half2 *, LF_HALF)
LF_TRAITS(__nv_bfloat16 *, LF_BFLOAT16)
LF_TRAITS(__nv_bfloat162 *, LF_BFLOAT16)

template <class T> constexpr lf_scalar lf_scalar_of(const volatile T *)
{
    return lf_traits<T *>::scalar;
}
#define LF_SCALAR_OF(T) lf_scalar_of((T *)0)
#define LF_POINTER_TYPE(p) decltype(+(p))

#else

// A comma expression drops the qualifiers of its type.
#define LF_ASSOCIATION(P, value) \
    P:                           \
    value,
#define LF_SCALAR_OF(T) \
    _Generic((__typeof__((void)0, *(T *)0) *)0, LF_TYPES(LF_ASSOCIATION) float _Complex *: LF_FLOAT, double _Complex *: LF_DOUBLE, default: LF_BYTES)
#define LF_POINTER_TYPE(p) __typeof__((void)0, (p))

#endif

#endif
