// Streams and events as the executor's timelines, ordered by CUDA's rules.
#pragma once

#include "device/cpu/state.h"

enum {
    SAVED_HOST_TIMELINE = HOST_TIMELINE + 1, // the host's own past, while a host function runs
    HOST_FUNCTIONS_TIMELINE,                 // what any host function has run behind
    LEGACY_TIMELINE,
    FIRST_CREATED_TIMELINE
};

void timelines_begin_run(struct device *device);
// NULL once it has stopped the run.
struct timeline *timeline_create(struct device *device, struct timeline fresh);
void timeline_destroy(struct device *device, struct timeline *timeline);

// That device's default stream. NULL once it has stopped the run.
struct timeline *timeline_of_device(struct device *device, uint32_t ordinal);
// Both are NULL for a handle that is not in use.
struct timeline *timeline_of_stream(struct device *device, CUstream handle);
struct timeline *timeline_of_event(struct device *device, CUevent handle);
uint32_t timeline_index(const struct device *device, const struct timeline *timeline);

// Orders new work on the stream behind what CUDA makes it wait for.
void timeline_enter(struct device *device, struct timeline *stream);
// The host has waited for all of them.
void timelines_finish(struct device *device);
