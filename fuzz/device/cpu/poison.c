#include "device/poison.h"

#include "device/cpu/host_races.h"
#include "device/cpu/state.h"

static uint8_t *memory_of(struct device *device, const struct allocation *allocation)
{
    return executor_resolve(device->cpu->executor, slot_start(allocation->slot), allocation->bytes);
}

void device_change_poison(struct device *device)
{
    struct conditions *conditions = &device->settings.conditions;
    conditions->poison = (conditions->poison + 1) % POISON_COUNT;
    executor_set_poison(device->cpu->executor, device_poison(device));
    const struct allocation *allocation;
    TAILQ_FOREACH (allocation, &device->allocations.live, among_live) {
        const uint8_t *written = executor_written_bytes(device->cpu->executor, allocation->slot);
        uint8_t *memory = memory_of(device, allocation);
        for (size_t i = 0; written && i < allocation->bytes; i++)
            if (!written[i])
                memory[i] = device_poison(device);
    }
}

uint64_t device_hash_results(struct device *device)
{
    host_races_settle(device, false);
    uint64_t hash = device->report.finding.kind;
    const struct allocation *allocation;
    TAILQ_FOREACH (allocation, &device->allocations.live, among_live) {
        // Other host threads may be using theirs.
        if (allocation->kind != MEMORY_DEVICE && allocation->kind != MEMORY_MANAGED)
            continue;
        const uint8_t *written = executor_written_bytes(device->cpu->executor, allocation->slot);
        const uint8_t *memory = memory_of(device, allocation);
        for (size_t i = 0; i < allocation->bytes; i++)
            hash = (hash ^ (written ? memory[i] & written[i] : memory[i])) * UINT64_C(0x100000001b3);
    }
    host_races_watch(device);
    return hash;
}
