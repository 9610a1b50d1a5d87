// What the checkers share among themselves.
//
// Every thread of every launch has a serial number, higher than those of earlier launches. An access is
// stamped with that number and with the time in its block, which moves on whenever threads of the block
// synchronize.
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
    FORMAL,          // by the memory model
    IN_PRACTICE,     // also through shuffles, votes, lanes that run a fence together, and cache hints
    WITHOUT_ACQUIRE, // also through a release that a strong read has seen, though nothing acquires it
    UNORDERED,
};

// What the strong writes to one address have released.
struct message {
    const struct knowledge *sets[UNORDERED];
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
    ARRAY(struct transfer) transfers;

    // Of the work in progress.
    uint32_t timeline;
    uint32_t horizon; // all threads below this have ended before it
    uint32_t first_thread, launch_interval;
    ARRAY(struct transfer) concurrent_transfers;
    uint32_t observations;
    const struct step *warned;      // the latest with a warning of a race
    const struct step *examined[2]; // the latest barrier and store that divergence.c has looked at

    struct arena knowledge;
    bool has_knowledge;
    struct cached_knowledge joins[KNOWLEDGE_CACHE_ROWS], facts[KNOWLEDGE_CACHE_ROWS];
    // Messages, by the address that carries it and the block that may receive it, or 0 for any.
    struct table published;
};

// When the lanes of a warp last met.
struct lane_clock {
    uint32_t all;
    bool has_pairs; // some have met since, without the others
    uint32_t pairs[WARP_LANES][WARP_LANES];
};

// What each lane knows, what its next fence will acquire, and what its next strong write will pass on.
enum { KNOWN, SEEN_IN_BLOCK, SEEN_IN_DEVICE, RELEASED_TO_BLOCK, RELEASED_TO_DEVICE, HOLDING_COUNT };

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

struct warp_order {
    uint32_t first_thread;
    bool has_holdings;
    struct last_store last_store;
    uint32_t fence_times[SCOPE_DEVICE + 1]; // of the whole warp's latest fence, until its lanes meet
    struct lane_clock clocks[MEETING_COUNT];
    struct holding holdings[UNORDERED][HOLDING_COUNT];
};

struct block_order {
    struct checkers *checkers;
    uint32_t first_thread, now;
    uint32_t barrier_time, interval; // of the last barrier for which all waited
    const struct step *exited_store; // the last of a thread that has exited since then
    uint64_t exited_thread;
    bool has_holdings, has_arrivals;
    struct pooled at_barrier[BARRIERS_A_BLOCK];
};

// timelines.c
void timelines_reset(struct checkers *checkers);
// Sets the horizon and the concurrent transfers.
struct work timelines_begin_work(struct checkers *checkers, uint32_t timeline);
bool timelines_follow(const struct checkers *checkers, struct work earlier);
// The launch of a thread that is not below the horizon.
const struct past_launch *launch_of(const struct checkers *checkers, uint32_t thread);

// races.c
// `writing` are the lanes that changed memory, or wrote it for the first time.
void races_check_access(const struct access *access, uint32_t writing);
// Finds an earlier access that conflicts with the transfer.
bool races_find_rival(const struct checkers *checkers, const struct transfer *transfer, struct actor *rival);
void races_check_transfer(struct checkers *checkers, const struct transfer *transfer);

// written.c
void written_check_read(const struct access *access);
// Returns the lanes that wrote some byte for the first time.
uint32_t written_note_write(const struct access *access);
void written_note_transfer(struct checkers *checkers, uint64_t to, uint64_t from, uint64_t bytes);
