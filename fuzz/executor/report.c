// Turns lanes and steps into the terms of ptx/fault.h.
#include "executor/report.h"

#include "base/text.h"

static void split_index(uint64_t linear, const uint32_t extents[3], uint32_t index[3])
{
    for (int axis = 0; axis < 3; axis++) {
        index[axis] = (uint32_t)(linear % extents[axis]);
        linear /= extents[axis];
    }
}

static const struct ptx_instruction *blamed_instruction(const struct step *step)
{
    return step->blamed ? step->blamed : step->instruction;
}

struct actor thread_actor(const struct launch *launch, uint64_t thread, const struct step *step)
{
    struct actor actor = {.kernel = kernel_routine(launch->program)->function,
                          .instruction = blamed_instruction(step),
                          .operation = launch->operation};
    thread = thread_in_grid(launch, thread);
    split_index(thread % launch->block_threads, launch->block, actor.thread);
    split_index(thread / launch->block_threads, launch->grid, actor.block);
    return actor;
}

const struct step *blamed_step(const struct warp *warp, const struct step *step, uint32_t lane)
{
    const struct step *caller = step;
    for (uint32_t depth = warp->launch->program->has_calls ? warp->depths[lane] : 0; !caller->blamed;
         depth--) {
        if (!depth)
            return step;
        caller = warp->levels.items[depth].frames[lane].call;
    }
    return caller;
}

struct fault *raise_fault(struct warp *warp, const struct step *step, uint32_t lane, enum fault_kind kind)
{
    step = blamed_step(warp, step, lane);
    struct fault *fault = &warp->executor->fault;
    *fault =
        (struct fault){.kind = kind, .actor = thread_actor(warp->launch, warp->first_thread + lane, step)};
    return fault;
}

bool suppress_fault(struct executor *executor)
{
    const struct executor_settings *settings = &executor->settings;
    if (!has_faulted(executor) || !settings->is_suppressed ||
        !settings->is_suppressed(settings->context, &executor->fault))
        return false;
    executor->fault.kind = FAULT_NONE;
    executor->footprint.is_incomplete = true;
    return true;
}

static bool same_line(const struct ptx_location *a, const struct ptx_location *b)
{
    return a->line == b->line && (a->file == b->file || text_equal(a->file, b->file));
}

static bool same_place(const struct ptx_instruction *a, const struct ptx_instruction *b, bool to_the_column)
{
    if (a == b || !a || !b)
        return a == b;
    const struct ptx_location *left = a->location, *right = b->location;
    if (!left)
        return false;
    for (; left && right; left = left->inlined_at, right = right->inlined_at)
        if (!same_line(left, right) || (to_the_column && left->column != right->column))
            return false;
    return left == right;
}

bool same_source_place(const struct ptx_instruction *a, const struct ptx_instruction *b)
{
    return same_place(a, b, true);
}

// Correct code often reads the unwritten edge of a tile, the padding of a struct or a lane past the last. It
// seldom reads unwritten global memory.
static int innocence(enum ptx_space space)
{
    static const int ranks[] = {[PTX_SHARED] = 1, [PTX_LOCAL] = 2, [PTX_REG] = 3};
    return ranks[space];
}

struct fault *raise_warning(struct warp *warp, const struct step *step, uint32_t lane, enum fault_kind kind,
                            enum ptx_space space)
{
    struct executor *executor = warp->executor;
    size_t position = 0;
    step = blamed_step(warp, step, lane);
    for (size_t i = 0; i < executor->warnings.count; i++) {
        const struct fault *known = &executor->warnings.items[i];
        if (known->kind == kind && same_place(known->actor.instruction, blamed_instruction(step), false))
            return NULL;
        position += innocence(known->space) <= innocence(space);
    }
    ARRAY_PUSH(executor->warnings, (struct fault){0});
    struct fault *warning = &executor->warnings.items[position];
    memmove(warning + 1, warning, (executor->warnings.count - 1 - position) * sizeof *warning);
    *warning = (struct fault){
        .kind = kind, .actor = thread_actor(warp->launch, warp->first_thread + lane, step), .space = space};
    return warning;
}

void report_place(struct fault *fault, const struct object *object, uint64_t address, uint64_t width)
{
    fault->space = object->space;
    fault->address = address;
    fault->width = width;
    fault->object = object->name;
    fault->object_bytes = object->bytes;
    fault->offset = (int64_t)(address - object->start);
}
