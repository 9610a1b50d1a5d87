// The cpu back end: the PTX executor behind a device's calls.
#include "base/text.h"
#include "device/cpu/calls.h"
#include "device/cpu/host_races.h"
#include "device/cpu/operations.h"
#include "device/cpu/suppressing.h"
#include "device/cpu/timelines.h"
#include "device/cpu/work.h"

#include <stdlib.h>
#include <string.h>

static void create(struct device *device)
{
    struct cpu *cpu = device->cpu = memory_allocate(1, sizeof *cpu);
    cpu->executor = executor_create();
    executor_set_device_count(cpu->executor, device->peers.count);
    cpu->host_races = host_races_create();
    sparse_make(&cpu->slots, CONTROL_SLOT,
                sizeof(struct cpu_slot)); // here rather than in each child of a fork server
    cpu->timelines.all[LEGACY_TIMELINE].is_legacy = true;
    // CUDA's defaults.
    cpu_set_limit(device, CU_LIMIT_STACK_SIZE, 1024);
    cpu_set_limit(device, CU_LIMIT_PRINTF_FIFO_SIZE, MEBIBYTE);
    cpu_set_limit(device, CU_LIMIT_MALLOC_HEAP_SIZE, 8 * MEBIBYTE);
    cpu_set_limit(device, CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, 2048);
    cpu_set_limit(device, CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 64);
}

static bool start(struct device *device, struct platform *platform, struct error *error)
{
    TEXT_SET(platform->device, "the PTX executor");
    return cpu_choose_architecture(device, error);
}

static void destroy(struct device *device)
{
    struct cpu *cpu = device->cpu;
    cpu_release_slots(device);
    executor_destroy(cpu->executor);
    host_races_destroy(cpu->host_races);
    free(cpu->operations.items);
    free(cpu->warned.items);
    free(cpu->mipmaps.items);
    free(cpu);
}

// The one failure of work that the device's own checks leave to this back end.
static const char *status_name(struct device *device, CUresult status)
{
    (void)device;
    return status == CUDA_ERROR_INVALID_HANDLE ? "CUDA_ERROR_INVALID_HANDLE" : "CUDA_ERROR_NOT_SUPPORTED";
}

static void begin_run(struct device *device)
{
    struct cpu *cpu = device->cpu;
    const struct device_settings *run = &device->settings;
    executor_begin_run(cpu->executor, &(struct executor_settings){
                                          .budget = run->budget,
                                          .schedule = run->conditions.schedule,
                                          .poison = device_poison(device),
                                          .full_checks = run->full_checks,
                                          .skips_repeats = run->skips_repeats,
                                          .feedback = device->modules.feedback,
                                          .noise = run->noise,
                                          .calculations = run->calculations,
                                          .is_suppressed = run->suppressions ? cpu_fault_is_suppressed : NULL,
                                          .context = device,
                                      });
    cpu->warned.count = cpu->operations.count = 0;
    if (run->suppressions)
        memset(cpu->suppressed, 0, sizeof cpu->suppressed);
    timelines_begin_run(device);
}

static void collect(struct device *device)
{
    work_finish_all(device);
    work_report_warnings(device);
}

static bool is_capturing(struct device *device, CUstream stream)
{
    (void)device, (void)stream;
    return false;
}

const struct backend_calls cpu_backend = {
    .create = create,
    .start = start,
    .destroy = destroy,
    .status_name = status_name,
    .begin_run = begin_run,
    .write = cpu_write,
    .read = cpu_read,
    .absorb_fault = host_races_absorb_fault,
    .collect = collect,
    .add_module = cpu_add_module,
    .remove_module = cpu_remove_module,
    .load_kernel = cpu_load_kernel,
    .find_variable = cpu_find_variable,
    .allocate = cpu_allocate,
    .carve = cpu_carve,
    .release = cpu_release,
    .order_allocation = cpu_order_allocation,
    .order_free = cpu_order_free,
    .map_registered = cpu_map_registered,
    .unguarded_kind = cpu_unguarded_kind,
    .create_array = cpu_create_array,
    .describe_array = cpu_describe_array,
    .destroy_array = cpu_destroy_array,
    .create_mipmap = cpu_create_mipmap,
    .get_mipmap_level = cpu_get_mipmap_level,
    .destroy_mipmap = cpu_destroy_mipmap,
    .create_texture = cpu_create_texture,
    .destroy_texture = cpu_destroy_texture,
    .encode_tensor_map = cpu_encode_tensor_map,
    .move_tensor_map = cpu_move_tensor_map,
    .launch = cpu_launch,
    .launch_host_function = cpu_launch_host_function,
    .transfer = cpu_transfer,
    .wait = work_finish_all,
    .wait_for_ordinal = cpu_wait_for_ordinal,
    .create_stream = cpu_create_stream,
    .describe_stream = cpu_describe_stream,
    .destroy_stream = cpu_destroy_stream,
    .wait_for_stream = cpu_wait_for_stream,
    .query_stream = cpu_query_stream,
    .follow_event = cpu_follow_event,
    .create_event = cpu_create_event,
    .destroy_event = cpu_destroy_event,
    .record_event = cpu_record_event,
    .wait_for_event = cpu_wait_for_event,
    .query_event = cpu_query_event,
    .is_recorded = cpu_is_recorded,
    .time_events = cpu_time_events,
    .is_capturing = is_capturing,
    .stand_in = cpu_stand_in,
    .peek = cpu_peek,
    .identify = cpu_identify,
    .get_attribute = cpu_get_attribute,
    .get_limit = cpu_get_limit,
    .set_limit = cpu_set_limit,
    .get_kernel_attribute = cpu_get_kernel_attribute,
    .set_kernel_attribute = cpu_set_kernel_attribute,
    .count_resident_blocks = cpu_count_resident_blocks,
};
