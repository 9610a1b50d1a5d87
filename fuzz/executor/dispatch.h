// Runs the widest vector code that the processor has, from a program built for any.
#pragma once

#include "executor/arithmetic/vector_level.h"
#include "executor/lanes.h"

// Begins a static function that is compiled once for each level. This is not target_clones, because ld's
// --wrap crashes on debug information that points at one of those.
#ifdef __x86_64__
#define AVX512_FEATURES "avx512vl,avx512dq,avx512bw,avx512cd,bmi,bmi2,popcnt"
#define VECTOR_FUNCTION(result, name, parameters, arguments)                                       \
    INLINE result name##_body parameters;                                                          \
    VECTOR_VARIANT(result, name, avx512, AVX512_FEATURES, parameters, arguments)                   \
    VECTOR_VARIANT(result, name, avx2, "avx2,bmi,popcnt", parameters, arguments)                   \
    VECTOR_VARIANT(result, name, sse2, "sse2", parameters, arguments)                              \
    static result name parameters                                                                  \
    {                                                                                              \
        if (host_vector_level() == VECTOR_AVX512)                                                  \
            return name##_avx512 arguments;                                                        \
        return host_vector_level() == VECTOR_AVX2 ? name##_avx2 arguments : name##_sse2 arguments; \
    }                                                                                              \
    INLINE result name##_body parameters
#define VECTOR_VARIANT(result, name, variant, features, parameters, arguments)            \
    __attribute__((target(features), noinline)) static result name##_##variant parameters \
    {                                                                                     \
        return name##_body arguments;                                                     \
    }
#else
#define VECTOR_FUNCTION(result, name, parameters, arguments) static result name parameters
#endif
