// cuSPARSE's calls about handles and descriptors.
#include "intercept/cusparse/descriptors.h"

#include "intercept/libraries/foreign_calls.h"

#define NAMED(name) [CUSPARSE_STATUS_##name] = TEXT_OF(CUSPARSE_STATUS_##name)

struct library cusparse = {
    .name = "cuSPARSE",
    .stand_in = "host code",
    .object = {.file = VERSIONED("libcusparse.so", CUSPARSE_VER_MAJOR),
               .remedy = "install the CUDA toolkit's cuSPARSE, or add its folder to LD_LIBRARY_PATH"},
    .get_stream = "cusparseGetStream",
    .get_pointer_mode = "cusparseGetPointerMode",
    .status_names = {NAMED(NOT_INITIALIZED), NAMED(INVALID_VALUE), NAMED(ARCH_MISMATCH), NAMED(MAPPING_ERROR),
                     NAMED(EXECUTION_FAILED), NAMED(INTERNAL_ERROR), NAMED(MATRIX_TYPE_NOT_SUPPORTED),
                     NAMED(ZERO_PIVOT), NAMED(NOT_SUPPORTED), NAMED(INSUFFICIENT_RESOURCES)},
    .out_of_memory = CUSPARSE_STATUS_ALLOC_FAILED,
    .invalid_value = CUSPARSE_STATUS_INVALID_VALUE,
    .not_supported = CUSPARSE_STATUS_NOT_SUPPORTED,
    .wrong_architecture = CUSPARSE_STATUS_ARCH_MISMATCH,
};

HANDLE_CALLS(cusparse)

// The kinds of records.
static const struct {
    char sparse, vector, dense, old, analysis;
} kinds;

static const void *understood(const void *kind, const void *descriptor)
{
    return foreign_calls_may_have_changed("cusparse") ? NULL : record_find(kind, descriptor);
}

const struct sparse_matrix *sparse_matrix_of(const void *descriptor)
{
    return understood(&kinds.sparse, descriptor);
}

const struct dense_matrix *dense_vector_of(const void *descriptor)
{
    return understood(&kinds.vector, descriptor);
}

const struct dense_matrix *dense_matrix_of(const void *descriptor)
{
    return understood(&kinds.dense, descriptor);
}

const struct sparse_matrix *old_descriptor_of(const void *descriptor)
{
    return understood(&kinds.old, descriptor);
}

static int create_sparse(const void *kind, void **descriptor, struct sparse_matrix matrix)
{
    return matrix.rows < 0 || matrix.columns < 0 || matrix.entries < 0
               ? cusparse.invalid_value
               : record_create(kind, descriptor, &matrix, sizeof matrix);
}

#define SPARSE_PARAMETERS                                                                                    \
    void **descriptor, int64_t rows, int64_t columns, int64_t entries, const void *major, const void *minor, \
        const void *values
#define SPARSE_ARGUMENTS descriptor, rows, columns, entries, major, minor, values
#define CREATE_SPARSE(format, major_type)                                                                  \
    create_sparse(&kinds.sparse, descriptor,                                                               \
                  (struct sparse_matrix){format, rows, columns, entries, major, minor, values, major_type, \
                                         index_type, base, .type = type})

#define COMPRESSED_CALL(name, format)                                                               \
    NOTED_CALL(cusparse, name,                                                                      \
               (SPARSE_PARAMETERS, cusparseIndexType_t offset_type, cusparseIndexType_t index_type, \
                cusparseIndexBase_t base, cudaDataType type),                                       \
               (SPARSE_ARGUMENTS, offset_type, index_type, base, type), CREATE_SPARSE(format, offset_type))

static int create_dense(const void *kind, void **descriptor, struct dense_matrix matrix)
{
    const int64_t least = matrix.order == CUSPARSE_ORDER_COL ? matrix.rows : matrix.columns;
    return matrix.rows < 0 || matrix.columns < 0 || matrix.leading_dimension < least
               ? cusparse.invalid_value
               : record_create(kind, descriptor, &matrix, sizeof matrix);
}

#define CREATE_CALLS(constness)                                                                           \
    COMPRESSED_CALL(cusparseCreate##constness##Csr, CUSPARSE_FORMAT_CSR)                                  \
    COMPRESSED_CALL(cusparseCreate##constness##Csc, CUSPARSE_FORMAT_CSC)                                  \
    NOTED_CALL(                                                                                           \
        cusparse, cusparseCreate##constness##Coo,                                                         \
        (SPARSE_PARAMETERS, cusparseIndexType_t index_type, cusparseIndexBase_t base, cudaDataType type), \
        (SPARSE_ARGUMENTS, index_type, base, type), CREATE_SPARSE(CUSPARSE_FORMAT_COO, index_type))       \
    NOTED_CALL(cusparse, cusparseCreate##constness##DnVec,                                                \
               (void **descriptor, int64_t size, const void *values, cudaDataType type),                  \
               (descriptor, size, values, type),                                                          \
               create_dense(&kinds.vector, descriptor,                                                    \
                            (struct dense_matrix){size, 1, size, values, type, CUSPARSE_ORDER_COL}))      \
    NOTED_CALL(cusparse, cusparseCreate##constness##DnMat,                                                \
               (void **descriptor, int64_t rows, int64_t columns, int64_t step, const void *values,       \
                cudaDataType type, cusparseOrder_t order),                                                \
               (descriptor, rows, columns, step, values, type, order),                                    \
               create_dense(&kinds.dense, descriptor,                                                     \
                            (struct dense_matrix){rows, columns, step, values, type, order}))

CREATE_CALLS()

CREATE_CALLS(Const)

#define DESTROY_CALL(name, kind)                                 \
    NOTED_CALL(cusparse, name, (void *descriptor), (descriptor), \
               descriptor ? record_destroy(&kinds.kind, descriptor) : LIBRARY_SUCCESS)

#define DESCRIPTOR_CALLS(name, kind, type)                                                                  \
    DESTROY_CALL(cusparseDestroy##name, kind)                                                               \
    NOTED_CALL(cusparse, cusparse##name##SetValues, (void *descriptor, void *values), (descriptor, values), \
               WITH_RECORD(type, &kinds.kind, descriptor, record->values = values))

DESCRIPTOR_CALLS(SpMat, sparse, struct sparse_matrix)

DESCRIPTOR_CALLS(DnVec, vector, struct dense_matrix)

DESCRIPTOR_CALLS(DnMat, dense, struct dense_matrix)

#define WITH_SPARSE(deed) WITH_RECORD(struct sparse_matrix, &kinds.sparse, descriptor, deed)

#define POINTERS_CALL(format)                                              \
    NOTED_CALL(cusparse, cusparse##format##SetPointers,                    \
               (void *descriptor, void *major, void *minor, void *values), \
               (descriptor, major, minor, values),                         \
               WITH_SPARSE((record->major = major, record->minor = minor, record->values = values)))

POINTERS_CALL(Csr)

POINTERS_CALL(Csc)

POINTERS_CALL(Coo)

NOTED_CALL(cusparse, cusparseSpMatSetAttribute,
           (void *descriptor, cusparseSpMatAttribute_t attribute, const int *value, size_t bytes),
           (descriptor, attribute, value, bytes),
           value &&bytes == sizeof *value
               ? WITH_SPARSE(*(attribute == CUSPARSE_SPMAT_FILL_MODE ? &record->fill
                                                                     : &record->diagonal) = *value)
               : cusparse.invalid_value)

STAND_IN_CALL(cusparse, cusparseSpMatGetSize,
              (void *descriptor, int64_t *rows, int64_t *columns, int64_t *entries),
              (descriptor, rows, columns, entries),
              rows &&columns &&entries ? WITH_SPARSE((*rows = record->rows, *columns = record->columns,
                                                      *entries = record->entries))
                                       : cusparse.invalid_value)

// The stand-ins analyse nothing beforehand, so these descriptors stay empty.
#define EMPTY_CALLS(create, destroy, kind)                                        \
    NOTED_CALL(cusparse, create, (void **descriptor), (descriptor),               \
               create_sparse(&kinds.kind, descriptor, (struct sparse_matrix){0})) \
    DESTROY_CALL(destroy, kind)

EMPTY_CALLS(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr, analysis)

EMPTY_CALLS(cusparseCreateCsrilu02Info, cusparseDestroyCsrilu02Info, analysis)

EMPTY_CALLS(cusparseCreateMatDescr, cusparseDestroyMatDescr, old)

NOTED_CALL(cusparse, cusparseSetMatIndexBase, (void *descriptor, cusparseIndexBase_t base),
           (descriptor, base), WITH_RECORD(struct sparse_matrix, &kinds.old, descriptor, record->base = base))

// No call that has a stand-in reads these.
#define SETTING_CALL(name) \
    STAND_IN_CALL(cusparse, name, (void *descriptor, int value), (descriptor, value), LIBRARY_SUCCESS)

SETTING_CALL(cusparseSetMatType)

SETTING_CALL(cusparseSetMatFillMode)

SETTING_CALL(cusparseSetMatDiagType)
