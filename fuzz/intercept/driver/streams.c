// The driver's streams, events and waits, and the graphs that a capture makes.
#include "device/streams.h"
#include "device/graphs/building.h"
#include "device/graphs/executable.h"
#include "device/graphs/replay.h"
#include "intercept/driver/call.h"
#include "intercept/driver/contexts.h"

DRIVER_CALL(cuStreamCreate, V1, (CUstream * stream, unsigned flags),
            device_create_stream(device, stream, flags, 0))

DRIVER_CALL(cuStreamCreateWithPriority, V1, (CUstream * stream, unsigned flags, int priority),
            device_create_stream(device, stream, flags, priority))

DRIVER_CALL(cuStreamDestroy, V1 | V2, (CUstream stream), device_destroy_stream(device, stream))

// `value` sees the stream's `facts`.
#define STREAM_QUERY(place, value)                                                      \
    __extension__({                                                                     \
        struct stream_facts facts;                                                      \
        const CUresult status = device_describe_stream(device, STREAM(stream), &facts); \
        status == CUDA_SUCCESS ? ANSWER(place, value) : status;                         \
    })

DRIVER_STREAM_CALL(cuStreamGetFlags, V1, (CUstream stream, unsigned *flags), STREAM_QUERY(flags, facts.flags))

DRIVER_STREAM_CALL(cuStreamGetPriority, V1, (CUstream stream, int *priority),
                   STREAM_QUERY(priority, facts.priority))

DRIVER_STREAM_CALL(cuStreamGetDevice, V1, (CUstream stream, CUdevice *number), STREAM_QUERY(number, 0))

DRIVER_STREAM_CALL(cuStreamGetCtx, V1, (CUstream stream, CUcontext *context),
                   STREAM_QUERY(context, context_current()))

DRIVER_STREAM_CALL(cuStreamGetCtx, V2, (CUstream stream, CUcontext *context, void **green_context),
                   (green_context ? *green_context = NULL : NULL, STREAM_QUERY(context, context_current())))

DRIVER_STREAM_CALL(cuStreamSynchronize, V1, (CUstream stream), device_wait_for_stream(device, STREAM(stream)))

DRIVER_STREAM_CALL(cuStreamQuery, V1, (CUstream stream), device_query_stream(device, STREAM(stream)))

DRIVER_STREAM_CALL(cuStreamWaitEvent, V1, (CUstream stream, CUevent event, unsigned flags),
                   device_follow_event(device, STREAM(stream), event, flags))

DRIVER_STREAM_CALL(cuLaunchHostFunc, V1, (CUstream stream, CUhostFn function, void *data),
                   device_launch_host_function(device, STREAM(stream), function, data))

DRIVER_STREAM_CALL(cuStreamAddCallback, V1, (CUstream stream, CUstreamCallback function, void *data),
                   device_add_callback(device, call, STREAM(stream),
                                       (struct callback){function, stream, data}))

DRIVER_CALL(cuEventCreate, V1, (CUevent * event, unsigned flags), device_create_event(device, event, flags))

DRIVER_CALL(cuEventDestroy, V1 | V2, (CUevent event), device_destroy_event(device, event))

DRIVER_STREAM_CALL(cuEventRecord, V1, (CUevent event, CUstream stream),
                   device_record_event(device, event, STREAM(stream), CU_EVENT_RECORD_DEFAULT))

DRIVER_STREAM_CALL(cuEventRecordWithFlags, V1, (CUevent event, CUstream stream, unsigned flags),
                   device_record_event(device, event, STREAM(stream), flags))

DRIVER_CALL(cuEventSynchronize, V1, (CUevent event), device_wait_for_event(device, event))

DRIVER_CALL(cuEventQuery, V1, (CUevent event), device_query_event(device, event))

DRIVER_CALL(cuEventElapsedTime, V1 | V2, (float *milliseconds, CUevent start, CUevent end),
            device_time_events(device, milliseconds, start, end))

DRIVER_STREAM_CALL(cuStreamBeginCapture, V2, (CUstream stream, CUstreamCaptureMode mode),
                   device_begin_capture(device, STREAM(stream), mode, NULL, NULL, 0))

DRIVER_STREAM_CALL(cuStreamEndCapture, V1, (CUstream stream, CUgraph *graph),
                   device_end_capture(device, STREAM(stream), graph))

DRIVER_STREAM_CALL(cuStreamIsCapturing, V1, (CUstream stream, CUstreamCaptureStatus *status),
                   ANSWER(status, device_describe_capture(device, STREAM(stream)).status))

DRIVER_CALL(cuThreadExchangeStreamCaptureMode, V1, (CUstreamCaptureMode * mode),
            device_exchange_capture_mode(device, mode))

DRIVER_CALL(cuGraphInstantiateWithFlags, V1,
            (CUgraphExec * executable, CUgraph graph, unsigned long long flags),
            device_instantiate_graph(device, executable, graph, flags))

DRIVER_STREAM_CALL(cuGraphLaunch, V1, (CUgraphExec executable, CUstream stream),
                   (intercept_before_launch(NULL),
                    device_launch_graph(device, call, executable, STREAM(stream))))

DRIVER_CALL(cuGraphExecDestroy, V1, (CUgraphExec executable), device_destroy_executable(device, executable))

DRIVER_CALL(cuGraphDestroy, V1, (CUgraph graph), device_destroy_graph(device, graph))
