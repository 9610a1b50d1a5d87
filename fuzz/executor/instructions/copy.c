// Asynchronous copies. The destination of cp.async holds poison from the issue until the wait that completes
// it, so a wait that is missing shows. A bulk copy is done at once.
#include "executor/instructions/bounds.h"
#include "executor/instructions/instructions.h"

enum { DESTINATION, SOURCE, BYTES, SOURCE_DISPLACEMENT };

// A step has only one displacement of its own, so the others are operands.
static void addresses_of(uint64_t *addresses, const struct warp *warp, const struct step *step,
                         uint32_t index, uint32_t displacement, enum ptx_space space)
{
    generic_addresses(addresses, warp, step, index, (int64_t)operand(warp, step, displacement)->wide[0],
                      space);
}

// What is not read is zero. A predicate in place of the size says whether to read nothing.
static bool read_source(struct warp *warp, const struct step *step, struct pending_copy *copy)
{
    uint64_t addresses[WARP_LANES];
    union lanes sizes;
    addresses_of(addresses, warp, step, SOURCE, SOURCE_DISPLACEMENT, PTX_GLOBAL);
    FOR_ALL_LANES (lane) {
        const uint64_t given = operand_value(warp, step, BYTES, lane);
        const bool is_switch = operand_shape(warp, step, BYTES) == SHAPE_MASK;
        sizes.narrow[lane] = (uint32_t)(is_switch ? !given * step->number : MIN(given, step->number));
    }
    for (uint32_t rest = copy->lanes; rest;) {
        const uint32_t size = sizes.narrow[first_lane(rest)], lanes = rest & lanes_equal_to(&sizes, size);
        if (size && !access_rows(warp, step, ACCESS_READ, lanes, addresses, copy->data, size, step->number))
            return false;
        rest &= ~lanes;
    }
    return true;
}

static void poison_destination(struct warp *warp, const struct step *step, const struct pending_copy *copy)
{
    struct executor *executor = warp->executor;
    struct access access;
    access_at(&access, warp, step, ACCESS_WRITE, copy->lanes, copy->addresses, step->number);
    while (access_next(&access)) {
        FOR_LANES (lane, access.lanes)
            memset(access_memory(&access, lane), executor->settings.poison, access.width);
        access.changed = access.lanes;
        access_announce(&access);
        FOR_LANES (lane, is_checking(executor) ? access.lanes : 0)
            checkers_unwritten(executor->checkers, access.object, access.offsets[lane], access.width);
    }
}

static const struct step *run_copy(struct warp *warp, const struct step *step, uint32_t lanes)
{
    ARRAY_PUSH(warp->copies, (struct pending_copy){.step = step, .lanes = lanes});
    struct pending_copy *copy = &warp->copies.items[warp->copies.count - 1];
    generic_addresses(copy->addresses, warp, step, DESTINATION, step->value, PTX_SHARED);
    if (read_source(warp, step, copy))
        poison_destination(warp, step, copy);
    return next_step(warp, step);
}

static const struct step *run_commit(struct warp *warp, const struct step *step, uint32_t lanes)
{
    for (size_t i = 0; i < warp->copies.count; i++)
        FOR_LANES (lane, lanes)
            warp->copies.items[i].commits[lane]++;
    return step + 1;
}

// Completes the copies that are at least `number` commits old.
static const struct step *run_wait(struct warp *warp, const struct step *step, uint32_t lanes)
{
    size_t kept = 0;
    for (size_t i = 0; i < warp->copies.count; i++) {
        struct pending_copy *copy = &warp->copies.items[i];
        uint32_t due = 0;
        FOR_LANES (lane, lanes & copy->lanes)
            due |= (uint32_t)(copy->commits[lane] >= step->number) << lane;
        access_rows(warp, copy->step, ACCESS_WRITE, due, copy->addresses, copy->data, copy->step->number,
                    copy->step->number);
        copy->lanes &= ~due;
        if (copy->lanes && kept++ != i)
            warp->copies.items[kept - 1] = *copy;
    }
    warp->copies.count = kept;
    return next_step(warp, step);
}

static const struct step *run_arrival(struct warp *warp, const struct step *step, uint32_t lanes)
{
    uint64_t addresses[WARP_LANES];
    generic_addresses(addresses, warp, step, 0, step->value, step->space);
    FOR_LANES (lane, lanes)
        change_mbarrier(warp, step, lane, addresses[lane],
                        (struct mbarrier_change){.arrivals = (int32_t)step->number});
    return next_step(warp, step);
}

static const struct step *run_bulk_copy(struct warp *warp, const struct step *step, uint32_t lanes)
{
    uint64_t to[WARP_LANES], from[WARP_LANES];
    uint8_t rows[WARP_LANES][WIDEST_ROW];
    generic_addresses(to, warp, step, DESTINATION, step->value, step->space);
    addresses_of(from, warp, step, SOURCE, SOURCE_DISPLACEMENT, step->number);
    for (uint32_t done = 0; lanes; done += WIDEST_ROW) {
        FOR_LANES (lane, lanes)
            lanes &= ~((uint32_t)(done >= operand(warp, step, BYTES)->narrow[lane]) << lane);
        if (!access_rows(warp, step, ACCESS_READ, lanes, from, rows, WIDEST_ROW, WIDEST_ROW) ||
            !access_rows(warp, step, ACCESS_WRITE, lanes, to, rows, WIDEST_ROW, WIDEST_ROW))
            return NULL;
        FOR_ALL_LANES (lane) {
            to[lane] += WIDEST_ROW;
            from[lane] += WIDEST_ROW;
        }
    }
    return step + 1;
}

static const struct step *run_bulk_completion(struct warp *warp, const struct step *step, uint32_t lanes)
{
    uint64_t addresses[WARP_LANES];
    generic_addresses(addresses, warp, step, 0, step->value, PTX_SHARED);
    FOR_LANES (lane, lanes)
        change_mbarrier(
            warp, step, lane, addresses[lane],
            (struct mbarrier_change){.transfer_bytes = -(int32_t)operand(warp, step, 1)->narrow[lane]});
    return next_step(warp, step);
}

static void emit_signal(struct decoder *decoder, struct step step)
{
    step.scope = SCOPE_BLOCK;
    step.semantics = ATOMIC;
    step.element_bytes = sizeof(uint64_t);
    step.releases = true;
    decoder->program->reach = REACH_GRID;
    emit_step(decoder, step);
}

static void emit_transfer(struct decoder *decoder, struct step step, const struct ptx_operand *bytes,
                          enum ptx_type type)
{
    step.value = add_address(decoder, operand_at(decoder, 0));
    const int64_t displacement = add_address(decoder, operand_at(decoder, 1));
    add_source(decoder, bytes, type);
    add_source_register(decoder, constant_register(decoder, (uint64_t)displacement, SHAPE_WIDE));
    emit_step(decoder, step);
}

static void decode_bulk_copy(struct decoder *decoder)
{
    const enum ptx_space to = decoder->instruction->space;
    if (has_modifier(decoder, "commit_group") || has_modifier(decoder, "wait_group") ||
        has_modifier(decoder, "prefetch"))
        return;
    if (!has_modifier(decoder, "global") || has_modifier(decoder, "multicast::cluster"))
        refuse_form(decoder);
    emit_transfer(decoder,
                  (struct step){.run = run_bulk_copy,
                                .space = to,
                                .number = to == PTX_SHARED ? PTX_GLOBAL : PTX_SHARED},
                  operand_at(decoder, 2), PTX_U32);
    if (to == PTX_SHARED) {
        const int64_t displacement = add_address(decoder, operand_at(decoder, 3));
        add_source(decoder, operand_at(decoder, 2), PTX_U32);
        emit_signal(decoder, (struct step){.run = run_bulk_completion, .value = displacement});
    }
}

// cp.async [to], [from], size, followed by an optional size of the source and an optional cache policy.
static void decode_single_copy(struct decoder *decoder)
{
    const struct ptx_operand *size = operand_at(decoder, 2);
    const bool is_partial =
        decoder->instruction->operand_count > 3U + has_modifier(decoder, "L2::cache_hint");
    const struct ptx_operand *source_size = is_partial ? operand_at(decoder, 3) : size;
    const bool is_switch =
        source_size->kind == PTX_OPERAND_REGISTER && source_size->variable->type == PTX_PRED;
    if (size->kind != PTX_OPERAND_INTEGER ||
        (size->value != 4 && size->value != 8 && size->value != WIDEST_ROW))
        refuse_form(decoder);
    emit_transfer(decoder, (struct step){.run = run_copy, .number = (uint32_t)size->value}, source_size,
                  is_switch ? PTX_PRED : PTX_U32);
}

void decode_copy(struct decoder *decoder)
{
    if (has_modifier(decoder, "tensor") || has_modifier(decoder, "reduce")) {
        refuse_form(decoder);
    } else if (has_modifier(decoder, "bulk")) {
        decode_bulk_copy(decoder);
    } else if (has_modifier(decoder, "commit_group")) {
        emit_step(decoder, (struct step){.run = run_commit});
    } else if (has_modifier(decoder, "wait_group")) {
        emit_step(decoder,
                  (struct step){.run = run_wait, .number = (uint32_t)operand_at(decoder, 0)->value + 1});
    } else if (has_modifier(decoder, "wait_all")) {
        emit_step(decoder, (struct step){.run = run_wait});
    } else if (has_modifier(decoder, "mbarrier")) {
        emit_step(decoder, (struct step){.run = run_wait});
        const int64_t displacement = add_address(decoder, operand_at(decoder, 0));
        emit_signal(decoder, (struct step){.run = run_arrival,
                                           .space = decoder->instruction->space,
                                           .value = displacement,
                                           .number = has_modifier(decoder, "noinc")});
    } else {
        decode_single_copy(decoder);
    }
}
