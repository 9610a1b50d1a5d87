// The executor's device memory. It lies elsewhere than its device address, so that host code which follows a
// device pointer crashes as it would beside a GPU. Only pinned and managed memory is mapped at its address.
#include "base/lazy.h"
#include "device/cpu/calls.h"
#include "device/cpu/host_races.h"
#include "device/cpu/peers.h"
#include "device/cpu/timelines.h"
#include "device/cpu/work.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HEAP_ALIGNMENT = 64, LARGEST_ON_HEAP = 32 << 10 };
#define SMALLEST_MAPPING MEBIBYTE
#define LARGEST_KEPT_MAPPING (64 * MEBIBYTE)

static void unmap(struct mapping *mapping)
{
    if (mapping->is_on_heap)
        free(mapping->memory);
    else if (mapping->memory)
        munmap(mapping->memory, mapping->bytes);
    *mapping = (struct mapping){0};
}

static void release_slot(void *unused, void *slot)
{
    (void)unused;
    unmap(&((struct cpu_slot *)slot)->mapping);
}

void cpu_release_slots(struct device *device)
{
    sparse_release(&device->cpu->slots, sizeof(struct cpu_slot), release_slot, NULL);
}

static size_t bytes_to_map(const struct allocation *allocation)
{
    if (slot_is_small(allocation->slot))
        return slot_size(allocation->slot) / 4 * 3;
    return align_up(allocation->bytes + MIN(allocation->bytes / 2, LARGEST_KEPT_MAPPING) + 1,
                    SMALLEST_MAPPING);
}

// A process may have only some 65,000 mappings, and each costs it a page fault or two. The harness's few
// buffers have theirs for good.
static bool belongs_on_heap(const struct allocation *allocation)
{
    return !allocation->host &&
           (slot_is_small(allocation->slot) ? bytes_to_map(allocation) < SMALLEST_MAPPING
                                            : allocation->maker && allocation->bytes < LARGEST_ON_HEAP);
}

static bool provide(struct mapping *mapping, const struct allocation *allocation)
{
    if (mapping->bytes > allocation->bytes && mapping->is_at_slot == (allocation->host != NULL))
        return true;
    const size_t outgrown = mapping->is_on_heap ? mapping->bytes : 0;
    unmap(mapping);
    if (belongs_on_heap(allocation)) {
        const size_t bytes = align_up(MAX(allocation->bytes + 1, 2 * outgrown), HEAP_ALIGNMENT);
        *mapping =
            (struct mapping){memory_require(aligned_alloc(HEAP_ALIGNMENT, bytes)), bytes, .is_on_heap = true};
        return true;
    }
    const size_t bytes = bytes_to_map(allocation);
    void *memory = mmap(
        allocation->host, bytes, PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (allocation->host ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    if (memory != MAP_FAILED)
        *mapping = (struct mapping){memory, bytes, .is_at_slot = allocation->host != NULL};
    return memory != MAP_FAILED;
}

static void note_host_write(struct device *device, const char *call, const void *to, size_t bytes)
{
    work_access(device, &(struct work){HOST_TIMELINE, 0}, call, ACCESS_WRITE, to, bytes, false);
}

CUresult cpu_allocate(struct device *device, const struct allocation *allocation)
{
    void *memory = allocation->host;
    if (allocation->kind != MEMORY_REGISTERED) {
        struct mapping *mapping = &cpu_slot(device, allocation)->mapping;
        if (!provide(mapping, allocation))
            return CUDA_ERROR_OUT_OF_MEMORY;
        if (!allocation->host)
            lazy_adopt(mapping->memory, allocation->bytes);
        memory = lazy_set(mapping->memory, device_poison(device), allocation->bytes);
    }
    executor_set_slot(device->cpu->executor, allocation->slot, memory, allocation->bytes);
    // Most of the host's own stores go unseen, so all of it counts as written.
    if (allocation->host) {
        executor_share_slot(device->cpu->executor, allocation->slot);
        note_host_write(device, "the host", allocation_start(allocation), allocation->bytes);
    }
    return CUDA_SUCCESS;
}

void cpu_carve(struct device *device, const struct allocation *piece)
{
    executor_set_piece(device->cpu->executor, piece->slot, slot_start(piece->whole->slot) + piece->offset,
                       piece->lead_bytes, piece->bytes);
}

void cpu_release(struct device *device, const struct allocation *allocation)
{
    if (allocation->whole) {
        executor_set_slot(device->cpu->executor, allocation->slot, NULL, 0);
        return;
    }
    host_races_settle(device, false);
    host_races_forget(device, allocation);
    executor_set_slot(device->cpu->executor, allocation->slot, NULL, 0);
    struct mapping *mapping = &cpu_slot(device, allocation)->mapping;
    lazy_release(mapping->memory);
    if (mapping->bytes > LARGEST_KEPT_MAPPING)
        unmap(mapping);
    host_races_watch(device);
}

// The stream may hand the memory from one owner to the next at once, so both ends race with other streams as
// a write does. A copy onto itself is such a write, and leaves the bytes unwritten.
static CUresult order_in_stream(struct device *device, const char *call, const struct allocation *allocation,
                                CUstream stream)
{
    struct work work;
    if (!work_begin(device, stream, NULL, &work))
        return CUDA_ERROR_INVALID_HANDLE;
    const uint64_t start = slot_start(allocation->slot);
    executor_note_transfer(device->cpu->executor,
                           &(struct executor_transfer){work.timeline, work.operation, call, .to = start,
                                                       .from = start, .bytes = allocation->bytes});
    work_end(device);
    return CUDA_SUCCESS;
}

CUresult cpu_order_allocation(struct device *device, const struct allocation *allocation, CUstream stream)
{
    const struct timeline *in = timeline_of_stream(device, stream);
    if (in) // the stream decides the device
        ((struct allocation *)allocation)->ordinal = in->ordinal;
    return order_in_stream(device, allocation->maker, allocation, stream);
}

CUresult cpu_order_free(struct device *device, const char *call, const struct allocation *allocation,
                        CUstream stream)
{
    return order_in_stream(device, call, allocation, stream);
}

CUresult cpu_map_registered(struct device *device, const struct allocation *allocation, void **pointer)
{
    (void)device;
    *pointer = allocation_start(allocation);
    return CUDA_SUCCESS;
}

enum memory_kind cpu_unguarded_kind(struct device *device, const void *pointer)
{
    return executor_resolve(device->cpu->executor, (uintptr_t)pointer, 1) ? MEMORY_DEVICE : MEMORY_PAGEABLE;
}

void cpu_write(struct device *device, void *to, const void *from, size_t bytes)
{
    work_finish_all(device);
    lazy_copy(executor_resolve(device->cpu->executor, (uintptr_t)to, bytes), from, bytes);
    // What lies before a view is its neighbour's data. An allocation that is written whole also needs no map.
    const struct allocation *allocation = allocation_at(&device->allocations, to);
    const size_t lead =
        allocation && allocation->lead_bytes + bytes == allocation->bytes ? allocation->lead_bytes : 0;
    note_host_write(device, "the harness", (char *)to - lead, lead + bytes);
}

const void *cpu_read(struct device *device, const void *from, size_t bytes)
{
    return executor_resolve(device->cpu->executor, (uintptr_t)from, bytes);
}

// An array is ordinary memory here, row behind row.
static struct transfer_side as_linear(struct device *device, struct transfer_side side)
{
    if (side.array) {
        CUDA_ARRAY3D_DESCRIPTOR shape;
        cpu_describe_array(device, &shape, side.array);
        side.pitch = shape.Width * texel_bytes(shape.Format, shape.NumChannels);
        side.slice_rows = MAX(shape.Height, 1);
        side.pointer = (char *)side.array + (side.z * side.slice_rows + side.y) * side.pitch + side.x_bytes;
    }
    return side;
}

// Returns where the row's bytes are, and sets its device address, or 0. Registered memory has its slot's.
static void *row_of(struct device *device, const struct transfer *transfer, const struct transfer_side *side,
                    size_t row, uint64_t *address)
{
    char *start =
        side->pointer + (row / transfer->rows * side->slice_rows + row % transfer->rows) * side->pitch;
    const struct allocation *visible = allocation_on_host(&device->allocations, start, 1);
    *address = visible ? slot_start(visible->slot) + (uint64_t)(start - visible->host) : (uintptr_t)start;
    void *resolved = executor_resolve(device->cpu->executor, *address, transfer->width);
    *address = resolved ? *address : 0;
    return resolved ? resolved : start;
}

static void fill_row(char *row, const struct transfer *transfer)
{
    if (transfer->fill_bytes <= 1)
        lazy_set(row, (uint8_t)transfer->fill, transfer->width);
    for (size_t at = 0; transfer->fill_bytes > 1 && at < transfer->width; at += transfer->fill_bytes)
        memcpy(row + at, &transfer->fill, transfer->fill_bytes);
}

CUresult cpu_transfer(struct device *device, const struct transfer *transfer, enum transfer_wait wait)
{
    struct executor *executor = device->cpu->executor;
    struct work work;
    if (!work_begin(device, transfer->stream, NULL, &work))
        return CUDA_ERROR_INVALID_HANDLE;
    if (device->peers.count > 1)
        cpu_join_owners(device, transfer, &work);
    if (wait == WAITS_FOR_EARLIER_WORK)
        executor_wait(executor, HOST_TIMELINE, work.timeline);

    // Programs count on a plain cudaMemcpy's having arrived, and on hardware it nearly always has.
    struct executor_transfer noted = {work.timeline, work.operation, transfer->call, .bytes = transfer->width,
                                      .only_warns = wait == WAITS_FOR_EARLIER_WORK};
    const struct transfer_side to = as_linear(device, transfer->to), from = as_linear(device, transfer->from);
    for (size_t row = 0; row < transfer->rows * transfer->slices; row++) {
        void *bytes = row_of(device, transfer, &to, row, &noted.to);
        if (transfer->is_fill)
            fill_row(bytes, transfer);
        else
            lazy_copy(bytes, row_of(device, transfer, &from, row, &noted.from), transfer->width);
        executor_note_transfer(executor, &noted);
    }
    if (device->peers.count > 1)
        cpu_join_owners(device, transfer, &work);
    if (wait == WAITS_FOR_ITSELF)
        executor_wait(executor, HOST_TIMELINE, work.timeline);
    work_end(device);
    return CUDA_SUCCESS;
}
