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
    device->gpu->has_redzones = false;
    if (device->backend == BACKEND_UNMODIFIED)
        redzones_raise(device);
}

void redzones_raise(struct device *device)
{
    if (device->gpu->has_redzones)
        return;
    device->gpu->has_redzones = true;
    const struct allocation *allocation;
    TAILQ_FOREACH (allocation, &device->allocations.live, among_live)
        redzones_add(device, allocation);
}

static bool is_guarded(const struct gpu *gpu, const struct allocation *allocation)
{
    return gpu->has_redzones && allocation->kind != MEMORY_REGISTERED;
}

void redzones_add(struct device *device, const struct allocation *allocation)
{
    struct gpu *gpu = device->gpu;
    if (!is_guarded(gpu, allocation))
        return;
    const uint64_t start = slot_start(allocation->slot), bytes = redzone_bytes(allocation->slot);
    batch_fill(&gpu->batch, start + allocation->bytes, redzone_byte(device), bytes);
    if (gpu->mappings.has_room_before)
        batch_fill(&gpu->batch, start - bytes, redzone_byte(device), bytes);
}

static void queue_fetch(struct gpu *gpu, const struct allocation *allocation)
{
    const uint64_t start = slot_start(allocation->slot),
                   sides[] = {start + allocation->bytes, start - WATCHED_BYTES};
    for (size_t i = 0; is_guarded(gpu, allocation) && i < (gpu->mappings.has_room_before ? 2 : 1); i++)
        ARRAY_PUSH(gpu->redzones,
                   (struct redzone){sides[i], batch_read(&gpu->batch, sides[i], WATCHED_BYTES)});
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

void redzones_check_now(struct device *device, const struct allocation *allocation)
{
    struct gpu *gpu = device->gpu;
    if (!is_guarded(gpu, allocation) || gpu->driver.is_lost)
        return;
    gpu->redzones.count = 0;
    queue_fetch(gpu, allocation);
    if (batch_finish(&gpu->batch))
        redzones_check(device);
}

void redzones_queue_fetch(struct device *device)
{
    struct gpu *gpu = device->gpu;
    gpu->redzones.count = 0;
    const struct allocation *allocation;
    if (gpu->has_redzones)
        TAILQ_FOREACH (allocation, &device->allocations.live, among_live)
            queue_fetch(gpu, allocation);
}

void redzones_check(struct device *device)
{
    for (size_t i = 0; i < device->gpu->redzones.count; i++)
        check(device, &device->gpu->redzones.items[i]);
}
