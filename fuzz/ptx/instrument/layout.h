// The memory that only instrumented code writes. The files in runtime/ get these numbers from runtime.c.
#pragma once

#include "ptx/instrument.h"

#include <stddef.h>

#define CONTROL_ADDRESS(field) (slot_start(CONTROL_SLOT) + offsetof(struct control, field))
#define PRIVATE_ADDRESS(field) \
    (slot_start(CONTROL_SLOT) + CONTROL_PRIVATE + offsetof(struct private_memory, field))

// What is in the words of a fault record.
struct fault_words {
    uint64_t kind;
    uint32_t site, kernel; // subjects; together they are the `who` of the runtime's functions
    uint64_t address;      // or the value that was wrong
    uint64_t width;        // or the limit of that value
    uint64_t object;       // a subject, or 0
    uint64_t object_bytes;
    int64_t offset;
    uint32_t thread[3], block[3];
};

// Memory outside the slots that may be accessed.
struct object {
    uint64_t start; // a generic address
    uint64_t bytes;
    uint64_t subject;
};

// A list of objects, which follow it. Each call in progress has one on the stack, unless it has nothing to
// add. The last of the chain holds the variables of all modules.
struct frame {
    uint64_t previous; // a generic address, or 0
    uint64_t object_count;
    uint64_t turns;  // the thread's loop turns, on their way into and out of a call
    uint64_t kernel; // its subject, in the high half
    uint64_t doubts; // a local address, where the kernel has made room for those of all its callees
};

// An access, in the table of a function's accesses. Those of one group follow each other.
struct listed_access {
    uint32_t site, object; // subjects; the object is 0 unless the access is meant for a variable
    uint32_t doubt;        // where its span's is, in bytes from the start of the doubts
    int32_t offset;        // from the address there
    uint32_t bytes, alignment, space, is_last;
};

// A span whose accesses are to be checked exactly.
struct doubt {
    uint64_t address;
    uint64_t start, bytes; // of its variable; without one, `start` is the frame from which to search
    uint32_t limit;        // no access touches more bytes in this thread
};

// On the stack, and followed by the doubts of one group. It gets the first of their accesses that is bad.
struct doubts {
    uint64_t listed, address;
    uint32_t width;
    int32_t room;
};

// The hull of some addresses. The lowest is kept inverted, so that all zero is empty.
struct hull {
    uint64_t inverted_low, high;
};

// One byte describes each granule of the device heap: the number of its bytes that are in use, and flags.
enum { GRANULE_BYTES = 16, GRANULE_USED = 0x1f, GRANULE_FIRST = 0x20, GRANULE_FREED = 0x40 };
enum { MAX_VARIABLES = 40000, HEAP_GRANULES = 4 << 20 };

struct private_memory {
    struct hull heap, launch_buffers;
    uint64_t live_granules; // of the heap
    struct frame variables;
    struct object objects[MAX_VARIABLES];
    uint8_t granules[HEAP_GRANULES]; // by address, modulo their number
};

_Static_assert(sizeof(struct fault_words) <= sizeof((struct fault_record *)0)->words, "the record has room");
_Static_assert(CONTROL_PRIVATE + sizeof(struct private_memory) <= CONTROL_BYTES,
               "the control block has room");
