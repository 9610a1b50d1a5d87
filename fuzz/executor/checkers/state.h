// What the checkers share among themselves.
//
// Every thread of every launch has a serial number, higher than those of earlier launches. An access is
// stamped with that number and with the time in its block, which moves on whenever threads of the block
// synchronize. Asynchronous work bears the number of the thread that issued it, and its own in place of a
// time.
#pragma once

#include "executor/checkers/checkers.h"
#include "executor/checkers/knowledge.h"

// One launch, copy or memset.
struct work {
    uint32_t timeline, tick;
};

struct past_launch {
    struct work work;
    uint32_t first_thread;
    uint32_t first_overlapped;       // the first thread on its timeline that may still run when it starts
    bool has_waited, triggers_early; // for the kernel before it, and the one behind it
    struct launch launch;
};

// One side of a copy or a memset.
struct transfer {
    struct work work;
    uint64_t address, bytes;
    const char *call;
    enum access_kind access;
    uint32_t operation;
    bool only_warns;
};

// How one access comes before another, from the firmest to none.
enum order {
    SHARED_FENCED,   // formally, and with a proxy fence on the way. These two are kept only where the
    GLOBAL_FENCED,   // program uses the async proxy.
    FORMAL,          // by the memory model
    IN_PRACTICE,     // also through shuffles, votes, lanes that run a fence together, and cache hints
    WITHOUT_ACQUIRE, // also through a release that a strong read has seen, though nothing acquires it
    UNORDERED,
};

enum distance { SAME_WARP, SAME_BLOCK, SAME_CLUSTER, FAR };

// What the strong writes to one address have released.
struct message {
    const struct knowledge *sets[UNORDERED];
};

// Marks the time of a stamp as the number of asynchronous work.
#define ASYNC_TIME (UINT32_C(1) << 31)

// It has ended for whoever knows a time above its number under this key.
struct issued_work {
    uint64_t key;
    enum async_kind kind;
};

enum { KNOWLEDGE_CACHE_ROWS = 64 };

struct cached_knowledge {
    uint64_t a, b;
    const struct knowledge *result;
};

struct checkers {
    struct executor *executor;
    uint64_t era;       // ends with each run without full checks, since its writes go unseen
    uint64_t period;    // of the run
    uint64_t numbering; // starts again before serial numbers run out
    uint32_t next_thread, next_interval;

    // For each timeline, the latest tick of each timeline that it follows.
    uint32_t clocks[EXECUTOR_TIMELINES][EXECUTOR_TIMELINES];
    uint32_t latest_ticks[EXECUTOR_TIMELINES];
    uint32_t timeline_count, tick;
    ARRAY(struct past_launch) launches;
    size_t finished_launches; // the host has waited for so many, from the first
    ARRAY(struct transfer) transfers;

    // Of the work in progress.
    uint32_t timeline;
    uint32_t late_tick; // of a launch that is being made up for; else 0
    uint32_t horizon;   // all threads below this have ended before it
    uint32_t first_thread, launch_interval;
    uint32_t first_overlapped;  // as in its past_launch
    enum order firmest;         // that is kept
    enum distance beyond_reach; // readers this far apart can never be ordered within the launch
    enum distance beyond_warp;  // nor these before the next barrier
    ARRAY(struct transfer) concurrent_transfers;
    uint32_t observations;
    const struct step *warned;      // the latest with a warning of a race
    const struct step *examined[2]; // the latest barrier and store that divergence.c has looked at

    struct arena knowledge;
    bool has_knowledge;
    struct cached_knowledge joins[KNOWLEDGE_CACHE_ROWS], facts[KNOWLEDGE_CACHE_ROWS];
    // Messages, by the address that carries it and the block or cluster that may receive it, or 0 for any.
    struct table published;
    uint32_t first_issued; // the number of the first of these
    ARRAY(struct issued_work) issued;
};

// When the lanes of a warp last met.
struct lane_clock {
    uint32_t all;
    bool has_pairs; // some have met since, without the others
    uint32_t pairs[WARP_LANES][WARP_LANES];
};

// What each lane knows, what its next fence will acquire, and what its next strong write will pass on.
// The last two come once for each scope.
enum { KNOWN, SEEN, RELEASED = SEEN + SCOPE_DEVICE, HOLDING_COUNT = RELEASED + SCOPE_DEVICE };

struct holding {
    bool is_uneven; // if not, the first lane stands for all
    const struct knowledge *lanes[WARP_LANES];
};

// What warps have brought to a barrier.
struct pooled {
    const struct knowledge *sets[UNORDERED][HOLDING_COUNT];
};

struct last_store {
    const struct step *step;
    uint32_t lanes, interval;
};

enum { REMEMBERED_GROUPS = 16 };

// The latest groups that a warp's lanes have committed, of one kind of work.
struct groups {
    uint32_t count;
    uint32_t issuers; // lanes
    struct {
        uint32_t lanes, end; // the number behind its last work
    } latest[REMEMBERED_GROUPS];
};

struct warp_order {
    uint32_t first_thread;
    bool has_holdings, has_groups;
    struct last_store last_store;
    uint32_t fence_times[SCOPE_DEVICE + 1]; // of the whole warp's latest fence, until its lanes meet
    struct lane_clock clocks[MEETING_COUNT];
    struct holding holdings[UNORDERED][HOLDING_COUNT];
    struct groups groups[ASYNC_KIND_COUNT];
};

// An access to a block's shared memory that its exit does not wait for by itself.
struct visit {
    const struct step *step;
    const struct object *object;
    uint64_t offset, location; // the latter as for order_of
    uint32_t thread, time, width;
    uint32_t cluster_arrivals; // of its warp until then
    enum access_kind access;
    enum async_kind kind;
};

enum { REMEMBERED_VISITS = 32 };

struct block_order {
    struct checkers *checkers;
    uint32_t first_thread, thread_count, first_of_cluster, cluster_threads;
    uint32_t now;
    uint32_t barrier_time, interval; // of the last barrier for which all waited
    const struct step *exited_store; // the last of a thread that has exited since then
    uint64_t exited_thread;
    bool has_holdings, has_arrivals;
    uint32_t open_visits; // a set
    // Sets of warps: those with a race in `spare_reads`, and those that have stored since the last barrier
    // or, if they have such a race, since the last before it.
    uint32_t spare_readers, storing_warps;
    struct pooled at_barrier[BARRIERS_A_BLOCK];
    struct visit visits[REMEMBERED_VISITS];
    struct fault spare_reads[WARPS_A_BLOCK];
};

// timelines.c
void timelines_reset(struct checkers *checkers);
void timelines_drop_finished(struct checkers *checkers);
// Sets the horizon and the concurrent transfers.
struct work timelines_begin_work(struct checkers *checkers, uint32_t timeline);
bool timelines_follow(const struct checkers *checkers, struct work earlier);
// Begins the work of a launch, which is then the last of `launches`.
void timelines_begin_launch(struct checkers *checkers, const struct launch *launch);
// Whether the launch in progress may start before this one has ended, although it comes behind it.
bool timelines_overlap(const struct checkers *checkers, const struct past_launch *past);
// Whether it has ended for all threads of the launch in progress.
bool timelines_follow_launch(const struct checkers *checkers, const struct past_launch *past);
// The launch of a thread that is not below the horizon.
const struct past_launch *launch_of(const struct checkers *checkers, uint32_t thread);

// races.c
// `writing` are the lanes that changed memory, or wrote it for the first time. The `recorded` are done.
void races_check_access(const struct access *access, uint32_t writing, uint32_t recorded);
// Raises the race of a warp that seemed to load only spare copies, and has stored something after all.
void races_check_spare_reads(const struct warp *warp);

// transfers.c
void transfers_check_access(const struct access *access, uint32_t writing);
// Finds an earlier access that conflicts with the transfer.
bool transfers_find_rival(const struct checkers *checkers, const struct transfer *transfer,
                          struct actor *rival);
void transfers_check(struct checkers *checkers, const struct transfer *transfer);

// lifetimes.c
// Of an access to shared memory from another block, or by asynchronous work.
void lifetimes_note_visit(const struct access *access);
void lifetimes_check_exit(struct warp *warp, uint32_t lanes);

// divergence.c
void divergence_note_exit(struct warp *warp, uint32_t lanes);

// Only a launch of over 2^32 threads has any that go unnumbered.
static inline bool is_numbered(const struct block *block)
{
    const struct checkers *checkers = block->order->checkers;
    return block->first_thread + block->thread_count <= checkers->next_thread - checkers->first_thread;
}

static inline void note_store(const struct warp *warp, const struct step *blamed, uint32_t lanes)
{
    warp->order->last_store = (struct last_store){blamed, lanes, warp->block->order->interval};
    warp->block->order->storing_warps |= 1U << warp->index;
}
