// What lanefuzz knows of cuSPARSE's descriptors.
#pragma once

#include "intercept/libraries/library.h"

#include <library_types.h>

#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>

extern struct library cusparse;

struct sparse_matrix {
    cusparseFormat_t format; // CSR, CSC or COO
    int64_t rows, columns, entries;
    const void *major, *minor, *values; // offsets or row indices, and then the other indices
    cusparseIndexType_t major_type, minor_type;
    cusparseIndexBase_t base;
    cudaDataType type;
    int fill, diagonal; // for a triangular solve
};

// A vector has one column.
struct dense_matrix {
    int64_t rows, columns, leading_dimension;
    const void *values;
    cudaDataType type;
    cusparseOrder_t order;
};

// Each is NULL for a descriptor that lanefuzz has not seen made, or that a call which it does not model may
// have changed.
const struct sparse_matrix *sparse_matrix_of(const void *descriptor);
const struct dense_matrix *dense_vector_of(const void *descriptor);
const struct dense_matrix *dense_matrix_of(const void *descriptor);
// The older calls have a descriptor with only its base.
const struct sparse_matrix *old_descriptor_of(const void *descriptor);
