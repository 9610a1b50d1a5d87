#include "device/slots.h"

#include "device/faults.h"

static void keep_stack(const struct device *device, const struct allocation *allocation,
                       struct call_stack **stack)
{
    if (!device->settings.keeps_stacks || !allocation->maker)
        return;
    if (!*stack)
        *stack = memory_allocate(1, sizeof **stack);
    call_stack_of_work(device, *stack, NULL);
}

CUresult slot_reserve(struct device *device, const struct allocation *wanted,
                      const struct allocation **allocation)
{
    struct allocation *reserved = allocations_reserve(&device->allocations, wanted);
    if ((*allocation = reserved)) {
        if (device->peers.count > 1)
            reserved->ordinal = wanted->whole ? wanted->whole->ordinal : peers_current(&device->peers);
        keep_stack(device, reserved, &reserved->made_at);
        return CUDA_SUCCESS;
    }
    report_stop(&device->report, STOP_TOO_LARGE,
                "the run holds %zu allocations, and no slot is left for one of %zu bytes",
                device->allocations.live_count, wanted->bytes);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult slot_provide(struct device *device, const struct allocation *allocation)
{
    struct device_report *report = &device->report;
    if (allocation->bytes > MOST_ALLOCATION_BYTES) {
        report_stop(report, STOP_TOO_LARGE, "an allocation of %zu bytes is over the limit of %zu GiB",
                    allocation->bytes, (size_t)(MOST_ALLOCATION_BYTES >> 30));
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    const CUresult status = device->calls->allocate(device, allocation);
    if (status == CUDA_SUCCESS)
        allocations_commit(&device->allocations, (struct allocation *)allocation);
    else if (status == CUDA_ERROR_OUT_OF_MEMORY)
        report_stop(report, STOP_TOO_LARGE, "the device has no room for an allocation of %zu bytes",
                    allocation->bytes);
    return status;
}

CUresult slot_allocate(struct device *device, const struct allocation *wanted,
                       const struct allocation **allocation)
{
    CUresult status = slot_reserve(device, wanted, allocation);
    if (status == CUDA_SUCCESS && (status = slot_provide(device, *allocation)) != CUDA_SUCCESS)
        allocations_vacate(&device->allocations, *allocation);
    return status;
}

CUresult slot_carve(struct device *device, const struct allocation *wanted, const struct allocation **piece)
{
    const CUresult status = slot_reserve(device, wanted, piece);
    if (status == CUDA_SUCCESS) {
        device->calls->carve(device, *piece);
        allocations_commit_piece(&device->allocations, (struct allocation *)*piece);
    }
    return status;
}

void slot_hold(struct device *device, const void *address)
{
    struct allocation *allocation = (struct allocation *)allocation_at(&device->allocations, address);
    device->allocations.held_count += allocation->holders == 0;
    if (allocation->holders++ == 0 && allocation->state == ALLOCATION_UNUSED)
        allocation->state = ALLOCATION_FREED;
}

void slot_let_go(struct device *device, const void *address)
{
    struct allocation *allocation = (struct allocation *)allocation_at(&device->allocations, address);
    device->allocations.held_count -= allocation->holders == 1;
    if (--allocation->holders == 0 && allocation->state == ALLOCATION_FREED)
        allocations_vacate(&device->allocations, allocation);
}

void slot_release(struct device *device, const struct allocation *allocation, enum allocation_state state)
{
    while (allocation->pieces)
        slot_release(device, allocation_some_piece(allocation), state);
    device->calls->release(device, allocation);
    keep_stack(device, allocation, &((struct allocation *)allocation)->freed_at);
    allocations_remove(&device->allocations, allocation, state);
}
