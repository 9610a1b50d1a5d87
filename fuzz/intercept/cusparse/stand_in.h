// The stand-ins for cuSPARSE. Each first checks the sparse matrix's indices, which the library would follow
// blindly.
#pragma once

#include "device/library_call.h"

// The operands of each. B and C are dense, and C is the result.
enum {
    SPARSE_MAJOR,
    SPARSE_MINOR,
    SPARSE_VALUES,
    SPARSE_ALPHA,
    SPARSE_BETA,
    SPARSE_B,
    SPARSE_C,
    SPARSE_BUFFER
};
// Their options, with the values of cuSPARSE's enumerations.
enum {
    SPARSE_FORMAT,
    SPARSE_ROWS,
    SPARSE_COLUMNS,
    SPARSE_BASE,
    SPARSE_OPERATION,
    SPARSE_CONJUGATES_B,
    SPARSE_FILL,
    SPARSE_DIAGONAL
};

library_compute sparse_multiply, sparse_solve;
// The incomplete LU factorization without fill-in, in place.
library_compute sparse_factor;
