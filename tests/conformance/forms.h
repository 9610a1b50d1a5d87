// The instruction forms under test, each with a kernel and operands of its own.
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "ptx/opcodes.h"

#include <stdio.h>

enum { SAMPLES = 1536, BLOCK_THREADS = 128, MAX_SOURCES = 40, MAX_RESULTS = 16 };

// A kernel reads its sources from one such table and writes its results to another: a row an operand.
typedef uint64_t sample_row[SAMPLES];

// Forms that differ only in their modifiers.
struct family {
    const char *spellings; // with {a,b} for each of a and b
    // Statements, in which @ is the spelling, # the width of its first type, <x a source, >x a result and =x
    // both. The letter x gives the operand's type and values: see operand_named. <x*4 is a vector of four.
    const char *body;
    double relative, absolute; // the manual's bound on the error; zeros ask for the very bits
    bool any_nan;              // which NaN a double becomes depends on how ptxas orders the sources
    bool few_edges;            // each result depends on many sources, so that edges would drown the rest
};

// One number of a floating type; zeros for any other.
static const struct element {
    int bits, fraction_bits;
} elements[PTX_TYPE_COUNT] = {
    [PTX_F16] = {16, 10},   [PTX_F16X2] = {16, 10}, [PTX_BF16] = {16, 7},
    [PTX_BF16X2] = {16, 7}, [PTX_TF32] = {32, 23},  [PTX_F32] = {32, 23},
    [PTX_F64] = {64, 52},   [PTX_E4M3] = {8, 3},    [PTX_E5M2] = {8, 2},
};

enum values { ANY_VALUE, COUNT, BIT_INDEX, OFFSET, MOSTLY_ALIKE, ANGLE, PACKED, NEAR_LIMIT, METADATA };

struct operand {
    enum ptx_type type;
    enum values values;
    enum ptx_type element; // of a word that is PACKED, or that METADATA is about
};

struct test_form {
    const struct family *family;
    const char *spelling, *name; // the name has the operands too, and is unique
    const char *statements;
    struct operand sources[MAX_SOURCES], results[MAX_RESULTS];
    size_t source_count, result_count;
    size_t first_accumulator, accumulator_count; // the sources with which the first results start
};

typedef ARRAY(struct test_form) test_forms;

#define EXACT(pattern, ...)                       \
    {                                             \
        .spellings = pattern, .body = __VA_ARGS__ \
    }

// Each ends with a row of zeros.
extern const struct family families[], matrix_families[], warpgroup_families[];

test_forms forms_expand(struct arena *arena);
// A module in which kernel `formN` runs form N. Release it with free().
char *forms_module(const test_forms *forms);
// The same on every call and every host.
void form_draw_sources(const struct test_form *form, sample_row *sources);
