// The levels of the host's instruction set for which there is vector code.
#pragma once

enum vector_level { VECTOR_NONE, VECTOR_BASELINE, VECTOR_AVX2, VECTOR_AVX512 };

static inline enum vector_level host_vector_level(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd"))
        return VECTOR_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return VECTOR_AVX2;
#endif
    return VECTOR_BASELINE;
}

// Makes later decoding use nothing above `level`, so that one machine can test them all.
void vector_limit(enum vector_level level);
// The best that the host has, within the limit.
enum vector_level vector_level(void);
