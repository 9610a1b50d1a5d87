#include "harness/api/side_stream.h"

#include "base/clock.h"
#include "device/streams.h"
#include "device/transfer.h"
#include "harness/api/current.h"
#include "harness/api/items.h"
#include "intercept/intercept.h"

// Longer than a launcher takes to issue its work.
static const double DELAY_SECONDS = 300e-6;

// One in a process, as a launcher may keep it in a handle.
static CUstream side_stream;

static void transfer(const char *call, void *to, const void *from, size_t bytes)
{
    device_transfer(intercept_device(), &(struct transfer){.call = call,
                                                           .to.pointer = to,
                                                           .from.pointer = (char *)from,
                                                           .is_fill = !from,
                                                           .fill = poison_byte(current.plan.poison),
                                                           .width = bytes,
                                                           .rows = 1,
                                                           .slices = 1,
                                                           .stream = side_stream,
                                                           .asynchronous = true});
}

static void delay(void *unused)
{
    (void)unused;
    clock_sleep(DELAY_SECONDS);
}

static const char arrival[] = "input upload";

// The executor takes a copy onto itself for a write, which other streams then race with.
static void deliver_on_executor(const struct buffer *buffers, const struct buffer *end)
{
    for (const struct buffer *buffer = buffers; buffer < end; buffer++)
        if (buffer->has_data)
            transfer(arrival, buffer->device, buffer->device, buffer->bytes);
}

// A GPU shows a race only if it is lost, so the inputs hold poison until the stream has waited a while.
static void deliver_late(const struct buffer *buffers, const struct buffer *end)
{
    for (const struct buffer *buffer = buffers; buffer < end; buffer++)
        if (buffer->role == LF_INPUT)
            transfer(arrival, buffer->device, NULL, buffer->bytes);
    device_wait_for_stream(intercept_device(), side_stream);
    device_launch_host_function(intercept_device(), side_stream, delay, NULL);
    for (const struct buffer *buffer = buffers; buffer < end; buffer++)
        if (buffer->role == LF_INPUT)
            transfer(arrival, buffer->device, buffer->sent.bytes, buffer->bytes);
}

void side_stream_deliver(void)
{
    const struct buffer *buffers = current.buffers.list, *end = buffers + current.buffers.count;
    const uint64_t schedule = current.plan.request->input.conditions.schedule;
    if (device_backend(intercept_device()) == BACKEND_CPU)
        deliver_on_executor(buffers, end);
    else if (schedule % 2)
        deliver_late(buffers, end);
    else if (schedule)
        device_launch_host_function(intercept_device(), NULL, delay, NULL);
    current_leave_if_stopped();
}

void side_stream_fetch(const struct buffer *buffer, void *to)
{
    transfer("output readback", to, buffer->device - buffer->lead_bytes, buffer->lead_bytes + buffer->bytes);
}

cudaStream_t lf_stream(void)
{
    current_require_running();
    const bool is_first = !current.has_asked_for_stream;
    current.has_asked_for_stream = true;
    if (is_first && items_give(ITEM_SIDE_STREAM)) {
        if (!side_stream &&
            device_create_stream(intercept_device(), &side_stream, CU_STREAM_NON_BLOCKING, 0) != CUDA_SUCCESS)
            current_stop(OUTCOME_ERROR, "lf_stream could not create its stream");
        current.is_on_side_stream = true;
        side_stream_deliver();
    }
    return current.is_on_side_stream ? side_stream : NULL;
}
