// The device heap and child launches, and the table of all builtins.
#include "executor/instructions/builtins.h"

#include "base/text.h"
#include "executor/checkers/checkers.h"
#include "executor/instructions/bounds.h"
#include "executor/report.h"
#include "ptx/limits.h"

enum {
    TAIL_LAUNCH_STREAM = 3,
    CHILD_STREAM = 0x100, // what any stream or event made on the device is called
};

static uint64_t allocate(struct executor *executor, uint64_t bytes)
{
    struct object *object = heap_malloc(&executor->heap, bytes, executor->settings.poison);
    if (object && is_checking(executor))
        checkers_fresh_object(executor->checkers, object);
    return object ? object->start : 0;
}

static uint64_t builtin_malloc(const struct builtin_call *call)
{
    return allocate(call->warp->executor, call->arguments[0].number);
}

// In a kernel, cudaMalloc and cudaFree use the heap of malloc.
static uint64_t builtin_cuda_malloc(const struct builtin_call *call)
{
    enum { OUT_OF_MEMORY = 2 };
    uint64_t address = allocate(call->warp->executor, call->arguments[1].number);
    access_one(call->warp, call->step, call->lane, ACCESS_WRITE, call->arguments[0].number, &address,
               sizeof address);
    return address ? 0 : OUT_OF_MEMORY;
}

static uint64_t builtin_free(const struct builtin_call *call)
{
    struct executor *executor = call->warp->executor;
    const uint64_t address = call->arguments[0].number;
    if (address && !heap_free(&executor->heap, address)) {
        const struct object *object = heap_object_at(&executor->heap, address);
        const bool is_second = object && object->start == address;
        struct fault *fault = raise_fault(call->warp, call->step, call->lane, FAULT_FREED);
        TEXT_SET(fault->detail, "%s",
                 is_second ? "a second free of a block from malloc or new"
                           : "a free of a pointer that malloc did not return");
    }
    return 0;
}

static uint64_t fail_launch(const struct builtin_call *call, const char *reason)
{
    struct fault *fault = raise_fault(call->warp, call->step, call->lane, FAULT_LAUNCH);
    TEXT_SET(fault->detail, "a child launch failed: %s", reason);
    return 0;
}

// NULL if the device would accept it.
static const char *launch_problem(const struct executor_launch *launch)
{
    if (!launch->kernel || !launch->kernel->is_kernel)
        return "its function is no kernel";
    for (int axis = 0; axis < 3; axis++) {
        if (!launch->grid[axis] || launch->grid[axis] > MAX_GRID[axis])
            return "its grid is empty or too large";
        if (!launch->block[axis] || launch->block[axis] > MAX_BLOCK[axis])
            return "its block is empty or too large";
    }
    if (launch->block[0] * launch->block[1] * launch->block[2] > max_threads_of(launch->kernel))
        return "its block has too many threads";
    return launch->shared_bytes > OPT_IN_SHARED_BYTES ? "it asks for too much shared memory" : NULL;
}

static uint64_t builtin_prepare_launch(const struct builtin_call *call)
{
    struct executor *executor = call->warp->executor;
    struct child child = {.launch = {.kernel = link_function_at(&executor->link, call->arguments[0].number),
                                     .shared_bytes = (uint32_t)call->arguments[3].number,
                                     .timeline = call->warp->launch->timeline,
                                     .operation = call->warp->launch->operation}};
    memcpy(child.launch.grid, call->arguments[1].extents, sizeof child.launch.grid);
    memcpy(child.launch.block, call->arguments[2].extents, sizeof child.launch.block);
    if (launch_problem(&child.launch))
        return fail_launch(call, launch_problem(&child.launch));

    uint64_t bytes = 0;
    for (size_t i = 0; i < child.launch.kernel->parameter_count; i++)
        bytes += child.launch.kernel->parameters[i]->bytes + child.launch.kernel->parameters[i]->alignment;
    const struct object *buffer = heap_allocate(&executor->heap, bytes, "the parameters of a child launch");
    if (!buffer)
        return fail_launch(call, "too many are pending");
    child.parameters = buffer->start;
    ARRAY_PUSH(executor->prepared_children, child);
    return child.parameters;
}

static uint64_t builtin_launch(const struct builtin_call *call)
{
    struct executor *executor = call->warp->executor;
    struct child *prepared = executor->prepared_children.items;
    for (size_t i = executor->prepared_children.count; i-- > 0;) {
        if (prepared[i].parameters != call->arguments[0].number)
            continue;
        prepared[i].is_tail = call->arguments[1].number == TAIL_LAUNCH_STREAM;
        ARRAY_PUSH(executor->launched_children, prepared[i]);
        prepared[i] = prepared[--executor->prepared_children.count];
        return 0;
    }
    return fail_launch(call, "its parameters are not in a buffer made for it");
}

static uint64_t builtin_create_handle(const struct builtin_call *call)
{
    uint64_t handle = CHILD_STREAM;
    access_one(call->warp, call->step, call->lane, ACCESS_WRITE, call->arguments[0].number, &handle,
               sizeof handle);
    return 0;
}

// Children run one at a time in the order of their launch, which satisfies any wait. A launch that fails is a
// fault, so there is never an error to fetch.
static uint64_t builtin_succeed(const struct builtin_call *call)
{
    (void)call;
    return 0;
}

static const struct builtin BUILTINS[] = {
    {"vprintf", 2, builtin_vprintf},
    {"__assertfail", 5, builtin_assert_fail},
    {"malloc", 1, builtin_malloc},
    {"free", 1, builtin_free},
    {"__cudaCDP2Malloc", 2, builtin_cuda_malloc},
    {"__cudaCDP2Free", 1, builtin_free},
    {"__cudaCDP2GetParameterBufferV2", 4, builtin_prepare_launch},
    {"__cudaCDP2LaunchDeviceV2", 2, builtin_launch},
    {"__cudaCDP2LaunchDeviceV2_ptsz", 2, builtin_launch},
    {"__cudaCDP2GetLastError", 0, builtin_succeed},
    {"__cudaCDP2PeekAtLastError", 0, builtin_succeed},
    {"__cudaCDP2StreamCreateWithFlags", 2, builtin_create_handle},
    {"__cudaCDP2StreamWaitEvent", 3, builtin_succeed},
    {"__cudaCDP2StreamDestroy", 1, builtin_succeed},
    {"__cudaCDP2EventCreateWithFlags", 2, builtin_create_handle},
    {"__cudaCDP2EventRecord", 2, builtin_succeed},
    {"__cudaCDP2EventDestroy", 1, builtin_succeed},
};

const struct builtin *find_builtin(const char *name, size_t argument_count)
{
    for (size_t i = 0; i < COUNT_OF(BUILTINS); i++)
        if (text_equal(BUILTINS[i].name, name) && BUILTINS[i].argument_count == argument_count)
            return &BUILTINS[i];
    return NULL;
}
