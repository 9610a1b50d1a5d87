// The functions that NVIDIA's Sanitizer API makes machine code call. Their parameters are its to choose.
#include "device/gpu/patch_fault.h"

enum verdict { GO_ON, END_WARP };

enum { IS_PREFETCH = 8, NULL_PAGES_BITS = 32 };

template <typename T> static __device__ T *in_control(uint64_t offset = 0)
{
    return reinterpret_cast<T *>(slot_start(CONTROL_SLOT) + offset); // NOLINT(performance-no-int-to-ptr)
}

// A warp that waits for one that has been ended would wait for ever. Looking every time would be slow.
static __device__ verdict follow_ended_warp()
{
    enum { RARE_CLOCK_BITS = 0xf00 };
    return !(clock() & RARE_CLOCK_BITS) && in_control<volatile control>()->record.patch_has_ended_warp
               ? END_WARP
               : GO_ON;
}

// Only volatile reads are sure to see an allocation that is younger than the launch.
template <typename Control, typename Entry> static __device__ uint64_t bytes_in(uint32_t slot)
{
    if (!slot_is_small(slot))
        return in_control<Control>()->slot_bytes[slot];
    if (!(in_control<Control>()->slot_classes >> class_of_slot(slot) & 1))
        return 0;
    return in_control<Entry>(CONTROL_CLASS_TABLES +
                             uint64_t{class_of_slot(slot)} * CLASS_TABLE_BYTES)[index_of_slot(slot)];
}

static __device__ bool fits(uint64_t offset, uint32_t width, uint64_t bytes)
{
    return offset < bytes && width <= bytes - offset;
}

static __device__ verdict record(const patch_fault &fault, verdict verdict)
{
    fault_record *record = &in_control<control>()->record;
    if (verdict == END_WARP)
        record->patch_has_ended_warp = 1;
    if (atomicCAS(&record->claimed, 0, CLAIMED_BY_PATCH) != 0)
        return verdict;
    *reinterpret_cast<patch_fault *>(record->words) = fault;
    record->grid[0] = gridDim.x, record->grid[1] = gridDim.y, record->grid[2] = gridDim.z;
    record->block[0] = blockDim.x, record->block[1] = blockDim.y, record->block[2] = blockDim.z;
    *reinterpret_cast<volatile uint32_t *>(in_control<control>()->alarm) =
        1; // NOLINT(performance-no-int-to-ptr)
    return verdict;
}

// Only the first `used` bytes of the access count. What lies in no slot is a library's own memory.
static __device__ verdict check(void *kernel, uint64_t address, uint32_t width, uint32_t used,
                                uint32_t access)
{
    const bool is_misaligned = address & (width - 1);
    bool is_inside = address >> NULL_PAGES_BITS, is_mapped = false;
    if (address_is_in_slot(address)) {
        const uint32_t slot = slot_of(address);
        const uint64_t offset = address - slot_start(slot);
        if (!fits(offset, used, bytes_in<const control, const uint32_t>(slot))) {
            const uint64_t bytes = bytes_in<volatile control, volatile uint32_t>(slot);
            is_inside = fits(offset, used, bytes);
            is_mapped = bytes && fits(offset, width, bytes + redzone_bytes(slot));
        }
    }
    if (is_inside && !is_misaligned)
        return follow_ended_warp();
    // Ending a warp may leave a library's state in pieces, so an access that can do no harm goes ahead.
    return record({address,
                   static_cast<uint32_t>(reinterpret_cast<uintptr_t>(kernel)),
                   width,
                   access,
                   is_inside,
                   {threadIdx.x, threadIdx.y, threadIdx.z},
                   {blockIdx.x, blockIdx.y, blockIdx.z}},
                  is_mapped && !is_misaligned ? GO_ON : END_WARP);
}

// A compiler may widen a load over padding, and `data` then points to a mask of the bytes that are used. An
// atomic on one or two bytes reads and swaps the word around them, and nothing tells which bytes it means.
static __device__ uint32_t used_bytes(uint32_t width, uint32_t access, const uint32_t *data)
{
    const uint32_t used =
        access == PATCH_READ && data ? min(width, 32U - __clz(static_cast<int>(*data))) : width;
    return width == sizeof(uint32_t) && access != PATCH_WRITE ? min(used, 1U) : used;
}

extern "C" __device__ __attribute__((noinline)) verdict lf_check_access(void *kernel, uint64_t /*pc*/,
                                                                        uint64_t address, uint32_t width,
                                                                        uint32_t flags, const uint32_t *data)
{
    const uint32_t access = flags & PATCH_ATOMIC, used = used_bytes(width, access, data);
    return flags & IS_PREFETCH || !used ? GO_ON : check(kernel, address, width, used, access);
}

// Nothing tells how much of a cp.async is filled with zeros instead. If all of it is, the address is 0.
extern "C" __device__ __attribute__((noinline)) verdict
lf_check_async_copy(void *kernel, uint64_t /*pc*/, uint64_t from, uint32_t /*to*/, uint32_t width)
{
    return from ? check(kernel, from, width, 1, PATCH_READ) : GO_ON;
}

extern "C" __device__ __attribute__((noinline)) verdict
lf_check_barrier_wait(void * /*kernel*/, uint64_t /*pc*/, void * /*barrier*/, uint32_t /*kind*/,
                      uint32_t /*data*/, uint32_t /*result*/)
{
    return follow_ended_warp();
}
