// The executor's interface: memory, runs and launches.
#include "executor/executor.h"

#include "base/host.h"
#include "base/text.h"
#include "executor/arithmetic/perturbed.h"
#include "executor/checkers/checkers.h"
#include "executor/decode/decode.h"
#include "executor/grid.h"
#include "executor/trace.h"
#include "ptx/limits.h"

#include <fenv.h>
#include <stdlib.h>

// A kernel is decoded again for runs with noise and for traced ones, so that the others pay nothing for them.
enum decoding { DECODING_ORDINARY, DECODING_PERTURBED, DECODING_TRACED, DECODING_COUNT };

struct executor *executor_create(void)
{
    struct executor *executor = memory_allocate(1, sizeof *executor);
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
        executor->slots[slot] = (struct object){.start = slot_start(slot), .space = PTX_GLOBAL};
    executor->heap.limit = DEFAULT_HEAP_LIMIT;
    executor->checkers = checkers_create(executor);
    return executor;
}

static void release_shadow(void *unused, void *object)
{
    (void)unused;
    shadow_release(&((struct object *)object)->shadow);
}

void executor_destroy(struct executor *executor)
{
    if (!executor)
        return;
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
        shadow_release(&executor->slots[slot].shadow);
    sparse_release(&executor->small_slots, sizeof(struct object), release_shadow, NULL);
    for (size_t i = 0; i < executor->owned_programs.count; i++)
        program_destroy(executor->owned_programs.items[i]);
    free(executor->owned_programs.items);
    table_release(&executor->programs);
    grid_release(executor);
    heap_release(&executor->heap);
    link_release(&executor->link);
    checkers_destroy(executor->checkers);
    free(executor->prepared_children.items);
    free(executor->launched_children.items);
    free(executor->warnings.items);
    free(executor->hidden.items);
    free(executor->textures.items);
    free(executor->parameter_memory);
    free(executor);
}

void executor_set_placer(struct executor *executor, struct placer placer)
{
    executor->link.placer = placer;
}

bool executor_load(struct executor *executor, const struct ptx_module *const *modules,
                   const struct numbering *numberings, size_t count, struct error *error)
{
    return link_load(&executor->link, modules, numberings, count, error);
}

void executor_unload(struct executor *executor, const struct ptx_module *module)
{
    if (!link_unit(&executor->link, module))
        return;
    link_unload(&executor->link, module);
    for (size_t i = executor->owned_programs.count; i-- > 0;) {
        struct program *program = executor->owned_programs.items[i];
        const struct ptx_function *kernel = kernel_routine(program)->function;
        if (link_unit(&executor->link, kernel->module))
            continue;
        checkers_forget_program(executor->checkers, program);
        for (enum decoding decoding = 0; decoding < DECODING_COUNT; decoding++)
            table_remove(&executor->programs, (uintptr_t)kernel, decoding);
        program_destroy(program);
        executor->owned_programs.items[i] = executor->owned_programs.items[--executor->owned_programs.count];
    }
    executor->fault = (struct fault){.kind = executor->fault.kind};
    executor->warnings.count = 0;
}

uint64_t executor_variable_address(const struct executor *executor, const struct ptx_module *module,
                                   const struct ptx_variable *variable, uint32_t ordinal)
{
    return link_address_on_device(&executor->link, link_variable_address(&executor->link, module, variable),
                                  ordinal);
}

void executor_set_device_count(struct executor *executor, uint32_t count)
{
    executor->link.copy_count = count > 1 ? count : 0;
}

void executor_enter_device(struct executor *executor, uint32_t ordinal)
{
    link_point_at_copies(&executor->link, ordinal);
}

void executor_leave_device(struct executor *executor)
{
    link_point_at_nothing(&executor->link);
    while (executor->hidden.count) {
        const struct hidden hidden = executor->hidden.items[--executor->hidden.count];
        hidden.object->bytes = hidden.bytes;
    }
}

void executor_hide_slot(struct executor *executor, uint32_t slot)
{
    struct object *object = slot_object(executor, slot);
    ARRAY_PUSH(executor->hidden, (struct hidden){object, object->bytes});
    object->bytes = 0;
}

void executor_begin_run(struct executor *executor, const struct executor_settings *settings)
{
    executor->settings = *settings;
    executor->fault.kind = FAULT_NONE;
    executor->stray.awaits_writing = false;
    executor->warnings.count = 0;
    executor->random = (struct random){settings->schedule};
    executor->nanoseconds = 0;
    heap_reuse_freed(&executor->heap);
    checkers_begin_run(executor->checkers);
}

const uint8_t *executor_written_bytes(struct executor *executor, uint32_t slot)
{
    return checkers_written_bytes(executor->checkers, slot_object(executor, slot));
}

void executor_set_poison(struct executor *executor, uint8_t poison)
{
    executor->settings.poison = poison;
}

void executor_set_slot(struct executor *executor, uint32_t slot, void *memory, uint64_t bytes)
{
    struct object *object = slot_object(executor, slot);
    if (!object) {
        object = sparse_make(&executor->small_slots, slot, sizeof *object);
        *object = (struct object){.start = slot_start(slot), .space = PTX_GLOBAL};
    }
    object->memory = memory;
    object->bytes = bytes;
    object->whole = NULL;
    if (is_checking(executor))
        checkers_fresh_object(executor->checkers, object);
}

void executor_set_piece(struct executor *executor, uint32_t slot, uint64_t address, uint64_t lead_bytes,
                        uint64_t bytes)
{
    struct object *around = global_object(executor, address);
    executor_set_slot(executor, slot, around->memory + (address - around->start), bytes);
    struct object *piece = slot_object(executor, slot);
    piece->whole = around->whole ? around->whole : around;
    piece->lead_bytes = lead_bytes;
}

void *executor_resolve(const struct executor *executor, uint64_t address, uint64_t bytes)
{
    return global_memory(executor, address, bytes);
}

void executor_set_feedback(struct executor *executor, struct feedback feedback)
{
    executor->settings.feedback = feedback;
}

void executor_set_heap_limit(struct executor *executor, uint64_t bytes)
{
    executor->heap.limit = bytes;
}

uint64_t executor_create_texture(struct executor *executor, const struct texture *texture)
{
    size_t index = 0;
    while (index < executor->textures.count && executor->textures.items[index].channels)
        index++;
    if (index == executor->textures.count)
        ARRAY_PUSH(executor->textures, *texture);
    executor->textures.items[index] = *texture;
    return index + 1;
}

void executor_destroy_texture(struct executor *executor, uint64_t handle)
{
    if (handle - 1 < executor->textures.count)
        executor->textures.items[handle - 1].channels = 0;
}

void executor_wait(struct executor *executor, uint32_t waiter, uint32_t signaller)
{
    if (is_checking(executor))
        checkers_wait(executor->checkers, waiter, signaller);
}

void executor_record(struct executor *executor, uint32_t event, uint32_t stream)
{
    if (is_checking(executor))
        checkers_record(executor->checkers, event, stream);
}

bool executor_has_waited(const struct executor *executor, uint32_t waiter, uint32_t signaller)
{
    return !is_checking(executor) || checkers_has_waited(executor->checkers, waiter, signaller);
}

void executor_note_transfer(struct executor *executor, const struct executor_transfer *transfer)
{
    if (is_checking(executor) && transfer->bytes)
        checkers_transfer(executor->checkers, transfer);
}

bool executor_slot_is_in_use(struct executor *executor, uint32_t slot)
{
    return is_checking(executor) && checkers_is_in_use(executor->checkers, slot_object(executor, slot));
}

bool executor_host_conflicts(struct executor *executor, uint64_t address, uint64_t bytes,
                             enum access_kind access, struct actor *other)
{
    return checkers_host_conflicts(executor->checkers, address, bytes, access, other);
}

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

void executor_decode(struct executor *executor, const struct ptx_function *kernel)
{
    const uint32_t callers_rounding = host_begin_rounding(FE_TONEAREST);
    find_program(executor, kernel, &(struct error){0});
    host_end_rounding(callers_rounding);
}

static struct launch plan_launch(struct executor *executor, const struct executor_launch *request,
                                 const struct program *program)
{
    struct launch launch = {.program = program,
                            .shared_bytes = request->shared_bytes,
                            .timeline = request->timeline,
                            .has_huge_data = request->has_huge_data,
                            .operation = request->operation,
                            .block_threads = request->block[0] * request->block[1] * request->block[2],
                            .is_dependent = request->is_dependent,
                            .number = ++executor->launch_count};
    memcpy(launch.grid, request->grid, sizeof launch.grid);
    memcpy(launch.block, request->block, sizeof launch.block);
    const uint64_t blocks = (uint64_t)request->grid[0] * request->grid[1] * request->grid[2];
    if (__builtin_mul_overflow(blocks, launch.block_threads, &launch.thread_count))
        launch.thread_count = UINT64_MAX;

    executor->parameter_memory =
        reserve_memory(executor->parameter_memory, &executor->parameter_capacity, program->parameter_bytes);
    launch.parameters = (struct object){
        .memory = executor->parameter_memory, .bytes = program->parameter_bytes, .space = PTX_PARAM};
    return launch;
}

static bool plan_clusters(struct launch *launch, const struct executor_launch *request, struct error *error)
{
    const struct program *program = launch->program;
    uint32_t required[3];
    launch->has_explicit_clusters = required_cluster_of(request->kernel, required) || request->cluster[0];
    uint64_t blocks = 1;
    bool divides = true;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t extent = request->cluster[0] ? MAX(request->cluster[axis], 1) : required[axis];
        launch->cluster[axis] = program->uses_clusters ? extent : 1;
        blocks = MIN(blocks * launch->cluster[axis], UINT32_MAX);
        divides &= launch->grid[axis] % launch->cluster[axis] == 0;
    }
    launch->cluster_blocks = (uint32_t)blocks;
    if (!divides || blocks > BLOCKS_A_CLUSTER)
        return error_set(error, "the clusters of %s are too large, or do not divide its grid",
                         request->kernel->name);
    // Its own cells, those of each rank, and those of no rank.
    return !program->uses_clusters ||
           (blocks + 2) * program->shared.count <= UINT64_C(1) << (32 - SHARED_REGION.cell_bits) ||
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

    struct launch launch = plan_launch(executor, request, program);
    if (!plan_clusters(&launch, request, error))
        return false;
    const uint8_t *buffer = executor_resolve(executor, packed, program->parameter_bytes);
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
    return true;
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

bool executor_launch(struct executor *executor, const struct executor_launch *launch, struct error *error)
{
    const uint32_t callers_rounding = host_begin_rounding(FE_TONEAREST);
    const bool ran = run_launch(executor, launch, 0, error) && run_children(executor, error);
    host_end_rounding(callers_rounding);
    return ran;
}

const struct fault *executor_fault(const struct executor *executor)
{
    return has_faulted(executor) ? &executor->fault : NULL;
}

const struct fault *executor_warnings(const struct executor *executor, size_t *count)
{
    *count = executor->warnings.count;
    return executor->warnings.items;
}
