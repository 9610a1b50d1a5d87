// A device's streams, events and waits. Each call means what its counterpart in the driver API means.
#pragma once

#include "device/state.h"

// For all work on all streams.
CUresult device_wait(struct device *device);

CUresult device_create_stream(struct device *device, CUstream *stream, unsigned flags, int priority);
CUresult device_describe_stream(struct device *device, CUstream stream, struct stream_facts *facts);
CUresult device_destroy_stream(struct device *device, CUstream stream);
CUresult device_wait_for_stream(struct device *device, CUstream stream);
CUresult device_query_stream(struct device *device, CUstream stream);
// Later work in the stream waits for the event.
CUresult device_follow_event(struct device *device, CUstream stream, CUevent event, unsigned flags);
// The executor calls it at once, on this thread, with the device unlocked.
CUresult device_launch_host_function(struct device *device, CUstream stream, CUhostFn function, void *data);

struct callback {
    CUstreamCallback function;
    CUstream stream; // as the function is to be told
    void *data;
};
CUresult device_add_callback(struct device *device, const char *call, CUstream stream,
                             struct callback callback);

CUresult device_create_event(struct device *device, CUevent *event, unsigned flags);
CUresult device_destroy_event(struct device *device, CUevent event);
CUresult device_record_event(struct device *device, CUevent event, CUstream stream, unsigned flags);
CUresult device_wait_for_event(struct device *device, CUevent event);
CUresult device_query_event(struct device *device, CUevent event);
CUresult device_time_events(struct device *device, float *milliseconds, CUevent start, CUevent end);
