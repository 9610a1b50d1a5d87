#include "device/gpu/redzones.h"

#include "device/faults.h"

// The part of a redzone that is fetched and looked at.
enum { WATCHED_BYTES = 256 };

// All ones is NaN in every floating type.
static uint8_t redzone_byte(const struct device *device)
{
    return device->settings.conditions.neighbours == NEIGHBOURS_ZERO ? 0 : 0xff;
}

void redzones_begin_run(struct device *device)
{
    device->gpu->redzones.count = 0;
    device->gpu->has_redzones = false;
    if (device->backend == BACKEND_UNMODIFIED)
        redzones_raise(device);
}

void redzones_raise(struct device *device)
{
    if (device->gpu->has_redzones)
        return;
    device->gpu->has_redzones = true;
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
        if (device->allocations.slots[slot].state == ALLOCATION_LIVE)
            redzones_add(device, &device->allocations.slots[slot]);
}

void redzones_add(struct device *device, const struct allocation *allocation)
{
    struct gpu *gpu = device->gpu;
    if (!gpu->has_redzones || allocation->kind == MEMORY_REGISTERED)
        return;
    const uint64_t start = slot_start(allocation->slot), end = start + allocation->bytes;
    batch_fill(&gpu->batch, end, redzone_byte(device), REDZONE_BYTES);
    ARRAY_PUSH(gpu->redzones, (struct redzone){.allocation = allocation, .watched = end});
    if (gpu->mappings.has_room_before) {
        batch_fill(&gpu->batch, start - REDZONE_BYTES, redzone_byte(device), REDZONE_BYTES);
        ARRAY_PUSH(gpu->redzones,
                   (struct redzone){.allocation = allocation, .watched = start - WATCHED_BYTES});
    }
}

static void queue_fetch(struct gpu *gpu, struct redzone *redzone)
{
    redzone->fetched = batch_read(&gpu->batch, redzone->watched, WATCHED_BYTES);
}

static void check(struct device *device, const struct redzone *redzone)
{
    size_t first = 0, end = redzone->fetched ? WATCHED_BYTES : 0;
    while (first < end && redzone->fetched[first] == redzone_byte(device))
        first++;
    while (first < end && redzone->fetched[end - 1] == redzone_byte(device))
        end--;
    if (first == end)
        return;
    const struct fault fault = {
        .kind = FAULT_OUT_OF_BOUNDS,
        .actor = {.call = "unchecked code", .access = ACCESS_WRITE},
        .address = redzone->watched + first,
        .width = end - first,
    };
    struct finding finding;
    fault_to_finding(device, &fault, NULL, &finding);
    report_finding(&device->report, &finding);
}

void redzones_remove(struct device *device, const struct allocation *allocation, bool checks)
{
    struct gpu *gpu = device->gpu;
    size_t kept = 0;
    for (size_t i = 0; i < gpu->redzones.count; i++) {
        struct redzone *redzone = &gpu->redzones.items[i];
        if (redzone->allocation != allocation) {
            gpu->redzones.items[kept++] = *redzone;
        } else if (checks && !gpu->driver.is_lost) {
            queue_fetch(gpu, redzone);
            if (batch_finish(&gpu->batch))
                check(device, redzone);
        }
    }
    gpu->redzones.count = kept;
}

void redzones_queue_fetch(struct device *device)
{
    for (size_t i = 0; i < device->gpu->redzones.count; i++)
        queue_fetch(device->gpu, &device->gpu->redzones.items[i]);
}

void redzones_check(struct device *device)
{
    for (size_t i = 0; i < device->gpu->redzones.count; i++)
        check(device, &device->gpu->redzones.items[i]);
}
