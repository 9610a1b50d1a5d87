// Streams and events on the executor.
#include "device/cpu/calls.h"
#include "device/cpu/host_races.h"
#include "device/cpu/timelines.h"
#include "device/cpu/work.h"

static CUresult create(struct device *device, void **handle, struct timeline fresh)
{
    host_races_settle(device, false);
    *handle = timeline_create(device, fresh);
    host_races_watch(device);
    return *handle ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult destroy(struct device *device, struct timeline *timeline)
{
    if (!timeline || timeline->role == TIMELINE_UNUSED || timeline->is_per_thread || timeline->is_legacy)
        return CUDA_ERROR_INVALID_HANDLE;
    timeline_destroy(device, timeline);
    return CUDA_SUCCESS;
}

static CUresult wait_for(struct device *device, struct timeline *timeline)
{
    if (!timeline)
        return CUDA_ERROR_INVALID_HANDLE;
    host_races_settle(device, false);
    if (timeline->role != TIMELINE_EVENT)
        timeline_enter(device, timeline);
    if (timeline->role != TIMELINE_EVENT || timeline->is_recorded)
        executor_wait(device->cpu->executor, HOST_TIMELINE, timeline_index(device, timeline));
    host_races_watch(device);
    return CUDA_SUCCESS;
}

static bool is_outstanding(struct device *device, const struct timeline *timeline)
{
    return (timeline->role != TIMELINE_EVENT || timeline->is_recorded) &&
           !executor_has_waited(device->cpu->executor, HOST_TIMELINE, timeline_index(device, timeline));
}

// The first query of outstanding work says "not ready", so code that ignores the answer has not waited. The
// second says "done", so a loop ends.
static CUresult query(struct device *device, struct timeline *timeline)
{
    if (!timeline)
        return CUDA_ERROR_INVALID_HANDLE;
    host_races_settle(device, true);
    if (timeline->was_queried || !is_outstanding(device, timeline))
        return wait_for(device, timeline);
    timeline->was_queried = true;
    host_races_watch(device);
    return CUDA_ERROR_NOT_READY;
}

CUresult cpu_wait_for_ordinal(struct device *device, uint32_t ordinal)
{
    host_races_settle(device, false);
    const struct timelines *timelines = &device->cpu->timelines;
    for (size_t i = 0; i < timelines->working_count; i++)
        if (timelines->all[timelines->working[i]].ordinal == ordinal)
            executor_wait(device->cpu->executor, HOST_TIMELINE, timelines->working[i]);
    host_races_watch(device);
    return CUDA_SUCCESS;
}

CUresult cpu_create_stream(struct device *device, CUstream *stream, unsigned flags, int priority)
{
    return create(device, (void **)stream, (struct timeline){TIMELINE_STREAM, flags, .priority = priority});
}

CUresult cpu_describe_stream(struct device *device, CUstream stream, struct stream_facts *facts)
{
    const struct timeline *timeline = timeline_of_stream(device, stream);
    if (!timeline)
        return CUDA_ERROR_INVALID_HANDLE;
    *facts = (struct stream_facts){timeline->flags, timeline->priority};
    return CUDA_SUCCESS;
}

CUresult cpu_destroy_stream(struct device *device, CUstream stream)
{
    return destroy(device, timeline_of_stream(device, stream));
}

CUresult cpu_wait_for_stream(struct device *device, CUstream stream)
{
    return wait_for(device, timeline_of_stream(device, stream));
}

CUresult cpu_query_stream(struct device *device, CUstream stream)
{
    return query(device, timeline_of_stream(device, stream));
}

CUresult cpu_follow_event(struct device *device, CUstream stream, CUevent event, unsigned flags)
{
    (void)flags;
    const struct timeline *awaited = timeline_of_event(device, event);
    struct work work;
    if (!awaited || !work_begin(device, stream, NULL, &work))
        return CUDA_ERROR_INVALID_HANDLE;
    if (awaited->is_recorded)
        executor_wait(device->cpu->executor, work.timeline, timeline_index(device, awaited));
    work_end(device);
    return CUDA_SUCCESS;
}

// The function's accesses are checked as the host's own, for a host that has waited for the stream.
CUresult cpu_launch_host_function(struct device *device, CUstream stream, CUhostFn function, void *data)
{
    struct executor *executor = device->cpu->executor;
    struct work work;
    if (!work_begin(device, stream, NULL, &work))
        return CUDA_ERROR_INVALID_HANDLE;
    executor_record(executor, SAVED_HOST_TIMELINE, HOST_TIMELINE);
    executor_wait(executor, HOST_TIMELINE, work.timeline);
    executor_wait(executor, HOST_FUNCTIONS_TIMELINE, work.timeline);
    work_end(device);

    // It is the user's code, which may never come back.
    const uint64_t settled = device->cpu->call_count;
    device_unlock(device);
    function(data);
    device_lock(device);

    // Another thread's wait in the meantime must not be taken back.
    const bool was_alone = device->cpu->call_count == settled;
    host_races_settle(device, false);
    if (was_alone)
        executor_record(executor, HOST_TIMELINE, SAVED_HOST_TIMELINE);
    host_races_watch(device);
    return CUDA_SUCCESS;
}

CUresult cpu_create_event(struct device *device, CUevent *event, unsigned flags)
{
    return create(device, (void **)event, (struct timeline){TIMELINE_EVENT, .flags = flags});
}

CUresult cpu_destroy_event(struct device *device, CUevent event)
{
    return destroy(device, timeline_of_event(device, event));
}

CUresult cpu_record_event(struct device *device, CUevent event, CUstream stream, unsigned flags)
{
    (void)flags;
    struct timeline *recorded = timeline_of_event(device, event);
    struct work work;
    const struct timeline *in = timeline_of_stream(device, stream);
    if (!recorded || !in || recorded->ordinal != in->ordinal || !work_begin(device, stream, NULL, &work))
        return CUDA_ERROR_INVALID_HANDLE;
    executor_record(device->cpu->executor, timeline_index(device, recorded), work.timeline);
    recorded->is_recorded = true;
    recorded->was_queried = false;
    work_end(device);
    return CUDA_SUCCESS;
}

CUresult cpu_wait_for_event(struct device *device, CUevent event)
{
    return wait_for(device, timeline_of_event(device, event));
}

CUresult cpu_query_event(struct device *device, CUevent event)
{
    return query(device, timeline_of_event(device, event));
}

bool cpu_is_recorded(struct device *device, CUevent event)
{
    const struct timeline *timeline = timeline_of_event(device, event);
    return timeline && timeline->is_recorded;
}

static CUresult check_timed(struct device *device, CUevent event)
{
    struct timeline *timeline = timeline_of_event(device, event);
    return timeline && timeline->is_recorded && !(timeline->flags & CU_EVENT_DISABLE_TIMING)
               ? query(device, timeline)
               : CUDA_ERROR_INVALID_HANDLE;
}

// The executor has no clock, so that runs repeat. The answer is not 0, as launchers divide by it.
CUresult cpu_time_events(struct device *device, float *milliseconds, CUevent start, CUevent end)
{
    CUresult status = check_timed(device, end);
    if (status == CUDA_SUCCESS && (status = check_timed(device, start)) == CUDA_SUCCESS) {
        if (timeline_of_event(device, start)->ordinal != timeline_of_event(device, end)->ordinal)
            return CUDA_ERROR_INVALID_HANDLE;
        *milliseconds = 1;
    }
    return status;
}
