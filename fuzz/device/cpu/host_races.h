// Finds host code that uses pinned or managed memory before it has waited for the work on it.
//
// While such work is outstanding, its pages are closed. The host's first read of a page and its first write
// each fault, which opens the page that far and leaves a note. The device's next call checks the notes.
#pragma once

#include "device/cpu/state.h"

struct host_races *host_races_create(void);
void host_races_destroy(struct host_races *races);

// Until host_races_settle, which must precede any work, wait or release.
void host_races_watch(struct device *device);
// `is_query` says that the host is asking whether work is done, as a loop that polls may.
void host_races_settle(struct device *device, bool is_query);
// Keeps what pinned memory holds, before a kernel may change it.
void host_races_before_launch(struct device *device);
void host_races_forget(struct device *device, const struct allocation *allocation);

bool host_races_absorb_fault(struct device *device, const void *address, const struct call_stack *stack);
