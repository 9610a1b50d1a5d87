// wmma.load and wmma.store. The manual leaves open which lane holds which element; here they lie as on GPUs
// since Ampere, because kernels rely on that.
#include "executor/instructions/bounds.h"
#include "executor/instructions/instructions.h"
#include "executor/matrix/matrix.h"
#include "executor/matrix/mma.h"

enum { MAX_TILE_BYTES = 1024, MAX_WORDS = 8 };

struct transfer {
    struct ptx_tile tile;
    uint32_t address, stride, fragment; // operands
    uint32_t words, word_bytes;
    uint32_t element_bytes;           // or 1 for smaller elements
    uint32_t piece_bytes;             // so many of a word lie together in memory, up to 4
    uint16_t offsets[MAX_TILE_BYTES]; // by word, lane and piece: where that lies in a tile without gaps
};

// The lanes share the rows out among themselves.
static bool access_tile(struct warp *warp, const struct step *step, enum access_kind kind, uint8_t *bytes)
{
    const struct transfer *form = step->form;
    const struct ptx_tile *tile = &form->tile;
    const uint32_t width = tile->alignment, row_pieces = tile->row_bytes / width,
                   count = tile->rows * row_pieces;
    const int64_t stride =
        (int32_t)operand(warp, step, form->stride)->narrow[0] * (int64_t)tile->element_bits / 8;
    uint64_t starts[WARP_LANES], addresses[WARP_LANES] = {0};
    uint8_t pieces[WARP_LANES][WIDEST_ROW];
    generic_addresses(starts, warp, step, form->address, step->value, step->space);
    for (uint32_t first = 0; first < count; first += WARP_LANES, bytes += WARP_LANES * width) {
        const uint32_t lanes = lanes_below(count - first);
        FOR_LANES (lane, lanes) {
            const uint32_t piece = first + lane;
            addresses[lane] =
                starts[0] + (uint64_t)(piece / row_pieces * stride) + piece % row_pieces * width;
            if (kind == ACCESS_WRITE)
                memcpy(pieces[lane], bytes + lane * width, width);
        }
        if (!access_rows(warp, step, kind, lanes, addresses, pieces, width, width))
            return false;
        FOR_LANES (lane, kind == ACCESS_READ ? lanes : 0)
            memcpy(bytes + lane * width, pieces[lane], width);
    }
    return true;
}

// Between the fragment and a tile without gaps. `size` is a constant wherever this is inlined.
INLINE void move_pieces(const struct warp *warp, const struct step *step, uint8_t *restrict tile,
                        uint32_t size)
{
    const struct transfer *form = step->form;
    const uint32_t count = WARP_LANES * form->word_bytes / size;
    for (uint32_t word = 0; word < form->words; word++) {
        const uint16_t *restrict offsets = form->offsets + word * count;
        uint8_t *restrict held = (uint8_t *)operand(warp, step, form->fragment + word);
        if (step->destination_count)
            for (size_t i = 0; i < count; i++)
                memcpy(held + i * size, tile + offsets[i], size);
        else
            for (size_t i = 0; i < count; i++)
                memcpy(tile + offsets[i], held + i * size, size);
    }
}

static const struct step *run_transfer(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct transfer *form = step->form;
    const bool loads = step->destination_count;
    uint8_t tile[MAX_TILE_BYTES];
    if (!require_whole_warp(warp, step, lanes) || !require_uniform(warp, step, form->address, "pointer") ||
        !require_uniform(warp, step, form->stride, "stride") ||
        (loads && !access_tile(warp, step, ACCESS_READ, tile)))
        return NULL;
    if (form->piece_bytes == 1)
        move_pieces(warp, step, tile, 1);
    else if (form->piece_bytes == 2)
        move_pieces(warp, step, tile, 2);
    else
        move_pieces(warp, step, tile, 4);
    return loads || access_tile(warp, step, ACCESS_WRITE, tile) ? step + 1 : NULL;
}

// A fragment, in the terms of fragments.h.
struct arrangement {
    uint32_t lines, line_bytes;
    uint32_t block_lines; // tiles go down this far before they go across
    uint32_t lane_bytes;  // of one tile
    bool is_transposed;   // in memory
};

static struct arrangement arrangement_of(const struct decoder *decoder, const struct transfer *form)
{
    const struct dimensions size = dimensions_of(decoder->instruction);
    const bool is_a = has_modifier(decoder, "a"), is_b = has_modifier(decoder, "b"), is_factor = is_a || is_b;
    const bool lines_are_columns = is_b || (!is_a && wmma_is_transposed(size));
    const uint32_t lines = lines_are_columns ? size.n : size.m;
    return (struct arrangement){
        .lines = lines,
        .line_bytes = form->tile.rows * form->tile.row_bytes / lines,
        .block_lines = lines_are_columns == wmma_is_transposed(size) ? MIN(lines, PANEL_ROWS) : TILE_LINES,
        .lane_bytes = is_factor ? form->word_bytes : 2 * form->element_bytes,
        .is_transposed = lines_are_columns == has_modifier(decoder, "row")};
}

// Where one of the bytes that a lane holds lies in the tile.
static uint16_t offset_of(const struct arrangement *fragment, uint32_t element_bytes, uint32_t lane,
                          uint32_t held)
{
    const uint32_t tile = held / fragment->lane_bytes, down = fragment->block_lines / TILE_LINES;
    const uint32_t across = fragment->line_bytes / (LINE_LANES * fragment->lane_bytes);
    const uint32_t line =
        (tile / (down * across) * fragment->block_lines + tile % down * TILE_LINES + lane / LINE_LANES) %
        fragment->lines;
    const uint32_t byte = (tile / down % across * LINE_LANES + lane % LINE_LANES) * fragment->lane_bytes +
                          held % fragment->lane_bytes;
    const uint32_t within = byte % element_bytes;
    return (uint16_t)(fragment->is_transposed
                          ? (byte - within) * fragment->lines + line * element_bytes + within
                          : line * fragment->line_bytes + byte);
}

static void lay_out(struct transfer *form, const struct arrangement *fragment)
{
    uint16_t *offset = form->offsets;
    form->piece_bytes = fragment->is_transposed ? MIN(form->element_bytes, 4) : 4;
    for (uint32_t word = 0; word < form->words; word++)
        FOR_ALL_LANES (lane)
            for (uint32_t byte = 0; byte < form->word_bytes; byte += form->piece_bytes)
                *offset++ = offset_of(fragment, form->element_bytes, lane, word * form->word_bytes + byte);
}

// load {fragment}, [address] {, stride}, or store [address], {fragment} {, stride}
static void decode_transfer(struct decoder *decoder)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    const enum ptx_type type = instruction->types[0], word = type == PTX_F64 ? PTX_F64 : PTX_B32;
    const bool loads = has_modifier(decoder, "load"),
               is_factor = has_modifier(decoder, "a") || has_modifier(decoder, "b");
    struct transfer form = {.word_bytes = ptx_type_bytes(word), .element_bytes = ptx_type_bytes(type)};
    if (!require_form(decoder,
                      ptx_tile_of(instruction, &form.tile) && wmma_has_size(dimensions_of(instruction)) &&
                          has_only_modifiers(
                              decoder, "load store a b c d sync aligned row col global shared shared::cta")))
        return;
    const struct arrangement fragment = arrangement_of(decoder, &form);
    form.words = is_factor && type == PTX_F16
                     ? MAX_WORDS
                     : fragment.lines * fragment.line_bytes / WARP_LANES / form.word_bytes;
    if (!require_form(decoder, form.words * form.word_bytes * WARP_LANES <= MAX_TILE_BYTES &&
                                   fragment.line_bytes &&
                                   fragment.lines * fragment.line_bytes <= MAX_TILE_BYTES &&
                                   fragment.line_bytes % (LINE_LANES * fragment.lane_bytes) == 0))
        return;
    lay_out(&form, &fragment);

    emit_convergence(decoder, true);
    if (loads)
        add_destinations(decoder, 0, form.words, word);
    form.address = decoder->operand_count;
    const int64_t displacement = add_address(decoder, operand_at(decoder, loads));
    form.fragment = loads ? 0 : add_sources(decoder, 1, form.words, word);
    const struct ptx_operand dense = {.kind = PTX_OPERAND_INTEGER,
                                      .value = form.tile.row_bytes * 8 / form.tile.element_bits};
    form.stride = decoder->operand_count;
    add_source(decoder, instruction->operand_count > 2 ? operand_at(decoder, 2) : &dense, PTX_B32);
    emit_matrix_step(decoder,
                     (struct step){.run = run_transfer, .space = instruction->space, .value = displacement},
                     &form, sizeof form);
    emit_convergence(decoder, true);
}

void decode_wmma(struct decoder *decoder)
{
    (has_modifier(decoder, "mma") ? decode_wmma_product : decode_transfer)(decoder);
}
