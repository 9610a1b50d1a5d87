#include "device/gpu/control.h"

#include "device/faults.h"
#include "device/gpu/courier.h"
#include "device/gpu/driver.h"
#include "device/gpu/mappings.h"
#include "device/registry.h"
#include "device/report.h"

#include <string.h>

enum { SETTINGS_START = offsetof(struct control, budget), RECORD_START = offsetof(struct control, record) };

static struct control wanted;
static bool settings_changed;
// The bounds that the device has yet to get are among these slots.
static uint32_t first_changed = SLOT_COUNT, last_changed;

// Pinned. The record, the comparisons and the edges come back to here.
static struct {
    struct fault_record *record;
    struct operands *compares;
    uint8_t *edges;
} fetched;

static uint64_t on_device(size_t offset)
{
    return slot_start(CONTROL_SLOT) + offset;
}

static size_t edge_bytes(void)
{
    return align_up(registry()->feedback.edge_count, 16);
}

static size_t compare_bytes(void)
{
    return registry()->feedback.compare_count * sizeof(struct operands);
}

bool control_start(struct error *error)
{
    if (!mappings_provide(CONTROL_SLOT, CONTROL_BYTES, false))
        return error_set(error, "the GPU has no memory left; see nvidia-smi");
    courier_fill(on_device(0), 0, CONTROL_BYTES);
    courier_send();

    const size_t record_bytes = align_up(sizeof *fetched.record, 16);
    void *pinned;
    if (!driver_ok(driver.cuMemHostAlloc(&pinned, record_bytes + compare_bytes() + edge_bytes(),
                                         CU_MEMHOSTALLOC_DEVICEMAP),
                   "pin host memory", error))
        return false;
    fetched.record = pinned;
    fetched.compares = (void *)((char *)pinned + record_bytes);
    fetched.edges = (uint8_t *)pinned + record_bytes + compare_bytes();
    return true;
}

void control_begin_run(void)
{
    wanted.budget = run_settings()->budget;
    wanted.schedule = run_settings()->conditions.schedule;
    wanted.poison = run_poison() * UINT32_C(0x01010101);
    settings_changed = true;
    courier_fill(on_device(RECORD_START), 0, sizeof wanted.record);
    courier_fill(on_device(CONTROL_EDGES), 0, edge_bytes());
    courier_fill(on_device(CONTROL_COMPARES), 0, compare_bytes());
}

void control_set_bounds(uint32_t slot, uint64_t bytes)
{
    wanted.slot_bytes[slot] = bytes;
    first_changed = MIN(first_changed, slot);
    last_changed = MAX(last_changed, slot);
}

void control_trust_unknown(void)
{
    settings_changed |= !wanted.trust_unknown;
    wanted.trust_unknown = true;
}

static void queue_part(size_t start, size_t end)
{
    courier_write(on_device(start), (const char *)&wanted + start, end - start);
}

void control_queue_changes(void)
{
    // In aligned pairs, so that a kernel on another stream never reads half of a bound.
    if (first_changed <= last_changed)
        queue_part((first_changed & ~1U) * sizeof(uint64_t),
                   align_up(last_changed + 1, 2) * sizeof(uint64_t));
    if (settings_changed)
        queue_part(SETTINGS_START, RECORD_START);
    first_changed = SLOT_COUNT;
    last_changed = 0;
    settings_changed = false;
}

void control_queue_fetch(void)
{
    courier_copy((uintptr_t)fetched.record, on_device(RECORD_START), sizeof *fetched.record);
    courier_copy((uintptr_t)fetched.compares, on_device(CONTROL_COMPARES), compare_bytes());
    courier_copy((uintptr_t)fetched.edges, on_device(CONTROL_EDGES), edge_bytes());
}

static bool read_device(void *context, void *to, uint64_t address, size_t bytes)
{
    (void)context;
    return driver.cuMemcpyDtoH(to, address, bytes) == CUDA_SUCCESS;
}

void control_deliver(const struct instrumenter *instrumenter)
{
    const struct feedback *feedback = &registry()->feedback;
    memcpy(feedback->edges, fetched.edges, feedback->edge_count);
    memcpy(feedback->compares, fetched.compares, compare_bytes());
    if (!fetched.record->claimed || run_is_decided())
        return;

    struct fault fault;
    instrument_explain(instrumenter, fetched.record, (struct device_reader){read_device, NULL}, &fault);
    struct geometry launch = {.shared_bytes = fetched.record->shared_bytes};
    memcpy(launch.grid, fetched.record->grid, sizeof launch.grid);
    memcpy(launch.block, fetched.record->block, sizeof launch.block);
    if (instrument_heap_is_littered(instrumenter, (struct device_reader){read_device, NULL}))
        report_spent();
    report_fault(&fault, &launch);
}
