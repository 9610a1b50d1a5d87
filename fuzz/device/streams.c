#include "device/streams.h"

#define CALL(name, ...) LOCKED(device, device->calls->name(device, __VA_ARGS__))

CUresult device_wait(struct device *device)
{
    return LOCKED(device, device->calls->wait(device));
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
    return CALL(wait_for_stream, stream_in_use(device, stream));
}

CUresult device_query_stream(struct device *device, CUstream stream)
{
    return CALL(query_stream, stream_in_use(device, stream));
}

CUresult device_follow_event(struct device *device, CUstream stream, CUevent event, unsigned flags)
{
    return CALL(follow_event, stream_in_use(device, stream), event, flags);
}

// It runs even after a finding, since the host may be waiting for it.
CUresult device_launch_host_function(struct device *device, CUstream stream, CUhostFn function, void *data)
{
    return function ? CALL(launch_host_function, stream_in_use(device, stream), function, data)
                    : CUDA_ERROR_INVALID_VALUE;
}

CUresult device_create_event(struct device *device, CUevent *event, unsigned flags)
{
    return event ? CALL(create_event, event, flags) : CUDA_ERROR_INVALID_VALUE;
}

CUresult device_destroy_event(struct device *device, CUevent event)
{
    return CALL(destroy_event, event);
}

CUresult device_record_event(struct device *device, CUevent event, CUstream stream, unsigned flags)
{
    return CALL(record_event, event, stream_in_use(device, stream), flags);
}

CUresult device_wait_for_event(struct device *device, CUevent event)
{
    return CALL(wait_for_event, event);
}

CUresult device_query_event(struct device *device, CUevent event)
{
    return CALL(query_event, event);
}

CUresult device_time_events(struct device *device, float *milliseconds, CUevent start, CUevent end)
{
    return milliseconds ? CALL(time_events, milliseconds, start, end) : CUDA_ERROR_INVALID_VALUE;
}

bool device_is_capturing(struct device *device, CUstream stream)
{
    return CALL(is_capturing, stream);
}
