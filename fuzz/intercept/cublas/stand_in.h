// The stand-ins for cuBLAS's calls on matrices. OpenBLAS does what it has a call for.
#pragma once

#include "device/library_call.h"

// The operands of each. C is the result.
enum { BLAS_ALPHA, BLAS_BETA, BLAS_A, BLAS_B, BLAS_C };
// Their options, with the values of cuBLAS's enumerations.
enum { BLAS_OPERATION_A, BLAS_OPERATION_B, BLAS_SIDE, BLAS_DIAGONAL };
// The operands of a factorization.
enum { LU_MATRICES, LU_PIVOTS, LU_INFO };

// By the names of BLAS. In trsm C is also the right-hand side, and in dgmm B is the diagonal.
library_compute blas_gemm, blas_symm, blas_syrk, blas_trsm, blas_geam, blas_dgmm, blas_getrf;
