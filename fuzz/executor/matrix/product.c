// Gives the very bits that an H100 does. Each loop over the rows of a panel is one vector instruction.
#include "executor/matrix/product.h"

#include "base/memory.h"
#include "executor/arithmetic/real.h"
#include "executor/dispatch.h"

#include <math.h>
#include <string.h>

enum { MAX_DEPTH = 128, COLUMNS_AT_ONCE = 8, MAX_TERMS = COLUMNS_AT_ONCE * MAX_DEPTH };
enum { TERMS_IN_A_WORD = 16 }; // so many can be summed in 32 bits
enum { LOWEST_ALIGNMENT = -133, HIGHEST_ALIGNMENT = 600, EXPONENT_OF_ZERO = -1000, NOT_FINITE = 10000 };

// Unrolled, a short loop would not become vector code.
#define KEEP_LOOP _Pragma("GCC unroll 1")
#define FOR_ROWS(row) KEEP_LOOP for (uint32_t row = 0; row < PANEL_ROWS; row++)

// A significand is below 2, or else it is a whole integer. With NOT_FINITE, 0 is NaN and the rest infinite.
struct terms {
    alignas(64) float significands[MAX_TERMS];
    alignas(64) int32_t exponents[MAX_TERMS];
};

// The elements of A, in the order in which they are summed, each with the element of B that it meets.
struct left {
    alignas(64) float significands[MAX_DEPTH][PANEL_ROWS];
    alignas(64) int32_t exponents[MAX_DEPTH][PANEL_ROWS];
    alignas(64) int32_t partners[MAX_DEPTH][PANEL_ROWS];
};

// Some of the terms of the sums in one column.
struct pass {
    const struct product *product;
    const struct left *left;
    const float *significands; // of the column
    const int32_t *exponents;
    uint32_t first, end;
    enum ptx_type type; // of the sums
    struct noise *noise;
    bool has_cut_factors; // under noise: floats that have lost digits on their way to tf32
};

INLINE void widen_elements(uint32_t *restrict words, const uint8_t *restrict bytes, uint32_t bits,
                           size_t count)
{
    typedef uint16_t loose_half __attribute__((may_alias));
    if (bits == 32)
        for (size_t i = 0; i < count; i++)
            words[i] = ((const loose_narrow *)bytes)[i];
    else if (bits == 16)
        for (size_t i = 0; i < count; i++)
            words[i] = ((const loose_half *)bytes)[i];
    else if (bits == 8)
        for (size_t i = 0; i < count; i++)
            words[i] = bytes[i];
    else
        for (size_t i = 0; i < count; i++)
            words[i] = bytes[i / 2] >> i % 2 * 4;
}

// With masks for conditions, so that it becomes vector code.
INLINE void split_reals(float *restrict significands, int32_t *restrict exponents, const uint32_t *words,
                        size_t count, struct factor factor)
{
    const struct real_format format = real_formats[factor.type];
    const int32_t fraction_bits = format.fraction_bits, sign_bit = fraction_bits + format.exponent_bits;
    const int32_t one = 1 << fraction_bits, bias = (1 << (format.exponent_bits - 1)) - 1;
    const int32_t largest = (int32_t)format.largest, magnitudes = (int32_t)low_bits(UINT32_MAX, sign_bit);
    const float unit = (factor.is_negated ? -1.0F : 1.0F) / (float)one;
    KEEP_LOOP for (size_t i = 0; i < count; i++)
    {
        const int32_t bits = (int32_t)(words[i] >> (format.padding_bits + factor.shift));
        const int32_t magnitude = bits & magnitudes, field = magnitude >> fraction_bits;
        const int32_t fraction = bits & (one - 1), is_negative = -(bits >> sign_bit & 1);
        const int32_t is_special = -(magnitude > largest), is_zero = -(magnitude == 0);
        const int32_t whole = (fraction | (one & -(field != 0))) & ~(is_special & -(fraction != 0));
        significands[i] = (float)((whole ^ is_negative) - is_negative) * unit;
        exponents[i] = ((MAX(field, 1) - bias) & ~(is_special | is_zero)) | (NOT_FINITE & is_special) |
                       (EXPONENT_OF_ZERO & is_zero);
    }
}

static double value_of(float significand, int32_t exponent)
{
    return significand * (exponent == NOT_FINITE ? INFINITY : real_power_of_two(exponent));
}

static void multiply_term(struct terms *terms, size_t index, double scale, int lowest_exponent)
{
    const double value = value_of(terms->significands[index], terms->exponents[index]) * scale;
    const int exponent = !isfinite(value) ? NOT_FINITE
                         : value == 0     ? EXPONENT_OF_ZERO
                                          : MAX(ilogb(value), lowest_exponent);
    terms->exponents[index] = exponent;
    terms->significands[index] = (float)(isfinite(value) ? ldexp(value, -exponent)
                                         : isnan(value)  ? 0
                                                         : copysign(1, value));
}

VECTOR_FUNCTION(void, unpack,
                (struct terms * terms, const struct factor *factor, const uint8_t *bytes, size_t count),
                (terms, factor, bytes, count))
{
    alignas(64) uint32_t words[MAX_TERMS];
    widen_elements(words, bytes, factor->bits, count);
    if (ptx_type_class(factor->type) == PTX_FLOATING) {
        split_reals(terms->significands, terms->exponents, words, count, *factor);
        return;
    }
    const int32_t mask = (1 << factor->bits) - 1, sign = type_is_signed(factor->type) << (factor->bits - 1);
    for (size_t i = 0; i < count; i++) {
        terms->significands[i] = (float)((((int32_t)words[i] & mask) ^ sign) - sign);
        terms->exponents[i] = 0;
    }
}

// Unpacks 8 lines, which have `depth` elements each.
static void unpack_lines(struct terms *terms, const struct product *product, const struct factor *factor,
                         const uint8_t *bytes, const uint8_t (*scales)[MAX_SCALES], uint32_t depth)
{
    const uint32_t count = COLUMNS_AT_ONCE * depth;
    unpack(terms, factor, bytes, count);
    for (uint32_t i = 0; product->widens && i < count; i++)
        multiply_term(terms, i, 1, real_lowest_exponent(PTX_F16));
    for (uint32_t i = 0; product->scale_count && i < count; i++) {
        const uint8_t scale = scales[i / depth][i % depth * product->scale_count / depth];
        multiply_term(terms, i, real_unpack_scale(product->scale_type, scale), EXPONENT_OF_ZERO);
    }
}

// The element of B that a sparse line's element meets.
static int32_t sparse_partner(const struct product *product, uint64_t metadata, uint32_t k)
{
    const uint32_t unit_bits = sparse_unit_bits(product), bit = k * product->a.bits, unit = bit / unit_bits;
    const uint32_t place = unit / 2 * 4 + (metadata >> 2 * unit & 3);
    return (int32_t)((place * unit_bits + bit % unit_bits) / product->a.bits);
}

static void arrange_left(struct left *left, const struct product *product, const struct panel *panel)
{
    const uint32_t depth = product->depth >> product->is_sparse, run = product->run;
    struct terms terms;
    for (uint32_t top = 0; top < PANEL_ROWS; top += COLUMNS_AT_ONCE) {
        unpack_lines(&terms, product, &product->a, panel->a + top * a_line_bytes(product),
                     panel->a_scales + top, depth);
        for (uint32_t k = 0; k < depth; k++) {
            const uint32_t turn = run ? k / run % 2 * (depth / 2) + k / run / 2 * run + k % run : k;
            for (size_t line = 0; line < COLUMNS_AT_ONCE; line++) {
                // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): all 8 lines have been unpacked
                left->significands[turn][top + line] = terms.significands[line * depth + k];
                left->exponents[turn][top + line] = terms.exponents[line * depth + k];
                left->partners[turn][top + line] = (int32_t)k;
            }
            for (uint32_t row = top; product->is_sparse && row < top + COLUMNS_AT_ONCE; row++)
                left->partners[turn][row] = sparse_partner(product, panel->metadata[row], k);
        }
    }
}

INLINE int32_t partner(const struct pass *pass, uint32_t k, uint32_t row, bool is_sparse)
{
    return pass->left->partners[k][is_sparse ? row : 0];
}

// The sum in doubles. Lining the terms up costs each of them digits at the scale of the largest.
static struct unrounded plain_sum(const struct pass *pass, uint32_t row, uint32_t addend)
{
    const double c = real_unpack(pass->type, addend, 0);
    const double loss = real_power_of_two(3 - pass->product->aligned_bits);
    struct unrounded sum = {.value = c, .operands = {c, NAN, NAN}};
    for (uint32_t k = pass->first; k < pass->end; k++) {
        const int32_t other = partner(pass, k, row, true);
        const double term = value_of(pass->left->significands[k][row], pass->left->exponents[k][row]) *
                            value_of(pass->significands[other], pass->exponents[other]);
        sum.value += term;
        sum.reach = MAX(sum.reach, loss * fabs(term));
    }
    if (pass->product->aligned_bits < ALIGNED_BITS)
        sum.reach = MAX(sum.reach, loss * fabs(c));
    return sum;
}

// Each term has an error of its own, and as digits are dropped and not rounded, all share a bias too.
static void add_error_of_tf32(const struct pass *pass, struct unrounded *sum)
{
    enum { FACTORS = 2, ANY_INEXACT = 3 };
    const double bias = noise_of_operand(pass->noise, PTX_TF32, 1.0 / ANY_INEXACT) * ANY_INEXACT;
    sum->error = FACTORS * bias * (sum->value - sum->operands[0]);
    sum->reach *= FACTORS * real_power_of_two(ALIGNED_BITS - 2 - real_digits(PTX_TF32));
}

// What the vector code leaves: halves, tiny and infinite sums, and noise.
static uint32_t round_sum(const struct pass *pass, uint32_t row, uint32_t addend, double sum, bool is_finite)
{
    sum = is_finite ? sum : plain_sum(pass, row, addend).value;
    const uint64_t bits = real_pack(pass->type, sum, pass->type == PTX_F32 && fabs(sum) < 0x1p128 ? RZ : RN);
    // A sum that rounds to zero loses its sign.
    const uint64_t usual = bits == BIT(type_bits(pass->type) - 1) ? 0 : bits;
    if (!pass->noise)
        return (uint32_t)usual;
    struct unrounded plain = plain_sum(pass, row, addend);
    if (pass->has_cut_factors)
        add_error_of_tf32(pass, &plain);
    else if (plain.value == real_unpack(pass->type, usual, 0))
        return (uint32_t)usual;
    return (uint32_t)noise_round(pass->noise, pass->type, 0, &plain, usual);
}

// A significand times 2^shift, without its fraction.
INLINE int32_t align(float significand, int32_t shift)
{
    return (int32_t)(significand * REINTERPRET(float, int32_t, MAX(shift + 127, 0) << 23));
}

// Sets each sum to whole * 2^(top - aligned_bits).
INLINE void sum_aligned(const struct pass *pass, const uint32_t *addends, double *restrict wholes,
                        int32_t *restrict tops, bool is_sparse)
{
    const struct left *left = pass->left;
    const int32_t bits = pass->product->aligned_bits;
    alignas(64) float significands[PANEL_ROWS];
    alignas(64) int32_t exponents[PANEL_ROWS];
    split_reals(significands, exponents, addends, PANEL_ROWS, (struct factor){.type = pass->type});
    FOR_ROWS (row)
        tops[row] = MAX(exponents[row], LOWEST_ALIGNMENT);
    for (uint32_t k = pass->first; k < pass->end; k++)
        FOR_ROWS (row)
            tops[row] =
                MAX(tops[row], left->exponents[k][row] + pass->exponents[partner(pass, k, row, is_sparse)]);
    FOR_ROWS (row)
        wholes[row] = align(significands[row], exponents[row] + (bits - tops[row]));
    for (uint32_t first = pass->first; first < pass->end; first += TERMS_IN_A_WORD) {
        alignas(64) int32_t words[PANEL_ROWS] = {0};
        for (uint32_t k = first; k < MIN(first + TERMS_IN_A_WORD, pass->end); k++)
            FOR_ROWS (row) {
                const int32_t other = partner(pass, k, row, is_sparse);
                words[row] += align(left->significands[k][row] * pass->significands[other],
                                    left->exponents[k][row] + pass->exponents[other] + (bits - tops[row]));
            }
        FOR_ROWS (row)
            wholes[row] += words[row];
    }
}

VECTOR_FUNCTION(void, add_reals, (const struct pass *pass, uint32_t *sums), (pass, sums))
{
    const int32_t bits = pass->product->aligned_bits;
    // A float is rounded towards zero, and keeps no more bits than its terms.
    const uint64_t kept = pass->type == PTX_F32 ? UINT64_MAX << (52 - MIN(bits, 23)) : UINT64_MAX;
    alignas(64) double values[PANEL_ROWS];
    alignas(64) int32_t tops[PANEL_ROWS];
    if (pass->product->is_sparse)
        sum_aligned(pass, sums, values, tops, true);
    else
        sum_aligned(pass, sums, values, tops, false);

    int32_t is_unusual = pass->type != PTX_F32 || pass->noise;
    FOR_ROWS (row) {
        const double value = values[row] * real_power_of_two(MIN(tops[row], HIGHEST_ALIGNMENT) - bits);
        is_unusual |= (tops[row] > HIGHEST_ALIGNMENT) | ((values[row] != 0) & (fabs(value) < 0x1p-126));
        values[row] = REINTERPRET(double, uint64_t, REINTERPRET(uint64_t, double, value) & kept);
    }
    if (is_unusual)
        for (uint32_t row = 0; row < PANEL_ROWS; row++)
            sums[row] = round_sum(pass, row, sums[row], values[row], tops[row] <= HIGHEST_ALIGNMENT);
    else
        FOR_ROWS (row)
            sums[row] = REINTERPRET(uint32_t, float, (float)values[row]);
}

// The products of a line add up to less than 2^24, which a float holds.
INLINE void sum_integers(const struct pass *pass, float *restrict totals, bool is_sparse)
{
    for (uint32_t k = pass->first; k < pass->end; k++)
        FOR_ROWS (row)
            totals[row] +=
                pass->left->significands[k][row] * pass->significands[partner(pass, k, row, is_sparse)];
}

VECTOR_FUNCTION(void, add_integers, (const struct pass *pass, uint32_t *sums), (pass, sums))
{
    alignas(64) float totals[PANEL_ROWS] = {0};
    if (pass->product->is_sparse)
        sum_integers(pass, totals, true);
    else
        sum_integers(pass, totals, false);
    const bool saturates = pass->product->saturates;
    FOR_ROWS (row) {
        const int64_t sum = (int64_t)(int32_t)sums[row] + (int32_t)totals[row];
        sums[row] = (uint32_t)(saturates ? MAX(MIN(sum, INT32_MAX), INT32_MIN) : sum);
    }
}

// Rounds a + b to the nearest number of the type.
static uint32_t add_apart(enum ptx_type type, double a, double b, struct noise *noise)
{
    const uint64_t usual = real_pack(type, a + b, RN);
    const struct unrounded sum = {.value = a + b, .operands = {a, b, NAN}};
    return (uint32_t)(noise ? noise_round(noise, type, 0, &sum, usual) : usual);
}

static void convert_sums(uint32_t *sums, enum ptx_type to, enum ptx_type from, struct noise *noise)
{
    for (uint32_t row = 0; to != from && row < PANEL_ROWS; row++)
        sums[row] = add_apart(to, real_unpack(from, sums[row], 0), -0.0, noise);
}

static void add_real_column(struct pass pass, uint32_t *sums)
{
    const struct product *product = pass.product;
    const uint32_t depth = pass.end;
    uint32_t apart[PANEL_ROWS] = {0};
    convert_sums(sums, pass.type, product->c, NULL);
    for (pass.end = product->run ? depth / 2 : depth; pass.first < depth;
         pass.first = pass.end, pass.end = depth)
        add_reals(&pass, product->widens ? apart : sums);
    for (uint32_t row = 0; product->widens && row < PANEL_ROWS; row++)
        sums[row] = add_apart(pass.type, real_unpack(pass.type, sums[row], 0),
                              real_unpack(pass.type, apart[row], 0), pass.noise);
    convert_sums(sums, product->d, pass.type, pass.noise);
}

static void multiply_bits(const struct product *product, struct panel *panel)
{
    const uint32_t words = product->depth / 32;
    const loose_narrow *a = (const loose_narrow *)panel->a, *b = (const loose_narrow *)panel->b;
    for (uint32_t column = 0; column < panel->columns; column++)
        for (uint32_t row = 0; row < PANEL_ROWS; row++)
            for (uint32_t i = 0; i < words; i++) {
                const uint32_t left = a[row * words + i], right = b[column * words + i];
                panel->sums[column][row] += lane_count(product->xors ? left ^ right : left & right);
            }
}

static bool has_inexact_float(const struct noise *noise, const uint8_t *bytes, uint32_t count)
{
    for (uint32_t i = 0; i < count / sizeof(float); i++)
        if (noise_of_operand(noise, PTX_TF32, real_unpack(PTX_F32, ((const loose_narrow *)bytes)[i], 0)) != 0)
            return true;
    return false;
}

void multiply_panel(const struct product *product, struct panel *panel, struct noise *noise)
{
    if (product->a.type == PTX_B1) {
        multiply_bits(product, panel);
        return;
    }
    struct left left;
    struct terms right;
    struct pass pass = {.product = product,
                        .left = &left,
                        .end = product->depth >> product->is_sparse,
                        .type = product->c == PTX_F16 ? product->d : product->c,
                        .noise = noise};
    pass.has_cut_factors = noise && product->a.type == PTX_TF32 &&
                           (has_inexact_float(noise, panel->a, PANEL_ROWS * a_line_bytes(product)) ||
                            has_inexact_float(noise, panel->b, panel->columns * b_line_bytes(product)));
    arrange_left(&left, product, panel);
    for (uint32_t column = 0; column < panel->columns; column++) {
        if (column % COLUMNS_AT_ONCE == 0)
            unpack_lines(&right, product, &product->b, panel->b + column * b_line_bytes(product),
                         panel->b_scales + column, product->depth);
        pass.significands = right.significands + column % COLUMNS_AT_ONCE * product->depth;
        pass.exponents = right.exponents + column % COLUMNS_AT_ONCE * product->depth;
        if (pass.type == PTX_S32)
            add_integers(&pass, panel->sums[column]);
        else
            add_real_column(pass, panel->sums[column]);
    }
}
