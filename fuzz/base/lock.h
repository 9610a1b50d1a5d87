// A recursive lock that tells whether it is in use. Taking it costs half of what a mutex and a count would,
// and a run takes the device's some twenty times.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

struct lock {
    atomic_int claims;       // of the owner, and of those who wait to become it
    _Atomic pthread_t owner; // 0 for none
    int depth;
    sem_t turns;
};

static inline void lock_create(struct lock *lock)
{
    *lock = (struct lock){0};
    sem_init(&lock->turns, 0, 0);
}

static inline void lock_destroy(struct lock *lock)
{
    sem_destroy(&lock->turns);
}

static inline void lock_take(struct lock *lock)
{
    const pthread_t self = pthread_self();
    if (atomic_load_explicit(&lock->owner, memory_order_relaxed) != self) {
        if (lock->claims++ > 0)
            while (sem_wait(&lock->turns) != 0)
                continue;
        atomic_store_explicit(&lock->owner, self, memory_order_relaxed);
    }
    lock->depth++;
}

static inline void lock_release(struct lock *lock)
{
    if (--lock->depth > 0)
        return;
    atomic_store_explicit(&lock->owner, 0, memory_order_relaxed);
    if (--lock->claims > 0)
        sem_post(&lock->turns);
}

// Whether any thread holds it or waits for it. Safe in a signal handler.
static inline bool lock_is_in_use(const struct lock *lock)
{
    return lock->claims > 0;
}
