// tcgen05.alloc, dealloc, ld and st.
#include "executor/matrix/tensor_memory.h"

#include "base/text.h"
#include "executor/instructions/instructions.h"
#include "executor/matrix/common.h"
#include "executor/report.h"

enum { UNIT_COLUMNS = 32, UNITS = TENSOR_COLUMNS / UNIT_COLUMNS, HALF_LANES = 16, MAX_WORDS = 128 };

void add_tensor_memory(struct decoder *decoder)
{
    static const struct ptx_variable memory = {.name = "tensor memory",
                                               .space = PTX_SHARED,
                                               .bytes = TENSOR_LANES * TENSOR_COLUMNS * sizeof(uint32_t)};
    add_source_register(decoder, variable_address_register(decoder, &memory, 0));
}

uint32_t *tensor_access(const struct issue *issue, enum access_kind kind, uint32_t address, uint32_t lanes)
{
    const uint32_t lane = address >> TENSOR_LANE_SHIFT, column = (uint16_t)address;
    if (column >= TENSOR_COLUMNS || !has_lane(issue->warp->block->tensor_units, column / UNIT_COLUMNS) ||
        lane + lanes > TENSOR_LANES || lane % HALF_LANES) {
        TEXT_SET(raise_fault(issue->warp, issue->step, issue->lane, FAULT_OUT_OF_BOUNDS)->detail,
                 "%s of lanes %u to %u in column %u of tensor memory, which the block has not allocated",
                 kind == ACCESS_READ ? "read" : "write", lane, lane + lanes - 1, column);
        return NULL;
    }
    const uint64_t start =
        lane_address(issue->warp, issue->step, issue->step->destination_count, 0, PTX_SHARED);
    return (uint32_t *)async_access(issue->warp, issue->step, issue->lane, &issue->work, kind,
                                    start + (column * TENSOR_LANES + lane) * sizeof(uint32_t),
                                    lanes * sizeof(uint32_t));
}

// The units that an allocation at column 0 would take; 0 after a fault.
static uint32_t units_of(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const uint32_t columns = operand(warp, step, 1)->narrow[0];
    if (!require_whole_warp(warp, step, lanes))
        return 0;
    if (columns >= UNIT_COLUMNS && columns <= TENSOR_COLUMNS && is_power_of_two(columns))
        return lanes_below(columns / UNIT_COLUMNS);
    TEXT_SET(raise_fault(warp, step, 0, FAULT_ASSERT)->detail,
             "%u columns of tensor memory; the number must be a power of two from 32 to 512", columns);
    return 0;
}

static const struct step *run_allocation(struct warp *warp, const struct step *step, uint32_t lanes)
{
    struct block *block = warp->block;
    const uint32_t units = units_of(warp, step, lanes);
    for (uint32_t first = 0; units && first < UNITS; first += lane_count(units)) {
        uint32_t address = first * UNIT_COLUMNS;
        if (block->tensor_units & units << first)
            continue;
        block->tensor_units |= units << first;
        block->tensor_allocation = step;
        access_one(warp, step, 0, ACCESS_WRITE, lane_address(warp, step, 0, 0, step->space), &address,
                   sizeof address);
        return next_step(warp, step);
    }
    return units ? warp_divert(warp, step, lanes, step, GROUP_SPINNING) : NULL;
}

static const struct step *run_deallocation(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const uint32_t address = operand(warp, step, 0)->narrow[0];
    const uint32_t units = units_of(warp, step, lanes) << address / UNIT_COLUMNS % UNITS;
    if (!units)
        return NULL;
    if (address % UNIT_COLUMNS || address >= TENSOR_COLUMNS || units & ~warp->block->tensor_units) {
        TEXT_SET(raise_fault(warp, step, 0, FAULT_FREED)->detail,
                 "tcgen05.dealloc of tensor memory that is not allocated");
        return NULL;
    }
    warp->block->tensor_units &= ~units;
    warp->executor->progress++;
    return step + 1;
}

// alloc [where its address goes], columns; or dealloc address, columns
void decode_tensor_allocation(struct decoder *decoder)
{
    const bool allocates = has_modifier(decoder, "alloc");
    emit_convergence(decoder, true);
    if (allocates)
        add_whole_address(decoder, operand_at(decoder, 0));
    else
        add_sources(decoder, 0, 1, PTX_B32);
    add_sources(decoder, 1, 1, PTX_B32);
    emit_step(decoder, (struct step){.run = allocates ? run_allocation : run_deallocation,
                                     .may_park = true,
                                     .space = decoder->instruction->space});
    emit_convergence(decoder, true);
}

enum transfer_shape { SHAPE_32X32, SHAPE_16X32X2, SHAPE_16X64, SHAPE_16X128, SHAPE_16X256, TRANSFER_SHAPES };

struct transfer {
    enum transfer_shape shape;
    uint32_t words, first_word, address; // the last two are operands
    uint32_t second_half;                // of 16x32bx2: the columns from the first to it
    bool is_packed;                      // two columns give half of a word each
};

// Where a word of a thread lies, from the instruction's address on.
static uint32_t place_of(const struct transfer *form, uint32_t thread, uint32_t word)
{
    const uint32_t line = thread / 4, within = thread % 4, spread = 1 + form->is_packed;
    switch (form->shape) {
    case SHAPE_32X32:
        return tensor_address(0, thread, word * spread);
    case SHAPE_16X32X2:
        return tensor_address(0, thread % HALF_LANES,
                              word * spread + thread / HALF_LANES * form->second_half);
    case SHAPE_16X64:
        return tensor_address(0, line + within % 2 * 8, (word * 2 + within / 2) * spread);
    case SHAPE_16X128:
        return tensor_address(0, line + word % 2 * 8, (word / 2 * 4 + within) * spread);
    default:
        return tensor_address(0, line + word / 2 % 2 * 8, (word / 4 * 8 + within * 2 + word % 2) * spread);
    }
}

static bool is_in_own_quarter(struct warp *warp, const struct step *step, uint32_t address, uint32_t lanes)
{
    const uint32_t own = warp->index % 4 * WARP_LANES, first = address >> TENSOR_LANE_SHIFT;
    if (first >= own && first + lanes <= own + WARP_LANES)
        return true;
    TEXT_SET(raise_fault(warp, step, 0, FAULT_OUT_OF_BOUNDS)->detail,
             "warp %u accesses lanes %u to %u of tensor memory, and can reach only lanes %u to %u",
             warp->index, first, first + lanes - 1, own, own + WARP_LANES - 1);
    return false;
}

// Each column is accessed once, when it is first needed.
struct columns {
    struct issue issue;
    enum access_kind kind;
    uint32_t address, lanes;
    uint32_t *memory[TENSOR_COLUMNS];
};

static uint32_t *word_at(struct columns *columns, uint32_t place)
{
    const uint32_t column = (uint16_t)place;
    uint32_t **memory = &columns->memory[column % TENSOR_COLUMNS];
    if (!*memory || column >= TENSOR_COLUMNS)
        *memory = tensor_access(&columns->issue, columns->kind, columns->address + column, columns->lanes);
    return *memory ? *memory + (place >> TENSOR_LANE_SHIFT) : NULL;
}

static bool move_word(struct columns *columns, uint32_t place, bool is_packed, uint32_t *held)
{
    uint32_t *low = word_at(columns, place), *high = low && is_packed ? word_at(columns, place + 1) : low;
    if (!high)
        return false;
    if (columns->kind == ACCESS_READ) {
        *held = is_packed ? (uint16_t)*low | *high << 16 : *low;
    } else {
        *high = *held >> 16;
        *low = is_packed ? (uint16_t)*held : *held;
    }
    return true;
}

static const struct step *run_transfer(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct transfer *form = step->form;
    const bool loads = step->destination_count;
    struct columns columns = {
        .issue = {warp, step, 0, async_begin(warp, 0, loads ? ASYNC_TENSOR_LOAD : ASYNC_TENSOR_STORE)},
        .kind = loads ? ACCESS_READ : ACCESS_WRITE,
        .address = operand(warp, step, form->address)->narrow[0],
        .lanes = form->shape == SHAPE_32X32 ? WARP_LANES : HALF_LANES};
    if (!require_whole_warp(warp, step, lanes) || !require_uniform(warp, step, form->address, "address") ||
        !is_in_own_quarter(warp, step, columns.address, columns.lanes))
        return NULL;
    for (uint32_t word = 0; word < form->words; word++)
        FOR_ALL_LANES (thread)
            if (!move_word(&columns, place_of(form, thread, word), form->is_packed,
                           &operand(warp, step, form->first_word + word)->narrow[thread]))
                return NULL;
    return step + 1;
}

// ld {words}, [address] {, second half}; or st [address], {second half,} {words}
void decode_tensor_transfer(struct decoder *decoder)
{
    static const char *const shapes[] = {"32x32b", "16x32bx2", "16x64b", "16x128b", "16x256b"};
    const bool loads = has_modifier(decoder, "ld");
    struct transfer form = {.shape = which_modifier(decoder, shapes, TRANSFER_SHAPES),
                            .is_packed = has_modifier(decoder, loads ? "pack::16b" : "unpack::16b")};
    const bool has_halves = form.shape == SHAPE_16X32X2;
    const size_t vector = loads ? 0 : 1 + has_halves;
    form.words = (uint32_t)element_count(operand_at(decoder, vector));
    if (!require_form(decoder, form.shape < TRANSFER_SHAPES && form.words <= MAX_WORDS &&
                                   !has_modifier(decoder, "red")))
        return;
    form.second_half = has_halves ? (uint16_t)immediate_at(decoder, 1 + loads) : 0;
    emit_convergence(decoder, false);
    if (loads)
        add_destinations(decoder, vector, form.words, PTX_B32);
    add_tensor_memory(decoder);
    form.address = decoder->operand_count;
    add_whole_address(decoder, operand_at(decoder, loads));
    form.first_word = loads ? 0 : add_sources(decoder, vector, form.words, PTX_B32);
    emit_matrix_step(decoder, (struct step){.run = run_transfer}, &form, sizeof form);
}
