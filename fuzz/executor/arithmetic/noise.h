// Perturbed rounding, as in CADNA, Verrou and Verificarlo: each result that has to be rounded first moves by
// a few units in its last place. The noise has no bias, so the results of several seeds scatter around what
// exact arithmetic would give, and their spread shows what rounding can cost.
#pragma once

#include "executor/arithmetic/arithmetic.h"

struct noise {
    uint64_t seed;
    int least_digits; // types with fewer binary digits round as they always do: 24 spares half and bfloat16
    bool inexact;     // set once any result has been rounded, perturbed or not
    uint64_t draws;
};

// A result before it is rounded.
struct unrounded {
    double value, rest; // their sum has more digits than any type
    double error;       // what the operands' own noise adds
    double reach;       // the error bound of an approximation
    double operands[3];
};

// How far a number of the type may be from the one that it stands for. Whole numbers and short fractions are
// taken to be meant exactly, while 0.1f and 3.14159265f have been rounded by the compiler.
double noise_of_operand(const struct noise *noise, enum ptx_type type, double operand);

// What to store in place of `usual`, the bits that the instruction gives without noise.
uint64_t noise_round(struct noise *noise, enum ptx_type type, uint64_t modifiers,
                     const struct unrounded *result, uint64_t usual);

// Gives the result of a Fourier transform, which was made in doubles, the errors of one made in `type`. Does
// nothing if `noise` is NULL.
void noise_perturb_transform(struct noise *noise, enum ptx_type type, double *values, size_t count);
