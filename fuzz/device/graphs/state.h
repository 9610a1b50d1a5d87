// A device's graphs and captures. All zero has none.
#pragma once

#include "base/memory.h"
#include "device/settings.h"

#include <cuda.h>
#include <pthread.h>

struct device;

struct thread_mode {
    pthread_t thread;
    CUstreamCaptureMode mode;
};

struct graphs {
    void *handles; // a tree of tsearch's, of all graphs and nodes
    uint64_t latest_id;

    ARRAY(struct capture *) captures;
    ARRAY(struct thread_mode) thread_modes;
    bool has_closed_code;      // some has been called during the captures
    bool has_foreign_captures; // the driver has been asked to begin one of its own
    // Set while the driver captures for closed code, which must end before the device is used.
    void (*take_back)(struct device *device);

    const struct call_stack *node_stack; // of the node that is being issued, or NULL
    CUevent launch_events[32];
    size_t launched_count;
};
