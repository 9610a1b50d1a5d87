// The guarded address space, the same on every back end.
//
// Each allocation lies alone in a slot, so address bits find its exact bounds. It starts in the middle of a
// large slot of 64 GiB, where an access that misses by up to 32 GiB still names the allocation that it was
// meant for. A program with hundreds of allocations also gets small slots. Those of one class have one size
// and lie side by side, and a quarter of each stays empty at either end.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The patches of machine code use these on the device.
#ifdef __CUDACC__
#define SLOT_FUNCTION static inline __host__ __device__
#else
#define SLOT_FUNCTION static inline
#endif

// Clear of what Linux, CUDA and AddressSanitizer use.
#define SLOTS_BASE UINT64_C(0x200000000000)

enum {
    SLOT_BITS = 36,
    SLOT_COUNT = 512, // of large ones
    CONTROL_SLOT = 0, // lanefuzz's own; never an allocation

    // Each class takes the room of one more large slot. The second half of them is for the host's memory.
    SLOT_CLASSES = 64,
    LEAST_SMALL_BITS = 10,
    MOST_SMALL_BITS = 28,
    CLASS_INDEX_BITS = 19, // a small slot's number is its class plus one, and then its index
};

#define SLOT_BYTES (UINT64_C(1) << SLOT_BITS)
#define SMALL_SLOTS_BASE (SLOTS_BASE + SLOT_COUNT * SLOT_BYTES)
#define ALL_SLOTS_BYTES ((SLOT_COUNT + SLOT_CLASSES) * SLOT_BYTES)

SLOT_FUNCTION bool slot_is_small(uint32_t slot)
{
    return slot >= SLOT_COUNT;
}

SLOT_FUNCTION uint32_t class_of_slot(uint32_t slot)
{
    return (slot >> CLASS_INDEX_BITS) - 1;
}

SLOT_FUNCTION uint32_t index_of_slot(uint32_t slot)
{
    return slot % (1U << CLASS_INDEX_BITS);
}

SLOT_FUNCTION uint32_t small_slot(uint32_t slot_class, uint32_t index)
{
    return (slot_class + 1) << CLASS_INDEX_BITS | index;
}

SLOT_FUNCTION uint32_t class_bits(uint32_t slot_class)
{
    return LEAST_SMALL_BITS + slot_class % (SLOT_CLASSES / 2);
}

SLOT_FUNCTION uint32_t class_slot_count(uint32_t slot_class)
{
    const uint32_t bits = SLOT_BITS - class_bits(slot_class);
    return class_bits(slot_class) > MOST_SMALL_BITS
               ? 0
               : 1U << (bits < CLASS_INDEX_BITS ? bits : CLASS_INDEX_BITS);
}

SLOT_FUNCTION uint64_t slot_size(uint32_t slot)
{
    return slot_is_small(slot) ? UINT64_C(1) << class_bits(class_of_slot(slot)) : SLOT_BYTES;
}

// Bytes behind an allocation that a GPU always has mapped, and before it if asked for.
SLOT_FUNCTION uint64_t redzone_bytes(uint32_t slot)
{
    enum { MOST_REDZONE_BYTES = 64 * 1024 };
    return slot_size(slot) / 4 < MOST_REDZONE_BYTES ? slot_size(slot) / 4 : (uint64_t)MOST_REDZONE_BYTES;
}

// Of its allocation.
SLOT_FUNCTION uint64_t slot_start(uint32_t slot)
{
    if (!slot_is_small(slot))
        return SLOTS_BASE + slot * SLOT_BYTES + SLOT_BYTES / 2;
    return SMALL_SLOTS_BASE + class_of_slot(slot) * SLOT_BYTES + index_of_slot(slot) * slot_size(slot) +
           slot_size(slot) / 4;
}

SLOT_FUNCTION bool address_is_in_large_slot(uint64_t address)
{
    return address - SLOTS_BASE < SLOT_COUNT * SLOT_BYTES;
}

SLOT_FUNCTION uint32_t large_slot_of(uint64_t address)
{
    return (uint32_t)((address - SLOTS_BASE) >> SLOT_BITS);
}

SLOT_FUNCTION bool address_is_in_slot(uint64_t address)
{
    const uint32_t slot_class = large_slot_of(address) - SLOT_COUNT;
    return address_is_in_large_slot(address) ||
           (address - SLOTS_BASE < ALL_SLOTS_BYTES &&
            address % SLOT_BYTES >> class_bits(slot_class) < class_slot_count(slot_class));
}

SLOT_FUNCTION uint32_t slot_of(uint64_t address)
{
    const uint32_t slot_class = large_slot_of(address) - SLOT_COUNT;
    return address_is_in_large_slot(address)
               ? large_slot_of(address)
               : small_slot(slot_class, (uint32_t)(address % SLOT_BYTES >> class_bits(slot_class)));
}
