// The control block, where checked code on a GPU finds its bounds and leaves its fault.
#pragma once

#include "ptx/slots.h"

enum { CLAIMED_BY_PTX = 1, CLAIMED_BY_PATCH };

// The first fault of a run, as the device wrote it. Whoever has claimed it knows what `words` mean.
struct fault_record {
    uint32_t claimed;                         // nonzero once there is a fault
    uint32_t grid[3], block[3], shared_bytes; // of the launch
    uint64_t words[12];
    uint32_t patch_has_ended_warp, padding[3];
};

// Instrumented code finds this at slot_start(CONTROL_SLOT), so it needs no symbol and no parameter.
struct control {
    // The host writes these.
    uint64_t slot_bytes[SLOT_COUNT]; // 0 for a slot that is not in use
    uint64_t slot_classes;           // a bit for each class of small slots whose table exists
    uint64_t budget;                 // loop turns of one thread
    uint64_t schedule;               // seeds delays; 0 for none
    uint64_t alarm;                  // a word that the host can see without waiting, set at a fault; or 0
    uint32_t poison;                 // a word for fresh shared, local and heap memory
    uint32_t trust_unknown;          // let through global addresses that belong to nothing known

    // The host clears this before a run, and reads it afterwards.
    struct fault_record record;
};

// Byte offsets from the control block. The host clears and reads the first two with the record; the last is
// zero at the start of the process and then belongs to the device code.
enum {
    CONTROL_EDGES = 64 * 1024,      // uint8_t, by edge
    CONTROL_COMPARES = 1024 * 1024, // struct operands, by comparison
    CONTROL_PRIVATE = 3 * 1024 * 1024,
    CONTROL_BYTES = 8 * 1024 * 1024,
};

// Also from the control block: for each class of small slots, a table of uint32_t like `slot_bytes`.
enum { CONTROL_CLASS_TABLES = 1 << 30, CLASS_TABLE_BYTES = sizeof(uint32_t) << CLASS_INDEX_BITS };
