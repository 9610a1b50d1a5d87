// cuBLAS's calls on matrices. A vector is a matrix of one column, so those of level 2 share the stand-ins of
// level 3.
#include "intercept/cublas/cublas.h"
#include "intercept/cublas/stand_in.h"

// A matrix as a call gives it.
struct matrix {
    struct number_type type;
    const void *address;
    int step;       // the leading dimension, or a vector's increment
    int64_t stride; // within a batch
    bool is_vector;
};

struct batch {
    int count;
    bool is_indirect;
};

#define SINGLE ((struct batch){1, false})
#define MATRIX(T, name) ((struct matrix){TYPE_##T, name, .step = name##_step})
#define VECTOR(T, name) ((struct matrix){TYPE_##T, name, name##_step, .is_vector = true})

// `rows` and `columns` are those after the operation.
static struct library_operand *add(struct library_work *work, const char *name, enum operand_use use,
                                   struct matrix matrix, int operation, int rows, int columns,
                                   struct batch batch)
{
    work_require(work, (unsigned)operation <= CUBLAS_OP_C, "the operation on its %s is %d, which is none",
                 name, operation);
    work_require(work, batch.count >= 0, "its batch count is negative");
    const int stored_rows = operation == CUBLAS_OP_N ? rows : columns,
              stored_columns = operation == CUBLAS_OP_N ? columns : rows;
    if (matrix.is_vector) {
        work_require(work, stored_rows >= 0 && matrix.step != 0,
                     "its %s has a negative size, or an increment of 0", name);
        return work_add_vector(work, name, use, matrix.type, matrix.address, stored_rows, matrix.step);
    }
    struct library_operand *operand = work_add_matrix(work, name, use, matrix.type, matrix.address,
                                                      stored_rows, stored_columns, matrix.step);
    operand->counts[BATCH_AXIS] = batch.count;
    operand->steps[BATCH_AXIS] = matrix.stride;
    operand->is_indirect = batch.is_indirect;
    return operand;
}

static enum triangle triangle_of(struct library_work *work, int fill)
{
    work_require(work, fill == CUBLAS_FILL_MODE_LOWER || fill == CUBLAS_FILL_MODE_UPPER,
                 "its fill mode is %d, which is no triangle", fill);
    return fill == CUBLAS_FILL_MODE_LOWER ? LOWER_TRIANGLE : UPPER_TRIANGLE;
}

static void add_factors(struct library_work *work, struct number_type type, const void *alpha,
                        const void *beta)
{
    work_add_number(work, "alpha", OPERAND_READ, type, alpha);
    work_add_number(work, "beta", OPERAND_READ, type, beta);
}

// An empty result makes the call a success that touches nothing.
static void finish(struct library_work *work, library_compute *compute, int terms)
{
    work->call.compute = operand_element_count(&work->call.operands[BLAS_C]) ? compute : NULL;
    work->call.terms = MAX(terms, 1);
}

// C = alpha * A * B + beta * C, whose operands are all there.
static void finish_product(struct library_work *work, library_compute *compute, int terms)
{
    struct library_operand *operands = work->call.operands;
    operands[BLAS_A].factor = operands[BLAS_B].factor = BLAS_ALPHA + 1;
    operands[BLAS_C].factor = BLAS_BETA + 1;
    work_require_apart(work, &operands[BLAS_C], &operands[BLAS_A]);
    work_require_apart(work, &operands[BLAS_C], &operands[BLAS_B]);
    finish(work, compute, terms);
}

// The two factors have been added.
static void describe_product(struct library_work *work, int a_operation, int b_operation, int m, int n, int k,
                             struct matrix a, struct matrix b, struct matrix c, struct batch batch)
{
    add(work, a.is_vector ? "x" : "A", OPERAND_READ, a, a_operation, m, k, batch);
    add(work, a.is_vector ? "y" : b.is_vector ? "x" : "B", OPERAND_READ, b, b_operation, k, n, batch);
    add(work, a.is_vector ? "A" : c.is_vector ? "y" : "C", OPERAND_UPDATED, c, CUBLAS_OP_N, m, n, batch);
    work_is_known(work, a.type.scalar == b.type.scalar && a.type.is_complex == c.type.is_complex &&
                            b.type.is_complex == c.type.is_complex);
    work->call.options[BLAS_OPERATION_A] = a_operation;
    work->call.options[BLAS_OPERATION_B] = b_operation;
    finish_product(work, blas_gemm, k);
}

// Of alpha and beta.
static struct number_type type_of_computing(cublasComputeType_t computing, cudaDataType result)
{
    enum ptx_type scalar = PTX_F32;
    if (computing == CUBLAS_COMPUTE_16F || computing == CUBLAS_COMPUTE_16F_PEDANTIC)
        scalar = PTX_F16;
    else if (computing == CUBLAS_COMPUTE_32I || computing == CUBLAS_COMPUTE_32I_PEDANTIC)
        scalar = PTX_S32;
    else if (number_type_of(result).scalar == PTX_F64)
        scalar = PTX_F64;
    return (struct number_type){scalar, number_type_of(result).is_complex};
}

// Each form of gemm gives a matrix in its own way: as parameters, as arguments, and as a struct matrix.
#define PLAIN_PARAMETERS(x) void *x, int x##_step
#define PLAIN_ARGUMENTS(x) x, x##_step
#define PLAIN_MATRIX(type, x)     \
    (struct matrix)               \
    {                             \
        type, x, .step = x##_step \
    }
#define STRIDED_PARAMETERS(x) void *x, int x##_step, long long x##_stride
#define STRIDED_ARGUMENTS(x) x, x##_step, x##_stride
#define STRIDED_MATRIX(type, x)                 \
    (struct matrix)                             \
    {                                           \
        type, x, x##_step, .stride = x##_stride \
    }
#define TYPED_PARAMETERS(x) void *x, cudaDataType x##_type, int x##_step
#define TYPED_ARGUMENTS(x) x, x##_type, x##_step
#define TYPED_MATRIX(type, x) PLAIN_MATRIX(number_type_of(x##_type), x)
#define TYPED_STRIDED_PARAMETERS(x) TYPED_PARAMETERS(x), long long x##_stride
#define TYPED_STRIDED_ARGUMENTS(x) TYPED_ARGUMENTS(x), x##_stride
#define TYPED_STRIDED_MATRIX(type, x) STRIDED_MATRIX(number_type_of(x##_type), x)
#define SPREAD(...) __VA_ARGS__

// The last two are in parentheses, and each starts with a comma unless it is empty.
#define GEMM_CALL(rest, form, type, batch, more_parameters, more_arguments)                               \
    LIBRARY_WORK(cublas, cublas##rest,                                                                    \
                 (void *handle, int a_operation, int b_operation, int m, int n, int k, const void *alpha, \
                  form##_PARAMETERS(a), form##_PARAMETERS(b), const void *beta,                           \
                  form##_PARAMETERS(c) SPREAD more_parameters),                                           \
                 (handle, a_operation, b_operation, m, n, k, alpha, form##_ARGUMENTS(a),                  \
                  form##_ARGUMENTS(b), beta, form##_ARGUMENTS(c) SPREAD more_arguments),                  \
                 (add_factors(work, type, alpha, beta),                                                   \
                  describe_product(work, a_operation, b_operation, m, n, k, (form##_MATRIX((type), a)),   \
                                   (form##_MATRIX((type), b)), (form##_MATRIX((type), c)), batch)))

#define BATCH(is_indirect) ((struct batch){count, is_indirect})

#define GEMM_CALLS(T)                                                                 \
    GEMM_CALL(T##gemm, PLAIN, TYPE_##T, SINGLE, (), ())                               \
    GEMM_CALL(T##gemmBatched, PLAIN, TYPE_##T, BATCH(true), (, int count), (, count)) \
    GEMM_CALL(T##gemmStridedBatched, STRIDED, TYPE_##T, BATCH(false), (, int count), (, count))

FOR_EACH_TYPE(GEMM_CALLS)

GEMM_CALLS(H)

GEMM_CALL(SgemmEx, TYPED, TYPE_S, SINGLE, (), ())

GEMM_CALL(GemmEx, TYPED, type_of_computing(computing, c_type), SINGLE,
          (, cublasComputeType_t computing, int algorithm), (, computing, algorithm))

GEMM_CALL(GemmBatchedEx, TYPED, type_of_computing(computing, c_type), BATCH(true),
          (, int count, cublasComputeType_t computing, int algorithm), (, count, computing, algorithm))

GEMM_CALL(GemmStridedBatchedEx, TYPED_STRIDED, type_of_computing(computing, c_type), BATCH(false),
          (, int count, cublasComputeType_t computing, int algorithm), (, count, computing, algorithm))

static void describe_gemv(struct library_work *work, int operation, int m, int n, const void *alpha,
                          struct matrix a, struct matrix x, const void *beta, struct matrix y)
{
    add_factors(work, a.type, alpha, beta);
    describe_product(work, operation, CUBLAS_OP_N, operation == CUBLAS_OP_N ? m : n, 1,
                     operation == CUBLAS_OP_N ? n : m, a, x, y, SINGLE);
    // Unlike gemm, it then leaves the result unscaled.
    if (!m || !n)
        work->call.compute = NULL;
}

static void describe_symm(struct library_work *work, int side, int fill, int m, int n, const void *alpha,
                          struct matrix a, struct matrix b, const void *beta, struct matrix c)
{
    const int order = side == CUBLAS_SIDE_LEFT ? m : n;
    add_factors(work, a.type, alpha, beta);
    add(work, "A", OPERAND_READ, a, CUBLAS_OP_N, order, order, SINGLE)->triangle = triangle_of(work, fill);
    add(work, b.is_vector ? "x" : "B", OPERAND_READ, b, CUBLAS_OP_N, m, n, SINGLE);
    add(work, c.is_vector ? "y" : "C", OPERAND_UPDATED, c, CUBLAS_OP_N, m, n, SINGLE);
    work->call.options[BLAS_SIDE] = side;
    finish_product(work, blas_symm, order);
}

static void describe_syrk(struct library_work *work, int fill, int operation, int n, int k, const void *alpha,
                          struct matrix a, const void *beta, struct matrix c)
{
    add_factors(work, a.type, alpha, beta);
    add(work, "A", OPERAND_READ, a, operation, n, k, SINGLE);
    work->operand_count = BLAS_C;
    add(work, "C", OPERAND_UPDATED, c, CUBLAS_OP_N, n, n, SINGLE)->triangle = triangle_of(work, fill);
    work->call.options[BLAS_OPERATION_A] = operation;
    finish_product(work, blas_syrk, k);
}

// Alpha has been added.
static void describe_trsm(struct library_work *work, int side, int fill, int operation, int diagonal, int m,
                          int n, struct matrix a, struct matrix b, struct batch batch)
{
    const int order = side == CUBLAS_SIDE_LEFT ? m : n;
    work->operand_count = BLAS_A;
    add(work, "A", OPERAND_READ, a, operation, order, order, batch)->triangle = triangle_of(work, fill);
    work->operand_count = BLAS_C;
    add(work, b.is_vector ? "x" : "B", OPERAND_UPDATED, b, CUBLAS_OP_N, m, n, batch);
    work->call.options[BLAS_OPERATION_A] = operation;
    work->call.options[BLAS_SIDE] = side;
    work->call.options[BLAS_DIAGONAL] = diagonal;
    finish(work, blas_trsm, order);
}

static void describe_geam(struct library_work *work, int a_operation, int b_operation, int m, int n,
                          const void *alpha, struct matrix a, const void *beta, struct matrix b,
                          struct matrix c)
{
    add_factors(work, a.type, alpha, beta);
    add(work, "A", OPERAND_READ, a, a_operation, m, n, SINGLE)->factor = BLAS_ALPHA + 1;
    add(work, "B", OPERAND_READ, b, b_operation, m, n, SINGLE)->factor = BLAS_BETA + 1;
    add(work, "C", OPERAND_WRITTEN, c, CUBLAS_OP_N, m, n, SINGLE);
    work_require(work,
                 !c.address || ((c.address != a.address || a_operation == CUBLAS_OP_N) &&
                                (c.address != b.address || b_operation == CUBLAS_OP_N)),
                 "it cannot transpose in place");
    work->call.options[BLAS_OPERATION_A] = a_operation;
    work->call.options[BLAS_OPERATION_B] = b_operation;
    finish(work, blas_geam, 2);
}

static void describe_dgmm(struct library_work *work, int side, int m, int n, struct matrix a, const void *x,
                          int x_step, struct matrix c)
{
    work->operand_count = BLAS_A;
    add(work, "A", OPERAND_READ, a, CUBLAS_OP_N, m, n, SINGLE);
    work_add_vector(work, "x", OPERAND_READ, a.type, x, side == CUBLAS_SIDE_LEFT ? m : n, x_step);
    add(work, "C", OPERAND_WRITTEN, c, CUBLAS_OP_N, m, n, SINGLE);
    work->call.options[BLAS_SIDE] = side;
    finish(work, blas_dgmm, 1);
}

static void describe_getrf(struct library_work *work, int n, struct matrix a, int *pivots, int *info,
                           int count)
{
    add(work, "A", OPERAND_UPDATED, a, CUBLAS_OP_N, n, n, BATCH(true));
    work_add_vector(work, "array of pivots", OPERAND_WRITTEN, TYPE_INT, pivots,
                    pivots ? (int64_t)n * count : 0, 1);
    work_add_vector(work, "info", OPERAND_WRITTEN, TYPE_INT, info, info ? count : 0, 1);
    work->call.compute = n && count ? blas_getrf : NULL;
    work->call.terms = n;
}

#define GIVEN PLAIN_PARAMETERS
#define PASSED PLAIN_ARGUMENTS

#define GER_CALL(T, suffix, operation)                                                                \
    LIBRARY_WORK(cublas, cublas##T##ger##suffix,                                                      \
                 (void *handle, int m, int n, const void *alpha, GIVEN(x), GIVEN(y), GIVEN(a)),       \
                 (handle, m, n, alpha, PASSED(x), PASSED(y), PASSED(a)),                              \
                 (work_add_number(work, "alpha", OPERAND_READ, TYPE_##T, alpha), work_add_one(work),  \
                  describe_product(work, CUBLAS_OP_N, operation, m, n, 1, VECTOR(T, x), VECTOR(T, y), \
                                   MATRIX(T, a), SINGLE)))

#define LEVEL_2_CALLS(T)                                                                                     \
    LIBRARY_WORK(                                                                                            \
        cublas, cublas##T##gemv,                                                                             \
        (void *handle, int operation, int m, int n, const void *alpha, GIVEN(a), GIVEN(x), const void *beta, \
         GIVEN(y)),                                                                                          \
        (handle, operation, m, n, alpha, PASSED(a), PASSED(x), beta, PASSED(y)),                             \
        describe_gemv(work, operation, m, n, alpha, MATRIX(T, a), VECTOR(T, x), beta, VECTOR(T, y)))         \
    LIBRARY_WORK(                                                                                            \
        cublas, cublas##T##symv,                                                                             \
        (void *handle, int fill, int n, const void *alpha, GIVEN(a), GIVEN(x), const void *beta, GIVEN(y)),  \
        (handle, fill, n, alpha, PASSED(a), PASSED(x), beta, PASSED(y)),                                     \
        describe_symm(work, CUBLAS_SIDE_LEFT, fill, n, 1, alpha, MATRIX(T, a), VECTOR(T, x), beta,           \
                      VECTOR(T, y)))                                                                         \
    LIBRARY_WORK(cublas, cublas##T##trsv,                                                                    \
                 (void *handle, int fill, int operation, int diagonal, int n, GIVEN(a), GIVEN(x)),           \
                 (handle, fill, operation, diagonal, n, PASSED(a), PASSED(x)),                               \
                 (work_add_one(work), describe_trsm(work, CUBLAS_SIDE_LEFT, fill, operation, diagonal, n, 1, \
                                                    MATRIX(T, a), VECTOR(T, x), SINGLE)))

#define TRSM_CALL(T, suffix, batch, more_parameters, more_arguments)                                        \
    LIBRARY_WORK(                                                                                           \
        cublas, cublas##T##trsm##suffix,                                                                    \
        (void *handle, int side, int fill, int operation, int diagonal, int m, int n, const void *alpha,    \
         GIVEN(a), GIVEN(b) SPREAD more_parameters),                                                        \
        (handle, side, fill, operation, diagonal, m, n, alpha, PASSED(a), PASSED(b) SPREAD more_arguments), \
        (work_add_number(work, "alpha", OPERAND_READ, TYPE_##T, alpha),                                     \
         describe_trsm(work, side, fill, operation, diagonal, m, n, MATRIX(T, a), MATRIX(T, b), batch)))

#define LEVEL_3_CALLS(T)                                                                                     \
    TRSM_CALL(T, , SINGLE, (), ())                                                                           \
    TRSM_CALL(T, Batched, BATCH(true), (, int count), (, count))                                             \
    LIBRARY_WORK(                                                                                            \
        cublas, cublas##T##symm,                                                                             \
        (void *handle, int side, int fill, int m, int n, const void *alpha, GIVEN(a), GIVEN(b),              \
         const void *beta, GIVEN(c)),                                                                        \
        (handle, side, fill, m, n, alpha, PASSED(a), PASSED(b), beta, PASSED(c)),                            \
        describe_symm(work, side, fill, m, n, alpha, MATRIX(T, a), MATRIX(T, b), beta, MATRIX(T, c)))        \
    LIBRARY_WORK(cublas, cublas##T##syrk,                                                                    \
                 (void *handle, int fill, int operation, int n, int k, const void *alpha, GIVEN(a),          \
                  const void *beta, GIVEN(c)),                                                               \
                 (handle, fill, operation, n, k, alpha, PASSED(a), beta, PASSED(c)),                         \
                 describe_syrk(work, fill, operation, n, k, alpha, MATRIX(T, a), beta, MATRIX(T, c)))        \
    LIBRARY_WORK(cublas, cublas##T##geam,                                                                    \
                 (void *handle, int a_operation, int b_operation, int m, int n, const void *alpha, GIVEN(a), \
                  const void *beta, GIVEN(b), GIVEN(c)),                                                     \
                 (handle, a_operation, b_operation, m, n, alpha, PASSED(a), beta, PASSED(b), PASSED(c)),     \
                 describe_geam(work, a_operation, b_operation, m, n, alpha, MATRIX(T, a), beta,              \
                               MATRIX(T, b), MATRIX(T, c)))                                                  \
    LIBRARY_WORK(cublas, cublas##T##dgmm,                                                                    \
                 (void *handle, int side, int m, int n, GIVEN(a), GIVEN(x), GIVEN(c)),                       \
                 (handle, side, m, n, PASSED(a), PASSED(x), PASSED(c)),                                      \
                 describe_dgmm(work, side, m, n, MATRIX(T, a), x, x_step, MATRIX(T, c)))                     \
    LIBRARY_WORK(cublas, cublas##T##getrfBatched,                                                            \
                 (void *handle, int n, GIVEN(a), int *pivots, int *info, int count),                         \
                 (handle, n, PASSED(a), pivots, info, count),                                                \
                 describe_getrf(work, n, MATRIX(T, a), pivots, info, count))

// clang-format off
FOR_EACH_TYPE(LEVEL_2_CALLS)
FOR_EACH_TYPE(LEVEL_3_CALLS)
GER_CALL(S, , CUBLAS_OP_T) GER_CALL(C, u, CUBLAS_OP_T) GER_CALL(C, c, CUBLAS_OP_C)
GER_CALL(D, , CUBLAS_OP_T) GER_CALL(Z, u, CUBLAS_OP_T) GER_CALL(Z, c, CUBLAS_OP_C)
