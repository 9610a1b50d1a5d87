// The operands: every pair of a type's main edges for the first two sources, then seeded random values.
// The recorded answers depend on each of them.
#include "conformance/forms.h"

#include "base/random.h"

enum { MAIN_EDGES = 24, WARP = 32 };

struct draw {
    struct random random;
    int edge; // which main edge is asked for, or -1
    uint32_t warp;
    uint32_t edge_odds; // one value in so many is at or beside an edge
};

static uint64_t below(struct draw *draw, uint64_t bound)
{
    return random_below(&draw->random, bound);
}

static uint64_t ones(uint32_t bits)
{
    return UINT64_MAX >> (64 - bits);
}

static uint64_t draw_integer(struct draw *draw, uint32_t bits)
{
    const uint64_t highest = ones(bits - 1), root = ones(bits / 2);
    const uint64_t edges[MAIN_EDGES / 2] = {0,   1,   2,    3,        31,          127,
                                            128, 255, root, root + 1, highest - 1, highest};
    if (draw->edge >= 0)
        return (edges[draw->edge / 2] ^ -(uint64_t)(draw->edge % 2)) & ones(bits);
    uint64_t value = below(draw, 0);
    if (below(draw, 3) == 0)
        return value & ones(bits);
    // A short number, shifted and perturbed, lies at or beside a tie when it is rounded.
    value >>= below(draw, 64);
    value <<= below(draw, 2) ? below(draw, bits) : 0;
    value += below(draw, 3) - 1;
    return (below(draw, 2) ? value : -value) & ones(bits);
}

// A floating magnitude. The fraction starts at the top bit, and the exponent is clamped to the format's.
struct magnitude {
    int exponent;
    uint64_t fraction;
};

enum { LOWEST = -9999, LOWEST_NORMAL = -9998, HIGHEST_FINITE = 9998, HIGHEST = 9999 };
#define TOP(digits) ((uint64_t)(digits) << 48)

// clang-format off
static const struct magnitude edges[] = {
    // The main ones
    {LOWEST, 0}, {LOWEST, 1}, {LOWEST, UINT64_MAX}, {LOWEST_NORMAL, 0}, {-1, 0}, {-1, UINT64_MAX}, {0, 0}, {0, 1},
    {1, TOP(0x8000)}, {HIGHEST_FINITE, UINT64_MAX}, {HIGHEST, 0}, {HIGHEST, TOP(0xa000)},
    // A signalling NaN, ties, and the limits of the integers
    {HIGHEST, TOP(0x4000)}, {0, TOP(0x8000)}, {1, TOP(0x4000)}, {6, TOP(0xfe00)}, {7, TOP(0xff00)}, {15, 0},
    {16, 0}, {23, 0}, {31, 0}, {32, 0}, {52, 0}, {63, 0}, {64, 0},
    // The limits of the narrower formats
    {8, TOP(0xd000)}, {15, TOP(0xe000)}, {15, TOP(0xffe0)}, {-6, 0}, {-10, 0}, {-15, TOP(0xffe0)}, {-25, 0},
    {126, 0}, {127, TOP(0xffe0)}, {127, UINT64_MAX << 40}, {-127, UINT64_MAX << 40}, {-126, 0}, {-150, 0},
};
// clang-format on

static uint64_t encode(struct magnitude magnitude, uint32_t bits, uint32_t fraction_bits)
{
    const int top = (int)ones(bits - 1 - fraction_bits);
    const int field = magnitude.exponent == LOWEST_NORMAL    ? 1
                      : magnitude.exponent == HIGHEST_FINITE ? top - 1
                                                             : MIN(MAX(magnitude.exponent + top / 2, 0), top);
    const uint64_t fraction = magnitude.fraction == 1 ? 1 : magnitude.fraction >> (64 - fraction_bits);
    return (uint64_t)field << fraction_bits | fraction;
}

// The lanes of a warp share a range of exponents, so that sums cancel and products stay in range.
static uint64_t draw_magnitude(struct draw *draw, uint32_t bits, uint32_t fraction_bits)
{
    if (below(draw, draw->edge_odds) == 0) {
        const uint64_t edge = encode(edges[below(draw, COUNT_OF(edges))], bits, fraction_bits);
        return edge + below(draw, 3) - 1;
    }
    const int bias = (int)ones(bits - 2 - fraction_bits), spread = MIN(bias, 40);
    const int ranges[][2] = {{-2, 2},       {-6, 6},           {-spread, spread},
                             {-bias, bias}, {-bias, 3 - bias}, {-bias / 2 - 4, -bias / 2 + 2}};
    const int *range = ranges[draw->warp % COUNT_OF(ranges)];
    struct magnitude magnitude = {.exponent = range[0] + (int)below(draw, range[1] - range[0] + 1)};
    magnitude.fraction = below(draw, 0);
    if (below(draw, 3) == 0)
        magnitude.fraction &= ~ones(63 - below(draw, fraction_bits));
    return encode(magnitude, bits, fraction_bits);
}

static uint64_t draw_real(struct draw *draw, uint32_t bits, uint32_t fraction_bits)
{
    const uint64_t sign = draw->edge >= 0 ? (uint64_t)draw->edge % 2 : below(draw, 2);
    const uint64_t magnitude = draw->edge >= 0 ? encode(edges[draw->edge / 2], bits, fraction_bits)
                                               : draw_magnitude(draw, bits, fraction_bits);
    return sign << (bits - 1) | (magnitude & ones(bits - 1));
}

// Fills `bits` with numbers of the type.
static uint64_t draw_typed(struct draw *draw, enum ptx_type type, uint32_t bits)
{
    // The upper byte of a byte's register is noise that its reader must ignore.
    if (!elements[type].bits)
        return draw_integer(draw, MAX(bits, 16));
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < bits; shift += elements[type].bits, draw->edge = -1)
        value |= draw_real(draw, elements[type].bits, elements[type].fraction_bits) << shift;
    return value;
}

// Within two turns, where the manual bounds the error; or else not finite.
static uint64_t draw_angle(struct draw *draw)
{
    const uint64_t angle = draw_typed(draw, PTX_F32, 32), magnitude = angle & INT32_MAX;
    return magnitude > 0x40c90000 && magnitude < 0x7f800000 ? angle & 0xbfffffff : angle;
}

// Eight pairs of rising indices. An element of tf32 takes up both of a pair.
static uint64_t draw_metadata(struct draw *draw, enum ptx_type element)
{
    static const uint8_t pairs[] = {0x4, 0xe, 0x8, 0x9, 0xc, 0xd};
    uint64_t word = 0;
    for (int i = 0; i < 8; i++)
        word = word << 4 | pairs[below(draw, element == PTX_TF32 ? 2 : COUNT_OF(pairs))];
    return word;
}

static uint64_t draw_operand(struct draw *draw, struct operand operand)
{
    switch (operand.values) {
    case COUNT:
        return below(draw, 8) ? below(draw, 67) : draw_integer(draw, 32);
    case BIT_INDEX:
        return below(draw, 8) ? below(draw, below(draw, 2) ? 34 : 67) : below(draw, 256);
    case OFFSET:
        return (uint32_t)(below(draw, 4) ? below(draw, 9) - 4 : below(draw, 69) - 34);
    case MOSTLY_ALIKE:
        return draw->warp % 5 < 2 ? draw->warp % 5 : below(draw, 2);
    case ANGLE:
        return draw_angle(draw);
    case PACKED:
        return draw_typed(draw, operand.element, 32);
    case NEAR_LIMIT:
        return (uint32_t)(0x80000000 + draw_integer(draw, 32));
    case METADATA:
        return draw_metadata(draw, operand.element);
    default:
        return draw_typed(draw, operand.type, ptx_type_bits(operand.type));
    }
}

void form_draw_sources(const struct test_form *form, sample_row *sources)
{
    const bool few_edges = form->family->few_edges;
    int crossed = 0;
    for (size_t i = 0; i < form->source_count; i++) {
        struct draw draw = {.random = {hash_mix(i + 1)}, .edge_odds = few_edges ? 300 : 4};
        for (int sample = 0; sample < SAMPLES; sample++) {
            draw.warp = sample / WARP;
            draw.edge = few_edges || sample >= MAIN_EDGES * MAIN_EDGES ? -1
                        : crossed == 0                                 ? sample % MAIN_EDGES
                        : crossed == 1                                 ? sample / MAIN_EDGES
                                                                       : (int)below(&draw, MAIN_EDGES);
            sources[i][sample] = draw_operand(&draw, form->sources[i]);
        }
        crossed += form->sources[i].values != MOSTLY_ALIKE;
    }
}
