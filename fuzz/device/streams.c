#include "device/streams.h"

#include "device/graphs/capture.h"

#include <stdlib.h>

#define BACKEND(name, ...) device->calls->name(device, __VA_ARGS__)
#define CALL(name, ...) LOCKED(device, BACKEND(name, __VA_ARGS__))
// `takes` is one of a capture's calls, and sees `status`.
#define UNLESS_CAPTURED(takes, work)      \
    LOCKED(device, __extension__({        \
               CUresult status;           \
               (takes) ? status : (work); \
           }))

static CUresult forbid_wait(struct device *device, CUstream stream, const char *deed)
{
    const CUresult status = capture_forbid_in_stream(device, stream, deed);
    return status == CUDA_SUCCESS ? capture_forbid(device, true, deed) : status;
}

CUresult device_wait(struct device *device)
{
    return UNLESS(capture_forbid(device, false, "a wait for the device"),
                  device->peers.count > 1 ? BACKEND(wait_for_ordinal, peers_current(&device->peers))
                                          : device->calls->wait(device));
}

CUresult device_create_stream(struct device *device, CUstream *stream, unsigned flags, int priority)
{
    return stream && flags <= CU_STREAM_NON_BLOCKING ? CALL(create_stream, stream, flags, priority)
                                                     : CUDA_ERROR_INVALID_VALUE;
}

CUresult device_describe_stream(struct device *device, CUstream stream, struct stream_facts *facts)
{
    return CALL(describe_stream, stream, facts);
}

CUresult device_destroy_stream(struct device *device, CUstream stream)
{
    return CALL(destroy_stream, stream);
}

CUresult device_wait_for_stream(struct device *device, CUstream stream)
{
    return UNLESS(forbid_wait(device, stream, "a wait for a stream"),
                  BACKEND(wait_for_stream, stream_in_use(device, stream)));
}

CUresult device_query_stream(struct device *device, CUstream stream)
{
    return UNLESS(forbid_wait(device, stream, "a query of a stream"),
                  BACKEND(query_stream, stream_in_use(device, stream)));
}

CUresult device_follow_event(struct device *device, CUstream stream, CUevent event, unsigned flags)
{
    return UNLESS_CAPTURED(capture_follow_event(device, stream, event, flags, &status),
                           BACKEND(follow_event, stream_in_use(device, stream), event, flags));
}

// It runs even after a finding, since the host may be waiting for it.
CUresult device_launch_host_function(struct device *device, CUstream stream, CUhostFn function, void *data)
{
    if (!function)
        return CUDA_ERROR_INVALID_VALUE;
    struct node_work work = {NODE_HOST_FUNCTION, .host = {function, data}};
    return UNLESS_CAPTURED(capture_take(device, stream, &work, &status),
                           BACKEND(launch_host_function, stream_in_use(device, stream), function, data));
}

static void run_callback(void *argument)
{
    const struct callback callback = *(struct callback *)argument;
    free(argument);
    callback.function(callback.stream, CUDA_SUCCESS, callback.data);
}

CUresult device_add_callback(struct device *device, const char *call, CUstream stream,
                             struct callback callback)
{
    if (!callback.function)
        return CUDA_ERROR_INVALID_VALUE;
    // Unlike a host function, it cannot be captured.
    const CUresult forbidden = LOCKED(device, capture_forbid_in_stream(device, stream, call));
    if (forbidden != CUDA_SUCCESS)
        return forbidden;
    struct callback *kept = memory_allocate(1, sizeof *kept);
    *kept = callback;
    const CUresult status = device_launch_host_function(device, stream, run_callback, kept);
    if (status != CUDA_SUCCESS)
        free(kept);
    return status;
}

CUresult device_create_event(struct device *device, CUevent *event, unsigned flags)
{
    return event ? CALL(create_event, event, flags) : CUDA_ERROR_INVALID_VALUE;
}

CUresult device_destroy_event(struct device *device, CUevent event)
{
    device_lock(device);
    capture_forget_event(device, event);
    device_unlock(device);
    return CALL(destroy_event, event);
}

CUresult device_record_event(struct device *device, CUevent event, CUstream stream, unsigned flags)
{
    return UNLESS_CAPTURED(capture_record_event(device, event, stream, flags, &status),
                           BACKEND(record_event, event, stream_in_use(device, stream), flags));
}

CUresult device_wait_for_event(struct device *device, CUevent event)
{
    return UNLESS(capture_forbid_with_event(device, event, "a wait for an event"),
                  BACKEND(wait_for_event, event));
}

CUresult device_query_event(struct device *device, CUevent event)
{
    return UNLESS(capture_forbid_with_event(device, event, "a query of an event"),
                  BACKEND(query_event, event));
}

CUresult device_time_events(struct device *device, float *milliseconds, CUevent start, CUevent end)
{
    return milliseconds ? CALL(time_events, milliseconds, start, end) : CUDA_ERROR_INVALID_VALUE;
}
