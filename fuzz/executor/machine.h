// The state of the executor: its memory, and the launch, blocks and warps that are running.
#pragma once

#include "base/random.h"
#include "base/sparse.h"
#include "executor/dispatch.h"
#include "executor/heap.h"
#include "executor/link.h"
#include "executor/program.h"
#include "executor/requests.h"
#include "executor/texture.h"
#include "ptx/fault.h"
#include "ptx/slots.h"

enum { WARPS_A_BLOCK = 32, BARRIERS_A_BLOCK = 16, BLOCKS_A_CLUSTER = 16 };

enum group_state {
    GROUP_READY,
    GROUP_SPINNING,      // ready again once other threads have had a turn
    GROUP_AT_COLLECTIVE, // waits for the rest of the lanes in its mask
    GROUP_AT_BARRIER,
};

// Lanes that are parked at one step.
struct group {
    const struct step *step;
    uint32_t lanes;
    enum group_state state;
};

// One lane's call in progress.
struct frame {
    const struct routine *routine;
    const struct step *call;
    uint64_t *saved; // the callee's registers, if it was already running
    bool has_saved;
};

// The frames at one depth of calls. Each lane has an equal share of the object.
struct level {
    struct frame frames[WARP_LANES];
    struct object object;
    size_t capacity;
};

// Counts loop turns, and tells a loop that works from one that waits.
struct turns {
    uint32_t lanes; // each of these has taken `count` turns that are not yet `spent`
    uint32_t count, limit;
    bool has_spent;
    bool polled; // in this turn, the warp read something that another thread may change
    uint32_t polling_turns;
    uint64_t seen, seen_before; // hashes of what it read
    uint64_t spent[WARP_LANES];
};

// One cp.async of some lanes, between its issue and the wait that completes it.
struct pending_copy {
    const struct step *step;
    uint32_t lanes;
    uint32_t commits[WARP_LANES]; // since its issue
    uint64_t addresses[WARP_LANES];
    uint8_t data[WARP_LANES][16];
};

// What one alloca has given one lane.
struct stack_block {
    uint64_t address;
    uint32_t lane, depth; // of the call
    uint32_t height;      // counts the lane's blocks up to this one
};

// What a register has to do with wgmma.
struct register_mark {
    const struct step *product; // the latest that has used it
    uint32_t group;             // of that, counted from 1
    bool is_accumulator;
    uint32_t written_at; // if another instruction has written it since: the number of waits by then, plus 1
};

struct in_flight {
    uint32_t commits, completed; // groups
    uint32_t waits, fenced_at;   // counted as `written_at` is
    ARRAY(struct register_mark) marks;
};

enum warp_state { WARP_RUNNABLE, WARP_STALLED, WARP_AT_BARRIER };

struct warp {
    union lanes *registers;
    const uint8_t *shapes;
    const struct step *steps;
    struct native *native;
    const struct step *rejoin; // the earliest step at which a ready group is parked
    const struct step *resume; // of the active lanes, if they have left off without being parked; else NULL
    uint32_t active, live;
    uint8_t convergence; // steps whose directness is above this may overwrite all lanes
    uint8_t lane_flip;   // lanes act on memory in the order of their number XOR this
    enum warp_state state;

    struct executor *executor;
    struct launch *launch;
    struct block *block;
    uint32_t index;        // in the block
    uint32_t next_index;   // of the warp whose turn comes next, unless it has ended
    uint64_t first_thread; // counted through the grid, cluster by cluster

    uint32_t group_count;
    struct group groups[WARP_LANES];
    struct turns turns;
    uint16_t depths[WARP_LANES];
    ARRAY(struct level) levels;
    ARRAY(struct stack_block) allocas;
    ARRAY(struct pending_copy) copies;
    struct in_flight in_flight;
    uint32_t arrived_lanes, released_lanes; // at the cluster's barrier, and from it
    uint32_t cluster_arrivals, cluster_waits;
    const struct step *failed_wait; // the latest on an mbarrier,
    uint64_t awaited_state;         // and what it saw
    struct warp_order *order;       // the checkers'

    // A warp's storage is reused.
    uint64_t prepared_launch;
    size_t register_capacity;
};

struct barrier {
    uint32_t arrived_warps;
    uint32_t waiting;        // a set of warps
    uint32_t expected_warps; // 0 for all that are live
    uint32_t votes, voters;  // of a reduction
    const struct step *step; // where the first thread arrived, and
    uint64_t thread;         // which it was
};

// The warps at a barrier of the whole block, for as long as each has come as one, to the same step, and no
// other barrier is in use. They stand behind that step already, so to release them is to empty the set.
struct hold {
    uint32_t warps;
    const struct step *behind;
    const struct warp *first; // to come
};

struct cluster {
    struct block *blocks[BLOCKS_A_CLUSTER]; // by rank; NULL once it has ended
    uint32_t live_blocks;                   // a set
};

// A block of the grid; or, where blocks are packed, a run of 1,024 of its threads.
struct block {
    uint64_t first_thread;
    uint32_t thread_count;
    uint32_t live_warps; // a set, which includes those that have yet to start
    uint32_t warp_flip;  // warps run in the order of their number XOR this
    uint32_t barriers_in_use;
    struct hold hold;
    struct warp *running;
    struct cluster *cluster; // NULL unless the program uses clusters
    uint32_t rank;           // in it
    struct warp *warps[WARPS_A_BLOCK];
    struct barrier barriers[BARRIERS_A_BLOCK];
    ARRAY(struct object) shared; // by cell
    uint8_t *shared_memory;
    uint32_t tensor_units;                // those of 32 columns that it has of tensor memory: a set
    const struct step *tensor_allocation; // the latest
    struct block_order *order;            // the checkers'

    // A block's storage is reused.
    uint64_t prepared_launch;
    size_t shared_capacity;
};

// A thread's number in the grid has its six indices as digits.
struct digit {
    uint32_t radix, index_register;
};

struct launch {
    const struct program *program;
    uint32_t grid[3], block[3], cluster[3];
    uint32_t shared_bytes, timeline, operation;
    uint32_t block_threads, cluster_blocks;
    bool is_dependent, has_explicit_clusters, has_huge_data;
    bool is_stuck; // all of its resident threads wait for ever
    uint64_t thread_count;
    uint64_t number;                           // unique in the executor's life
    uint64_t grid_workspace;                   // of a cooperative launch; else 0
    struct digit digits[INDEX_REGISTER_COUNT]; // those that are not always 0, up to the last that is read
    uint32_t digit_count;
    struct object parameters;
};

// A launch made by a kernel. It runs when its parent has ended.
struct child {
    struct executor_launch launch;
    uint64_t parameters; // on the heap
    bool is_tail;
};

// Stands in for memory in a suppressed access.
struct stray {
    struct object object;
    uint8_t bytes[32];
    bool awaits_writing;
};

// What the latest launch and its children have touched, under full checks.
struct footprint {
    ARRAY(uint64_t) starts; // of slots and variables
    uint64_t accesses;      // of warps, to any memory but local
    bool is_incomplete;     // more than these has a part in what it does, or it does more than change them
};

struct executor {
    struct executor_settings settings;
    struct checkers *checkers;
    struct object slots[SLOT_COUNT];
    struct sparse small_slots; // struct object
    struct link link;
    struct heap heap;
    ARRAY(struct texture) textures; // by handle, less 1; a destroyed one has no channels
    struct table programs;          // by kernel
    ARRAY(struct program *) owned_programs;

    struct fault fault;
    ARRAY(struct fault) warnings;
    struct random random;
    uint64_t nanoseconds;
    uint64_t progress; // counts what a waiting thread could be waiting for
    uint64_t effects;  // counts all else that registers do not show: stores, arrivals, readings of the clock
    uint64_t launch_count;
    uint64_t last_to_poll_host; // the number of a launch

    struct footprint footprint;
    ARRAY(struct record *) records; // of repeats.c

    ARRAY(struct child) prepared_children, launched_children;
    ARRAY(struct block *) resident_blocks, spare_blocks;
    ARRAY(struct warp *) spare_warps;
    uint8_t *parameter_memory;
    size_t parameter_capacity;
    struct stray stray;
    ARRAY(struct hidden {
        struct object *object;
        uint64_t bytes;
    })
    hidden; // slots, with their true sizes
};

static inline bool has_faulted(const struct executor *executor)
{
    return executor->fault.kind != FAULT_NONE;
}

static inline uint64_t poison_word(const struct executor *executor)
{
    return executor->settings.poison * UINT64_C(0x0101010101010101);
}

// Makes `memory` hold at least `bytes`, aligned for vector code. What it held may be lost.
void *reserve_memory(void *memory, size_t *capacity, size_t bytes);
// NULL for a small slot that has never been used.
struct object *slot_object(const struct executor *executor, uint32_t slot);
// The slot, variable or heap object whose cell holds the address; or NULL.
struct object *global_object(const struct executor *executor, uint64_t address);
// The host's view of a range in one such object; NULL unless it holds it all.
void *global_memory(const struct executor *executor, uint64_t address, uint64_t bytes);
// The same place in the whole, if the address lies in a piece; else the address itself.
uint64_t address_in_whole(const struct executor *executor, uint64_t address);
// The number of a thread if blocks are counted by their index in the grid, instead of cluster by cluster.
uint64_t thread_in_grid(const struct launch *launch, uint64_t thread);

// The same place in the shared memory of the block with this rank. A rank that the cluster lacks gives an
// address that names nothing.
uint64_t peer_address(const struct launch *launch, uint64_t address, uint64_t rank);

// Of the block that a shared address has been mapped to; past any rank if it has not been.
static inline uint64_t rank_of_address(const struct launch *launch, uint64_t address)
{
    return address >> 32 == SHARED_REGION.base >> 32 && launch->program->uses_clusters
               ? cell_of(SHARED_REGION, address) / launch->program->shared.count - 1
               : UINT64_MAX;
}
