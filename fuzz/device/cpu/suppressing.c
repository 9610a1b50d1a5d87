#include "device/cpu/suppressing.h"

#include "base/random.h"
#include "device/cpu/operations.h"

bool cpu_fault_is_at_host_address(const struct device *device, const struct fault *fault)
{
    return fault->kind == FAULT_OUT_OF_BOUNDS && !address_is_in_slot(fault->address) &&
           allocation_on_host(&device->allocations, pointer_to(fault->address), 1);
}

// A copy's place is its line on the host, which only its operation tells.
static uint64_t hash_actor(uint64_t hash, const struct actor *actor)
{
    return hash_mix(hash_mix(hash + (uintptr_t)actor->kernel) + (uintptr_t)actor->instruction) +
           (actor->kernel ? 0 : hash_mix((uintptr_t)actor->call + actor->operation));
}

// Of all that decides a finding's kind and places.
static uint64_t hash_fault(const struct device *device, const struct fault *fault)
{
    const struct allocation *allocation = allocation_at(&device->allocations, pointer_to(fault->address));
    const bool is_freed = allocation && allocation->state == ALLOCATION_FREED;
    return hash_actor(hash_actor(hash_mix(2 * fault->kind + is_freed), &fault->actor), &fault->other);
}

// Each of a million threads may make the same mistake, and putting it into words is slow.
bool cpu_fault_is_suppressed(void *context, const struct fault *fault)
{
    struct device *device = context;
    struct cpu *cpu = device->cpu;
    if (cpu_fault_is_at_host_address(device, fault))
        return false;
    const uint64_t hash = hash_fault(device, fault);
    uint64_t *known = &cpu->suppressed[hash % COUNT_OF(cpu->suppressed)];
    if (*known == hash)
        return true;
    struct finding finding;
    operations_describe(device, fault, &finding);
    if (!report_suppress(&device->report, &finding))
        return false;
    device->report.may_deadlock |= fault->kind == FAULT_DIVERGENCE;
    *known = hash;
    return true;
}
