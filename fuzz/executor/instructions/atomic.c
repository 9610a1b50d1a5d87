// Atomics, fences, and the waits of a dependent launch.
#include "executor/arithmetic/perturbed.h"
#include "executor/instructions/bounds.h"
#include "executor/instructions/instructions.h"

// Under a seeded schedule, one in this many atomics lets other warps run.
enum { PREEMPTION_ODDS = 4 };

// The operands are the results, the address, and then for each element its one or two values.
static bool update_lane(const struct access *access, uint32_t lane, uint64_t *first_old)
{
    const struct step *step = access->step;
    const uint32_t bytes = step->element_bytes, elements = step->destination_count;
    const uint32_t value_count = (step->operand_count - elements - 1U) / elements;
    bool changed = false;
    for (uint32_t i = elements; i-- > 0;) {
        uint8_t *memory = access_memory(access, lane) + i * bytes;
        const uint32_t value = elements + 1 + i * value_count;
        *first_old = read_element(memory, bytes);
        const uint64_t given = operand_value(access->warp, step, value, lane);
        uint64_t updated =
            step->update(*first_old, given, operand_value(access->warp, step, value + value_count - 1, lane));
        struct noise *noise = access->warp->executor->settings.noise;
        if (noise && ptx_has(step->instruction, "add"))
            updated = atomic_perturb(noise, step->instruction->types[0], *first_old, given, updated);
        changed |= write_element(memory, bytes, updated);
        set_operand_value(access->warp, step, i, lane, *first_old);
    }
    return changed;
}

// Works on a copy of the addresses, because a result may overwrite them before the checkers hear of it.
static const struct step *run_atomic(struct warp *warp, const struct step *step, uint32_t lanes)
{
    struct executor *executor = warp->executor;
    const uint64_t progress = executor->progress;
    struct access access;
    access_at(&access, warp, step, ACCESS_ATOMIC, lanes, access.widened.wide,
              step->element_bytes * step->destination_count);
    access.space = step->space;
    generic_addresses(access.widened.wide, warp, step, step->destination_count, step->value, step->space);
    while (access_next(&access)) {
        uint64_t old = 0;
        FOR_ACCESS_LANES (lane, &access)
            access.changed |= (uint32_t)update_lane(&access, lane, &old) << lane;
        if (access.changed != access.lanes)
            access_polled(&access, old);
        executor->progress += access.changed != 0;
        access_announce(&access);
    }
    if (has_faulted(executor) || !executor->settings.schedule || executor->progress == progress ||
        random_below(&executor->random, PREEMPTION_ODDS))
        return next_step(warp, step);
    warp->state = WARP_STALLED;
    return warp_divert(warp, step, lanes, step + 1, GROUP_READY);
}

void decode_atomic(struct decoder *decoder)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    const enum ptx_type type = instruction->types[0];
    const size_t address = instruction->opcode == PTX_OP_ATOM;
    if (has_modifier(decoder, "async")) {
        decode_async_store(decoder);
        return;
    }
    struct step step = decode_access(decoder, run_atomic);
    step.may_park = true;
    step.checks_guess = step.semantics == SWAP;
    step.update = atomic_decode(instruction);
    if (!step.update)
        refuse_form(decoder);

    for (uint32_t i = 0; i < instruction->vector; i++)
        add_destination(decoder, address ? element_at(operand_at(decoder, 0), i) : &SINK_OPERAND, type);
    step.value = add_address(decoder, operand_at(decoder, address));
    for (uint32_t i = 0; i < instruction->vector; i++)
        add_source(decoder, element_at(operand_at(decoder, address + 1), i), type);
    if (has_modifier(decoder, "cas"))
        add_source(decoder, operand_at(decoder, address + 2), type);
    emit_step(decoder, step);
}

// A fence makes the compiler read memory again, so a loop around one may be waiting with plain loads.
static const struct step *run_fence(struct warp *warp, const struct step *step, uint32_t lanes)
{
    warp_polled(warp, 0);
    if (is_checking(warp->executor))
        checkers_fence(warp, step, lanes);
    return step + 1;
}

static const struct step *run_proxy_fence(struct warp *warp, const struct step *step, uint32_t lanes)
{
    if (is_checking(warp->executor) && warp->launch->program->uses_async_proxy)
        checkers_proxy_fence(warp, lanes, step->space);
    return step + 1;
}

// A fence that is restricted to some accesses, such as fence.mbarrier_init, counts for all. The fences of
// tensor maps release and acquire too, and it is the acquire that makes a map visible.
void decode_fence(struct decoder *decoder)
{
    const bool is_for_maps = has_modifier(decoder, "tensormap::generic");
    const bool is_restricted = has_modifier(decoder, "async::generic");
    if (has_modifier(decoder, "async") || is_restricted)
        emit_step(decoder, (struct step){.run = run_proxy_fence,
                                         .space = is_restricted ? PTX_SHARED : decoder->instruction->space});
    if (has_modifier(decoder, "proxy") && !is_for_maps)
        return;
    struct step step = {.run = run_fence,
                        .scope = SCOPE_DEVICE,
                        .acquires = !has_modifier(decoder, "release"),
                        .releases = !has_modifier(decoder, "acquire")};
    decode_ordering(decoder, &step);
    emit_step(decoder, step);
    if (is_for_maps && step.acquires)
        emit_step(decoder, (struct step){.run = run_proxy_fence, .space = PTX_GLOBAL});
}

// The kernel before has already ended, so only the checkers care.
static const struct step *run_dependency(struct warp *warp, const struct step *step, uint32_t lanes)
{
    if (is_checking(warp->executor) && step->number)
        checkers_await_prerequisites(warp, lanes);
    else if (is_checking(warp->executor))
        checkers_launch_dependents(warp);
    return step + 1;
}

void decode_dependency(struct decoder *decoder)
{
    emit_step(decoder, (struct step){.run = run_dependency, .number = has_modifier(decoder, "wait")});
}
