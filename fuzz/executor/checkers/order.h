// Happens-before among threads, after the PTX manual's "Memory Consistency Model".
#pragma once

#include "executor/checkers/state.h"

// How firmly what `thread` did at `time` comes before the lane's next access. `location` is the address of a
// strong write, which the lane may have observed; else 0.
enum order order_of(const struct warp *warp, uint32_t lane, uint32_t thread, uint32_t time, bool wrote,
                    uint64_t location);
// The lane has read what a strong write stored, and so follows that one write. False if the launch has used
// up its share of such facts.
bool order_observe(const struct warp *warp, uint32_t lane, uint32_t thread, uint32_t time, uint64_t location,
                   enum order firmest);
// Whether lanes of the warp may differ in what they follow.
bool order_is_uneven(const struct warp *warp);
// Whether a thread can learn something from this strong access.
bool order_reads(const struct access *access);
// Releases and acquires through a strong access.
void order_synchronize(const struct access *access);
// Whether a proxy fence lies between that access to the space, and the lane's next.
bool order_is_fenced(const struct warp *warp, uint32_t lane, uint32_t thread, uint32_t time,
                     enum ptx_space space);
