#include "device/gpu/order.h"

#include "device/gpu/control.h"
#include "device/gpu/redzones.h"

bool order_is_capturing(struct device *device, CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (device->gpu->has_closed_code && !is_legacy(stream))
        device->gpu->driver.cuStreamIsCapturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUresult order_wait(struct device *device)
{
    batch_send(&device->gpu->batch);
    return DRIVER_WAIT(device, cuCtxSynchronize, );
}

CUresult order_wait_for_stream(struct device *device, CUstream stream)
{
    batch_send(&device->gpu->batch);
    return DRIVER_WAIT(device, cuStreamSynchronize, stream);
}

void order_before_work(struct device *device, CUstream stream)
{
    struct gpu *gpu = device->gpu;
    control_queue_changes(device);
    batch_send(&gpu->batch);
    if (is_legacy(stream))
        return;
    gpu->other_streams_in_use = true;
    if (gpu->batch.is_in_flight)
        batch_finish(&gpu->batch);
}

void order_before_batch(struct device *device)
{
    struct gpu *gpu = device->gpu;
    if (!gpu->other_streams_in_use && !device->settings.has_unseen_code)
        return;
    batch_send(&gpu->batch);
    gpu->other_streams_in_use = false;
    driver_watch(&gpu->driver, TIMED(&gpu->driver, gpu->driver.cuCtxSynchronize()));
}

const char *order_admit_closed_code(struct device *device)
{
    device->gpu->has_closed_code = true;
    device->report.work_count++;
    redzones_raise(device);
    order_before_work(device, CU_STREAM_PER_THREAD);
    return patches_turn_on(&device->gpu->patches);
}

// Such code may reach the device at any time, so nothing can wait in the queue.
void order_after_batch(struct device *device)
{
    if (device->settings.has_unseen_code)
        order_admit_closed_code(device);
}
