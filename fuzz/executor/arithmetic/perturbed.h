// The instructions that round, run with noise.
#pragma once

#include "executor/arithmetic/noise.h"

bool operation_may_round(const struct operation *operation);
// For such an operation. Unlike its `run`, this writes only the given lanes.
void operation_run_perturbed(const struct operation *operation, union lanes *registers,
                             const uint32_t *operands, uint32_t lanes, struct noise *noise);

// What a * b + c gives in place of `usual`.
uint64_t fma_perturb(struct noise *noise, enum ptx_type type, double a, double b, double c, uint64_t usual);
// What an atomic of the type leaves in memory in place of `usual`.
uint64_t atomic_perturb(struct noise *noise, enum ptx_type type, uint64_t old, uint64_t operand,
                        uint64_t usual);
