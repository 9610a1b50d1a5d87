// Stream capture: work that is given to a capturing stream becomes a node of a graph.
#pragma once

#include "device/graphs/node_work.h"
#include "device/state.h"

// Without a graph, it begins a new one.
CUresult device_begin_capture(struct device *device, CUstream stream, CUstreamCaptureMode mode, CUgraph graph,
                              const CUgraphNode *dependencies, size_t count);
CUresult device_end_capture(struct device *device, CUstream stream, CUgraph *graph);
CUresult device_exchange_capture_mode(struct device *device, CUstreamCaptureMode *mode);

struct capture_facts {
    CUstreamCaptureStatus status;
    uint64_t id;
    CUgraph graph;
    const CUgraphNode *dependencies; // of the stream's next node; valid until the stream is used
    size_t dependency_count;
};
struct capture_facts device_describe_capture(struct device *device, CUstream stream);
CUresult device_update_capture(struct device *device, CUstream stream, const CUgraphNode *dependencies,
                               size_t count, bool replaces);

// Before the program goes on to code that may be closed. The driver captures what such code gives to the
// thread's capturing streams, and at the thread's next call of the device that becomes one node.
void device_lend_captures(struct device *device);

// The rest is for the device's own calls, which have locked it.

// Whether the work has become a node, or has been refused. Then `status` is set, and an allocation has its
// pointer.
bool capture_take(struct device *device, CUstream stream, struct node_work *work, CUresult *status);
// The same for an event, which joins streams into a capture.
bool capture_record_event(struct device *device, CUevent event, CUstream stream, unsigned flags,
                          CUresult *status);
bool capture_follow_event(struct device *device, CUstream stream, CUevent event, unsigned flags,
                          CUresult *status);
void capture_forget_event(struct device *device, CUevent event);

// Each fails, and invalidates the capture, if one is in the way of the deed. `deed` is a literal for reports.
CUresult capture_forbid_in_stream(struct device *device, CUstream stream, const char *deed);
CUresult capture_forbid_with_event(struct device *device, CUevent event, const char *deed);
// A deed that is `unsafe` is allowed in the relaxed mode, and any other in no mode.
CUresult capture_forbid(struct device *device, bool is_unsafe, const char *deed);

// Locks the device, and gives the status of `work` if `forbidden`, one of those three, has not failed.
#define UNLESS(forbidden, work)                                  \
    LOCKED(device, __extension__({                               \
               const CUresult forbidden_ = (forbidden);          \
               forbidden_ != CUDA_SUCCESS ? forbidden_ : (work); \
           }))

// As device_lend_captures, for a call that is known to be closed.
void captures_lend(struct device *device);
// Drops the captures that a run has left open.
void captures_abandon(struct device *device);
