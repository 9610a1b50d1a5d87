// cuSPARSE's calls that multiply, solve and factor.
#include "intercept/cusparse/descriptors.h"
#include "intercept/cusparse/stand_in.h"
#include "intercept/libraries/work.h"

#include <inttypes.h>

// Only cuSPARSE knows how large a buffer it needs. A small one is enough to see who shares it.
enum { STAND_IN_BUFFER_BYTES = 16 };

// On a GPU, closed code may have made the descriptor. On the executor it is a mistake.
static bool has_descriptor(struct library_work *work, const void *record, const char *name)
{
    return intercept_has_gpu()
               ? work_is_known(work, record)
               : work_require(work, record, "the descriptor of its %s was never made, or has been destroyed",
                              name);
}

static struct number_type type_of_index(cusparseIndexType_t type)
{
    return (struct number_type){type == CUSPARSE_INDEX_32I   ? PTX_S32
                                : type == CUSPARSE_INDEX_64I ? PTX_S64
                                                             : PTX_NO_TYPE,
                                false};
}

static void add_sparse(struct library_work *work, const struct sparse_matrix *a, int operation,
                       enum operand_use use)
{
    const bool is_by_column = a->format == CUSPARSE_FORMAT_CSC,
               has_offsets = a->format != CUSPARSE_FORMAT_COO;
    const int64_t offsets = a->entries ? (is_by_column ? a->columns : a->rows) + 1 : 0;
    work_add_vector(work, has_offsets ? "array of offsets" : "array of row indices", OPERAND_READ,
                    type_of_index(a->major_type), a->major, has_offsets ? offsets : a->entries, 1);
    work_add_vector(work, is_by_column ? "array of row indices" : "array of column indices", OPERAND_READ,
                    type_of_index(a->minor_type), a->minor, a->entries, 1);
    work_add_vector(work, "array of values", use, number_type_of(a->type), a->values, a->entries, 1);
    int64_t *options = work->call.options;
    options[SPARSE_FORMAT] = a->format;
    options[SPARSE_ROWS] = a->rows;
    options[SPARSE_COLUMNS] = a->columns;
    options[SPARSE_BASE] = a->base;
    options[SPARSE_OPERATION] = operation;
    options[SPARSE_FILL] = a->fill;
    options[SPARSE_DIAGONAL] = a->diagonal;
    work->call.terms = MAX(MIN(a->entries, MAX(a->rows, a->columns)), 1);
    work->follows_indices = true;
}

// Whatever its order in memory, the operand has the rows and columns that the operation leaves.
static const struct library_operand *add_dense(struct library_work *work, const char *name,
                                               enum operand_use use, const struct dense_matrix *matrix,
                                               int operation)
{
    const bool is_transposed = operation != CUSPARSE_OPERATION_NON_TRANSPOSE,
               is_by_column = (matrix->order == CUSPARSE_ORDER_COL) != is_transposed;
    struct library_operand *operand = work_add_vector(
        work, name, use, number_type_of(matrix->type), matrix->values,
        is_transposed ? matrix->columns : matrix->rows, is_by_column ? 1 : matrix->leading_dimension);
    operand->counts[COLUMN_AXIS] = is_transposed ? matrix->rows : matrix->columns;
    operand->steps[COLUMN_AXIS] = is_by_column ? matrix->leading_dimension : 1;
    return operand;
}

struct dense_pair {
    const char *input_name, *output_name;
    const struct dense_matrix *input, *output;
    int operation; // on the input
};

#define VECTORS \
    ((struct dense_pair){"X", "Y", dense_vector_of(b), dense_vector_of(c), CUSPARSE_OPERATION_NON_TRANSPOSE})
#define MATRICES ((struct dense_pair){"B", "C", dense_matrix_of(b), dense_matrix_of(c), b_operation})

// Without `beta`, it is a solve. False if the call cannot be described.
static bool describe(struct library_work *work, int operation, const void *alpha,
                     const struct sparse_matrix *a, struct dense_pair dense, const void *const *beta,
                     cudaDataType computing)
{
    if (!has_descriptor(work, a, "A") || !has_descriptor(work, dense.input, dense.input_name) ||
        !has_descriptor(work, dense.output, dense.output_name))
        return false;
    add_sparse(work, a, operation, OPERAND_READ);
    work_add_number(work, "alpha", OPERAND_READ, number_type_of(computing), alpha);
    if (beta)
        work_add_number(work, "beta", OPERAND_READ, number_type_of(computing), *beta);
    work->operand_count = SPARSE_B;
    const struct library_operand *b = add_dense(work, dense.input_name, OPERAND_READ, dense.input,
                                                dense.operation),
                                 *c = add_dense(work, dense.output_name,
                                                beta ? OPERAND_UPDATED : OPERAND_WRITTEN, dense.output,
                                                CUSPARSE_OPERATION_NON_TRANSPOSE);
    const bool is_transposed = operation != CUSPARSE_OPERATION_NON_TRANSPOSE;
    const int64_t rows = is_transposed ? a->columns : a->rows, columns = is_transposed ? a->rows : a->columns;
    work_require(work,
                 b->counts[ROW_AXIS] == columns && c->counts[ROW_AXIS] == rows &&
                     b->counts[COLUMN_AXIS] == c->counts[COLUMN_AXIS] && (beta || rows == columns),
                 "the sizes do not fit: A is %" PRId64 " x %" PRId64 ", %s is %" PRId64 " x %" PRId64
                 " and %s is %" PRId64 " x %" PRId64,
                 rows, columns, b->name, b->counts[ROW_AXIS], b->counts[COLUMN_AXIS], c->name,
                 c->counts[ROW_AXIS], c->counts[COLUMN_AXIS]);
    if (beta) {
        work->call.operands[SPARSE_C].factor = SPARSE_BETA + 1;
        work_require_apart(work, c, b);
    }
    work->call.options[SPARSE_CONJUGATES_B] = dense.operation == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE;
    work->call.compute = beta ? sparse_multiply : sparse_solve;
    return work->status == LIBRARY_SUCCESS && !work->is_unknown;
}

static int give_size(size_t *bytes)
{
    if (bytes)
        *bytes = STAND_IN_BUFFER_BYTES;
    return bytes ? LIBRARY_SUCCESS : cusparse.invalid_value;
}

#define SPREAD(...) __VA_ARGS__

static bool compute_nothing(struct device *device, const struct library_call *call, double *const values[])
{
    (void)device, (void)call, (void)values;
    return true;
}

// On a GPU it may launch kernels. What they touch is checked at the call that it prepares.
#define PREPARING_CALL(name, parameters, arguments)     \
    LIBRARY_WORK(cusparse, name, parameters, arguments, \
                 (work->follows_indices = true, work->call.compute = compute_nothing))

#define PRODUCT_CALLS(name, dense, parameters, arguments)                                                  \
    STAND_IN_CALL(cusparse, name##_bufferSize, (SPREAD parameters, size_t * bytes),                        \
                  (SPREAD arguments, bytes), give_size(bytes))                                             \
    PREPARING_CALL(name##_preprocess, (SPREAD parameters, void *buffer), (SPREAD arguments, buffer))       \
    LIBRARY_WORK(cusparse, name, (SPREAD parameters, void *buffer), (SPREAD arguments, buffer),            \
                 __extension__({                                                                           \
                     size_t bytes = 0;                                                                     \
                     if (describe(work, operation, alpha, sparse_matrix_of(a), dense, &beta, computing) && \
                         intercept_has_gpu())                                                              \
                         REAL_FUNCTION(cusparse, name##_bufferSize)(SPREAD arguments, &bytes);             \
                     work->call.operands[SPARSE_BUFFER] = operand_workspace("buffer", buffer, bytes);      \
                 }))

PRODUCT_CALLS(cusparseSpMV, VECTORS,
              (void *handle, int operation, const void *alpha, void *a, void *b, const void *beta, void *c,
               cudaDataType computing, int algorithm),
              (handle, operation, alpha, a, b, beta, c, computing, algorithm))

PRODUCT_CALLS(cusparseSpMM, MATRICES,
              (void *handle, int operation, int b_operation, const void *alpha, void *a, void *b,
               const void *beta, void *c, cudaDataType computing, int algorithm),
              (handle, operation, b_operation, alpha, a, b, beta, c, computing, algorithm))

#define SOLVE_PARAMETERS                                                                               \
    void *handle, int operation, const void *alpha, void *a, void *b, void *c, cudaDataType computing, \
        int algorithm, void *analysis
#define SOLVE_ARGUMENTS handle, operation, alpha, a, b, c, computing, algorithm, analysis

STAND_IN_CALL(cusparse, cusparseSpSV_bufferSize, (SOLVE_PARAMETERS, size_t *bytes), (SOLVE_ARGUMENTS, bytes),
              give_size(bytes))

PREPARING_CALL(cusparseSpSV_analysis, (SOLVE_PARAMETERS, void *buffer), (SOLVE_ARGUMENTS, buffer))

LIBRARY_WORK(cusparse, cusparseSpSV_solve, (SOLVE_PARAMETERS), (SOLVE_ARGUMENTS),
             describe(work, operation, alpha, sparse_matrix_of(a), VECTORS, NULL, computing))

static void describe_factor(struct library_work *work, const struct sparse_matrix *old,
                            struct sparse_matrix a)
{
    if (!has_descriptor(work, old, "A") ||
        !work_require(work, a.rows >= 0 && a.entries >= 0, "its A has a negative size"))
        return;
    a.format = CUSPARSE_FORMAT_CSR;
    a.columns = a.rows;
    a.major_type = a.minor_type = CUSPARSE_INDEX_32I;
    a.base = old->base;
    add_sparse(work, &a, CUSPARSE_OPERATION_NON_TRANSPOSE, OPERAND_UPDATED);
    work->call.compute = sparse_factor;
}

#define FACTOR_PARAMETERS                                                                              \
    void *handle, int n, int count, void *descriptor, void *a, const int *offsets, const int *columns, \
        void *info
#define FACTOR_ARGUMENTS handle, n, count, descriptor, a, offsets, columns, info

#define FACTOR_CALLS(T, data_type)                                                                    \
    STAND_IN_CALL(cusparse, cusparse##T##csrilu02_bufferSize, (FACTOR_PARAMETERS, int *bytes),        \
                  (FACTOR_ARGUMENTS, bytes),                                                          \
                  bytes ? (*bytes = STAND_IN_BUFFER_BYTES, LIBRARY_SUCCESS) : cusparse.invalid_value) \
    PREPARING_CALL(cusparse##T##csrilu02_analysis, (FACTOR_PARAMETERS, int policy, void *buffer),     \
                   (FACTOR_ARGUMENTS, policy, buffer))                                                \
    LIBRARY_WORK(cusparse, cusparse##T##csrilu02, (FACTOR_PARAMETERS, int policy, void *buffer),      \
                 (FACTOR_ARGUMENTS, policy, buffer),                                                  \
                 describe_factor(work, old_descriptor_of(descriptor),                                 \
                                 (struct sparse_matrix){.rows = n,                                    \
                                                        .entries = count,                             \
                                                        .major = offsets,                             \
                                                        .minor = columns,                             \
                                                        .values = a,                                  \
                                                        .type = data_type}))

FACTOR_CALLS(S, CUDA_R_32F)

FACTOR_CALLS(D, CUDA_R_64F)
