// The parameters of a cuFFT plan, and where they put each element.
#pragma once

#include "device/library_call.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_RANK = 3 };

enum transform_kind { COMPLEX_TO_COMPLEX, REAL_TO_COMPLEX, COMPLEX_TO_REAL, NO_SUCH_KIND };

enum side { INPUT, OUTPUT };

// cuFFT's advanced layout of one side, in elements. All zero stands for the basic layout.
struct embedding {
    int64_t extents[MAX_RANK], stride, distance;
};

// It has no padding, so two compare by their bytes.
struct transform {
    enum transform_kind kind;
    enum ptx_type scalar;
    int32_t rank, is_embedded;
    int64_t sizes[MAX_RANK], batch;
    struct embedding sides[2];
};

// Whether the sizes and strides make sense. The next three functions need that.
bool transform_is_valid(const struct transform *transform);
// By the limits that cuFFT's manual puts on half and bfloat16 precision.
bool transform_is_supported(const struct transform *transform);
// Whether it is so long that cuFFT takes several passes through a work area, on any GPU.
bool transform_needs_work_area(const struct transform *transform);
// The numbers and steps of one side. The batch is its first axis, and a lower rank has axes of one element
// next.
struct library_operand transform_layout(const struct transform *transform, enum side side, bool in_place);

// As in "R2C, single precision, rank 2, size 64 x 32, batch 2".
struct transform_text {
    char text[384];
};
struct transform_text transform_describe(const struct transform *transform);
