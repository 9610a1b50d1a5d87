// Calls of closed libraries. What a call will touch is checked on every back end. Then the library runs on a
// GPU, and a stand-in on the executor. The device is locked.
#pragma once

#include "device/library_call.h"
#include "device/state.h"

enum call_fate {
    CALL_REFUSED,
    CALL_IS_OVER,
    CALL_GOES_TO_LIBRARY, // the caller must make it, without a word to the device, and then end it
};

enum call_fate library_begin_call(struct device *device, struct library_call *call);
// `was_checked` says that the operands are all that the library may touch.
void library_end_call(struct device *device, const struct library_call *call, bool was_checked);

// For a node of a graph. On a GPU it only checks, as the next node holds the library's own work.
void library_replay_call(struct device *device, const struct library_call *call, CUstream stream);
