// The events that the executor announces under full checks. Checkers answer with faults and warnings, and
// never change what a kernel computes.
#pragma once

#include "executor/access.h"

static inline bool is_checking(const struct executor *executor)
{
    return executor->settings.full_checks;
}

struct checkers *checkers_create(struct executor *executor);
void checkers_destroy(struct checkers *checkers);
// Announced for every run, with full checks or without.
void checkers_begin_run(struct checkers *checkers);

// The object's memory is new: unwritten, and with no past.
void checkers_fresh_object(struct checkers *checkers, struct object *object);
const uint8_t *checkers_written_bytes(struct checkers *checkers, struct object *object);
void checkers_unwritten(struct checkers *checkers, struct object *object, uint64_t offset, uint64_t bytes);

void checkers_wait(struct checkers *checkers, uint32_t waiter, uint32_t signaller);
void checkers_record(struct checkers *checkers, uint32_t event, uint32_t stream);
bool checkers_has_waited(const struct checkers *checkers, uint32_t waiter, uint32_t signaller);
void checkers_transfer(struct checkers *checkers, const struct executor_transfer *made);
// As their namesakes in executor.h.
bool checkers_is_in_use(struct checkers *checkers, const struct object *object);
bool checkers_host_conflicts(struct checkers *checkers, uint64_t address, uint64_t bytes,
                             enum access_kind access, struct actor *other);
bool checkers_transfer_covers(struct checkers *checkers, uint64_t address, uint64_t bytes);

void checkers_prepare_program(struct program *program);
// Its launches have ended for every timeline, so that no report will name them.
void checkers_forget_program(struct checkers *checkers, const struct program *program);

// These six are for repeats.c. A tick is the place of a launch among all work.
bool checkers_follows(const struct checkers *checkers, uint32_t timeline, uint32_t earlier, uint32_t tick);
bool checkers_follows_all(struct checkers *checkers, uint32_t timeline);
uint32_t checkers_take_tick(struct checkers *checkers, uint32_t timeline);
// The launch between these two has that tick. It followed all before it, and no launch has run since.
void checkers_begin_making_up(struct checkers *checkers, uint32_t tick);
void checkers_end_making_up(struct checkers *checkers);
// By the latest launch, of an object in its footprint.
struct use {
    bool was_read, was_changed;
} checkers_use_of(const struct checkers *checkers, const struct object *object);

void checkers_begin_launch(struct checkers *checkers, const struct launch *launch);
// These two may allocate `order`, which the executor frees with its block or warp.
void checkers_begin_block(struct checkers *checkers, const struct launch *launch, struct block *block);
void checkers_begin_warp(struct warp *warp);

// After a write is made; a read may be announced before it.
void checkers_access(const struct access *access);
// The same, for an access of which the shortcut in rows.h has recorded some lanes. `changed` replaces its
// own.
void checkers_finish_access(const struct access *access, uint32_t changed, uint32_t recorded);
// A lane has taken a value from `source`, which took no part.
void checkers_stray_shuffle(struct warp *warp, const struct step *step, uint32_t lane, uint32_t source);

// Each kind orders all that the one before it does.
enum warp_meeting {
    MEETING_EXCHANGE, // a shuffle or a vote; in practice it waits for earlier reads
    MEETING_MATRIX,   // ldmatrix or stmatrix; in practice also for writes
    MEETING_SYNCWARP, // the only one that the memory model knows
    MEETING_COUNT
};

void checkers_fence(struct warp *warp, const struct step *fence, uint32_t lanes);
void checkers_warp_meeting(struct warp *warp, uint32_t lanes, enum warp_meeting meeting);
void checkers_exit(struct warp *warp, uint32_t lanes);
// Before the block meets at a barrier that all its threads should reach. The lane is one that waits there.
void checkers_syncthreads(struct warp *warp, const struct step *barrier, uint32_t lane);
// For a barrier that names its number of threads.
void checkers_barrier_arrival(struct warp *warp, uint32_t barrier);
void checkers_barrier_release(struct block *block, uint32_t barrier, uint32_t waiting_warps);
// For a barrier of the whole block.
void checkers_block_meeting(struct block *block);

// Each of these follows the access to the mbarrier, of the lanes that take part.
void checkers_mbarrier_init(const struct access *access);
// `ended` is a kind of which the barrier tracks all that the lane has issued, or else ASYNC_NONE.
void checkers_mbarrier_change(const struct access *access, bool releases, enum async_kind ended);
void checkers_mbarrier_completion(const struct access *access);
void checkers_mbarrier_pass(const struct access *access, uint32_t lanes);

void checkers_cluster_arrival(struct warp *warp, uint32_t lanes, bool releases);
void checkers_cluster_completion(const struct warp *warp);
void checkers_cluster_pass(struct warp *warp, uint32_t lanes);

// Both number new asynchronous work: that which ends at a wait for its group, and that which an mbarrier
// tracks.
uint32_t checkers_issue_in_group(struct warp *warp, uint32_t lane, enum async_kind kind);
uint32_t checkers_issue_on_mbarrier(const struct access *mbarrier, enum async_kind kind);
void checkers_commit_group(struct warp *warp, uint32_t lanes, enum async_kind kind);
// All but the latest `pending` groups have ended.
void checkers_wait_group(struct warp *warp, uint32_t lanes, enum async_kind kind, uint32_t pending);
// PTX_GENERIC stands for both spaces.
void checkers_proxy_fence(struct warp *warp, uint32_t lanes, enum ptx_space space);

// griddepcontrol.wait and griddepcontrol.launch_dependents.
void checkers_await_prerequisites(struct warp *warp, uint32_t lanes);
void checkers_launch_dependents(struct warp *warp);
