#include "executor/interpreter.h"

#include "executor/checkers/checkers.h"
#include "executor/instructions/instructions.h"
#include "executor/native/native.h"

#include <stdlib.h>

// Makes the earliest ready group the active one; NULL if none is ready.
static const struct step *activate_group(struct warp *warp)
{
    const struct step *const end = warp->launch->program->end;
    const struct step *earliest = end, *rejoin = end;
    uint32_t chosen = 0;
    for (uint32_t i = 0; i < warp->group_count; i++) {
        const struct step *step = warp->groups[i].step;
        if (warp->groups[i].state != GROUP_READY)
            continue;
        rejoin = MIN(rejoin, MAX(step, earliest));
        if (step < earliest) {
            earliest = step;
            chosen = i;
        }
    }
    warp->rejoin = rejoin;
    if (earliest == end)
        return NULL;
    warp->active = warp_take_group(warp, chosen).lanes;
    warp->convergence = warp->active == warp->live ? NEVER_DIRECT : DIRECT_IF_CONVERGED;
    return earliest;
}

// Returns as a step_function does, at the latest once the lanes reach others, or native code should take
// over.
__attribute__((noinline)) static const struct step *interpret(struct warp *warp, const struct step *step,
                                                              enum coverage coverage)
{
    const struct program *program = warp->launch->program;
    struct native_version *native = &program->native->versions[coverage];
    union lanes *const registers = warp->registers;
    const struct step *const rejoin = warp->rejoin;
    const uint8_t convergence = warp->convergence;
    int64_t patience = native->patience;
    for (; step && step < rejoin && (patience > 0 || !step->begins_stretch); patience--) {
        if (step->directness > convergence) {
            step->compute(step->operation, registers, step->operands);
            step++;
        } else {
            const uint32_t lanes = warp->active & (registers[step->guard].mask ^ step->guard_flip);
            step = lanes ? step->run(warp, step, lanes) : step + 1;
        }
    }
    native->patience = patience;
    if (patience <= 0)
        native_compile(program, warp->executor, coverage);
    return step;
}

// Returns the warp that has run last.
INLINE struct warp *run_group(struct warp *warp, const struct step *step)
{
    const struct block *block = warp->block;
    warp->resume = NULL;
    while (step && step < warp->rejoin) {
        const enum coverage coverage = coverage_of(warp->active);
        const uint8_t *code = warp->native->versions[coverage].code;
        step = code ? native_run(code, coverage, warp, step) : interpret(warp, step, coverage);
        warp = block->running;
    }
    if (step)
        warp_park(warp, step, warp->active, GROUP_READY);
    return warp;
}

static bool has_group(const struct warp *warp, enum group_state state)
{
    for (uint32_t i = 0; i < warp->group_count; i++)
        if (warp->groups[i].state == state)
            return true;
    return false;
}

// No lane is ready: finds what the warp is waiting for.
static void settle(struct warp *warp)
{
    const bool at_collective = has_group(warp, GROUP_AT_COLLECTIVE);
    if (at_collective && complete_collective(warp))
        return;
    if (has_group(warp, GROUP_SPINNING))
        warp->state = WARP_STALLED;
    else if (at_collective)
        report_stuck_collective(warp);
    else
        arrive_at_barrier(warp);
}

static void wake_spinning_groups(struct warp *warp)
{
    for (uint32_t i = warp->group_count; i-- > 0;)
        if (warp->groups[i].state == GROUP_SPINNING) {
            const struct group group = warp_take_group(warp, i);
            warp_park(warp, group.step, group.lanes, GROUP_READY);
        }
}

void warp_run(struct block *block)
{
    struct warp *warp = block->running;
    wake_spinning_groups(warp);
    do {
        const struct step *step = warp->resume ? warp->resume : activate_group(warp);
        if (step)
            warp = run_group(warp, step);
        else
            settle(warp);
    } while (warp->live && is_runnable(warp) && !has_faulted(warp->executor));
}

static void prepare_registers(struct warp *warp, struct launch *launch)
{
    const struct program *program = launch->program;
    warp->prepared_launch = launch->number;
    warp->launch = launch;
    warp->steps = program->steps.items;
    warp->native = program->native;
    warp->shapes = program->shapes.items;
    warp->registers = reserve_memory(warp->registers, &warp->register_capacity,
                                     program->shapes.count * sizeof *warp->registers);
    warp->registers[TRUE_REGISTER].mask = ALL_LANES;
    for (int i = 0; i < INDEX_REGISTER_COUNT; i++)
        if (program->index_registers[i])
            fill_register(warp, program->index_registers[i], 0);
    for (size_t i = 0; i < program->prologue.count; i++) {
        const struct step *step = &program->prologue.items[i];
        if (step->compute)
            step->compute(step->operation, warp->registers, step->operands);
        else
            step->run(warp, step, ALL_LANES);
    }
}

struct warp *warp_start(struct executor *executor, struct launch *launch, struct block *block, uint32_t index)
{
    struct warp *warp = executor->spare_warps.count
                            ? executor->spare_warps.items[--executor->spare_warps.count]
                            : memory_allocate(1, sizeof *warp);
    warp->executor = executor;
    if (warp->prepared_launch != launch->number)
        prepare_registers(warp, launch);
    warp->block = block;
    warp->index = index;
    warp->first_thread = block->first_thread + index * WARP_LANES;
    warp->live = lanes_below(block->thread_count - index * WARP_LANES);
    warp->lane_flip = executor->settings.schedule ? random_next(&executor->random) % WARP_LANES : 0;
    warp->state = WARP_RUNNABLE;
    warp->active = warp->live;
    warp->convergence = NEVER_DIRECT;
    warp->resume = warp->steps + kernel_routine(launch->program)->entry;
    warp->rejoin = launch->program->end;
    warp->group_count = 0;
    warp->in_flight = (struct in_flight){.marks = warp->in_flight.marks};
    warp->in_flight.marks.count = 0;
    warp->copies.count = 0;
    warp->arrived_lanes = warp->released_lanes = warp->cluster_arrivals = warp->cluster_waits = 0;
    warp->failed_wait = NULL;
    memset(&warp->turns, 0, offsetof(struct turns, spent));

    fill_index_registers(warp);
    for (size_t i = 0; i < launch->program->unset_registers.count; i++)
        fill_register(warp, launch->program->unset_registers.items[i], poison_word(executor));
    if (is_checking(executor))
        checkers_begin_warp(warp);
    enter_kernel(warp);
    return warp;
}

void warp_destroy(struct warp *warp)
{
    release_levels(warp);
    free(warp->allocas.items);
    free(warp->copies.items);
    free(warp->in_flight.marks.items);
    free(warp->registers);
    free(warp->order);
    free(warp);
}
