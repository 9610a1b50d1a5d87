// Loops over all lanes for the common forms. vector.c is compiled once for each level of the host's
// instruction set, and all builds give the same bits.
#pragma once

#include "executor/arithmetic/form.h"
#include "executor/arithmetic/vector_forms.h"
#include "executor/arithmetic/vector_level.h"

// The rows of each table, from 1.
#define X(name, ...) LOOP_##name,
enum loop { NO_LOOP, ALL_LOOPS(X) LOOP_COUNT };
#undef X

struct vector_loop {
    enum ptx_opcode opcode;
    uint64_t types, second_types;
    uint64_t required, optional; // modifiers
    operation_function *run;
};

// Each ends with a row of zeros. The last two exist only on x86-64.
extern const struct vector_loop baseline_loops[], avx2_loops[], avx512_loops[];

// The best that this host runs.
static inline const struct vector_loop *vector_loops(void)
{
    static const struct vector_loop none[1];
#ifdef __x86_64__
    if (vector_level() >= VECTOR_AVX2)
        return vector_level() == VECTOR_AVX512 ? avx512_loops : avx2_loops;
#endif
    return vector_level() == VECTOR_BASELINE ? baseline_loops : none;
}
