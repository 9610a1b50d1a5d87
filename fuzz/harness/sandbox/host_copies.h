// Guarded host memory for the buffers' host copies, without a system call in a run of the usual size.
//
// Each host copy lies at one end of a window of pages, with gigabytes of unmapped addresses on both sides. An
// access beyond that end faults at once, and a canary shows a write beyond the other.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_BUFFERS = 64 };

enum placement {
    PLACE_AT_END,   // catches the first byte too far, but is aligned only for the element
    PLACE_ALIGNED,  // as near to the end as alignment for any vector allows
    PLACE_AT_START, // catches a read before the start
};

// Replaces the host copy of that index. NULL if there is no memory for it.
uint8_t *host_copy_create(size_t index, size_t bytes, enum placement placement);
// Gives the memory of an unusually large host copy back to the system.
void host_copy_release(size_t index);

// Whether the address is in or around a host copy.
bool host_copy_find(const void *address, size_t *index);
// An overwritten byte beside the host copy, or NULL.
const uint8_t *host_copy_find_damage(size_t index);
