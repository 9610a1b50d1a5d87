// Blocks, or clusters of them, run one at a time, each to its end. Only while those that have started are all
// waiting are more let in, up to as many as a device would hold.
#include "executor/grid.h"

#include "base/text.h"
#include "executor/checkers/checkers.h"
#include "executor/instructions/instructions.h"
#include "executor/interpreter.h"
#include "executor/native/native.h"
#include "executor/report.h"

#include <assert.h>
#include <stdlib.h>

enum {
    // A device starts blocks roughly in order, and look-back scans depend on it. So the order is only
    // shuffled among as many as are sure to be resident together.
    SHUFFLED_BLOCKS = 128,
    // Rounds for each resident block, before busy ones that never end are joined by another.
    WAITING_ROUND_LIMIT = 64,
    MOST_INTERLEAVED_BLOCKS = 4,
    EARLY_BLOCKS = 16,
    TRACED_LAST_BLOCKS = 2,
    KEPT_SPARES = MOST_INTERLEAVED_BLOCKS * WARPS_A_BLOCK,
};

struct grid {
    struct executor *executor;
    struct launch *launch;
    uint32_t block_threads;
    uint64_t cluster_count, started;
    uint64_t early_count, wanted_count; // so many of the last clusters go first, and so many run in all
    uint64_t least_resident, most_resident;
    uint32_t stride, rotation; // of the shuffle
    uint64_t waiting_rounds, idle_rounds;
    uint64_t earlier_hash; // of the latest idle round that was looked at
};

static void prepare_shared_memory(struct block *block, const struct launch *launch)
{
    const struct program *program = launch->program;
    block->prepared_launch = launch->number;
    block->shared_memory = reserve_memory(block->shared_memory, &block->shared_capacity,
                                          program->static_shared_bytes + launch->shared_bytes);
    for (size_t cell = 0; cell < program->shared.count; cell++) {
        if (cell == block->shared.count)
            ARRAY_PUSH(block->shared, (struct object){.space = PTX_SHARED});
        const struct layout *layout = &program->shared.items[cell];
        struct object *object = &block->shared.items[cell];
        object->name = layout->name;
        object->start = layout->start;
        object->memory =
            block->shared_memory + (cell == SHARED_DYNAMIC ? program->static_shared_bytes : layout->offset);
        object->bytes = cell == SHARED_DYNAMIC ? launch->shared_bytes : layout->bytes;
    }
}

static void fill_shared_memory(struct executor *executor, struct block *block, const struct program *program)
{
    for (size_t cell = SHARED_RESERVED; cell < program->shared.count; cell++) {
        struct object *object = &block->shared.items[cell];
        if (!object->bytes)
            continue;
        memset(object->memory, cell == SHARED_RESERVED ? 0 : executor->settings.poison, object->bytes);
        if (is_checking(executor) && cell != SHARED_RESERVED)
            checkers_fresh_object(executor->checkers, object);
    }
}

static uint64_t next_cluster_number(struct grid *grid)
{
    const uint64_t turn = grid->started++;
    if (!grid->executor->settings.schedule)
        return turn;
    // The stride is a prime above the size, so it visits every block of the batch.
    const uint64_t first = turn - turn % SHUFFLED_BLOCKS;
    const uint64_t size = MIN(SHUFFLED_BLOCKS, grid->cluster_count - first);
    return first + ((turn - first) * grid->stride + grid->rotation) % size;
}

static struct block *admit_block(struct grid *grid, uint64_t number, struct cluster *cluster)
{
    struct executor *executor = grid->executor;
    const struct launch *launch = grid->launch;
    struct block *block = executor->spare_blocks.count
                              ? executor->spare_blocks.items[--executor->spare_blocks.count]
                              : memory_allocate(1, sizeof *block);
    block->first_thread = number * grid->block_threads;
    block->cluster = cluster;
    block->rank = cluster ? (uint32_t)(number % launch->cluster_blocks) : 0;
    block->thread_count = (uint32_t)MIN(grid->block_threads, launch->thread_count - block->first_thread);
    block->live_warps = lanes_below((block->thread_count + WARP_LANES - 1) / WARP_LANES);
    block->warp_flip = executor->settings.schedule ? random_next(&executor->random) % WARPS_A_BLOCK : 0;
    block->barriers_in_use = block->hold.warps = block->tensor_units = 0;
    if (launch->program->shared.count) {
        if (block->prepared_launch != launch->number)
            prepare_shared_memory(block, launch);
        fill_shared_memory(executor, block, launch->program);
    }
    if (is_checking(executor))
        checkers_begin_block(executor->checkers, launch, block);
    ARRAY_PUSH(executor->resident_blocks, block);
    return block;
}

static void admit_cluster(struct grid *grid)
{
    const uint32_t blocks = grid->launch->cluster_blocks;
    const uint64_t first =
        (next_cluster_number(grid) + grid->cluster_count - grid->early_count) % grid->cluster_count * blocks;
    grid->waiting_rounds = 0;
    if (!grid->launch->program->uses_clusters) {
        admit_block(grid, first, NULL);
        return;
    }
    struct cluster *cluster = memory_allocate(1, sizeof *cluster);
    const uint32_t rotation = grid->rotation % blocks;
    cluster->live_blocks = lanes_below(blocks);
    for (uint32_t turn = rotation; turn < rotation + blocks; turn++)
        cluster->blocks[turn % blocks] = admit_block(grid, first + turn % blocks, cluster);
}

static void retire_block(struct executor *executor, struct block *block)
{
    struct cluster *cluster = block->cluster;
    ARRAY_PUSH(executor->spare_blocks, block);
    if (!cluster)
        return;
    cluster->blocks[block->rank] = NULL;
    cluster->live_blocks &= ~(1U << block->rank);
    if (!cluster->live_blocks)
        free(cluster);
}

static void retire_warp(struct executor *executor, struct block *block, uint32_t index)
{
    struct warp *warp = block->warps[index];
    if (warp && warp->allocas.count)
        release_allocas(warp, ALL_LANES, 0, 0);
    if (warp)
        ARRAY_PUSH(executor->spare_warps, warp);
    block->warps[index] = NULL;
    block->live_warps &= ~(1U << index);
}

static void end_warp(struct executor *executor, struct block *block, struct warp *warp)
{
    if (block->tensor_units && block->live_warps == 1U << warp->index && !has_faulted(executor))
        TEXT_SET(raise_fault(warp, block->tensor_allocation, 0, FAULT_ASSERT)->detail,
                 "the block exits without a tcgen05.dealloc of this tensor memory");
    retire_warp(executor, block, warp->index);
    executor->progress++;
    if (block->barriers_in_use || block->hold.warps)
        release_complete_barriers(block);
}

static struct warp *blocked_warp(const struct block *block)
{
    FOR_LANES (index, block->live_warps)
        if (block->warps[index] && block->warps[index]->state == WARP_STALLED)
            return block->warps[index];
    return NULL;
}

// Which of the warps has the first turn behind the one of this index, going round.
static uint32_t next_turn(const struct block *block, uint32_t warps, uint32_t index)
{
    const uint32_t turns = flip_lanes(warps, block->warp_flip),
                   later = turns & ~UINT32_C(1) << (index ^ block->warp_flip);
    return first_lane(later ? later : turns) ^ block->warp_flip;
}

// Runs until the block has ended, or all that is left of it waits for something.
static void run_block(struct grid *grid, struct block *block)
{
    struct executor *executor = grid->executor;
    FOR_LANES (index, block->live_warps)
        if (block->warps[index] && block->warps[index]->state == WARP_STALLED)
            block->warps[index]->state = WARP_RUNNABLE;
    uint32_t index = (WARPS_A_BLOCK - 1) ^ block->warp_flip;
    for (uint32_t untried = block->live_warps; untried;) {
        index = next_turn(block, untried, index);
        if (!block->warps[index]) {
            block->warps[index] = warp_start(executor, grid->launch, block, index);
            block->warps[index]->next_index = next_turn(block, block->live_warps, index);
        } else if (!is_runnable(block->warps[index])) {
            untried &= ~(1U << index);
            continue;
        }
        block->running = block->warps[index];
        warp_run(block);
        index = block->running->index;
        if (!block->running->live)
            end_warp(executor, block, block->running);
        if (has_faulted(executor))
            return;
        untried = block->live_warps & ~block->hold.warps;
    }
    if (block->live_warps && !blocked_warp(block))
        report_stuck_barrier(block);
}

static void run_round(struct grid *grid)
{
    struct executor *executor = grid->executor;
    size_t kept = 0;
    for (size_t i = 0; i < executor->resident_blocks.count; i++) {
        struct block *block = executor->resident_blocks.items[i];
        if (!has_faulted(executor))
            run_block(grid, block);
        if (block->live_warps)
            executor->resident_blocks.items[kept++] = block;
        else
            retire_block(executor, block);
    }
    executor->resident_blocks.count = kept;
}

// False if there was no room, or no block.
static bool admit_up_to(struct grid *grid, uint64_t resident)
{
    const uint64_t started = grid->started;
    resident = MIN(resident, grid->most_resident);
    while (grid->executor->resident_blocks.count < resident && grid->started < grid->wanted_count)
        admit_cluster(grid);
    return grid->started > started;
}

static uint64_t hash_of_block(const struct block *block)
{
    uint64_t hash = 0;
    FOR_LANES (index, block->live_warps)
        hash = hash_mix(hash + warp_hash(block->warps[index]));
    return hash;
}

static uint64_t hash_of_grid(const struct executor *executor)
{
    uint64_t hash = executor->effects;
    for (size_t i = 0; i < executor->resident_blocks.count; i++)
        hash = hash_mix(hash + hash_of_block(executor->resident_blocks.items[i]));
    return hash;
}

// A round that leaves everything as it was will do so for ever. Looking costs more than a round, so it is
// done ever more rarely.
static bool is_at_standstill(struct grid *grid)
{
    const uint64_t rounds = grid->idle_rounds;
    if (rounds < WAITING_ROUND_LIMIT)
        return false;
    if (is_power_of_two(rounds))
        grid->earlier_hash = hash_of_grid(grid->executor);
    return is_power_of_two(rounds - 1) && hash_of_grid(grid->executor) == grid->earlier_hash;
}

// A loop that fences or sleeps may only look like waiting, while it counts towards its end. So a block whose
// registers change goes on alone, within its threads' own budgets. False if there is none.
static bool run_counting_block(struct grid *grid)
{
    const struct executor *executor = grid->executor;
    const uint64_t progress = executor->progress;
    for (size_t i = 0; i < executor->resident_blocks.count; i++) {
        struct block *block = executor->resident_blocks.items[i];
        for (uint64_t before = 0, now; (now = hash_of_block(block)) != before; before = now) {
            run_block(grid, block);
            if (executor->progress != progress || has_faulted(executor))
                return true;
        }
    }
    return false;
}

static const char *reason_to_wait(const struct step *step)
{
    switch (step->instruction->opcode) {
    case PTX_OP_BARRIER:
        return "a cluster's barrier waits for threads that never arrive";
    case PTX_OP_WGMMA:
        return "wgmma needs all 4 warps of its warpgroup, and some never come";
    case PTX_OP_TCGEN05:
        return "tcgen05.alloc waits for columns of tensor memory that its own block holds";
    default:
        return "every resident thread waits for memory that none of them changes";
    }
}

static void report_endless_wait(const struct executor *executor)
{
    if (report_stuck_mbarrier(executor))
        return;
    struct warp *warp = blocked_warp(executor->resident_blocks.items[0]);
    assert(warp && "a block that stays resident after its turn has a blocked warp");
    const struct group *group = warp->groups;
    while (group->state != GROUP_SPINNING && group + 1 < warp->groups + warp->group_count)
        group++;
    struct fault *fault = raise_fault(warp, group->step, first_lane(group->lanes), FAULT_BUDGET);
    TEXT_SET(fault->detail, "%s", reason_to_wait(group->step));
}

// Waiting is charged to the grid as a whole, or each of thousands of blocks would have to use up a budget.
static void charge_idle_round(struct grid *grid)
{
    const struct executor *executor = grid->executor;
    grid->idle_rounds++;
    const bool is_spent = grid->idle_rounds > MAX(executor->settings.budget / executor->resident_blocks.count,
                                                  WAITING_ROUND_LIMIT);
    grid->launch->is_stuck = is_at_standstill(grid) || (is_spent && !run_counting_block(grid));
    if (grid->launch->is_stuck)
        report_endless_wait(executor);
    if (is_spent)
        grid->idle_rounds = 0;
}

static void respond_to_waiting(struct grid *grid, bool progressed)
{
    const uint64_t resident = grid->executor->resident_blocks.count;
    if (progressed) {
        grid->idle_rounds = 0;
        if (++grid->waiting_rounds > WAITING_ROUND_LIMIT * resident)
            admit_up_to(grid, resident + 1);
    } else if (!admit_up_to(grid, 2 * resident)) {
        charge_idle_round(grid);
    }
}

// CUDA promises no order of blocks, but look-back scans and cooperative launches do need them all.
static void choose_early_blocks(struct grid *grid)
{
    const struct launch *launch = grid->launch;
    grid->wanted_count = grid->cluster_count;
    if (launch->program->looks_back || launch->grid_workspace)
        return;
    if (grid->executor->settings.calculations) {
        grid->early_count = MIN(TRACED_LAST_BLOCKS, grid->cluster_count);
        grid->wanted_count = MIN(TRACED_LAST_BLOCKS + 1, grid->cluster_count);
    } else if (launch->has_huge_data) {
        grid->early_count = MIN(EARLY_BLOCKS, grid->cluster_count);
    }
}

static struct grid plan_grid(struct executor *executor, struct launch *launch)
{
    static const uint32_t strides[] = {131, 191, 257, 383, 641, 769};
    struct grid grid = {.executor = executor, .launch = launch, .least_resident = 1};
    grid.block_threads =
        launch->program->needs_whole_blocks ? launch->block_threads : WARPS_A_BLOCK * WARP_LANES;
    const uint64_t block_count = (launch->thread_count - 1) / grid.block_threads + 1;
    grid.cluster_count = block_count / launch->cluster_blocks;
    const uint32_t block_warps = (grid.block_threads + WARP_LANES - 1) / WARP_LANES;
    grid.most_resident = MULTIPROCESSORS * MIN(WARPS_A_MULTIPROCESSOR / block_warps, BLOCKS_A_MULTIPROCESSOR);
    choose_early_blocks(&grid);
    if (launch->grid_workspace)
        grid.most_resident = block_count;
    if (executor->settings.schedule) {
        grid.stride = strides[random_below(&executor->random, COUNT_OF(strides))];
        grid.rotation = (uint32_t)random_below(&executor->random, SHUFFLED_BLOCKS);
        grid.least_resident += random_below(&executor->random, MOST_INTERLEAVED_BLOCKS);
    }
    return grid;
}

static void abandon_blocks(struct executor *executor)
{
    while (executor->resident_blocks.count) {
        struct block *block = executor->resident_blocks.items[--executor->resident_blocks.count];
        FOR_LANES (index, block->live_warps)
            retire_warp(executor, block, index);
        retire_block(executor, block);
    }
}

static void destroy_block(struct block *block)
{
    for (size_t cell = 0; cell < block->shared.count; cell++)
        shadow_release(&block->shared.items[cell].shadow);
    free(block->shared.items);
    free(block->shared_memory);
    free(block->order);
    free(block);
}

static void trim_spares(struct executor *executor, size_t kept)
{
    while (executor->spare_blocks.count > kept)
        destroy_block(executor->spare_blocks.items[--executor->spare_blocks.count]);
    while (executor->spare_warps.count > kept)
        warp_destroy(executor->spare_warps.items[--executor->spare_warps.count]);
}

void grid_run(struct executor *executor, struct launch *launch)
{
    struct grid grid = plan_grid(executor, launch);
    native_begin_launch(launch->program, executor);
    if (is_checking(executor))
        checkers_begin_launch(executor->checkers, launch);
    while (admit_up_to(&grid, grid.least_resident) || executor->resident_blocks.count) {
        const uint64_t progress = executor->progress;
        run_round(&grid);
        if (executor->resident_blocks.count && !has_faulted(executor))
            respond_to_waiting(&grid, executor->progress != progress);
        if (has_faulted(executor))
            break;
    }
    abandon_blocks(executor);
    trim_spares(executor, KEPT_SPARES);
}

void grid_release(struct executor *executor)
{
    trim_spares(executor, 0);
    free(executor->spare_blocks.items);
    free(executor->spare_warps.items);
    free(executor->resident_blocks.items);
}
