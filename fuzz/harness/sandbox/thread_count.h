// Whether threads other than the calling one are at work for the current call of the target.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Threads that outlive a call, as a pool's do, count no longer.
void thread_count_begin_call(void);
bool thread_count_is_zero(void);

// Returns a ticket, which the new thread shows when it begins and when it ends.
uint64_t thread_count_add(void);
void thread_count_adopt(uint64_t ticket);
void thread_count_remove(uint64_t ticket);
// Counts this thread until the call ends, unless the call has started it.
void thread_count_notice(void);

// Sleeps for a moment if there are such threads, at most a few times in a call. One thread could otherwise be
// through with its work, and have waited for it, before the next begins.
void thread_count_give_turn(void);
