// tcgen05: Blackwell's products, which one thread issues, and whose sums are in tensor memory. They follow
// the PTX manual, and have not been compared with hardware.
#include "base/text.h"
#include "executor/arithmetic/real.h"
#include "executor/instructions/instructions.h"
#include "executor/matrix/common.h"
#include "executor/matrix/descriptor.h"
#include "executor/matrix/matrix.h"
#include "executor/matrix/tensor_memory.h"
#include "executor/report.h"

enum { LINE_BYTES = 32, LINE_WORDS = LINE_BYTES / 4, PIECE_BYTES = 16, MASK_WORDS = TENSOR_LANES / 32 };
enum { MEMORY, D, A, B, DESCRIPTOR, ADDS, A_SCALES, B_SCALES, MASK = A_SCALES };

static const struct kind {
    const char *name;
    enum ptx_type factors[8]; // by their number in the instruction descriptor
    uint8_t bits;
} KINDS[] = {
    {"kind::f16", {PTX_F16, PTX_BF16}, 16},
    {"kind::tf32", {[2] = PTX_TF32}, 32},
    {"kind::i8", {PTX_U8, PTX_S8}, 8},
    {"kind::f8f6f4", {PTX_E4M3, PTX_E5M2, [3] = PTX_E2M3, PTX_E3M2, PTX_E2M1}, 8},
    {"kind::mxf8f6f4", {PTX_E4M3, PTX_E5M2, [3] = PTX_E2M3, PTX_E3M2, PTX_E2M1}, 8},
    {"kind::mxf4", {[1] = PTX_E2M1}, 4},
    {"kind::mxf4nvf4", {[1] = PTX_E2M1}, 4},
};

struct tcgen05 {
    const struct kind *kind;
    bool a_is_shared, has_mask;
    uint8_t scale_count;
    uint32_t halvings; // of the sums, before the product is added
};

// A product, with what its instruction descriptor says.
struct multiplication {
    struct issue issue;
    const struct tcgen05 *form;
    uint32_t descriptor, rows;
    struct product product;
    struct panel panel;
};

static uint32_t field(uint64_t descriptor, uint32_t first_bit, uint32_t bits)
{
    return (uint32_t)low_bits(descriptor >> first_bit, bits);
}

static uint64_t given(const struct issue *issue, uint32_t index)
{
    return operand_value(issue->warp, issue->step, index, issue->lane);
}

static bool refuse_descriptor(const struct issue *issue, const char *which, uint64_t descriptor)
{
    TEXT_SET(raise_fault(issue->warp, issue->step, issue->lane, FAULT_ASSERT)->detail,
             "the %s descriptor 0x%llx is not valid for %s", which, (unsigned long long)descriptor,
             issue->step->instruction->spelling);
    return false;
}

// See the PTX ISA, "Instruction descriptor".
static bool read_descriptor(struct multiplication *job)
{
    static const enum ptx_type sums[] = {PTX_F16, PTX_F32, PTX_S32, PTX_NO_TYPE};
    const struct kind *kind = job->form->kind;
    const uint32_t bits = job->descriptor = (uint32_t)given(&job->issue, DESCRIPTOR);
    const enum ptx_type type = job->form->scale_count ? PTX_F32 : sums[field(bits, 4, 2)];
    job->product = (struct product){
        .a = {kind->factors[field(bits, 7, 3)], kind->bits, .is_negated = field(bits, 13, 1)},
        .b = {kind->factors[field(bits, 10, 3)], kind->bits, .is_negated = field(bits, 14, 1)},
        .c = type,
        .d = type,
        .depth = 8 * LINE_BYTES / kind->bits,
        .saturates = field(bits, 3, 1),
        .aligned_bits = ALIGNED_BITS,
        .scale_count = job->form->scale_count,
        .scale_type = field(bits, 23, 1) ? PTX_UE8M0 : PTX_UE4M3};
    if (!job->form->a_is_shared && kind->bits == 8)
        job->product.a.shift = byte_factor(job->product.a.type).shift;
    job->rows = field(bits, 24, 5) * PANEL_ROWS;
    job->panel.columns = field(bits, 17, 6) * 8;
    const bool has_size = (job->rows == TENSOR_LANES || job->rows == TENSOR_LANES / 2) &&
                          job->panel.columns && job->panel.columns <= MAX_COLUMNS;
    return (has_size && has_matching_types(&job->product) && !field(bits, 2, 1)) ||
           refuse_descriptor(&job->issue, "instruction", bits);
}

static bool read_shared(struct issue *issue, struct shared_matrix matrix, uint8_t *lines)
{
    static const uint8_t swizzles[8] = {16, 128, 128, 0, 64, 0, 32, 0};
    matrix.swizzle_bytes = swizzles[matrix.descriptor >> 61];
    matrix.swizzles_pairs = matrix.descriptor >> 61 == 1;
    if (!matrix.swizzle_bytes)
        return refuse_descriptor(issue, "matrix", matrix.descriptor);
    return read_shared_matrix(issue->warp, issue->step, issue->lane, &issue->work, &matrix, lines);
}

// Where formats may mix, each 16 narrow elements are followed by padding.
static bool read_shared_factor(struct multiplication *job, uint32_t index, uint32_t first, uint32_t count,
                               uint8_t *lines)
{
    const struct factor *factor = index == A ? &job->product.a : &job->product.b;
    const struct shared_matrix matrix = {.descriptor = given(&job->issue, index),
                                         .is_transposed = field(job->descriptor, index == A ? 15 : 16, 1),
                                         .element_bytes = MAX(factor->bits / 8, 1),
                                         .first_line = first,
                                         .lines = count,
                                         .line_bytes = LINE_BYTES};
    if (!read_shared(&job->issue, matrix, lines))
        return false;
    for (uint32_t byte = 0; ptx_type_bits(factor->type) < factor->bits && byte < count * LINE_BYTES;
         byte += PIECE_BYTES)
        spread_elements(lines + byte, ptx_type_bits(factor->type));
    return true;
}

// With 64 rows, each quarter of the lanes holds only 16.
static uint32_t panel_address(const struct multiplication *job, uint32_t index, uint32_t row, uint32_t column)
{
    return tensor_address((uint32_t)given(&job->issue, index), row * TENSOR_LANES / job->rows, column);
}

static bool read_a(struct multiplication *job, uint32_t top)
{
    if (job->form->a_is_shared)
        return read_shared_factor(job, A, top, PANEL_ROWS, job->panel.a);
    for (uint32_t word = 0; word < LINE_WORDS; word++) {
        const uint32_t *column =
            tensor_access(&job->issue, ACCESS_READ, panel_address(job, A, top, word), PANEL_ROWS);
        if (!column)
            return false;
        for (uint32_t row = 0; row < PANEL_ROWS; row++)
            memcpy(job->panel.a + row * LINE_BYTES + word * sizeof *column, &column[row], sizeof *column);
    }
    return true;
}

// The scales of 32 lines share a column, of which each quarter of the lanes has a copy.
static bool read_scales(struct multiplication *job, uint32_t index, uint32_t first, uint32_t count,
                        uint8_t (*scales)[MAX_SCALES])
{
    const uint32_t byte = field(job->descriptor, index == A_SCALES ? 29 : 4, 2);
    // Some compilers keep that byte in the address too, and the hardware ignores it there.
    const uint32_t base = field(given(&job->issue, index), 0, 30);
    for (uint32_t done = 0; done < count; done += PANEL_ROWS) {
        const uint32_t line = first + done;
        const uint32_t *words =
            tensor_access(&job->issue, ACCESS_READ, tensor_address(base, line % 32, line / 32), PANEL_ROWS);
        if (!words)
            return false;
        for (uint32_t i = 0; i < PANEL_ROWS; i++)
            memcpy(scales[done + i], &(uint32_t){words[i] >> 8 * byte}, MAX_SCALES);
    }
    return true;
}

static bool read_sums(struct multiplication *job, uint32_t top)
{
    const enum ptx_type type = job->product.c;
    memset(job->panel.sums, 0, job->panel.columns * sizeof *job->panel.sums);
    for (uint32_t column = 0; given(&job->issue, ADDS) && column < job->panel.columns; column++) {
        const uint32_t *held =
            tensor_access(&job->issue, ACCESS_READ, panel_address(job, D, top, column), PANEL_ROWS);
        uint32_t *sums = job->panel.sums[column];
        if (!held)
            return false;
        memcpy(sums, held, sizeof *job->panel.sums);
        for (uint32_t row = 0; job->form->halvings && row < PANEL_ROWS; row++)
            sums[row] =
                (uint32_t)real_pack(type, real_unpack(type, sums[row], 0) / (1 << job->form->halvings), RZ);
    }
    return true;
}

static bool write_sums(struct multiplication *job, uint32_t top)
{
    const uint32_t lane = (panel_address(job, D, top, 0) >> TENSOR_LANE_SHIFT) % TENSOR_LANES;
    const uint32_t spared =
        job->form->has_mask ? (uint32_t)given(&job->issue, MASK + lane / 32) >> lane % 32 : 0;
    for (uint32_t column = 0; column < job->panel.columns; column++) {
        uint32_t *held =
            tensor_access(&job->issue, ACCESS_WRITE, panel_address(job, D, top, column), PANEL_ROWS);
        if (!held)
            return false;
        FOR_LANES (row, ~spared & lanes_below(PANEL_ROWS))
            held[row] = job->panel.sums[column][row];
    }
    return true;
}

static bool multiply(struct multiplication *job)
{
    struct panel *panel = &job->panel;
    if (!read_descriptor(job) || !read_shared_factor(job, B, 0, panel->columns, panel->b) ||
        (job->form->scale_count && !read_scales(job, B_SCALES, 0, panel->columns, panel->b_scales)))
        return false;
    for (uint32_t top = 0; top < job->rows; top += PANEL_ROWS) {
        if (!read_a(job, top) || !read_sums(job, top) ||
            (job->form->scale_count && !read_scales(job, A_SCALES, top, PANEL_ROWS, panel->a_scales)))
            return false;
        multiply_panel(&job->product, panel, job->issue.warp->executor->settings.noise);
        if (!write_sums(job, top))
            return false;
    }
    return true;
}

static const struct step *run_product(struct warp *warp, const struct step *step, uint32_t lanes)
{
    struct multiplication job;
    job.form = step->form;
    FOR_LANES (lane, lanes) {
        job.issue = (struct issue){warp, step, lane, async_begin(warp, lane, ASYNC_TCGEN05)};
        if (!multiply(&job))
            return NULL;
    }
    return step + 1;
}

static const struct kind *kind_of(const struct decoder *decoder)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (has_modifier(decoder, KINDS[i].name))
            return &KINDS[i];
    return NULL;
}

// [d], [a] or its descriptor, b's descriptor, the instruction's descriptor, {{mask} | [a's scales], [b's
// scales],} whether to add {, halvings}
static void decode_product(struct decoder *decoder)
{
    struct tcgen05 form = {.kind = kind_of(decoder),
                           .a_is_shared = operand_at(decoder, 1)->kind != PTX_OPERAND_ADDRESS,
                           .has_mask = operand_at(decoder, 4)->kind == PTX_OPERAND_VECTOR};
    // sm_103 has a depth of 96 for 4 bits, which shows only in the descriptor.
    if (!require_form(decoder,
                      form.kind &&
                          (form.kind->bits > 4 || decoder->routine->function->module->target != 103) &&
                          !has_modifier(decoder, "sp") && !has_modifier(decoder, "ws") &&
                          !has_modifier(decoder, "ashift")))
        return;
    form.scale_count = scale_count_of(decoder, form.kind->bits);
    const size_t adds = form.scale_count ? 6 : 4 + form.has_mask;
    if (adds + 1 < decoder->instruction->operand_count)
        form.halvings = (uint32_t)immediate_at(decoder, adds + 1) % 16;
    add_tensor_memory(decoder);
    add_whole_address(decoder, operand_at(decoder, 0));
    if (form.a_is_shared)
        add_sources(decoder, 1, 1, PTX_B64);
    else
        add_whole_address(decoder, operand_at(decoder, 1));
    add_sources(decoder, 2, 1, PTX_B64);
    add_sources(decoder, 3, 1, PTX_B32);
    add_sources(decoder, adds, 1, PTX_PRED);
    for (size_t i = 4; form.scale_count && i < adds; i++)
        add_whole_address(decoder, operand_at(decoder, i));
    if (form.has_mask)
        add_sources(decoder, 4, MASK_WORDS, PTX_B32);
    emit_matrix_step(decoder, (struct step){.run = run_product}, &form, sizeof form);
}

// Fewer than 128 lines are repeated until they fill the lanes.
static bool copy(struct issue *issue, struct shared_matrix matrix)
{
    uint32_t words[TENSOR_LANES * LINE_WORDS];
    const uint32_t line_words = matrix.line_bytes / sizeof *words;
    matrix.descriptor = given(issue, A);
    if (!read_shared(issue, matrix, (uint8_t *)words))
        return false;
    for (uint32_t word = 0; word < line_words; word++) {
        uint32_t *column = tensor_access(issue, ACCESS_WRITE, (uint32_t)given(issue, D) + word, TENSOR_LANES);
        if (!column)
            return false;
        for (uint32_t lane = 0; lane < TENSOR_LANES; lane++)
            column[lane] = words[lane % matrix.lines * line_words + word];
    }
    return true;
}

static const struct step *run_copy(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct shared_matrix *matrix = step->form;
    FOR_LANES (lane, lanes)
        if (!copy(&(struct issue){warp, step, lane, async_begin(warp, lane, ASYNC_TCGEN05)}, *matrix))
            return NULL;
    return step + 1;
}

// cp [to], descriptor
static void decode_copy_to_tensor_memory(struct decoder *decoder)
{
    const struct shared_matrix matrix = {
        .lines = has_modifier(decoder, "32x128b") ? WARP_LANES : TENSOR_LANES,
        .line_bytes = has_modifier(decoder, "128x256b") ? LINE_BYTES : PIECE_BYTES,
        .element_bytes = 1};
    require_form(decoder, has_only_modifiers(decoder, "cp cta_group::1 128x256b 128x128b 32x128b warpx4"));
    add_tensor_memory(decoder);
    add_whole_address(decoder, operand_at(decoder, 0));
    add_sources(decoder, 1, 1, PTX_B64);
    emit_matrix_step(decoder, (struct step){.run = run_copy}, &matrix, sizeof matrix);
}

// Only the low half of a generic address counts, and Triton gives no more.
static const struct step *run_commit(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes)
        if (!has_faulted(warp->executor))
            async_arrive(warp, step, lane, ASYNC_TCGEN05, lane_address(warp, step, 0, lane, PTX_SHARED));
    return next_step(warp, step);
}

static void decode_commit(struct decoder *decoder)
{
    require_form(decoder, !has_modifier(decoder, "multicast::cluster"));
    add_whole_address(decoder, operand_at(decoder, 0));
    emit_step(decoder, (struct step){.run = run_commit, .space = PTX_SHARED});
}

static const struct step *run_wait(struct warp *warp, const struct step *step, uint32_t lanes)
{
    async_commit(warp, lanes, step->number);
    async_wait(warp, lanes, step->number, 0);
    return step + 1;
}

static void decode_wait(struct decoder *decoder)
{
    emit_convergence(decoder, false);
    emit_step(decoder, (struct step){.run = run_wait,
                                     .number = has_modifier(decoder, "wait::ld") ? ASYNC_TENSOR_LOAD
                                                                                 : ASYNC_TENSOR_STORE});
}

void decode_tcgen05(struct decoder *decoder)
{
    static const struct {
        const char *name;
        instruction_decoder *decode;
    } operations[] = {
        {"alloc", decode_tensor_allocation},
        {"dealloc", decode_tensor_allocation},
        {"ld", decode_tensor_transfer},
        {"st", decode_tensor_transfer},
        {"wait::ld", decode_wait},
        {"wait::st", decode_wait},
        {"mma", decode_product},
        {"cp", decode_copy_to_tensor_memory},
        {"commit", decode_commit},
        {"relinquish_alloc_permit", decode_hint},
        {"fence::before_thread_sync", decode_hint},
        {"fence::after_thread_sync", decode_hint},
    };
    size_t found = 0;
    while (found < COUNT_OF(operations) && !has_modifier(decoder, operations[found].name))
        found++;
    use_async_proxy(decoder);
    if (require_form(decoder, found < COUNT_OF(operations) && !has_modifier(decoder, "cta_group::2")))
        operations[found].decode(decoder);
}
