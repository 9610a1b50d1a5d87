// wgmma: a product of four warps, which goes on until they wait for it.
//
// The arithmetic is done at the issue, once all four have come. The race checker sees the reads of shared
// memory last until the wait, and in_flight.c watches the registers for as long.
#include "base/text.h"
#include "executor/instructions/instructions.h"
#include "executor/matrix/common.h"
#include "executor/matrix/descriptor.h"
#include "executor/matrix/fragments.h"
#include "executor/matrix/in_flight.h"
#include "executor/matrix/matrix.h"
#include "executor/report.h"

enum { GROUP_WARPS = 4, A_LINE_BYTES = 32, A_WORDS = 4 };

struct wgmma {
    struct product product;
    uint32_t columns;
    uint32_t a, b, metadata, adds, c; // the first operand of each
    uint32_t selector;
    bool a_is_shared, a_is_transposed, b_is_transposed;
};

static uint64_t descriptor_of(const struct warp *warp, const struct step *step, uint32_t index)
{
    return operand(warp, step, index)->wide[0];
}

static struct shared_matrix shared_factor(uint64_t descriptor, bool is_transposed)
{
    static const uint8_t swizzles[] = {16, 128, 64, 32};
    return (struct shared_matrix){.descriptor = descriptor,
                                  .swizzle_bytes = swizzles[descriptor >> 62],
                                  .is_transposed = is_transposed,
                                  .element_bytes = sizeof(uint16_t)}; // only these can be transposed
}

static bool read_b(struct warp *warp, const struct step *step, struct async *work, struct panel *panel)
{
    const struct wgmma *form = step->form;
    struct shared_matrix b = shared_factor(descriptor_of(warp, step, form->b), form->b_is_transposed);
    b.lines = panel->columns = form->columns;
    b.line_bytes = b_line_bytes(&form->product);
    return read_shared_matrix(warp, step, 0, work, &b, panel->b);
}

// Each warp reads its own 16 rows, so it need not wait for the others to have written theirs.
static bool read_a(struct warp *warp, const struct step *step, struct async *work, struct panel *panel)
{
    const struct wgmma *form = step->form;
    if (!form->a_is_shared) {
        read_factor(panel->a, fragment_at(warp, step, form->a), PANEL_ROWS, A_LINE_BYTES);
        return true;
    }
    struct shared_matrix a = shared_factor(descriptor_of(warp, step, form->a), form->a_is_transposed);
    a.first_line = warp->index % GROUP_WARPS * PANEL_ROWS;
    a.lines = PANEL_ROWS;
    a.line_bytes = A_LINE_BYTES;
    return read_shared_matrix(warp, step, 0, work, &a, panel->a);
}

static bool multiply_rows(struct warp *warp, const struct step *step, struct async *work, struct panel *panel)
{
    const struct wgmma *form = step->form;
    const struct product *product = &form->product;
    if (!read_a(warp, step, work, panel))
        return false;
    if (operand(warp, step, form->adds)->mask)
        read_sums(panel, fragment_at(warp, step, form->c), product->c, PANEL_ROWS);
    else
        memset(panel->sums, 0, panel->columns * sizeof *panel->sums);
    if (product->is_sparse)
        read_metadata(panel, product, operand(warp, step, form->metadata), form->selector);
    multiply_panel(product, panel, warp->executor->settings.noise);
    write_sums(fragment_at(warp, step, 0), panel, product->d, PANEL_ROWS);
    return true;
}

static step_function run_wgmma;

// NULL unless the warp waits for the rest of its warpgroup.
static const struct step *step_of_waiting(const struct warp *warp)
{
    const bool waits = warp && warp->group_count == 1 && warp->groups->state == GROUP_SPINNING &&
                       warp->groups->step->run == run_wgmma;
    return waits ? warp->groups->step : NULL;
}

static bool is_same_product(const struct warp *warp, const struct step *step, const struct warp *other,
                            const struct step *its_step)
{
    const struct wgmma *form = step->form, *its_form = its_step->form;
    return text_equal(step->instruction->spelling, its_step->instruction->spelling) &&
           descriptor_of(warp, step, form->b) == descriptor_of(other, its_step, its_form->b);
}

// Whether the other warps of the warpgroup have come. It is a fault if one never can.
static bool warpgroup_has_met(struct warp *warp, const struct step *step)
{
    bool has_met = true;
    for (uint32_t i = 1; i < GROUP_WARPS; i++) {
        const uint32_t index = warp->index ^ i;
        const struct warp *other = warp->block->warps[index];
        const struct step *its_step = step_of_waiting(other);
        const bool is_live = has_lane(warp->block->live_warps, index);
        has_met &= its_step != NULL;
        if (is_live && (!its_step || is_same_product(warp, step, other, its_step)))
            continue;
        struct fault *fault = raise_fault(warp, step, 0, FAULT_DIVERGENCE);
        TEXT_SET(fault->detail, "wgmma needs all 4 warps of its warpgroup, and warp %u of the block %s",
                 index,
                 is_live ? "gives another shape or another descriptor of B" : "has exited or does not exist");
        return false;
    }
    return has_met;
}

// Meeting like this orders no memory.
static const struct step *run_wgmma(struct warp *warp, const struct step *step, uint32_t lanes)
{
    if (!require_whole_warp(warp, step, lanes))
        return NULL;
    if (!warpgroup_has_met(warp, step))
        return warp_divert(warp, step, lanes, step, GROUP_SPINNING);
    struct async work = async_begin(warp, 0, ASYNC_WGMMA);
    struct panel panel;
    if (!read_b(warp, step, &work, &panel) || !multiply_rows(warp, step, &work, &panel))
        return NULL;
    for (uint32_t i = 1; i < GROUP_WARPS; i++) {
        struct warp *other = warp->block->warps[warp->index ^ i];
        const struct step *its_step = warp_take_group(other, 0).step;
        if (!multiply_rows(other, its_step, &work, &panel))
            return NULL;
        warp_park(other, its_step + 1, ALL_LANES, GROUP_READY);
        other->state = WARP_RUNNABLE;
    }
    warp->executor->progress++;
    return step + 1;
}

// {, metadata, selector}, scale of D {, scale of A, scale of B} {, A is transposed} {, B is transposed}
static void add_further_operands(struct decoder *decoder, struct wgmma *form)
{
    struct product *product = &form->product;
    size_t index = 3;
    if (product->is_sparse) {
        form->metadata = add_sources(decoder, index++, 1, PTX_B32);
        form->selector = (uint32_t)immediate_at(decoder, index++);
        require_form(decoder, form->selector < selector_count(product));
    }
    form->adds = add_sources(decoder, index++, 1, PTX_PRED);
    if (product->d != PTX_S32) {
        product->a.is_negated = immediate_at(decoder, index++) < 0;
        product->b.is_negated = immediate_at(decoder, index++) < 0;
    }
    if (product->a.bits == 16) {
        form->a_is_transposed = form->a_is_shared && immediate_at(decoder, index++);
        form->b_is_transposed = immediate_at(decoder, index++);
    }
    require_form(decoder, index == decoder->instruction->operand_count);
}

// d, a or its descriptor, b's descriptor, ...
static void decode_product(struct decoder *decoder)
{
    const enum ptx_type *types = decoder->instruction->types;
    const struct dimensions size = dimensions_of(decoder->instruction);
    struct wgmma form = {
        .product = {.a = packed_factor(types[1]),
                    .b = packed_factor(types[2]),
                    .c = types[0],
                    .d = types[0],
                    .depth = size.k,
                    .is_sparse = has_modifier(decoder, "sp"),
                    .saturates = has_modifier(decoder, "satfinite"),
                    .aligned_bits = ptx_type_bits(types[1]) == 8 ? HOPPER_FP8_ALIGNED_BITS : ALIGNED_BITS},
        .columns = size.n,
        .a_is_shared = operand_at(decoder, 1)->kind != PTX_OPERAND_VECTOR};
    const bool has_size = size.m == GROUP_WARPS * PANEL_ROWS && size.n && size.n % TILE_LINES == 0 &&
                          size.n <= MAX_COLUMNS && a_line_bytes(&form.product) == A_LINE_BYTES;
    if (!require_form(decoder, has_only_modifiers(decoder, "mma_async sp sync aligned satfinite and popc") &&
                                   has_matching_types(&form.product) && types[0] != PTX_F64 && has_size))
        return;
    const uint32_t sum_words = fragment_words(PANEL_ROWS * size.n * ptx_type_bits(types[0]));
    add_destinations(decoder, 0, sum_words, PTX_B32);
    form.a = add_sources(decoder, 1, form.a_is_shared ? 1 : A_WORDS, form.a_is_shared ? PTX_B64 : PTX_B32);
    form.b = add_sources(decoder, 2, 1, PTX_B64);
    add_further_operands(decoder, &form);
    form.c = add_sources(decoder, 0, sum_words, PTX_B32);
    emit_matrix_step(decoder, (struct step){.run = run_wgmma, .may_park = true, .space = PTX_SHARED}, &form,
                     sizeof form);
}

static const struct step *run_fence(struct warp *warp, const struct step *step, uint32_t lanes)
{
    (void)lanes;
    in_flight_fence(warp);
    return step + 1;
}

static const struct step *run_commit(struct warp *warp, const struct step *step, uint32_t lanes)
{
    in_flight_commit(warp);
    async_commit(warp, lanes, ASYNC_WGMMA);
    return step + 1;
}

static const struct step *run_wait(struct warp *warp, const struct step *step, uint32_t lanes)
{
    in_flight_wait(warp, step->number);
    async_wait(warp, lanes, ASYNC_WGMMA, step->number);
    return step + 1;
}

void decode_wgmma(struct decoder *decoder)
{
    emit_convergence(decoder, false);
    use_async_proxy(decoder);
    if (has_modifier(decoder, "fence"))
        emit_step(decoder, (struct step){.run = run_fence});
    else if (has_modifier(decoder, "commit_group"))
        emit_step(decoder, (struct step){.run = run_commit});
    else if (has_modifier(decoder, "wait_group"))
        emit_step(decoder, (struct step){.run = run_wait, .number = (uint32_t)immediate_at(decoder, 0)});
    else
        decode_product(decoder);
}
