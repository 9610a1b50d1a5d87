#include "executor/matrix/fragments.h"

#include <string.h>

INLINE uint32_t *words_of(struct fragment fragment, uint32_t index)
{
    return fragment.registers[fragment.operands[index]].narrow;
}

void read_factor(uint8_t *lines, struct fragment fragment, uint32_t count, uint32_t line_bytes)
{
    uint32_t index = 0;
    for (uint32_t byte = 0; byte < line_bytes; byte += TILE_LINE_BYTES)
        for (uint32_t top = 0; top < count; top += TILE_LINES, index++)
            for (uint32_t line = 0; line < TILE_LINES; line++)
                memcpy(lines + (top + line) * line_bytes + byte,
                       words_of(fragment, index) + line * LINE_LANES, TILE_LINE_BYTES);
}

// A pair of halves shares a register.
VECTOR_FUNCTION(void, read_tile,
                (uint32_t(*restrict sums)[PANEL_ROWS], uint32_t top, const uint32_t *even,
                 const uint32_t *odd),
                (sums, top, even, odd))
{
    const uint32_t shift = even == odd ? 16 : 0;
    for (size_t row = 0; row < TILE_LINES; row++)
        for (size_t pair = 0; pair < LINE_LANES; pair++) {
            sums[2 * pair][top + row] = even[row * LINE_LANES + pair];
            sums[2 * pair + 1][top + row] = odd[row * LINE_LANES + pair] >> shift;
        }
}

void read_sums(struct panel *panel, struct fragment fragment, enum ptx_type type, uint32_t rows)
{
    const uint32_t tile_words = ptx_type_bytes(type) / 2;
    uint32_t index = 0;
    for (uint32_t column = 0; column < panel->columns; column += TILE_LINES)
        for (uint32_t top = 0; top < rows; top += TILE_LINES, index += tile_words)
            read_tile(panel->sums + column, top, words_of(fragment, index),
                      words_of(fragment, index + tile_words - 1));
}

VECTOR_FUNCTION(void, write_word, (uint32_t *restrict word, const uint32_t *sums, bool is_paired),
                (word, sums, is_paired))
{
    for (size_t row = 0; row < TILE_LINES; row++)
        for (size_t pair = 0; pair < LINE_LANES; pair++)
            word[row * LINE_LANES + pair] = sums[2 * pair * PANEL_ROWS + row];
    for (size_t row = 0; is_paired && row < TILE_LINES; row++)
        for (size_t pair = 0; pair < LINE_LANES; pair++)
            word[row * LINE_LANES + pair] |= sums[(2 * pair + 1) * PANEL_ROWS + row] << 16;
}

void write_sums(struct fragment fragment, const struct panel *panel, enum ptx_type type, uint32_t rows)
{
    const uint32_t tile_words = ptx_type_bytes(type) / 2, *sums = (const uint32_t *)panel->sums;
    uint32_t index = 0;
    for (uint32_t column = 0; column < panel->columns; column += TILE_LINES)
        for (uint32_t top = 0; top < rows; top += TILE_LINES)
            for (uint32_t i = 0; i < tile_words; i++)
                write_word(words_of(fragment, index++), sums + (column + i) * PANEL_ROWS + top,
                           tile_words == 1);
}

// For one line of one of A's tiles.
static uint32_t metadata_bits(const struct product *product)
{
    return 2 * 8 * TILE_LINE_BYTES / sparse_unit_bits(product);
}

static uint32_t tile_count(const struct product *product)
{
    return PANEL_ROWS / TILE_LINES * a_line_bytes(product) / TILE_LINE_BYTES;
}

uint32_t selector_count(const struct product *product)
{
    return LINE_LANES * 32 / (tile_count(product) * metadata_bits(product));
}

// The four lanes of a line have 128 bits, in which the metadata of the tiles lies in their order.
void read_metadata(struct panel *panel, const struct product *product, const union lanes *from,
                   uint32_t selector)
{
    const uint32_t bits = metadata_bits(product), tiles = tile_count(product);
    memset(panel->metadata, 0, sizeof panel->metadata);
    for (uint32_t tile = 0; tile < tiles; tile++)
        for (uint32_t line = 0; line < TILE_LINES; line++) {
            const uint32_t bit = (selector * tiles + tile) * bits;
            const uint64_t part = extend(from->narrow[line * LINE_LANES + bit / 32] >> bit % 32, bits, false);
            panel->metadata[tile % 2 * TILE_LINES + line] |= part << tile / 2 * bits;
        }
}
