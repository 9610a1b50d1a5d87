// cp.async. Its destination holds poison from the issue until the wait that completes it, so a wait that is
// missing shows even without full checks.
#include "executor/instructions/async.h"
#include "executor/instructions/instructions.h"

// A step has only one displacement of its own, so the other is an operand.
enum { DESTINATION, SOURCE, BYTES, SOURCE_DISPLACEMENT };

// What is not read is zero. A predicate in place of the size says whether to read nothing.
static bool read_source(struct warp *warp, const struct step *step, struct pending_copy *copy)
{
    uint64_t addresses[WARP_LANES];
    union lanes sizes;
    generic_addresses(addresses, warp, step, SOURCE,
                      (int64_t)operand(warp, step, SOURCE_DISPLACEMENT)->wide[0], PTX_GLOBAL);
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

// With poison, unless the work lands.
static void write_destination(struct warp *warp, const struct pending_copy *copy, uint32_t lanes,
                              const struct async *work)
{
    struct access access;
    access_at(&access, warp, copy->step, ACCESS_WRITE, lanes, copy->addresses, copy->step->number);
    access.async = work;
    while (access_next(&access)) {
        FOR_LANES (lane, access.lanes)
            if (work->lands)
                memcpy(access_memory(&access, lane), copy->data[lane], access.width);
            else
                memset(access_memory(&access, lane), warp->executor->settings.poison, access.width);
        access.changed = access.lanes;
        access_announce(&access);
    }
}

static const struct step *run_copy(struct warp *warp, const struct step *step, uint32_t lanes)
{
    ARRAY_PUSH(warp->copies, (struct pending_copy){.step = step, .lanes = lanes});
    struct pending_copy *copy = &warp->copies.items[warp->copies.count - 1];
    generic_addresses(copy->addresses, warp, step, DESTINATION, step->value, PTX_SHARED);
    if (read_source(warp, step, copy))
        write_destination(warp, copy, lanes, &(struct async){ASYNC_COPY, .number = ASYNC_ENDLESS});
    return next_step(warp, step);
}

static const struct step *run_commit(struct warp *warp, const struct step *step, uint32_t lanes)
{
    for (size_t i = 0; i < warp->copies.count; i++)
        FOR_LANES (lane, lanes)
            warp->copies.items[i].commits[lane]++;
    async_commit(warp, lanes, ASYNC_COPY);
    return step + 1;
}

// Of the copies that are at least so many commits old.
static void land(struct warp *warp, uint32_t lanes, uint32_t commits, struct async work)
{
    size_t kept = 0;
    work.lands = true;
    for (size_t i = 0; i < warp->copies.count; i++) {
        struct pending_copy *copy = &warp->copies.items[i];
        uint32_t due = 0;
        FOR_LANES (lane, lanes & copy->lanes)
            due |= (uint32_t)(copy->commits[lane] >= commits) << lane;
        write_destination(warp, copy, due, &work);
        copy->lanes &= ~due;
        if (copy->lanes && kept++ != i)
            warp->copies.items[kept - 1] = *copy;
    }
    warp->copies.count = kept;
}

// `number` groups may stay pending.
static const struct step *run_wait(struct warp *warp, const struct step *step, uint32_t lanes)
{
    land(warp, lanes, step->number + 1, (struct async){ASYNC_COPY, .number = ASYNC_ENDED});
    async_wait(warp, lanes, ASYNC_COPY, step->number);
    return next_step(warp, step);
}

// Without .noinc, which `number` stands for, the arrival only makes up for one more that is expected.
static const struct step *run_arrival(struct warp *warp, const struct step *step, uint32_t lanes)
{
    uint64_t addresses[WARP_LANES];
    generic_addresses(addresses, warp, step, 0, step->value, step->space);
    FOR_LANES (lane, lanes) {
        land(warp, 1U << lane, 0, async_begin_on(warp, step, 1U << lane, ASYNC_COPY, addresses[lane]));
        if (step->number)
            async_arrive(warp, step, lane, ASYNC_NONE, addresses[lane]);
        else
            async_complete(warp, step, lane, addresses[lane], 0);
    }
    return next_step(warp, step);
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
    const int64_t to = add_address(decoder, operand_at(decoder, 0)),
                  from = add_address(decoder, operand_at(decoder, 1));
    add_source(decoder, source_size, is_switch ? PTX_PRED : PTX_U32);
    add_source_register(decoder, constant_register(decoder, (uint64_t)from, SHAPE_WIDE));
    emit_step(decoder, (struct step){.run = run_copy, .number = (uint32_t)size->value, .value = to});
}

void decode_copy(struct decoder *decoder)
{
    if (has_modifier(decoder, "bulk")) {
        decode_bulk(decoder);
    } else if (has_modifier(decoder, "commit_group")) {
        emit_step(decoder, (struct step){.run = run_commit});
    } else if (has_modifier(decoder, "wait_group")) {
        emit_step(decoder, (struct step){.run = run_wait, .number = (uint32_t)operand_at(decoder, 0)->value});
    } else if (has_modifier(decoder, "wait_all")) {
        emit_step(decoder, (struct step){.run = run_commit});
        emit_step(decoder, (struct step){.run = run_wait});
    } else if (has_modifier(decoder, "mbarrier")) {
        const int64_t displacement = add_address(decoder, operand_at(decoder, 0));
        decoder->program->reach = REACH_GRID;
        decoder->program->signals_copies = true;
        emit_step(decoder, (struct step){.run = run_arrival,
                                         .space = decoder->instruction->space,
                                         .value = displacement,
                                         .number = has_modifier(decoder, "noinc")});
    } else {
        decode_single_copy(decoder);
    }
}
