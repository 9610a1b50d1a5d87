#include "harness/api/launch.h"

#include "harness/api/buffers.h"
#include "harness/api/current.h"
#include "harness/sandbox/host_heap.h"
#include "harness/sandbox/sandbox.h"
#include "harness/sandbox/thread_count.h"

static void before_launch(const struct kernel *kernel)
{
    (void)kernel;
    watchdog_note_launch();
    sandbox_checkpoint(false);
    buffers_before_launch();
}

static void after_call(void)
{
    current_leave_if_stopped();
    if (current.plan.full_checks)
        thread_count_give_turn();
}

const struct intercept_hooks launch_hooks = {before_launch, after_call, .host_block = host_heap_find_extent};

void lf_launch(const char *kernel_name, dim3 grid, dim3 block, size_t shared_bytes, void **args)
{
    current_require_running();
    if (!kernel_name)
        current_stop(OUTCOME_ERROR, "lf_launch was given no kernel name");
    const struct geometry geometry = {
        {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, (uint32_t)MIN(shared_bytes, UINT32_MAX)};
    before_launch(NULL);
    device_launch_by_name(intercept_device(), kernel_name, &geometry, args);
    current_leave_if_stopped();
}
