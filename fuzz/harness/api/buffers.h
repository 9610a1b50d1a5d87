// The buffers of the running target, each with its twin. buffers.c serves the API, and results.c the judging.
#pragma once

#include "base/memory.h"
#include "harness/sandbox/host_copies.h"
#include "oracle/compare.h"

// Memory that is kept from run to run.
struct store {
    uint8_t *bytes;
    size_t capacity;
};

// Bytes that lf_ignore or lf_unordered named.
struct span {
    size_t offset, count, element_bytes;
    bool is_ignored;
};

struct buffer {
    char name[VALUE_NAME_SIZE];
    const char *type;
    const struct scalar *scalar;
    enum lf_role role;
    size_t element_bytes, bytes;
    uint8_t *device, *host_copy;

    bool has_data;     // else both sides started as poison
    struct store sent; // if it has data: what the device was last given
    bool host_copy_was_asked, result_was_asked;
    bool was_uploaded_for_target;

    bool tolerance_is_given;
    struct tolerance tolerance;
    ARRAY(struct span) spans;

    const uint8_t *got;  // the device's bytes, once the run has ended
    struct store edited; // a copy of them to apply the spans to
    uint8_t *result;     // the latest that lf_result gave
};

// ---- buffers.c ----

struct buffer *buffers_list(size_t *count);
void buffers_before_launch(void);
void buffers_release(void);

// What the twin of an output starts as. It is no poison of the device's.
uint8_t buffers_host_poison(void);
uint8_t *store_copy(struct store *store, const void *from, size_t bytes);

// Whether the target took a twin since its last launch, or has yet to finish that of an output. Launcher and
// reference are both just host code, and this is what tells which of them was running.
bool buffers_reference_is_at_work(void);
// Whether the target had the twin of an lf_inout before its first launch, and so could have changed it.
bool buffers_inout_was_exposed(void);
// Grows as buffers are made and their twins are written. Safe in a signal handler.
size_t buffers_measure_work(void);

// ---- results.c ----

// False if the twin of an input is not what the device was given.
bool buffers_check_uploads(struct error *error);
// Call this before device_synchronize, and buffers_settle after it.
void buffers_ask_for_results(void);
void buffers_settle(void);
// Inputs first. Valid until the buffers are released.
const struct comparison *buffers_comparisons(size_t *count);
