#include "device/cpu/work.h"

#include "device/cpu/host_races.h"
#include "device/cpu/operations.h"
#include "device/cpu/timelines.h"
#include "device/faults.h"

bool work_begin(struct device *device, CUstream stream, const struct launch *launch, struct work *work)
{
    host_races_settle(device, false);
    struct timeline *timeline = timeline_of_stream(device, stream);
    if (!timeline)
        return false;
    timeline_enter(device, timeline);
    timeline->was_queried = false;
    *work = (struct work){timeline_index(device, timeline), operation_add(device, timeline, launch)};
    return true;
}

static bool is_reported(const struct cpu *cpu, const struct fault *warning)
{
    for (size_t i = 0; i < cpu->warned.count; i++)
        if (cpu->warned.items[i].kind == warning->kind &&
            cpu->warned.items[i].instruction == warning->actor.instruction)
            return true;
    return false;
}

void work_report_warnings(struct device *device)
{
    struct cpu *cpu = device->cpu;
    size_t count;
    const struct fault *warnings = executor_warnings(cpu->executor, &count);
    if (count == cpu->warned.count)
        return;
    for (size_t i = 0; i < count; i++) {
        if (warnings[i].actor.instruction && is_reported(cpu, &warnings[i]))
            continue;
        struct finding warning;
        operations_describe(device, &warnings[i], &warning);
        report_warning(&device->report, &warning);
    }
    cpu->warned.count = 0;
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(cpu->warned, (struct warned){warnings[i].kind, warnings[i].actor.instruction});
}

void work_end(struct device *device)
{
    const struct fault *fault = executor_fault(device->cpu->executor);
    if (fault && !report_is_decided(&device->report)) {
        struct finding finding;
        operations_describe(device, fault, &finding);
        report_fault(device, fault->kind, &finding);
    }
    if (device->settings.warns_at_once)
        work_report_warnings(device);
    host_races_watch(device);
}

CUresult work_finish_all(struct device *device)
{
    host_races_settle(device, false);
    timelines_finish(device);
    return CUDA_SUCCESS;
}

void *work_access(struct device *device, const struct work *work, const char *call, enum access_kind access,
                  const void *start, size_t bytes, bool only_warns)
{
    struct executor_transfer transfer = {work->timeline, work->operation, call, .bytes = bytes,
                                         .only_warns = only_warns};
    *(access == ACCESS_READ ? &transfer.from : &transfer.to) = (uintptr_t)start;
    executor_note_transfer(device->cpu->executor, &transfer);
    return executor_resolve(device->cpu->executor, (uintptr_t)start, bytes);
}
