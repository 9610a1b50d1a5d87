// Loads and stores.
#include "executor/instructions/avx512.h"
#include "executor/instructions/bounds.h"
#include "executor/instructions/instructions.h"

// `bytes` is a constant wherever this is inlined.
INLINE void gather(union lanes *restrict to, enum shape shape, const uint8_t *restrict memory,
                   const uint64_t *restrict offsets, uint32_t bytes, bool is_signed)
{
    if (shape == SHAPE_WIDE)
        FOR_ALL_LANES (lane)
            to->wide[lane] = extend(read_element(memory + offsets[lane], bytes), 8 * bytes, is_signed);
    else
        FOR_ALL_LANES (lane)
            to->narrow[lane] =
                (uint32_t)extend(read_element(memory + offsets[lane], bytes), 8 * bytes, is_signed);
}

INLINE void load_all_lanes(union lanes *restrict to, enum shape shape, const struct access *access,
                           const uint8_t *memory)
{
    const struct step *step = access->step;
    const uint32_t bytes = step->element_bytes;
    const bool is_whole_register = bytes == (shape == SHAPE_WIDE ? 8 : 4);
    if (is_whole_register && access->is_contiguous && access->width == bytes)
        read_lanes(to, memory + access->offsets[0], shape);
    else if (is_whole_register && bytes == 4)
        gather(to, SHAPE_NARROW, memory, access->offsets, 4, false);
    else if (is_whole_register)
        gather(to, SHAPE_WIDE, memory, access->offsets, 8, false);
    else if (bytes == 1)
        gather(to, shape, memory, access->offsets, 1, step->is_signed);
    else if (bytes == 2)
        gather(to, shape, memory, access->offsets, 2, step->is_signed);
    else
        gather(to, shape, memory, access->offsets, 4, step->is_signed);
}

INLINE void load_elements(const struct access *access, bool overwrites)
{
    const struct step *step = access->step;
    const uint32_t bytes = step->element_bytes;
    for (uint32_t i = 0; i < step->destination_count; i++) {
        const uint8_t *memory = access->object->memory + i * bytes;
        union lanes *to = operand(access->warp, step, i), loaded;
        const enum shape shape = operand_shape(access->warp, step, i);
        if (lane_count(access->lanes) <= FEW_LANES) {
            if (overwrites)
                fill_lanes(to, shape, 0);
            FOR_LANES (lane, access->lanes)
                set_lane_value(
                    to, shape, lane,
                    extend(read_element(memory + access->offsets[lane], bytes), 8 * bytes, step->is_signed));
            continue;
        }
        load_all_lanes(overwrites ? to : &loaded, shape, access, memory);
        if (!overwrites)
            merge_lanes(to, &loaded, shape, access->lanes);
    }
}

// The checkers hear of a load first, because it may overwrite its own address. `number` is any alignment
// that it needs beyond its width.
VECTOR_FUNCTION(const struct step *, load, (struct warp * warp, const struct step *step, uint32_t lanes),
                (warp, step, lanes))
{
    struct access access;
    access_begin(&access, warp, step, ACCESS_READ, lanes, step->element_bytes * step->destination_count);
    access.alignment = MAX(access.width, step->number);
    while (access_next(&access)) {
        access_announce(&access);
        if (step->scope != SCOPE_NONE) {
            const uint32_t lane = first_lane(access.lanes);
            access_polled(&access, read_element(access_memory(&access, lane), step->element_bytes));
        }
        load_elements(&access, access.lanes == lanes && clears_idle_lanes(warp, step));
    }
    return next_step(warp, step);
}

INLINE uint32_t scatter(const struct access *access, uint8_t *memory, const union lanes *from,
                        enum shape shape, uint32_t bytes)
{
    uint32_t changed = 0;
    FOR_ACCESS_LANES (lane, access)
        changed |=
            (uint32_t)write_element(memory + access->offsets[lane], bytes, lane_value(from, shape, lane))
            << lane;
    return changed;
}

// Returns the lanes that changed memory.
INLINE uint32_t store_words(uint8_t *memory, const union lanes *from, uint32_t lanes)
{
    union lanes held;
    uint32_t changed = 0;
    read_lanes(&held, memory, SHAPE_NARROW);
    FOR_ALL_LANES (lane)
        changed |= (uint32_t)(held.narrow[lane] != from->narrow[lane]) << lane;
    merge_lanes(&held, from, SHAPE_NARROW, lanes);
    write_words(memory, &held);
    return changed & lanes;
}

INLINE void store_elements(struct access *access)
{
    const struct step *step = access->step;
    const uint32_t bytes = step->element_bytes;
    for (uint32_t i = 1; i < step->operand_count; i++) {
        uint8_t *memory = access->object->memory + (i - 1) * bytes;
        const union lanes *from = operand(access->warp, step, i);
        if (bytes == 4 && access->width == 4 && access->is_contiguous)
            access->changed |= store_words(memory + access->offsets[0], from, access->lanes);
        else if (bytes == 4)
            access->changed |= scatter(access, memory, from, SHAPE_NARROW, 4);
        else if (bytes == 8)
            access->changed |= scatter(access, memory, from, SHAPE_WIDE, 8);
        else
            access->changed |= scatter(access, memory, from, SHAPE_NARROW, bytes);
    }
}

VECTOR_FUNCTION(const struct step *, store, (struct warp * warp, const struct step *step, uint32_t lanes),
                (warp, step, lanes))
{
    struct access access;
    access_begin(&access, warp, step, ACCESS_WRITE, lanes, step->element_bytes * (step->operand_count - 1U));
    while (access_next(&access)) {
        store_elements(&access);
        warp->executor->progress += step->scope != SCOPE_NONE && access.changed;
        access_announce(&access);
    }
    return next_step(warp, step);
}

const struct step *run_load(struct warp *warp, const struct step *step, uint32_t lanes)
{
    return load(warp, step, lanes);
}

const struct step *run_store(struct warp *warp, const struct step *step, uint32_t lanes)
{
    return store(warp, step, lanes);
}

void decode_ordering(struct decoder *decoder, struct step *step)
{
    if (has_modifier(decoder, "cta"))
        step->scope = SCOPE_BLOCK;
    if (has_modifier(decoder, "cluster")) {
        step->scope = SCOPE_CLUSTER;
        use_clusters(decoder);
    }
    step->acquires |= has_modifier(decoder, "acquire") || has_modifier(decoder, "acq_rel");
    step->releases |= has_modifier(decoder, "release") || has_modifier(decoder, "acq_rel");
    if (step->acquires || step->releases)
        decoder->program->reach = REACH_GRID;
}

// Libraries use volatile and cache hints as relaxed accesses, for devices from before the memory model.
static enum semantics semantics_of(const struct decoder *decoder)
{
    static const char *const strong[] = {"relaxed", "acquire", "release", "mmio"};
    static const char *const hints[] = {"cg", "cv", "wt"};
    const enum ptx_opcode opcode = decoder->instruction->opcode;
    if (opcode == PTX_OP_ATOM || opcode == PTX_OP_RED)
        return has_modifier(decoder, "cas") ? SWAP : ATOMIC;
    if (has_any_modifier(decoder, strong, COUNT_OF(strong)))
        return STRONG;
    const bool is_volatile = has_modifier(decoder, "volatile");
    if (!is_volatile && !has_any_modifier(decoder, hints, COUNT_OF(hints)))
        return WEAK;
    return ptx_is_library_code(decoder->instruction) ? STRONG : is_volatile ? VOLATILE : CACHE_HINTED;
}

struct step decode_access(struct decoder *decoder, step_function *run)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    struct step step = {.run = run,
                        .space = instruction->space,
                        .semantics = semantics_of(decoder),
                        .element_bytes = (uint8_t)ptx_type_bytes(instruction->types[0]),
                        .is_signed = ptx_type_class(instruction->types[0]) == PTX_SIGNED,
                        .is_library = ptx_is_library_code(instruction)};
    if (step.semantics != WEAK) {
        step.scope = SCOPE_DEVICE;
        decode_ordering(decoder, &step);
    }
    if (!step.element_bytes || step.element_bytes > 8 || instruction->types[0] == PTX_PRED ||
        instruction->vector & (instruction->vector - 1) || has_modifier(decoder, "async") ||
        has_modifier(decoder, "bulk"))
        refuse_form(decoder);
    return step;
}

static const struct step *run_parameter(struct warp *warp, const struct step *step, uint32_t lanes)
{
    (void)lanes;
    const uint64_t bits = read_element(warp->launch->parameters.memory + step->value, step->element_bytes);
    fill_register(warp, step->operands[0], extend(bits, 8U * step->element_bytes, step->is_signed));
    return step + 1;
}

// The place among the kernel's parameters that a load names outright; negative for any other load.
static int64_t parameter_offset(struct decoder *decoder, const struct ptx_operand *address, uint64_t width)
{
    if (address->kind != PTX_OPERAND_ADDRESS || address->items[0].kind != PTX_OPERAND_VARIABLE)
        return -1;
    const struct layout *parameter = kernel_parameter(decoder, address->items[0].variable);
    const uint64_t offset = (uint64_t)address->value + (uint64_t)address->items[0].value;
    if (!parameter || width > parameter->bytes || offset > parameter->bytes - width)
        return -1;
    return (int64_t)(parameter->offset + offset);
}

static uint32_t load_destination(struct decoder *decoder, uint32_t element)
{
    const enum shape least = shape_of(decoder->instruction->types[0]);
    const uint32_t to = named_register(decoder, element_at(operand_at(decoder, 0), element), least);
    if (decoder->program->shapes.items[to] < least)
        refuse_form(decoder);
    return to;
}

static void emit_load(struct decoder *decoder, struct step step, uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++)
        add_destination_register(decoder, load_destination(decoder, i));
    step.value =
        (int64_t)((uint64_t)add_address(decoder, operand_at(decoder, 1)) + first * step.element_bytes);
    step.run = fastest_access(decoder, &step, count);
    emit_step(decoder, step);
}

// The compiler may widen a load past what the program reads, and then says which bytes count. The others may
// lie outside the variable, or belong to another thread, so they are not loaded at all.
static void emit_used_elements(struct decoder *decoder, struct step step)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    for (uint32_t i = 0; i < instruction->vector && i * step.element_bytes < 32; i++) {
        step.number = i ? 0 : instruction->vector * step.element_bytes;
        step.used_bytes = (uint8_t)(instruction->used_bytes_mask >> i * step.element_bytes &
                                    lanes_below(step.element_bytes));
        if (step.used_bytes)
            emit_load(decoder, step, i, 1);
    }
}

void decode_load(struct decoder *decoder)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    struct step step = decode_access(decoder, run_load);
    decoder->program->looks_back |= step.is_library && step.semantics == STRONG && step.space != PTX_SHARED;
    const int64_t offset =
        parameter_offset(decoder, operand_at(decoder, 1), (uint64_t)step.element_bytes * instruction->vector);
    if (offset < 0) {
        if (instruction->used_bytes_mask)
            emit_used_elements(decoder, step);
        else
            emit_load(decoder, step, 0, instruction->vector);
        return;
    }
    step.run = run_parameter;
    for (uint32_t i = 0; i < instruction->vector; i++) {
        const uint32_t to = load_destination(decoder, i);
        step.value = offset + i * step.element_bytes;
        emit_move(decoder, to, invariant_register(decoder, step, decoder->program->shapes.items[to]), 64);
    }
}

void decode_store(struct decoder *decoder)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    if (has_modifier(decoder, "async")) {
        decode_async_store(decoder);
        return;
    }
    struct step step = decode_access(decoder, run_store);
    step.value = add_address(decoder, operand_at(decoder, 0));
    for (uint32_t i = 0; i < instruction->vector; i++)
        add_source(decoder, element_at(operand_at(decoder, 1), i), instruction->types[0]);
    step.run = fastest_access(decoder, &step, instruction->vector);
    emit_step(decoder, step);
}
