#include "device/cpu/timelines.h"

enum { MAX_CREATED = EXECUTOR_TIMELINES - FIRST_CREATED_TIMELINE };

uint32_t timeline_index(const struct device *device, const struct timeline *timeline)
{
    return (uint32_t)(timeline - device->cpu->timelines.all);
}

static void forget_work(struct timelines *timelines)
{
    while (timelines->working_count)
        timelines->all[timelines->working[--timelines->working_count]].has_work = false;
}

void timelines_begin_run(struct device *device)
{
    struct timelines *timelines = &device->cpu->timelines;
    forget_work(timelines);
    timelines->stream_count = 0;
    for (uint32_t i = FIRST_CREATED_TIMELINE; timelines->created_count && i < EXECUTOR_TIMELINES; i++) {
        struct timeline *timeline = &timelines->all[i];
        if (timeline->role == TIMELINE_STREAM && (timeline->is_per_thread || timeline->is_legacy))
            timeline_destroy(device, timeline);
        else if (timeline->role == TIMELINE_STREAM)
            timelines->stream_count = MAX(timelines->stream_count, timeline->number);
    }
    timelines->next = FIRST_CREATED_TIMELINE;
}

void timelines_finish(struct device *device)
{
    struct timelines *timelines = &device->cpu->timelines;
    for (size_t i = 0; i < timelines->working_count; i++)
        executor_wait(device->cpu->executor, HOST_TIMELINE, timelines->working[i]);
    forget_work(timelines);
}

// Timelines are handed out in turn: one that is reused at once would follow its former owner's work.
struct timeline *timeline_create(struct device *device, struct timeline fresh)
{
    struct timelines *timelines = &device->cpu->timelines;
    if (timelines->created_count == MAX_CREATED) {
        report_stop(&device->report, STOP_TOO_LARGE, "the run holds more than %d streams and events at once",
                    MAX_CREATED);
        return NULL;
    }
    device->report.spent |= ++timelines->created_count > EXECUTOR_TIMELINES / 2;
    struct timeline *timeline;
    do {
        timeline = &timelines->all[timelines->next];
        timelines->next =
            timelines->next + 1 < EXECUTOR_TIMELINES ? timelines->next + 1 : FIRST_CREATED_TIMELINE;
    } while (timeline->role != TIMELINE_UNUSED);
    // The former owner's work would be lost to a later cudaDeviceSynchronize.
    if (timeline->has_work)
        timelines_finish(device);
    *timeline = fresh;
    timeline->ordinal = fresh.is_legacy ? fresh.ordinal : peers_current(&device->peers);
    if (fresh.role == TIMELINE_STREAM && !fresh.is_per_thread && !fresh.is_legacy)
        timeline->number = ++timelines->stream_count;
    return timeline;
}

void timeline_destroy(struct device *device, struct timeline *timeline)
{
    timeline->role = TIMELINE_UNUSED;
    device->cpu->timelines.created_count--;
}

static struct timeline *created(struct timelines *timelines, const void *handle, enum timeline_role role)
{
    const uintptr_t index = ((uintptr_t)handle - (uintptr_t)timelines->all) / sizeof *timelines->all;
    return index >= FIRST_CREATED_TIMELINE && index < EXECUTOR_TIMELINES && timelines->all[index].role == role
               ? &timelines->all[index]
               : NULL;
}

static struct timeline *stream_of_thread(struct device *device)
{
    struct timeline *all = device->cpu->timelines.all;
    for (uint32_t i = FIRST_CREATED_TIMELINE; i < EXECUTOR_TIMELINES; i++)
        if (all[i].role == TIMELINE_STREAM && all[i].is_per_thread &&
            pthread_equal(all[i].thread, pthread_self()) && all[i].ordinal == peers_current(&device->peers))
            return &all[i];
    return timeline_create(
        device, (struct timeline){TIMELINE_STREAM, .is_per_thread = true, .thread = pthread_self()});
}

struct timeline *timeline_of_device(struct device *device, uint32_t ordinal)
{
    struct timeline *all = device->cpu->timelines.all;
    if (ordinal == 0)
        return &all[LEGACY_TIMELINE];
    for (uint32_t i = FIRST_CREATED_TIMELINE; i < EXECUTOR_TIMELINES; i++)
        if (all[i].role == TIMELINE_STREAM && all[i].is_legacy && all[i].ordinal == ordinal)
            return &all[i];
    return timeline_create(device, (struct timeline){TIMELINE_STREAM, .ordinal = ordinal, .is_legacy = true});
}

struct timeline *timeline_of_stream(struct device *device, CUstream handle)
{
    struct timelines *timelines = &device->cpu->timelines;
    if (!handle || handle == CU_STREAM_LEGACY)
        return device->peers.count == 1 ? &timelines->all[LEGACY_TIMELINE]
                                        : timeline_of_device(device, peers_current(&device->peers));
    return handle == CU_STREAM_PER_THREAD ? stream_of_thread(device)
                                          : created(timelines, handle, TIMELINE_STREAM);
}

struct timeline *timeline_of_event(struct device *device, CUevent handle)
{
    return created(&device->cpu->timelines, handle, TIMELINE_EVENT);
}

static bool follows_legacy(const struct timeline *stream)
{
    return !(stream->flags & CU_STREAM_NON_BLOCKING);
}

void timeline_enter(struct device *device, struct timeline *stream)
{
    struct timelines *timelines = &device->cpu->timelines;
    const uint32_t index = timeline_index(device, stream);
    for (size_t i = 0; i < timelines->working_count; i++) {
        const struct timeline *other = &timelines->all[timelines->working[i]];
        if (other->ordinal == stream->ordinal &&
            (stream->is_legacy ? follows_legacy(other) : other->is_legacy && follows_legacy(stream)))
            executor_wait(device->cpu->executor, index, timelines->working[i]);
    }
    if (!stream->has_work)
        timelines->working[timelines->working_count++] = index;
    stream->has_work = true;
}
