// What a running kernel did wrong, in the terms that the instrumenter and the executor share.
#pragma once

#include "ptx/module.h"

enum fault_kind {
    FAULT_NONE,
    FAULT_OUT_OF_BOUNDS, // also on a freed slot: the slot's owner tells the two apart
    FAULT_MISALIGNED,
    FAULT_FREED, // device-side malloc: a use after free, or a bad free
    FAULT_BAD_INDEX,
    FAULT_DIVERGENCE,
    FAULT_RACE,
    FAULT_UNINITIALIZED, // unwritten memory was read; whether that matters is for the harness to find out
    FAULT_ASSERT,
    FAULT_LAUNCH,   // a child launch failed
    FAULT_BUDGET,   // a thread used up its loop turns
    FAULT_DEADLOCK, // no thread can go on
};

enum access_kind { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC };

// Who did something.
struct actor {
    const struct ptx_function *kernel;         // NULL for a copy or a memset, and then
    const char *call;                          // this names the runtime call
    const struct ptx_instruction *instruction; // or NULL
    uint32_t thread[3], block[3];
    enum access_kind access;
    uint32_t operation; // the number that the executor's caller gave to the launch, copy or memset; else 0
};

struct fault {
    enum fault_kind kind;
    struct actor actor;
    struct actor other; // the earlier side of a race, or a thread at another barrier; else all zero

    // Of an access. An address in a slot needs no object: its owner knows that.
    enum ptx_space space;
    uint64_t address;
    uint64_t width;
    const char *object; // a variable's PTX name or a description; NULL if the address names nothing
    uint64_t object_bytes;
    int64_t offset; // from the object's start

    char detail[192]; // what the fields cannot say: an assertion's text, a mask, the scope of a race
};
