// The control block, through which instrumented kernels get their bounds and report back.
#pragma once

#include "device/gpu/state.h"

bool control_start(struct device *device, struct error *error);
void control_release(struct device *device);
// Queues the run's settings, and the clearing of its fault and feedback.
void control_begin_run(struct device *device);
// Queues the clearing of the feedback from these numbers on.
void control_clear_feedback(struct device *device, struct numbering first);
// Before the first bounds of the slot. It fails as mappings_provide does.
CUresult control_prepare_slot(struct device *device, uint32_t slot);
void control_set_bounds(struct device *device, uint32_t slot, uint64_t bytes);

// Queues what has changed.
void control_queue_changes(struct device *device);
// Whether a kernel has recorded a fault. It does not wait.
bool control_has_fault(struct device *device);
// Queues the fetching of the fault and the feedback.
struct control_fetch control_queue_fetch(struct device *device);
// Once that has arrived, hands both on.
void control_deliver(struct device *device, const struct control_fetch *fetch);
