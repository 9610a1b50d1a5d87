#include "harness/sandbox/thread_count.h"

#include <omp.h>
#include <stdatomic.h>
#include <time.h>

enum { COUNT_BITS = 24, COUNT_MASK = (1 << COUNT_BITS) - 1 };

// The call's number, above the count. A ticket is a call's number.
static _Atomic uint64_t threads;
static atomic_uint turns_given;
static _Thread_local uint64_t own_ticket;

void thread_count_begin_call(void)
{
    atomic_store_explicit(&turns_given, 0, memory_order_relaxed);
    atomic_store_explicit(&threads, (threads | COUNT_MASK) + 1, memory_order_relaxed);
}

bool thread_count_is_zero(void)
{
    return (threads & COUNT_MASK) == 0;
}

uint64_t thread_count_add(void)
{
    return threads++ >> COUNT_BITS;
}

void thread_count_adopt(uint64_t ticket)
{
    own_ticket = ticket;
}

void thread_count_remove(uint64_t ticket)
{
    uint64_t seen = threads;
    while (seen >> COUNT_BITS == ticket && !atomic_compare_exchange_weak(&threads, &seen, seen - 1))
        continue;
}

void thread_count_notice(void)
{
    if (own_ticket != threads >> COUNT_BITS)
        own_ticket = thread_count_add();
}

void thread_count_give_turn(void)
{
    enum { MOST_TURNS = 48, TURN_NANOSECONDS = 100000 };
    if ((!thread_count_is_zero() || omp_in_parallel()) && turns_given++ < MOST_TURNS)
        nanosleep(&(struct timespec){.tv_nsec = TURN_NANOSECONDS}, NULL);
}
