// The executor's device memory. It lies elsewhere than its device address, so that host code which follows a
// device pointer crashes as it would beside a GPU. Only pinned and managed memory is mapped at its address.
#include "device/cpu/cpu.h"
#include "device/report.h"
#include "device/transfer.h"

#include <string.h>
#include <sys/mman.h>

#define SMALLEST_MAPPING MEBIBYTE
#define LARGEST_KEPT_MAPPING (64 * MEBIBYTE)

static struct mapping {
    void *memory;
    size_t bytes;
    bool host_visible;
} mappings[SLOT_COUNT];

static void unmap(struct mapping *mapping)
{
    if (mapping->memory)
        munmap(mapping->memory, mapping->bytes);
    *mapping = (struct mapping){0};
}

static bool map(struct mapping *mapping, const struct allocation *allocation)
{
    unmap(mapping);
    const size_t bytes = align_up(allocation->bytes + allocation->bytes / 2 + 1, SMALLEST_MAPPING);
    void *const address = allocation->host_visible ? pointer_to(slot_start(allocation->slot)) : NULL;
    void *memory =
        mmap(address, bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    if (memory == MAP_FAILED)
        return false;
    *mapping = (struct mapping){memory, bytes, allocation->host_visible};
    return true;
}

bool cpu_allocate(const struct allocation *allocation)
{
    struct mapping *mapping = &mappings[allocation->slot];
    if ((mapping->bytes <= allocation->bytes || mapping->host_visible != allocation->host_visible) &&
        !map(mapping, allocation))
        return false;
    memset(mapping->memory, run_poison(), allocation->bytes);
    executor_set_slot(cpu_executor(), allocation->slot, mapping->memory, allocation->bytes);
    // Most of the host's own stores go unseen, so all of it counts as written.
    if (allocation->host_visible)
        executor_note_transfer(cpu_executor(), HOST_TIMELINE, 0, "the host", slot_start(allocation->slot), 0,
                               allocation->bytes);
    return true;
}

// The stream may hand the memory to a new owner at once, so the free races with other streams as a write
// does.
cudaError_t cpu_prepare_free(const struct allocation *allocation, cudaStream_t stream)
{
    uint32_t timeline;
    if (!cpu_stream_enter(stream, &timeline))
        return cudaErrorInvalidResourceHandle;
    executor_note_transfer(cpu_executor(), timeline, 0, "cudaFreeAsync", slot_start(allocation->slot), 0,
                           allocation->bytes);
    cpu_finish_work();
    return cudaSuccess;
}

void cpu_release(const struct allocation *allocation)
{
    host_races_settle();
    executor_set_slot(cpu_executor(), allocation->slot, NULL, 0);
    if (mappings[allocation->slot].bytes > LARGEST_KEPT_MAPPING)
        unmap(&mappings[allocation->slot]);
    host_races_watch();
}

void cpu_write(void *to, const void *from, size_t bytes)
{
    cpu_synchronize();
    memcpy(executor_resolve(cpu_executor(), (uintptr_t)to, bytes), from, bytes);
    executor_note_transfer(cpu_executor(), HOST_TIMELINE, 0, "the harness", (uintptr_t)to, 0, bytes);
}

const void *cpu_read(const void *from, size_t bytes)
{
    return executor_resolve(cpu_executor(), (uintptr_t)from, bytes);
}

bool cpu_owns(const void *address)
{
    return executor_resolve(cpu_executor(), (uintptr_t)address, 1) != NULL;
}

// One side of a transfer: where its bytes are, and their device address or 0.
struct side {
    void *bytes;
    uint64_t address;
};

static struct side side_at(const void *pointer, size_t offset, size_t bytes)
{
    const uint64_t address = (uintptr_t)pointer + offset;
    void *resolved = executor_resolve(cpu_executor(), address, bytes);
    return resolved ? (struct side){resolved, address} : (struct side){pointer_to(address), 0};
}

cudaError_t cpu_transfer(const struct transfer *transfer)
{
    uint32_t timeline;
    if (!cpu_stream_enter(transfer->stream, &timeline))
        return cudaErrorInvalidResourceHandle;
    for (size_t row = 0; row < transfer->rows; row++) {
        const struct side to = side_at(transfer->to, row * transfer->to_pitch, transfer->width);
        struct side from = {0};
        if (transfer->is_fill) {
            memset(to.bytes, transfer->fill, transfer->width);
        } else {
            from = side_at(transfer->from, row * transfer->from_pitch, transfer->width);
            memmove(to.bytes, from.bytes, transfer->width);
        }
        executor_note_transfer(cpu_executor(), timeline, 0, transfer->call, to.address, from.address,
                               transfer->width);
    }
    if (transfer_blocks_host(transfer))
        executor_wait(cpu_executor(), HOST_TIMELINE, timeline);
    cpu_finish_work();
    return cudaSuccess;
}
