#include "device/host_access.h"

#include "device/cpu/work.h"
#include "device/faults.h"
#include "device/graphs/capture.h"
#include "device/memory.h"
#include "device/transfer.h"

static void *access_memory(struct device *device, const struct host_access *access)
{
    if (report_is_decided(&device->report) ||
        !device_check_range(device, access->call, access->kind, access->start, access->bytes))
        return NULL;
    if (device_describe_capture(device, access->stream).status != CU_STREAM_CAPTURE_STATUS_NONE) {
        report_stop(&device->report, STOP_UNSUPPORTED, "the cpu back end cannot capture %s in a graph",
                    access->call);
        return NULL;
    }
    struct work work;
    if (device_memory_kind(device, access->start) == MEMORY_PAGEABLE ||
        !work_begin(device, stream_in_use(device, access->stream), NULL, &work)) {
        device_refuse_call(device, KIND_LAUNCH_ERROR, access->call,
                           "fails: its memory or its stream is not the device's");
        return NULL;
    }
    void *memory = work_access(device, &work, access->call, access->kind, access->start, access->bytes,
                               access->has_gaps);
    work_end(device);
    return report_is_decided(&device->report) ? NULL : memory;
}

void *device_access_from_host(struct device *device, const struct host_access *access)
{
    return LOCKED(device, access_memory(device, access));
}
