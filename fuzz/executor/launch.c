#include "executor/launch.h"

#include "base/host.h"
#include "executor/arithmetic/perturbed.h"
#include "executor/decode/decode.h"
#include "executor/grid.h"
#include "executor/trace.h"
#include "ptx/limits.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

static const struct step *run_perturbed(struct warp *warp, const struct step *step, uint32_t lanes)
{
    operation_run_perturbed(step->operation, warp->registers, step->operands, lanes,
                            warp->executor->settings.noise);
    return step + 1;
}

static void perturb_steps(struct step *steps, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (steps[i].compute && operation_may_round(steps[i].operation)) {
            steps[i].compute = NULL;
            steps[i].directness = NEVER_DIRECT;
            steps[i].run = run_perturbed;
        }
}

INLINE const struct program *find_program(struct executor *executor, const struct ptx_function *kernel,
                                          struct error *error)
{
    const bool is_perturbed = executor->settings.noise;
    const enum decoding decoding = is_perturbed                      ? DECODING_PERTURBED
                                   : executor->settings.calculations ? DECODING_TRACED
                                                                     : DECODING_ORDINARY;
    struct program *program = table_get(&executor->programs, (uintptr_t)kernel, decoding).owned;
    if (!program && (program = program_decode(&executor->link, kernel, error))) {
        perturb_steps(program->prologue.items, is_perturbed ? program->prologue.count : 0);
        perturb_steps(program->steps.items, is_perturbed ? program->steps.count : 0);
        if (decoding == DECODING_TRACED)
            trace_arithmetic(program);
        table_entry(&executor->programs, (uintptr_t)kernel, decoding)->owned = program;
        ARRAY_PUSH(executor->owned_programs, program);
    }
    return program;
}

void launch_decode(struct executor *executor, const struct ptx_function *kernel)
{
    const uint32_t callers_rounding = host_begin_rounding(FE_TONEAREST);
    find_program(executor, kernel, &(struct error){0});
    host_end_rounding(callers_rounding);
}

static void plan_digits(struct launch *launch)
{
    for (uint32_t i = 0, count = 0; i < INDEX_REGISTER_COUNT; i++) {
        const uint32_t radix = i < INDEX_BLOCK_X ? launch->block[i] : launch->grid[i - INDEX_BLOCK_X],
                       number = launch->program->index_registers[i];
        launch->digits[count] = (struct digit){radix, number};
        count += radix > 1;
        launch->digit_count = number ? count : launch->digit_count;
    }
}

static void plan_launch(struct launch *launch, struct executor *executor,
                        const struct executor_launch *request, const struct program *program)
{
    executor->parameter_memory =
        reserve_memory(executor->parameter_memory, &executor->parameter_capacity, program->parameter_bytes);
    *launch = (struct launch){.program = program,
                              .shared_bytes = request->shared_bytes,
                              .timeline = request->timeline,
                              .has_huge_data = request->has_huge_data,
                              .operation = request->operation,
                              .block_threads = request->block[0] * request->block[1] * request->block[2],
                              .is_dependent = request->is_dependent,
                              .number = ++executor->launch_count,
                              .parameters = {.memory = executor->parameter_memory,
                                             .bytes = program->parameter_bytes,
                                             .space = PTX_PARAM}};
    memcpy(launch->grid, request->grid, sizeof launch->grid);
    memcpy(launch->block, request->block, sizeof launch->block);
    plan_digits(launch);
    const uint64_t blocks = (uint64_t)request->grid[0] * request->grid[1] * request->grid[2];
    if (__builtin_mul_overflow(blocks, launch->block_threads, &launch->thread_count))
        launch->thread_count = UINT64_MAX;
}

static bool plan_clusters(struct launch *launch, const struct executor_launch *request, struct error *error)
{
    const struct program *program = launch->program;
    launch->cluster[0] = launch->cluster[1] = launch->cluster[2] = launch->cluster_blocks = 1;
    if (!program->uses_clusters)
        return true;
    uint32_t required[3];
    launch->has_explicit_clusters = required_cluster_of(request->kernel, required) || request->cluster[0];
    uint64_t blocks = 1;
    bool divides = true;
    for (int axis = 0; axis < 3; axis++) {
        launch->cluster[axis] = request->cluster[0] ? MAX(request->cluster[axis], 1) : required[axis];
        blocks = MIN(blocks * launch->cluster[axis], UINT32_MAX);
        divides &= launch->grid[axis] % launch->cluster[axis] == 0;
    }
    launch->cluster_blocks = (uint32_t)blocks;
    if (!divides || blocks > BLOCKS_A_CLUSTER)
        return error_set(error, "the clusters of %s are too large, or do not divide its grid",
                         request->kernel->name);
    // Its own cells, those of each rank, and those of no rank.
    return (blocks + 2) * program->shared.count <= UINT64_C(1) << (32 - SHARED_REGION.cell_bits) ||
           error_set(error,
                     "the cpu back end cannot run %s with so many shared variables in so large a cluster; "
                     "use --backend gpu",
                     request->kernel->name);
}

// `packed` is the address of a child's parameters, and 0 for a launch by the host.
static bool run_launch(struct executor *executor, const struct executor_launch *request, uint64_t packed,
                       struct error *error)
{
    enum { GRID_WORKSPACE_BYTES = 64 };
    const struct program *program = find_program(executor, request->kernel, error);
    if (!program || has_faulted(executor))
        return program;

    struct launch launch;
    plan_launch(&launch, executor, request, program);
    if (!plan_clusters(&launch, request, error))
        return false;
    const uint8_t *buffer = global_memory(executor, packed, program->parameter_bytes);
    for (size_t i = 0; i < request->kernel->parameter_count; i++) {
        const struct layout *layout = &program->parameters[i];
        memcpy(launch.parameters.memory + layout->offset,
               buffer ? buffer + layout->offset : request->arguments[i], layout->bytes);
    }
    if (request->cooperative) {
        const struct object *workspace =
            heap_allocate(&executor->heap, GRID_WORKSPACE_BYTES, "the grid's barrier");
        if (!workspace)
            return error_set(error, "the device heap is full; free what kernels allocate");
        launch.grid_workspace = workspace->start;
    }
    grid_run(executor, &launch);
    heap_free(&executor->heap, launch.grid_workspace);
    // The host could end that wait, but goes on only once the launch has returned.
    return !launch.is_stuck || executor->last_to_poll_host != launch.number ||
           error_set(
               error,
               "the cpu back end cannot run %s, which waits for the host to change memory; use --backend gpu",
               request->kernel->name);
}

// Turns the children from `first` on into the top of a stack: they are popped in the order of their launch,
// with tail launches last.
static void stack_children(struct executor *executor, size_t first)
{
    const size_t count = executor->launched_children.count - first;
    if (count < 2)
        return;
    struct child *top = executor->launched_children.items + first;
    struct child *launched = memcpy(memory_allocate(count, sizeof *top), top, count * sizeof *top);
    for (int tail = 1; tail >= 0; tail--)
        for (size_t i = count; i-- > 0;)
            if (launched[i].is_tail == tail)
                *top++ = launched[i];
    free(launched);
}

static bool run_children(struct executor *executor, struct error *error)
{
    bool ran = true;
    stack_children(executor, 0);
    for (uint64_t turns = 0; executor->launched_children.count; turns++) {
        const struct child child = executor->launched_children.items[--executor->launched_children.count];
        const size_t first = executor->launched_children.count;
        if (turns >= executor->settings.budget && !has_faulted(executor))
            executor->fault = (struct fault){.kind = FAULT_BUDGET,
                                             .actor.kernel = child.launch.kernel,
                                             .detail = "child launches do not end"};
        ran = ran && run_launch(executor, &child.launch, child.parameters, error);
        heap_free(&executor->heap, child.parameters);
        stack_children(executor, first);
    }
    while (executor->prepared_children.count)
        heap_free(&executor->heap,
                  executor->prepared_children.items[--executor->prepared_children.count].parameters);
    return ran;
}

bool launch_run(struct executor *executor, const struct executor_launch *launch, struct error *error)
{
    const uint32_t callers_rounding = host_begin_rounding(FE_TONEAREST);
    const uint64_t nanoseconds = executor->nanoseconds;
    executor->footprint.starts.count = executor->footprint.accesses = 0;
    executor->footprint.is_incomplete = false;
    const bool ran = run_launch(executor, launch, 0, error) && run_children(executor, error);
    executor->footprint.is_incomplete |= executor->nanoseconds != nanoseconds;
    host_end_rounding(callers_rounding);
    return ran;
}
