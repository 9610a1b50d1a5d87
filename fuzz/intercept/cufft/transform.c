#include "intercept/cufft/transform.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>

bool transform_is_valid(const struct transform *transform)
{
    bool valid = transform->kind != NO_SUCH_KIND && transform->rank >= 1 && transform->rank <= MAX_RANK &&
                 transform->batch >= 1;
    for (int axis = 0; valid && axis < transform->rank; axis++)
        valid = transform->sizes[axis] >= 1;
    for (enum side side = INPUT; valid && transform->is_embedded && side <= OUTPUT; side++) {
        const struct embedding *embedding = &transform->sides[side];
        valid = embedding->stride >= 1 && embedding->distance >= 0;
        for (int axis = 1; axis < transform->rank; axis++)
            valid &= embedding->extents[axis] >= 1;
    }
    return valid;
}

bool transform_is_supported(const struct transform *transform)
{
    bool is_supported = true;
    for (int axis = 0; ptx_type_bytes(transform->scalar) == 2 && axis < transform->rank; axis++)
        is_supported &= is_power_of_two((uint64_t)transform->sizes[axis]);
    return is_supported;
}

// Bluestein's algorithm takes over at a prime factor above 127, and pads to over twice the length.
bool transform_needs_work_area(const struct transform *transform)
{
    enum { LONGEST_IN_ONE_PASS = 1 << 16, LARGEST_RADIX = 127, PADDING = 4 };
    bool needs = false;
    for (int axis = 0; axis < transform->rank; axis++) {
        int64_t rest = transform->sizes[axis];
        for (int factor = 2; factor <= LARGEST_RADIX; factor++)
            while (rest % factor == 0)
                rest /= factor;
        needs |= transform->sizes[axis] > LONGEST_IN_ONE_PASS / (rest > 1 ? PADDING : 1);
    }
    return needs;
}

static int64_t saturating_product(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

struct library_operand transform_layout(const struct transform *transform, enum side side, bool in_place)
{
    const bool is_real = transform->kind == (side == INPUT ? REAL_TO_COMPLEX : COMPLEX_TO_REAL);
    const bool is_embedded = transform->is_embedded;
    const struct embedding *embedding = &transform->sides[side];
    struct library_operand layout = {
        .scalar = transform->scalar, .is_complex = !is_real, .counts = {transform->batch, 1, 1, 1}};
    int64_t step = is_embedded ? embedding->stride : 1;
    for (int axis = transform->rank - 1, slot = MAX_RANK; axis >= 0; axis--, slot--) {
        const int64_t size = transform->sizes[axis], half = size / 2 + 1;
        const bool is_halved = slot == MAX_RANK && transform->kind != COMPLEX_TO_COMPLEX;
        layout.counts[slot] = is_halved && !is_real ? half : size;
        layout.steps[slot] = step;
        // In place, a real row has the room of its complex one.
        const int64_t room =
            is_halved && is_real && in_place ? saturating_product(half, 2) : layout.counts[slot];
        step = saturating_product(step, is_embedded ? embedding->extents[axis] : room);
    }
    layout.steps[0] = is_embedded ? embedding->distance : step;
    return layout;
}

static void append_extents(struct transform_text *description, const int64_t *extents, int rank)
{
    for (int axis = 0; axis < MIN(rank, MAX_RANK); axis++)
        TEXT_APPEND(description->text, "%s %" PRId64, axis ? " x" : "", extents[axis]);
}

struct transform_text transform_describe(const struct transform *transform)
{
    static const char *const kinds[] = {"C2C", "R2C", "C2R", "an unknown type"};
    static const char *const precisions[] = {
        [PTX_F16] = "half", [PTX_BF16] = "bfloat16", [PTX_F32] = "single", [PTX_F64] = "double"};
    struct transform_text description;
    TEXT_SET(description.text, "%s, %s precision, rank %d, size", kinds[transform->kind],
             precisions[transform->scalar], transform->rank);
    append_extents(&description, transform->sizes, transform->rank);
    TEXT_APPEND(description.text, ", batch %" PRId64, transform->batch);
    for (enum side side = INPUT; transform->is_embedded && side <= OUTPUT; side++) {
        const struct embedding *embedding = &transform->sides[side];
        TEXT_APPEND(description.text, "; %s embedded in", side == INPUT ? "input" : "output");
        append_extents(&description, embedding->extents, transform->rank);
        TEXT_APPEND(description.text, ", stride %" PRId64 ", distance %" PRId64, embedding->stride,
                    embedding->distance);
    }
    return description;
}
