// Tells a host that polls pinned memory from one that reads it once, too early.
//
// On the executor a kernel is over before the host looks, so both would read the result at the first try. So
// the first read is shown what the memory held before the kernel. A loop comes back to the same address; to
// see that, a thread closes the page again every millisecond.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// Aligned, and as wide as the widest flag.
enum { POLLED_BYTES = 8 };

// All zero shows nothing.
struct polling {
    char *address; // that the host has read; NULL unless old bytes are being shown
    char fresh[POLLED_BYTES];
    atomic_bool is_closed_again;
    pthread_t closer;
    sem_t stop;
};

// The page must be writable, and is left readable. `old` replaces the POLLED_BYTES around the address.
void polling_show(struct polling *polling, char *address, const char *old);
// Whether a fault at the address comes from the page's having been closed again. It is then readable again.
bool polling_claim_fault(struct polling *polling, const char *address);
// Brings the kernel's bytes back, if others are being shown. The page is left readable and writable.
void polling_withdraw(struct polling *polling);
