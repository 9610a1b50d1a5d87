// A matrix is made of pieces of 16 bytes, in groups of 8 rows. See the PTX ISA, "Canonical Layouts".
#include "executor/matrix/descriptor.h"

#include "executor/matrix/product.h"

#include <string.h>

enum { PIECE_BYTES = 16, GROUP_ROWS = 8, WINDOW_PIECES = 1 << 14 };
enum { MAX_PIECES = MAX_COLUMNS * MAX_LINE_BYTES / PIECE_BYTES };

// Everything is counted in pieces.
struct strides {
    uint32_t start, leading, stride, base_offset;
    uint32_t width;     // of the pattern
    uint32_t pair_bits; // 1 if pieces move in pairs
};

static struct strides strides_of(const struct shared_matrix *matrix)
{
    return (struct strides){.start = matrix->descriptor % WINDOW_PIECES,
                            .leading = (matrix->descriptor >> 16) % WINDOW_PIECES,
                            .stride = (matrix->descriptor >> 32) % WINDOW_PIECES,
                            .base_offset = (matrix->descriptor >> 49) % GROUP_ROWS,
                            .width = matrix->swizzle_bytes / PIECE_BYTES,
                            .pair_bits = matrix->swizzles_pairs};
}

// A row is a line, or in a transposed matrix the elements of all lines at one depth.
INLINE uint32_t place_of(const struct strides *strides, bool is_transposed, uint32_t row, uint32_t piece)
{
    const uint32_t width = strides->width, shift = (uint32_t)__builtin_ctz(width);
    const bool is_exchanged = is_transposed && width == 1;
    const uint32_t down = is_exchanged ? strides->leading : strides->stride;
    const uint32_t across = is_exchanged ? strides->stride : strides->leading;
    const uint32_t group = row << strides->pair_bits >> 3,
                   within = row & ((GROUP_ROWS >> strides->pair_bits) - 1);
    const uint32_t place =
        strides->start + group * down + within * width + (piece >> shift) * across + (piece & (width - 1));
    return (place ^ ((place / GROUP_ROWS - strides->base_offset) << strides->pair_bits & (width - 1))) %
           WINDOW_PIECES;
}

struct pieces {
    uint32_t rows, row_pieces;
    uint32_t lowest, highest;
    uint16_t places[MAX_PIECES];
};

static void find_pieces(struct pieces *pieces, const struct shared_matrix *matrix)
{
    const struct strides strides = strides_of(matrix);
    const bool is_transposed = matrix->is_transposed;
    const uint32_t size = matrix->element_bytes;
    const uint32_t first_row = is_transposed ? 0 : matrix->first_line;
    const uint32_t first_piece = is_transposed ? matrix->first_line * size / PIECE_BYTES : 0;
    pieces->rows = is_transposed ? matrix->line_bytes / size : matrix->lines;
    pieces->row_pieces =
        ((is_transposed ? matrix->lines * size : matrix->line_bytes) + PIECE_BYTES - 1) / PIECE_BYTES;
    pieces->lowest = WINDOW_PIECES;
    pieces->highest = 0;
    for (uint32_t row = 0, i = 0; row < pieces->rows; row++)
        for (uint32_t piece = 0; piece < pieces->row_pieces; piece++) {
            const uint32_t place = place_of(&strides, is_transposed, first_row + row, first_piece + piece);
            pieces->places[i++] = (uint16_t)place;
            pieces->lowest = MIN(pieces->lowest, place);
            pieces->highest = MAX(pieces->highest, place);
        }
}

// Accesses each run of neighbouring pieces at once. All must lie in the object in which the matrix starts.
// Returns the memory of the lowest.
static const uint8_t *access_pieces(struct warp *warp, const struct step *step, uint32_t lane,
                                    struct async *work, const struct pieces *pieces, uint32_t start)
{
    const uint64_t window = descriptor_address(warp, start * PIECE_BYTES) - start * PIECE_BYTES;
    const uint32_t count = (pieces->highest - pieces->lowest) % WINDOW_PIECES + 1;
    const uint8_t *lowest = NULL;
    bool is_read[WINDOW_PIECES + 1];
    memset(is_read, false, count + 1);
    for (uint32_t i = 0; i < pieces->rows * pieces->row_pieces; i++)
        is_read[pieces->places[i] - pieces->lowest] = true;
    for (uint32_t first = 0, end = 0; first < count; first = ++end) {
        while (is_read[end])
            end++;
        if (end == first)
            continue;
        const uint8_t *memory =
            async_access(warp, step, lane, work, ACCESS_READ, window + (pieces->lowest + first) * PIECE_BYTES,
                         (end - first) * PIECE_BYTES);
        if (!memory)
            return NULL;
        lowest = lowest ? lowest : memory;
    }
    return lowest;
}

INLINE void scatter_piece(uint8_t *to, const uint8_t *from, uint32_t count, uint32_t size,
                          uint32_t line_bytes)
{
    for (uint32_t i = 0; i < count; i++)
        memcpy(to + i * line_bytes, from + i * size, size);
}

bool read_shared_matrix(struct warp *warp, const struct step *step, uint32_t lane, struct async *work,
                        const struct shared_matrix *matrix, uint8_t *lines)
{
    struct pieces pieces;
    find_pieces(&pieces, matrix);
    const uint8_t *lowest = access_pieces(warp, step, lane, work, &pieces, strides_of(matrix).start);
    if (!lowest)
        return false;
    const uint32_t size = matrix->element_bytes, piece_lines = PIECE_BYTES / size;
    for (uint32_t row = 0, i = 0; row < pieces.rows; row++)
        for (uint32_t piece = 0; piece < pieces.row_pieces; piece++, i++) {
            const uint8_t *from = lowest + (pieces.places[i] - pieces.lowest) * PIECE_BYTES;
            const uint32_t line = piece * piece_lines, offset = line * matrix->line_bytes + row * size;
            if (!matrix->is_transposed)
                memcpy(lines + i * PIECE_BYTES, from, PIECE_BYTES);
            else if (size == 2)
                scatter_piece(lines + offset, from, PIECE_BYTES / 2, 2, matrix->line_bytes);
            else
                scatter_piece(lines + offset, from, MIN(piece_lines, matrix->lines - line), size,
                              matrix->line_bytes);
        }
    return true;
}
