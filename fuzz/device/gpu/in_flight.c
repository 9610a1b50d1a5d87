// Runs that have ended on the host, while the GPU is still at work on them.
//
// They use the same slots and the same control block as any run, one after another on the legacy stream. Only
// the pinned memory that their data passes through is their own.
#include "device/gpu/calls.h"
#include "device/gpu/control.h"

#include <stdlib.h>
#include <string.h>

// Anything else would need the device's state as it was.
static bool has_only_buffers(const struct device *device)
{
    const struct gpu *gpu = device->gpu;
    const struct allocations *allocations = &device->allocations;
    return allocations->live_count == allocations->buffer_count && !allocations->freed_count &&
           !allocations->piece_count && !allocations->held_count && !device->has_foreign_calls &&
           !gpu->has_closed_code && !gpu->has_redzones;
}

bool gpu_leave_in_flight(struct device *device)
{
    struct gpu *gpu = device->gpu;
    const struct device_report *report = &device->report;
    if (gpu->left_count - gpu->finished_count == RUNS_IN_FLIGHT || gpu->other_streams_in_use ||
        !has_only_buffers(device))
        return false;
    struct run_in_flight *run = &gpu->in_flight[gpu->left_count % RUNS_IN_FLIGHT];
    run->fetch = control_queue_fetch(device);
    if (report_is_decided(report) || report->spent)
        return false;
    run->mark = batch_mark(&gpu->batch);
    const struct staging spare = run->staging;
    run->staging = gpu->batch.staging;
    gpu->batch.staging = spare;
    staging_recycle(&gpu->batch.staging);

    run->launch_count = report->launch_count;
    memcpy(run->launches, report->launches,
           MIN(run->launch_count, DEVICE_LAUNCHES_KEPT) * sizeof *run->launches);
    run->last_kernel = report->last_kernel;
    run->buffers.count = 0;
    for (size_t i = 0; i < device->allocations.buffer_count; i++)
        ARRAY_PUSH(run->buffers, *device->allocations.buffers[i]);
    gpu->left_count++;
    return true;
}

void gpu_finish_oldest(struct device *device)
{
    struct gpu *gpu = device->gpu;
    struct device_report *report = &device->report;
    const struct run_in_flight *run = &gpu->in_flight[gpu->finished_count++ % RUNS_IN_FLIGHT];
    report_clear(report);
    report->launch_count = run->launch_count;
    memcpy(report->launches, run->launches,
           MIN(run->launch_count, DEVICE_LAUNCHES_KEPT) * sizeof *run->launches);
    report->last_kernel = run->last_kernel;
    // If a later run has been told that the GPU is lost, the fault may well be this one's.
    const bool was_lost = gpu->driver.is_lost;
    gpu->driver.is_lost = false;
    const bool has_arrived = batch_reach(&gpu->batch, run->mark);
    gpu->driver.is_lost |= was_lost;
    if (!has_arrived)
        return;
    device->allocations.earlier_buffers = &run->buffers;
    control_deliver(device, &run->fetch);
    device->allocations.earlier_buffers = NULL;
}

void gpu_release_runs_in_flight(struct gpu *gpu)
{
    for (struct run_in_flight *run = gpu->in_flight; run < gpu->in_flight + RUNS_IN_FLIGHT; run++) {
        staging_release(&run->staging, &gpu->driver);
        free(run->buffers.items);
    }
}
