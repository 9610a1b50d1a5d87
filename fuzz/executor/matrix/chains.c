#include "executor/matrix/chains.h"

#include "base/host.h"
#include "executor/arithmetic/perturbed.h"
#include "executor/arithmetic/real.h"
#include "executor/instructions/instructions.h"
#include "executor/matrix/fragments.h"

#include <fenv.h>
#include <math.h>
#include <string.h>

enum { MAX_DOUBLE_WORDS = 4, VOLTA_DEPTH = 4, VOLTA_ELEMENTS = 8 };

struct chains {
    struct product product;
    uint32_t a, b, c; // the first operand of each
    int rounding;
    bool a_is_transposed, b_is_transposed;
};

// For floats, a double holds each product of halves exactly.
static double multiply_add(const struct warp *warp, enum ptx_type type, double a, double b, double c)
{
    struct noise *noise = warp->executor->settings.noise;
    if (type == PTX_F64 && !noise)
        return fma(a, b, c);
    const uint64_t usual = real_pack(type, fma(a, b, c), RN);
    return real_unpack(type, noise ? fma_perturb(noise, type, a, b, c, usual) : usual, 0);
}

static double double_at(const struct warp *warp, const struct step *step, uint32_t index, uint32_t lane)
{
    return REINTERPRET(double, uint64_t, operand(warp, step, index)->wide[lane]);
}

// A tile of doubles is 4 deep.
static const struct step *run_doubles(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct chains *form = step->form;
    const uint32_t tiles_down = step->destination_count / 2;
    union lanes results[MAX_DOUBLE_WORDS];
    if (!require_whole_warp(warp, step, lanes))
        return NULL;
    const uint32_t saved = host_begin_rounding(form->rounding);
    for (uint32_t i = 0; i < step->destination_count; i++)
        FOR_ALL_LANES (lane) {
            const uint32_t row = lane / LINE_LANES, column = lane % LINE_LANES * 2 + i % 2;
            double sum = double_at(warp, step, form->c + i, lane);
            for (uint32_t k = 0; k < form->product.depth; k++) {
                const uint32_t across = k / LINE_LANES, within = k % LINE_LANES;
                sum = multiply_add(
                    warp, PTX_F64,
                    double_at(warp, step, form->a + across * tiles_down + i / 2, row * LINE_LANES + within),
                    double_at(warp, step, form->b + across, column * LINE_LANES + within), sum);
            }
            results[i].wide[lane] = REINTERPRET(uint64_t, double, sum);
        }
    host_end_rounding(saved);
    for (uint32_t i = 0; i < step->destination_count; i++)
        *operand(warp, step, i) = results[i];
    return step + 1;
}

// Volta makes four products at once. Lanes 4q to 4q + 3 have lines 0 to 3 of product q, and the lanes that
// are 16 higher have the rest.
struct place {
    uint32_t lane, element;
};

static uint32_t lane_of_line(uint32_t product, uint32_t line)
{
    return product * 4 + line % 4 + line / 4 * 16;
}

static struct place place_in_factor(uint32_t product, uint32_t line, uint32_t k, bool is_transposed)
{
    return is_transposed ? (struct place){lane_of_line(product, line / 4 * 4 + k), line % 4}
                         : (struct place){lane_of_line(product, line), k};
}

static struct place place_in_sums(uint32_t product, uint32_t row, uint32_t column, enum ptx_type type)
{
    return type == PTX_F16
               ? (struct place){lane_of_line(product, row), column}
               : (struct place){lane_of_line(product, (row & 5) | (column & 2)), (column & 5) | (row & 2)};
}

static double element_of(const struct warp *warp, const struct step *step, uint32_t first, enum ptx_type type,
                         struct place place)
{
    const uint32_t bit = place.element * ptx_type_bits(type);
    return real_unpack(type, operand(warp, step, first + bit / 32)->narrow[place.lane] >> bit % 32, 0);
}

// Later GPUs have no such instruction. This is how ptxas makes up for that.
static double volta_sum(const struct warp *warp, const struct step *step, uint32_t product, uint32_t row,
                        uint32_t column)
{
    const struct chains *form = step->form;
    const enum ptx_type type = form->product.c;
    const uint32_t chain = form->product.d == PTX_F16 ? 2 : VOLTA_DEPTH;
    double sum = element_of(warp, step, form->c, type, place_in_sums(product, row, column, type));
    for (uint32_t first = 0; first < VOLTA_DEPTH; first += chain) {
        double part = chain == VOLTA_DEPTH ? 0.0 : -0.0;
        for (uint32_t k = first; k < first + chain; k++)
            part = multiply_add(warp, PTX_F32,
                                element_of(warp, step, form->a, PTX_F16,
                                           place_in_factor(product, row, k, form->a_is_transposed)),
                                element_of(warp, step, form->b, PTX_F16,
                                           place_in_factor(product, column, k, form->b_is_transposed)),
                                part);
        sum = multiply_add(warp, PTX_F32, part, 1, sum);
    }
    return form->product.d == PTX_F16 ? multiply_add(warp, PTX_F16, sum, 1, -0.0) : sum;
}

static const struct step *run_volta(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const enum ptx_type type = ((const struct chains *)step->form)->product.d;
    union lanes results[VOLTA_ELEMENTS] = {0};
    if (!require_whole_warp(warp, step, lanes))
        return NULL;
    for (uint32_t i = 0; i < WARP_LANES * VOLTA_ELEMENTS; i++) {
        const uint32_t product = i / 64, row = i / 8 % 8, column = i % 8;
        const struct place place = place_in_sums(product, row, column, type);
        const uint32_t bit = place.element * ptx_type_bits(type);
        results[bit / 32].narrow[place.lane] |=
            (uint32_t)real_pack(type, volta_sum(warp, step, product, row, column), RN) << bit % 32;
    }
    for (uint32_t i = 0; i < step->destination_count; i++)
        *operand(warp, step, i) = results[i];
    return step + 1;
}

static void decode_doubles(struct decoder *decoder, struct chains *form, struct dimensions size)
{
    static const char *const names[] = {"rz", "rm", "rp"};
    static const int roundings[] = {FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD, FE_TONEAREST};
    const uint32_t sums = size.m * size.n / WARP_LANES;
    require_form(decoder,
                 (size.m == TILE_LINES || size.m == PANEL_ROWS) && size.k && size.k % LINE_LANES == 0);
    form->rounding = roundings[which_modifier(decoder, names, COUNT_OF(names))];
    add_destinations(decoder, 0, sums, PTX_F64);
    form->a = add_sources(decoder, 1, size.m * size.k / WARP_LANES, PTX_F64);
    form->b = add_sources(decoder, 2, size.n * size.k / WARP_LANES, PTX_F64);
    form->c = add_sources(decoder, 3, sums, PTX_F64);
}

static void decode_volta(struct decoder *decoder, struct chains *form, struct dimensions size)
{
    const char *spelling = decoder->instruction->spelling;
    require_form(decoder, size.m == TILE_LINES);
    form->a_is_transposed = strstr(spelling, ".col.col.") || strstr(spelling, ".col.row.");
    form->b_is_transposed = strstr(spelling, ".row.row.") || strstr(spelling, ".col.row.");
    add_destinations(decoder, 0, VOLTA_ELEMENTS * ptx_type_bits(form->product.d) / 32, PTX_B32);
    form->a = add_sources(decoder, 1, VOLTA_DEPTH / 2, PTX_B32);
    form->b = add_sources(decoder, 2, VOLTA_DEPTH / 2, PTX_B32);
    form->c = add_sources(decoder, 3, VOLTA_ELEMENTS * ptx_type_bits(form->product.c) / 32, PTX_B32);
}

void decode_chains(struct decoder *decoder, const struct product *product)
{
    const struct dimensions size = dimensions_of(decoder->instruction);
    const bool has_doubles = product->d == PTX_F64;
    struct chains form = {.product = *product};
    require_form(decoder, has_only_modifiers(decoder, "mma sync aligned row col rn rz rm rp") &&
                              has_matching_types(product) && size.n == TILE_LINES);
    emit_convergence(decoder, false);
    (has_doubles ? decode_doubles : decode_volta)(decoder, &form, size);
    emit_matrix_step(decoder, (struct step){.run = has_doubles ? run_doubles : run_volta}, &form,
                     sizeof form);
}
