// What a CUtensorMap holds on the executor. The layout is opaque to programs, and its fields are numbered as
// tensormap.replace numbers them.
#pragma once

#include "ptx/opcodes.h"

enum { TENSOR_AXES = 5, TENSOR_MAP_BYTES = 128, TENSOR_MAP_ALIGNMENT = 64, TENSOR_BOX_LIMIT = 256 };

enum tensor_element {
    TENSOR_U8,
    TENSOR_U16,
    TENSOR_U32,
    TENSOR_S32,
    TENSOR_U64,
    TENSOR_S64,
    TENSOR_F16,
    TENSOR_F32,
    TENSOR_F32_FTZ,
    TENSOR_F64,
    TENSOR_BF16,
    TENSOR_TF32,
    TENSOR_TF32_FTZ,
    TENSOR_ELEMENT_COUNT
};

// From the innermost axis outwards.
struct tensor_map {
    uint64_t address;
    uint64_t unused;                   // CUTLASS clears a bit here, to work around a driver
    uint64_t strides[TENSOR_AXES - 1]; // in bytes, from the second axis on
    uint32_t last_indices[TENSOR_AXES];
    uint32_t box[TENSOR_AXES]; // for im2col: channels, then pixels
    uint8_t steps[TENSOR_AXES];
    uint8_t last_axis, element;
    uint8_t swizzle;   // 0, or a span of 16 << this bytes
    uint8_t atomicity; // 0, 1 or 3: 16 bytes times one more than this move as one
    uint8_t fills_with_nan, is_im2col;
    int16_t lower_corner[TENSOR_AXES - 2], upper_corner[TENSOR_AXES - 2]; // of im2col
};

_Static_assert(sizeof(struct tensor_map) <= TENSOR_MAP_BYTES, "a map fits a CUtensorMap");

static inline enum ptx_type tensor_element_type(enum tensor_element element)
{
    static const enum ptx_type types[] = {PTX_U8,  PTX_U16, PTX_U32, PTX_S32,  PTX_U64, PTX_S64, PTX_F16,
                                          PTX_F32, PTX_F32, PTX_F64, PTX_BF16, PTX_F32, PTX_F32};
    return types[element];
}
