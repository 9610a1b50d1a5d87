// A call of a closed library such as cuFFT, cuBLAS or cuSPARSE, described by the memory that it touches.
#pragma once

#include "ptx/opcodes.h"

#include <cuda.h>
#include <stdbool.h>

enum { OPERAND_AXES = 4, MAX_LIBRARY_OPERANDS = 8, MAX_LIBRARY_OPTIONS = 8 };

enum { BATCH_AXIS = 0, COLUMN_AXIS = OPERAND_AXES - 2, ROW_AXIS };

enum operand_use {
    OPERAND_UNUSED,
    OPERAND_READ,
    OPERAND_WRITTEN,
    OPERAND_UPDATED,   // both
    OPERAND_WORKSPACE, // bytes that the call must have to itself
};

enum triangle { WHOLE_MATRIX, LOWER_TRIANGLE, UPPER_TRIANGLE };

// An array of numbers, or one number.
struct library_operand {
    const char *name; // a literal that follows "its"
    enum operand_use use;
    void *address; // of the first element
    enum ptx_type scalar;
    bool is_complex;
    int64_t counts[OPERAND_AXES], steps[OPERAND_AXES]; // in elements; a step may be negative
    enum triangle triangle;
    uint32_t alignment; // 0 for that of an element
    // `address` is an array on the device, with a pointer for each index along the first axis.
    bool is_indirect;
    // An operand before this one, by its index plus 1. If that number is 0, this one is not read.
    size_t factor;

    // A number that the host holds. It is read at the call, into `value`, or written before the call returns.
    bool is_on_host;
    double value[2];
};

struct device;
struct library_call;

// Stands in for the library on the executor. Each operand's values lie side by side as doubles, the last axis
// fastest, with a zero behind them. They are 0 where they are not read. False once the run has its finding,
// or has been stopped.
typedef bool library_compute(struct device *device, const struct library_call *call, double *const values[]);

// It points to nothing that could end, so a graph can keep it.
struct library_call {
    const char *library, *stand_in, *name; // literals, such as "cuFFT", "FFTW" and "cufftExecC2C"
    CUstream stream;
    struct library_operand operands[MAX_LIBRARY_OPERANDS];

    library_compute *compute;
    int64_t options[MAX_LIBRARY_OPTIONS]; // for `compute`
    int64_t terms; // of the longest sum behind one result, for the rounding; 0 if nothing is rounded
};

static inline size_t operand_width(const struct library_operand *operand)
{
    return operand->is_complex ? 2 : 1;
}

static inline size_t operand_element_bytes(const struct library_operand *operand)
{
    return ptx_type_bytes(operand->scalar) * operand_width(operand);
}

static inline struct library_operand operand_workspace(const char *name, void *address, size_t bytes)
{
    return (struct library_operand){
        name, OPERAND_WORKSPACE, address, PTX_U8, .counts = {1, 1, 1, (int64_t)bytes}, .steps = {0, 0, 0, 1}};
}

// SIZE_MAX if that overflows.
size_t operand_element_count(const struct library_operand *operand);
// Between a scalar in memory and a double.
double operand_load(const struct library_operand *operand, const void *scalar);
void operand_store(const struct library_operand *operand, void *scalar, double value);
