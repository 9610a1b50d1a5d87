// cuBLAS, and the shorthand for its four types of numbers.
#pragma once

#include "intercept/libraries/work.h"

#include <cublas_v2.h>

extern struct library cublas;

#define TYPE_H ((struct number_type){PTX_F16, false})
#define TYPE_S ((struct number_type){PTX_F32, false})
#define TYPE_D ((struct number_type){PTX_F64, false})
#define TYPE_C ((struct number_type){PTX_F32, true})
#define TYPE_Z ((struct number_type){PTX_F64, true})
#define TYPE_INT ((struct number_type){PTX_S32, false})

// clang-format off
#define FOR_EACH_TYPE(calls) calls(S) calls(D) calls(C) calls(Z)
// clang-format on
