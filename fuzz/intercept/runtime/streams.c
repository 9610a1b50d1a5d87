// The runtime's streams, events and waits.
#include "device/streams.h"
#include "intercept/runtime/call.h"

RUNTIME_CALL(cudaDeviceSynchronize, (void), device_wait(device))

RUNTIME_CALL(cudaStreamCreate, (cudaStream_t * stream),
             device_create_stream(device, stream, cudaStreamDefault, 0))

RUNTIME_CALL(cudaStreamCreateWithFlags, (cudaStream_t * stream, unsigned flags),
             device_create_stream(device, stream, flags, 0))

RUNTIME_CALL(cudaStreamCreateWithPriority, (cudaStream_t * stream, unsigned flags, int priority),
             device_create_stream(device, stream, flags, priority))

RUNTIME_CALL(cudaStreamDestroy, (cudaStream_t stream), device_destroy_stream(device, stream))

static cuda_status describe(struct device *device, cudaStream_t stream, unsigned *flags, int *priority)
{
    struct stream_facts facts;
    const CUresult status =
        flags || priority ? device_describe_stream(device, stream, &facts) : CUDA_ERROR_INVALID_VALUE;
    if (status == CUDA_SUCCESS && flags)
        *flags = facts.flags;
    if (status == CUDA_SUCCESS && priority)
        *priority = facts.priority;
    return status;
}

STREAM_CALL(cudaStreamGetFlags, _ptsz, (cudaStream_t stream, unsigned *flags),
            describe(device, STREAM(stream), flags, NULL))

STREAM_CALL(cudaStreamGetPriority, _ptsz, (cudaStream_t stream, int *priority),
            describe(device, STREAM(stream), NULL, priority))

STREAM_CALL(cudaStreamSynchronize, _ptsz, (cudaStream_t stream),
            device_wait_for_stream(device, STREAM(stream)))

STREAM_CALL(cudaStreamQuery, _ptsz, (cudaStream_t stream), device_query_stream(device, STREAM(stream)))

STREAM_CALL(cudaStreamWaitEvent, _ptsz, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
            device_follow_event(device, STREAM(stream), event, flags))

STREAM_CALL(cudaLaunchHostFunc, _ptsz, (cudaStream_t stream, cudaHostFn_t function, void *data),
            device_launch_host_function(device, STREAM(stream), function, data))

STREAM_CALL(cudaStreamAddCallback, _ptsz, (cudaStream_t stream, CUstreamCallback function, void *data),
            device_add_callback(device, call, STREAM(stream), (struct callback){function, stream, data}))

RUNTIME_CALL(cudaEventCreate, (cudaEvent_t * event), device_create_event(device, event, cudaEventDefault))

RUNTIME_CALL(cudaEventCreateWithFlags, (cudaEvent_t * event, unsigned flags),
             device_create_event(device, event, flags))

RUNTIME_CALL(cudaEventDestroy, (cudaEvent_t event), device_destroy_event(device, event))

STREAM_CALL(cudaEventRecord, _ptsz, (cudaEvent_t event, cudaStream_t stream),
            device_record_event(device, event, STREAM(stream), cudaEventRecordDefault))

STREAM_CALL(cudaEventRecordWithFlags, _ptsz, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
            device_record_event(device, event, STREAM(stream), flags))

RUNTIME_CALL(cudaEventSynchronize, (cudaEvent_t event), device_wait_for_event(device, event))

RUNTIME_CALL(cudaEventQuery, (cudaEvent_t event), device_query_event(device, event))

RUNTIME_CALL(cudaEventElapsedTime, (float *milliseconds, cudaEvent_t start, cudaEvent_t end),
             device_time_events(device, milliseconds, start, end))
