#include "device/gpu/control.h"

#include "device/faults.h"

#include <string.h>

enum {
    SETTINGS_START = offsetof(struct control, slot_classes),
    RECORD_START = offsetof(struct control, record)
};

static uint64_t on_device(size_t offset)
{
    return slot_start(CONTROL_SLOT) + offset;
}

static size_t edge_bytes(const struct device *device)
{
    return align_up(device->modules.feedback.edge_count, 16);
}

static size_t compare_bytes(const struct device *device)
{
    return device->modules.feedback.compare_count * sizeof(struct operands);
}

bool control_start(struct device *device, struct error *error)
{
    struct gpu *gpu = device->gpu;
    const CUresult status = mappings_provide(&gpu->mappings, CONTROL_SLOT, CONTROL_BYTES, false);
    if (status != CUDA_SUCCESS)
        return error_set(error, "%s",
                         status == CUDA_ERROR_OUT_OF_MEMORY ? "the GPU has no memory left; see nvidia-smi"
                                                            : device->report.error.message);
    void *alarm;
    if (!driver_ok(&gpu->driver,
                   gpu->driver.cuMemHostAlloc(&alarm, sizeof *gpu->control.alarm, CU_MEMHOSTALLOC_DEVICEMAP),
                   "pin host memory", error))
        return false;
    gpu->control.alarm = alarm;
    gpu->control.wanted.alarm = (uintptr_t)alarm;
    gpu->control.first_changed = SLOT_COUNT;
    batch_fill(&gpu->batch, on_device(0), 0, CONTROL_BYTES);
    return batch_finish(&gpu->batch) || error_set(error, "%s", device->report.error.message);
}

void control_release(struct device *device)
{
    if (device->gpu->control.alarm)
        device->gpu->driver.cuMemFreeHost((void *)device->gpu->control.alarm);
}

void control_clear_feedback(struct device *device, struct numbering first)
{
    const size_t compares = first.first_compare * sizeof(struct operands);
    batch_fill(&device->gpu->batch, on_device(CONTROL_EDGES + first.first_edge), 0,
               edge_bytes(device) - first.first_edge);
    batch_fill(&device->gpu->batch, on_device(CONTROL_COMPARES + compares), 0,
               compare_bytes(device) - compares);
}

void control_begin_run(struct device *device)
{
    struct control_copy *control = &device->gpu->control;
    control->wanted.budget = device->settings.budget;
    control->wanted.schedule = device->settings.conditions.schedule;
    control->wanted.poison = device_poison(device) * UINT32_C(0x01010101);
    control->settings_changed = true;
    control->change_count = 0;
    *control->alarm = 0;
    batch_fill(&device->gpu->batch, on_device(RECORD_START), 0, sizeof control->wanted.record);
    control_clear_feedback(device, (struct numbering){0});
}

static uint64_t table_of(uint32_t slot)
{
    return on_device(CONTROL_CLASS_TABLES + (size_t)class_of_slot(slot) * CLASS_TABLE_BYTES);
}

CUresult control_prepare_slot(struct device *device, uint32_t slot)
{
    struct gpu *gpu = device->gpu;
    if (!slot_is_small(slot) || gpu->control.wanted.slot_classes >> class_of_slot(slot) & 1)
        return CUDA_SUCCESS;
    const CUresult status =
        mappings_provide_table(&gpu->mappings, class_of_slot(slot), table_of(slot), CLASS_TABLE_BYTES);
    if (status != CUDA_SUCCESS)
        return status;
    batch_fill(&gpu->batch, table_of(slot), 0, CLASS_TABLE_BYTES);
    gpu->control.wanted.slot_classes |= UINT64_C(1) << class_of_slot(slot);
    gpu->control.settings_changed = true;
    return CUDA_SUCCESS;
}

// Each change takes staging memory, which a whole program may give no other chance to recycle.
static void count_change(struct gpu *gpu)
{
    enum { CHANGES_BETWEEN_WAITS = 4096 };
    if (++gpu->control.change_count % CHANGES_BETWEEN_WAITS == 0 && batch_finish(&gpu->batch))
        staging_recycle(&gpu->batch.staging);
}

void control_set_bounds(struct device *device, uint32_t slot, uint64_t bytes)
{
    struct control_copy *control = &device->gpu->control;
    count_change(device->gpu);
    if (slot_is_small(slot)) {
        batch_write(&device->gpu->batch, table_of(slot) + index_of_slot(slot) * sizeof(uint32_t),
                    &(uint32_t){(uint32_t)bytes}, sizeof(uint32_t));
        return;
    }
    control->wanted.slot_bytes[slot] = bytes;
    control->first_changed = MIN(control->first_changed, slot);
    control->last_changed = MAX(control->last_changed, slot);
}

static void queue_part(struct gpu *gpu, size_t start, size_t end)
{
    batch_write(&gpu->batch, on_device(start), (const char *)&gpu->control.wanted + start, end - start);
}

void control_queue_changes(struct device *device)
{
    struct gpu *gpu = device->gpu;
    struct control_copy *control = &gpu->control;
    // In aligned pairs, so that a kernel on another stream never reads half of a bound.
    if (control->first_changed <= control->last_changed)
        queue_part(gpu, (control->first_changed & ~1U) * sizeof(uint64_t),
                   align_up(control->last_changed + 1, 2) * sizeof(uint64_t));
    const bool has_unguarded_memory = gpu->has_closed_code || gpu->registered_count;
    if (control->settings_changed || control->wanted.trust_unknown != has_unguarded_memory) {
        control->wanted.trust_unknown = has_unguarded_memory;
        queue_part(gpu, SETTINGS_START, RECORD_START);
    }
    control->first_changed = SLOT_COUNT;
    control->last_changed = 0;
    control->settings_changed = false;
}

bool control_has_fault(struct device *device)
{
    return *device->gpu->control.alarm;
}

struct control_fetch control_queue_fetch(struct device *device)
{
    struct batch *batch = &device->gpu->batch;
    struct control_fetch fetch = {.compare_bytes = compare_bytes(device),
                                  .edge_bytes = device->modules.feedback.edge_count};
    fetch.compares = batch_read(batch, on_device(CONTROL_COMPARES), fetch.compare_bytes);
    fetch.edges = batch_read(batch, on_device(CONTROL_EDGES), edge_bytes(device));
    fetch.record = batch_read(batch, on_device(RECORD_START), sizeof *fetch.record);
    return fetch;
}

// Code may have been loaded since.
static void deliver_array(void *to, size_t bytes, const void *fetched, size_t fetched_bytes)
{
    const size_t common = MIN(bytes, fetched_bytes);
    memcpy(to, fetched, common);
    memset((char *)to + common, 0, bytes - common);
}

static bool read_device(void *context, void *to, uint64_t address, size_t bytes)
{
    const struct driver *driver = context;
    return driver->cuMemcpyDtoH(to, address, bytes) == CUDA_SUCCESS;
}

void control_deliver(struct device *device, const struct control_fetch *fetch)
{
    struct gpu *gpu = device->gpu;
    const struct fault_record *record = fetch->record;
    if (!record || !fetch->compares || !fetch->edges)
        return;
    const struct feedback *feedback = &device->modules.feedback;
    deliver_array(feedback->edges, feedback->edge_count, fetch->edges, fetch->edge_bytes);
    deliver_array(feedback->compares, compare_bytes(device), fetch->compares, fetch->compare_bytes);
    *gpu->control.alarm = record->claimed; // an earlier run that was in flight may have raised it
    device->report.spent |= record->patch_has_ended_warp;
    if (!record->claimed || report_is_decided(&device->report))
        return;

    const struct device_reader reader = {read_device, &gpu->driver};
    struct fault fault;
    if (record->claimed == CLAIMED_BY_PATCH)
        patches_explain(&gpu->patches, record, &fault);
    else
        instrument_explain(gpu->instrumenter, record, reader, &fault);
    struct geometry launch = {.shared_bytes = record->shared_bytes};
    memcpy(launch.grid, record->grid, sizeof launch.grid);
    memcpy(launch.block, record->block, sizeof launch.block);
    device->report.spent |= instrument_heap_is_littered(gpu->instrumenter, reader);
    struct finding finding;
    fault_to_finding(device, &fault, &launch, &finding);
    finding.place.has_thread |= record->claimed == CLAIMED_BY_PATCH;
    report_fault(device, fault.kind, &finding);
}
