// The parameters of a cuFFT plan, and where they put each element.
#pragma once

#include "ptx/opcodes.h"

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

// One side as an array with the batch as its first axis. A lower rank has leading axes of one element.
struct layout {
    int64_t counts[MAX_RANK + 1], steps[MAX_RANK + 1]; // in elements
    size_t element_bytes;
};

// Whether the sizes and strides make sense. The next four functions need that.
bool transform_is_valid(const struct transform *transform);
// By the limits that cuFFT's manual puts on half and bfloat16 precision.
bool transform_is_supported(const struct transform *transform);
// Whether it is so long that cuFFT takes several passes through a work area, on any GPU.
bool transform_needs_work_area(const struct transform *transform);
struct layout transform_layout(const struct transform *transform, enum side side, bool in_place);
// From the first element to the end of the last; SIZE_MAX if that overflows.
size_t layout_bytes(const struct layout *layout);

// As in "R2C, single precision, rank 2, size 64 x 32, batch 2".
struct transform_text {
    char text[384];
};
struct transform_text transform_describe(const struct transform *transform);
