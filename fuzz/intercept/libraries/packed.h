// For stand-ins: an operand's packed values as complex numbers, whether they are or not.
#pragma once

#include "device/library_call.h"

#include <complex.h>

typedef double complex number;

struct packed {
    double *values;
    bool is_complex;
    size_t rows, columns, batch;
};

static inline struct packed packed_operand(const struct library_call *call, double *const values[],
                                           size_t index)
{
    const struct library_operand *operand = &call->operands[index];
    return (struct packed){values[index], operand->is_complex, (size_t)operand->counts[ROW_AXIS],
                           (size_t)operand->counts[COLUMN_AXIS], (size_t)operand->counts[BATCH_AXIS]};
}

// The operand at that index, in a function that has the parameters of `compute`.
#define PACKED(index) packed_operand(call, values, index)

// One matrix of a batch.
static inline struct packed packed_member(struct packed batch, size_t index)
{
    batch.values += index * batch.rows * batch.columns * (batch.is_complex ? 2 : 1);
    return batch;
}

static inline number packed_get(struct packed from, size_t index)
{
    return from.is_complex ? __builtin_complex(from.values[2 * index], from.values[2 * index + 1])
                           : from.values[index];
}

static inline void packed_set(struct packed to, size_t index, number value)
{
    to.values[to.is_complex ? 2 * index : index] = creal(value);
    if (to.is_complex)
        to.values[2 * index + 1] = cimag(value);
}

// As complex numbers, an infinity and a real number would give a NaN.
static inline number times(number a, number b)
{
    return cimag(a) == 0 && cimag(b) == 0 ? creal(a) * creal(b) : a * b;
}

static inline number over(number a, number b)
{
    return cimag(a) == 0 && cimag(b) == 0 ? creal(a) / creal(b) : a / b;
}
