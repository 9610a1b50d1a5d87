// ldmatrix, stmatrix and movmatrix, for 8 x 8 matrices of 16-bit elements. Each of the first 8 lanes a matrix
// gives the address of a row, and each lane holds two neighbouring elements of every matrix.
#include "base/text.h"
#include "executor/instructions/bounds.h"
#include "executor/instructions/instructions.h"
#include "executor/matrix/common.h"
#include "executor/matrix/matrix.h"

enum { ROWS = 8, ELEMENT_BYTES = 2 };

struct matrix_access {
    bool is_transposed;
    uint32_t narrow_bits; // or 0
};

static uint8_t *element_of(uint8_t rows[WARP_LANES][WIDEST_ROW], uint32_t matrix, uint32_t lane,
                           uint32_t half, bool is_transposed)
{
    const uint32_t row = lane / 4, column = lane % 4 * 2 + half;
    return &rows[matrix * ROWS + (is_transposed ? column : row)]
                [(is_transposed ? row : column) * ELEMENT_BYTES];
}

static const struct step *run_matrix_access(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct matrix_access *form = step->form;
    const bool loads = step->destination_count;
    const uint32_t matrices = step->operand_count - 1U, row_lanes = lanes & lanes_below(matrices * ROWS);
    uint64_t addresses[WARP_LANES];
    uint8_t rows[WARP_LANES][WIDEST_ROW];
    memset(rows, warp->executor->settings.poison, sizeof rows);
    generic_addresses(addresses, warp, step, step->destination_count, step->value, step->space);
    if (loads && !access_rows(warp, step, ACCESS_READ, row_lanes, addresses, rows, WIDEST_ROW, WIDEST_ROW))
        return NULL;
    FOR_LANES (lane, form->narrow_bits ? row_lanes : 0)
        spread_elements(rows[lane], form->narrow_bits);
    for (uint32_t matrix = 0; matrix < matrices; matrix++)
        FOR_LANES (lane, lanes)
            for (uint32_t half = 0; half < 2; half++) {
                uint8_t *held =
                    (uint8_t *)&operand(warp, step, matrix + !loads)->narrow[lane] + half * ELEMENT_BYTES;
                uint8_t *stored = element_of(rows, matrix, lane, half, form->is_transposed);
                memcpy(loads ? held : stored, loads ? stored : held, ELEMENT_BYTES);
            }
    if (!loads)
        access_rows(warp, step, ACCESS_WRITE, row_lanes, addresses, rows, WIDEST_ROW, WIDEST_ROW);
    return next_step(warp, step);
}

// The warp acts as one, so its lanes meet on both sides.
void decode_matrix_access(struct decoder *decoder)
{
    const bool loads = decoder->instruction->opcode == PTX_OP_LDMATRIX;
    const struct ptx_operand *matrices = operand_at(decoder, !loads);
    const struct matrix_access form = {.is_transposed = has_modifier(decoder, "trans"),
                                       .narrow_bits = has_modifier(decoder, "b4x16_p64")   ? 4
                                                      : has_modifier(decoder, "b6x16_p32") ? 6
                                                                                           : 0};
    require_form(decoder, has_modifier(decoder, form.narrow_bits ? "m8n16" : "m8n8") &&
                              element_count(matrices) <= WARP_LANES / ROWS);

    emit_convergence(decoder, true);
    for (size_t i = 0; loads && i < element_count(matrices); i++)
        add_destination(decoder, element_at(matrices, i), PTX_B32);
    const int64_t displacement = add_address(decoder, operand_at(decoder, loads));
    for (size_t i = 0; !loads && i < element_count(matrices); i++)
        add_source(decoder, element_at(matrices, i), PTX_B32);
    emit_matrix_step(
        decoder,
        (struct step){.run = run_matrix_access, .space = decoder->instruction->space, .value = displacement},
        &form, sizeof form);
    emit_convergence(decoder, true);
}

static const struct step *run_transposition(struct warp *warp, const struct step *step, uint32_t lanes)
{
    uint16_t from[ROWS][ROWS], to[ROWS][ROWS];
    if (!require_whole_warp(warp, step, lanes))
        return NULL;
    memcpy(from, operand(warp, step, 1)->narrow, sizeof from);
    for (uint32_t row = 0; row < ROWS; row++)
        for (uint32_t column = 0; column < ROWS; column++)
            to[row][column] = from[column][row];
    memcpy(operand(warp, step, 0)->narrow, to, sizeof to);
    return step + 1;
}

void decode_movmatrix(struct decoder *decoder)
{
    require_form(decoder,
                 text_equal(decoder->instruction->spelling, "movmatrix.sync.aligned.m8n8.trans.b16"));
    emit_convergence(decoder, false);
    add_destinations(decoder, 0, 1, PTX_B32);
    add_sources(decoder, 1, 1, PTX_B32);
    emit_step(decoder, (struct step){.run = run_transposition});
}
