// Runs that have ended on the host, while the GPU is still at work on them.
//
// They use the same slots and the same control block as any run, one after another on the legacy stream. Only
// the pinned memory that their data passes through is their own.
#include "device/gpu/calls.h"
#include "device/gpu/control.h"

#include <stdlib.h>

// Whether a short list of allocations is all that it takes to describe a fault later, and the host has none
// that it could change in the meantime.
static bool is_simple(const struct device *device)
{
    enum { MOST_ALLOCATIONS = 128 };
    const struct gpu *gpu = device->gpu;
    const struct allocations *allocations = &device->allocations;
    return allocations->live_count <= MOST_ALLOCATIONS && allocations->freed_count <= QUARANTINE_SLOTS &&
           !allocations->host_visible_count && !allocations->piece_count && !allocations->held_count &&
           !gpu->other_streams_in_use && !gpu->has_closed_code && !gpu->has_redzones;
}

static void copy_allocations(allocation_list *list, const struct allocations *allocations)
{
    list->count = 0;
    const struct allocation *live;
    TAILQ_FOREACH (live, &allocations->live, among_live)
        ARRAY_PUSH(*list, *live);
    for (size_t i = 0; i < allocations->freed_count; i++)
        ARRAY_PUSH(*list, *allocations->quarantine[i]);
}

bool gpu_leave_in_flight(struct device *device)
{
    struct gpu *gpu = device->gpu;
    const struct device_report *report = &device->report;
    if (gpu->left_count - gpu->finished_count == RUNS_IN_FLIGHT || !is_simple(device))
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

    run->launches = report->launches;
    copy_allocations(&run->allocations, &device->allocations);
    gpu->left_count++;
    return true;
}

void gpu_finish_oldest(struct device *device)
{
    struct gpu *gpu = device->gpu;
    struct device_report *report = &device->report;
    const struct run_in_flight *run = &gpu->in_flight[gpu->finished_count++ % RUNS_IN_FLIGHT];
    report_clear(report);
    report->launches = run->launches;
    // If a later run has been told that the GPU is lost, the fault may well be this one's.
    const bool was_lost = gpu->driver.is_lost;
    gpu->driver.is_lost = false;
    const bool has_arrived = batch_reach(&gpu->batch, run->mark);
    gpu->driver.is_lost |= was_lost;
    if (!has_arrived)
        return;
    device->allocations.of_earlier_run = &run->allocations;
    control_deliver(device, &run->fetch);
    device->allocations.of_earlier_run = NULL;
}

void gpu_release_runs_in_flight(struct gpu *gpu)
{
    for (struct run_in_flight *run = gpu->in_flight; run < gpu->in_flight + RUNS_IN_FLIGHT; run++) {
        staging_release(&run->staging, &gpu->driver);
        free(run->allocations.items);
    }
}
