// A buffer of the running target, with its host copy.
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "harness/api/store.h"
#include "harness/sandbox/host_copies.h"
#include "oracle/compare.h"

#include <stdatomic.h>

// Bytes that lf_ignore or lf_unordered named.
struct span {
    size_t offset, count, element_bytes;
    bool is_ignored;
};

// What a tensor has that an array has not.
struct tensor_rules {
    unsigned suiting;              // the items that it could have, at most
    unsigned accepted;             // those that it accepts, whether or not the target does
    int64_t counts[STRIDES_COUNT]; // of its storage's elements; 0 where it cannot have such strides
    struct shape shape;
    bool is_result; // a copy of what the target's code has returned, or changed in place
};

struct buffer {
    char name[VALUE_NAME_SIZE];
    const char *type;
    const struct scalar *scalar;
    enum lf_role role;
    size_t element_bytes, bytes;
    uint8_t *device, *host_copy;

    const struct tensor_rules *tensor; // NULL in a C target

    unsigned suiting, items; // those that it could have, and those that it has
    bool has_asked_data;     // the target has said what it is to hold
    size_t lead_bytes;       // of an offset view: its allocation starts so much earlier

    bool has_data;     // else both sides started as poison
    struct store sent; // if it has data: what the device was last given
    bool host_copy_was_asked, result_was_asked;
    bool was_uploaded_for_target;

    bool tolerance_is_given;
    struct tolerance tolerance;
    ARRAY(struct span) spans;

    struct store fetched; // through the side stream
    const uint8_t *got;   // the device's bytes, once the run has ended
    struct store edited;  // a copy of them to apply the spans to
    bool is_windowed;     // it is compared by a part, of which `got` is a copy
    struct store wanted;  // and this is of the other side
    uint8_t *result;      // the latest that lf_result gave
};

struct buffer_table {
    struct buffer list[MAX_BUFFERS];
    atomic_size_t count;
    struct arena results;
    bool has_launched, host_copy_asked_since_launch;
    bool inout_was_exposed; // the target had the host copy of an lf_inout before its first launch
};
