#include "device/cpu/polling.h"

#include "base/host.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { CLOSING_NANOSECONDS = 1000000, SECOND_NANOSECONDS = 1000000000 };

static char *start_of(const char *address, size_t alignment)
{
    return (char *)address - (uintptr_t)address % alignment;
}

static void protect(const struct polling *polling, int protection)
{
    mprotect(start_of(polling->address, host_page_bytes()), host_page_bytes(), protection);
}

static void *close_again(void *argument)
{
    struct polling *polling = argument;
    for (;;) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += CLOSING_NANOSECONDS;
        until.tv_sec += until.tv_nsec / SECOND_NANOSECONDS;
        until.tv_nsec %= SECOND_NANOSECONDS;
        if (sem_clockwait(&polling->stop, CLOCK_MONOTONIC, &until) == 0)
            return NULL;
        if (!atomic_exchange(&polling->is_closed_again, true))
            protect(polling, PROT_NONE);
    }
}

void polling_show(struct polling *polling, char *address, const char *old)
{
    *polling = (struct polling){.address = address};
    memcpy(polling->fresh, start_of(address, POLLED_BYTES), POLLED_BYTES);
    memcpy(start_of(address, POLLED_BYTES), old, POLLED_BYTES);
    protect(polling, PROT_READ);

    // The process's signals are meant for its own threads.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    sem_init(&polling->stop, 0, 0);
    if (pthread_create(&polling->closer, NULL, close_again, polling) != 0) {
        protect(polling, PROT_READ | PROT_WRITE);
        memcpy(start_of(address, POLLED_BYTES), polling->fresh, POLLED_BYTES);
        protect(polling, PROT_READ);
        polling->address = NULL;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool polling_claim_fault(struct polling *polling, const char *address)
{
    const size_t page = host_page_bytes();
    if (!polling->address || start_of(address, page) != start_of(polling->address, page) ||
        !polling->is_closed_again)
        return false;
    protect(polling, PROT_READ);
    polling->is_closed_again = false;
    return true;
}

void polling_withdraw(struct polling *polling)
{
    if (!polling->address)
        return;
    sem_post(&polling->stop);
    pthread_join(polling->closer, NULL);
    sem_destroy(&polling->stop);
    protect(polling, PROT_READ | PROT_WRITE);
    memcpy(start_of(polling->address, POLLED_BYTES), polling->fresh, POLLED_BYTES);
    polling->address = NULL;
}
