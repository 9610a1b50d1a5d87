// mma, mma.sp and wmma.mma: products whose matrices are all in the registers of one warp.
#include "executor/matrix/mma.h"

#include "executor/instructions/instructions.h"
#include "executor/matrix/chains.h"
#include "executor/matrix/matrix.h"

#include <string.h>

enum { MAX_PANELS = 2 };
enum { SCALE_DATA, SCALE_BYTE, SCALE_LANE, SCALE_OPERANDS };

struct mma {
    struct product product;
    uint32_t panels, rows, columns;     // rows of each panel
    uint32_t a, b, c, metadata, scales; // the first operand of each
    uint32_t selector;
};

// Each line takes its scales from one of its four lanes. A panel's lower rows take theirs from the next.
static void read_scales(uint8_t (*scales)[MAX_SCALES], uint32_t lines, const struct warp *warp,
                        const struct step *step, uint32_t first)
{
    const uint32_t byte = operand(warp, step, first + SCALE_BYTE)->narrow[0] % MAX_SCALES;
    const uint32_t lane = operand(warp, step, first + SCALE_LANE)->narrow[0] * (lines / TILE_LINES);
    for (uint32_t line = 0; line < lines; line++) {
        const uint32_t giver = line % TILE_LINES * LINE_LANES + (lane + line / TILE_LINES) % LINE_LANES;
        const uint32_t word = operand(warp, step, first + SCALE_DATA)->narrow[giver] >> 8 * byte;
        memcpy(scales[line], &word, sizeof word);
    }
}

static uint32_t sum_words(const struct mma *mma, enum ptx_type type)
{
    return fragment_words(mma->rows * mma->columns * ptx_type_bits(type));
}

static void read_panel(struct panel *panel, const struct warp *warp, const struct step *step, uint32_t index)
{
    const struct mma *mma = step->form;
    const struct product *product = &mma->product;
    const uint32_t a_bytes = a_line_bytes(product), b_bytes = b_line_bytes(product);
    panel->columns = mma->columns;
    if (mma->rows < PANEL_ROWS) {
        memset(panel->a, 0, sizeof panel->a);
        memset(panel->sums, 0, mma->columns * sizeof *panel->sums);
    }
    read_factor(panel->a, fragment_at(warp, step, mma->a + index * fragment_words(8 * mma->rows * a_bytes)),
                mma->rows, a_bytes);
    for (uint32_t column = 0; column < mma->columns; column += TILE_LINES)
        read_factor(panel->b + column * b_bytes,
                    fragment_at(warp, step, mma->b + fragment_words(8 * column * b_bytes)), TILE_LINES,
                    b_bytes);
    read_sums(panel, fragment_at(warp, step, mma->c + index * sum_words(mma, product->c)), product->c,
              mma->rows);
    if (product->is_sparse)
        read_metadata(panel, product, operand(warp, step, mma->metadata), mma->selector);
    if (product->scale_count) {
        read_scales(panel->a_scales, PANEL_ROWS, warp, step, mma->scales);
        read_scales(panel->b_scales, TILE_LINES, warp, step, mma->scales + SCALE_OPERANDS);
    }
}

static const struct step *run_mma(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct mma *mma = step->form;
    struct panel panels[MAX_PANELS];
    if (!require_whole_warp(warp, step, lanes))
        return NULL;
    for (uint32_t i = 0; i < mma->panels; i++)
        read_panel(&panels[i], warp, step, i);
    for (uint32_t i = 0; i < mma->panels; i++) {
        multiply_panel(&mma->product, &panels[i], warp->executor->settings.noise);
        write_sums(fragment_at(warp, step, i * sum_words(mma, mma->product.d)), &panels[i], mma->product.d,
                   mma->rows);
    }
    return step + 1;
}

// The instruction's types are those of D, A, B and C.
static struct product product_of(const struct decoder *decoder, const enum ptx_type *types)
{
    return (struct product){.d = types[0],
                            .a = packed_factor(types[1]),
                            .b = packed_factor(types[2]),
                            .c = types[3],
                            .depth = dimensions_of(decoder->instruction).k,
                            .saturates = has_modifier(decoder, "satfinite"),
                            .xors = has_modifier(decoder, "xor"),
                            .aligned_bits = ALIGNED_BITS};
}

static bool has_usual_depth(const struct product *product)
{
    const uint32_t bits = (product->depth >> product->is_sparse) * product->a.bits;
    return has_matching_types(product) && (bits == 8 * TILE_LINE_BYTES || bits == 16 * TILE_LINE_BYTES);
}

static void add_matrices(struct decoder *decoder, struct mma *mma, uint32_t a_words, uint32_t b_words)
{
    emit_convergence(decoder, false);
    add_destinations(decoder, 0, mma->panels * sum_words(mma, mma->product.d), PTX_B32);
    mma->a = add_sources(decoder, 1, a_words, PTX_B32);
    mma->b = add_sources(decoder, 2, b_words, PTX_B32);
    mma->c = add_sources(decoder, 3, mma->panels * sum_words(mma, mma->product.c),
                         mma->product.c == PTX_F32 ? PTX_F32 : PTX_B32);
}

static void decode_kind(struct decoder *decoder, struct product *product)
{
    if (has_modifier(decoder, "kind::f8f6f4") || has_modifier(decoder, "kind::mxf8f6f4")) {
        product->a = byte_factor(product->a.type);
        product->b = byte_factor(product->b.type);
    } else if (product->a.bits == 8 && product->d != PTX_S32) {
        product->widens = true;
        product->run = 2;
    }
    product->scale_count = scale_count_of(decoder, product->a.bits);
    product->scale_type = has_modifier(decoder, "ue4m3") ? PTX_UE4M3 : PTX_UE8M0;
}

// d, a, b, c {, metadata, selector} {, a's scales, {byte, lane}, b's scales, {byte, lane}}
static void add_further_operands(struct decoder *decoder, struct mma *mma)
{
    size_t index = 4;
    if (mma->product.is_sparse) {
        mma->metadata = add_sources(decoder, index++, 1, PTX_B32);
        mma->selector = (uint32_t)immediate_at(decoder, index++);
        require_form(decoder, mma->selector < selector_count(&mma->product));
    }
    mma->scales = decoder->operand_count;
    for (int i = 0; mma->product.scale_count && i < 2; i++) {
        add_sources(decoder, index++, 1, PTX_B32);
        add_sources(decoder, index++, 2, PTX_U16);
    }
    require_form(decoder, index == decoder->instruction->operand_count);
}

void decode_mma(struct decoder *decoder)
{
    const struct dimensions size = dimensions_of(decoder->instruction);
    struct mma mma = {.product = product_of(decoder, decoder->instruction->types),
                      .panels = 1,
                      .rows = size.m,
                      .columns = size.n};
    struct product *product = &mma.product;
    if (product->a.type == PTX_F64 || (product->a.type == PTX_F16 && size.k == 4)) {
        decode_chains(decoder, product);
        return;
    }
    product->is_sparse = has_modifier(decoder, "sp") || has_modifier(decoder, "sp::ordered_metadata");
    decode_kind(decoder, product);
    const bool is_known =
        has_only_modifiers(decoder, "sp sp::ordered_metadata sync aligned row col satfinite and xor popc "
                                    "kind::f8f6f4 kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4 block_scale "
                                    "scale_vec::1X scale_vec::2X scale_vec::4X ue8m0 ue4m3") &&
        strstr(decoder->instruction->spelling, ".row.col.");
    const bool has_size =
        size.n == TILE_LINES &&
        (size.m == PANEL_ROWS || (size.m == TILE_LINES && product->d == PTX_S32 && !product->is_sparse));
    if (!require_form(decoder, is_known && has_size && has_usual_depth(product)))
        return;
    add_matrices(decoder, &mma, fragment_words(8 * size.m * a_line_bytes(product)),
                 fragment_words(8 * size.n * b_line_bytes(product)));
    add_further_operands(decoder, &mma);
    emit_matrix_step(decoder, (struct step){.run = run_mma}, &mma, sizeof mma);
}

// Where the factors are halves, the instruction names only D and C.
void decode_wmma_product(struct decoder *decoder)
{
    const enum ptx_type *types = decoder->instruction->types;
    const enum ptx_type of_halves[] = {types[0], PTX_F16, PTX_F16, types[1]};
    const struct dimensions size = dimensions_of(decoder->instruction);
    const bool is_transposed = wmma_is_transposed(size);
    struct mma mma = {.product = product_of(decoder, types[2] ? types : of_halves),
                      .panels = MAX(size.m, size.n) > PANEL_ROWS ? MAX_PANELS : 1,
                      .rows = MIN(MAX(size.m, size.n), PANEL_ROWS),
                      .columns = MIN(size.m, size.n)};
    struct product *product = &mma.product;
    if (product->a.type == PTX_F64) {
        decode_chains(decoder, product);
        return;
    }
    if (!require_form(decoder,
                      has_only_modifiers(decoder, "mma sync aligned row col satfinite and xor popc") &&
                          wmma_has_size(size) && has_usual_depth(product) &&
                          product->a.type == product->b.type))
        return;
    product->run = product->a.type == PTX_TF32 ? size.k / 2 : 0;
    add_matrices(decoder, &mma, wmma_factor_words(product->a.type, size.m, size.k),
                 wmma_factor_words(product->b.type, size.n, size.k));
    if (is_transposed) {
        const uint32_t first = mma.a;
        mma.a = mma.b;
        mma.b = first;
    }
    emit_matrix_step(decoder, (struct step){.run = run_mma}, &mma, sizeof mma);
}
