// The inside of the gpu back end.
#pragma once

#include "device/gpu/mappings.h"
#include "device/gpu/patches.h"
#include "device/state.h"
#include "ptx/instrument.h"

// The host's side of the control block.
struct control_copy {
    struct control wanted;
    bool settings_changed;
    uint32_t first_changed, last_changed; // the bounds that the device has yet to get are among these slots

    size_t change_count; // of bounds, in this run
    volatile uint32_t *alarm;
};

// Where a run's fault and feedback come back to.
struct control_fetch {
    const struct fault_record *record;
    const void *compares, *edges;
    size_t compare_bytes, edge_bytes;
};

// What the device has to keep of a run that has ended, until its results are in.
struct run_in_flight {
    uint32_t mark;
    struct staging staging;
    struct control_fetch fetch;
    struct launch_log launches;
    allocation_list allocations;
};

struct redzone {
    uint64_t watched;
    const uint8_t *fetched;
};

struct gpu {
    struct driver driver;
    struct batch batch;
    struct mappings mappings;
    struct control_copy control;
    struct instrumenter *instrumenter;
    struct patches patches;
    pthread_key_t is_attached; // the thread has been given the context

    struct run_in_flight in_flight[RUNS_IN_FLIGHT];
    size_t left_count, finished_count; // of runs in flight, so far

    ARRAY(struct redzone) redzones; // that are being fetched
    bool has_redzones;

    // Batches use the legacy stream, which a non-blocking stream neither waits for nor holds up.
    bool other_streams_in_use;
    bool has_closed_code; // which may have allocated memory, or begun to capture a graph
    size_t registered_count;
    ARRAY(struct device_range) graph_allocations;
    size_t memory_bytes;
    size_t heap_bytes; // the limit that the program knows of
};
