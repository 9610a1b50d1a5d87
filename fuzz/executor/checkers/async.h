// Asynchronous work as an actor of its own. It starts behind what its thread has done, and has ended only for
// those who know of the wait that covers it.
#pragma once

#include "executor/checkers/state.h"

// For reports. A kind with a fence is in another proxy than ordinary accesses.
struct async_words {
    const char *name, *wait, *fence;
};

extern const struct async_words ASYNC_WORDS[ASYNC_KIND_COUNT];

// Of work that the launch in progress has issued.
enum async_kind async_kind_of(const struct checkers *checkers, uint32_t number);
// `warp` is the first thread of the warp that issued it.
bool async_has_ended(const struct knowledge *knowledge, const struct checkers *checkers, uint32_t warp,
                     uint32_t number);
// Whether one thread's work of these kinds is done in the order of its issue.
bool async_is_pipelined(enum async_kind earlier, enum async_kind later);
// Facts under this key end the work of a kind that the lane has issued.
uint64_t async_group_key(const struct warp *warp, uint32_t lane, enum async_kind kind);
