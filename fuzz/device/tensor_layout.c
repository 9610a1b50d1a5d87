#include "device/tensor_layout.h"

#include "base/memory.h"

#include <inttypes.h>

enum { ALIGNMENT = 16, LONGEST_STEP = 8, MOST_PIXELS = 1024 };

// By CUtensorMapDataType.
static const enum tensor_element ELEMENTS[] = {
    TENSOR_U8,  TENSOR_U16, TENSOR_U32,  TENSOR_S32,     TENSOR_U64,  TENSOR_S64,     TENSOR_F16,
    TENSOR_F32, TENSOR_F64, TENSOR_BF16, TENSOR_F32_FTZ, TENSOR_TF32, TENSOR_TF32_FTZ};

// Those behind CU_TENSOR_MAP_SWIZZLE_128B differ from it in their atomicity. Older toolkits have no names for
// them.
enum { SWIZZLE_ATOM_32B = CU_TENSOR_MAP_SWIZZLE_128B + 1, SWIZZLE_FLIP_8B, SWIZZLE_ATOM_64B };

bool tensor_layout_is_supported(const struct tensor_layout *layout)
{
    return (size_t)layout->type < COUNT_OF(ELEMENTS) && layout->interleave == CU_TENSOR_MAP_INTERLEAVE_NONE &&
           (unsigned)layout->swizzle <= SWIZZLE_ATOM_64B && (unsigned)layout->swizzle != SWIZZLE_FLIP_8B;
}

static bool check_range(const char *name, uint32_t axis, uint64_t value, uint64_t most, struct error *error)
{
    return value - 1 < most ||
           error_set(error, "%s[%u] is %" PRIu64 ", outside 1 to %" PRIu64, name, axis, value, most);
}

static bool check_axis(const struct tensor_layout *layout, uint32_t axis, struct error *error)
{
    const uint64_t stride = axis ? layout->strides[axis - 1] : 0;
    if (stride % ALIGNMENT || stride >> 40)
        return error_set(error, "globalStrides[%u] is %" PRIu64 ", and must be a multiple of 16 below 2^40",
                         axis - 1, stride);
    return check_range("globalDim", axis, layout->extents[axis], UINT64_C(1) << 32, error) &&
           check_range("elementStrides", axis, layout->steps[axis], LONGEST_STEP, error) &&
           (layout->lower_corner || check_range("boxDim", axis, layout->box[axis], TENSOR_BOX_LIMIT, error));
}

static bool check_im2col(const struct tensor_layout *layout, struct error *error)
{
    const int limit = 1 << (16 / (layout->rank - 2) - 1);
    for (uint32_t i = 0; i < layout->rank - 2; i++) {
        const int lower = layout->lower_corner[i], upper = layout->upper_corner[i];
        if (MIN(lower, upper) < -limit || MAX(lower, upper) >= limit ||
            lower >= (int64_t)layout->extents[i + 1] + upper)
            return error_set(error, "the corners %d and %d are out of range, or leave no pixel between them",
                             lower, upper);
    }
    return (layout->box[0] - 1 < TENSOR_BOX_LIMIT && layout->box[1] - 1 < MOST_PIXELS) ||
           error_set(error, "a box may have 1 to 256 channels, and 1 to 1024 pixels");
}

bool tensor_layout_is_valid(const CUtensorMap *map, const struct tensor_layout *layout, struct error *error)
{
    const uint32_t least_rank = layout->lower_corner ? 3 : 1;
    if (layout->rank < least_rank || layout->rank > TENSOR_AXES)
        return error_set(error, "tensorRank is %u, outside %u to 5", layout->rank, least_rank);
    if (!map || !layout->extents || !layout->box || !layout->steps ||
        (layout->rank > 1 && !layout->strides) || (layout->lower_corner && !layout->upper_corner))
        return error_set(error, "an argument is NULL");
    if ((uintptr_t)map % TENSOR_MAP_ALIGNMENT || (uintptr_t)layout->address % ALIGNMENT)
        return error_set(error, "the map must be aligned to 64 bytes, and globalAddress to 16");
    for (uint32_t axis = 0; axis < layout->rank; axis++)
        if (!check_axis(layout, axis, error))
            return false;
    if (layout->lower_corner && !check_im2col(layout, error))
        return false;

    const enum ptx_type type = tensor_element_type(ELEMENTS[layout->type]);
    const uint32_t row_bytes = layout->box[0] * ptx_type_bytes(type);
    if (row_bytes % ALIGNMENT)
        return error_set(error, "a row of the box has %u bytes, which is no multiple of 16", row_bytes);
    if (layout->swizzle && row_bytes > (uint32_t)ALIGNMENT
                                           << MIN(layout->swizzle, CU_TENSOR_MAP_SWIZZLE_128B))
        return error_set(error, "a row of the box has %u bytes, which is more than its swizzle spans",
                         row_bytes);
    return !layout->fill || ptx_type_class(type) == PTX_FLOATING ||
           error_set(error, "integers cannot be filled with NaN");
}

struct tensor_map tensor_layout_encode(const struct tensor_layout *layout)
{
    const unsigned swizzle = layout->swizzle;
    struct tensor_map map = {.address = (uintptr_t)layout->address,
                             .last_axis = (uint8_t)(layout->rank - 1),
                             .element = ELEMENTS[layout->type],
                             .swizzle = (uint8_t)MIN(swizzle, CU_TENSOR_MAP_SWIZZLE_128B),
                             .atomicity = swizzle == SWIZZLE_ATOM_32B   ? 1
                                          : swizzle == SWIZZLE_ATOM_64B ? 3
                                                                        : 0,
                             .fills_with_nan = layout->fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
                             .is_im2col = layout->lower_corner != NULL};
    for (uint32_t axis = 0; axis < layout->rank; axis++) {
        map.last_indices[axis] = (uint32_t)(layout->extents[axis] - 1);
        map.box[axis] = map.is_im2col && axis > 1 ? 0 : layout->box[axis];
        map.steps[axis] = (uint8_t)layout->steps[axis];
        if (axis)
            map.strides[axis - 1] = layout->strides[axis - 1];
        if (map.is_im2col && axis < layout->rank - 2) {
            map.lower_corner[axis] = (int16_t)layout->lower_corner[axis];
            map.upper_corner[axis] = (int16_t)layout->upper_corner[axis];
        }
    }
    return map;
}
