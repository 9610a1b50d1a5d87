// Lets the executor pose as several GPUs, which CUDA tells apart by their ordinals.
//
// They share one address space, as with unified addressing. Each has its own streams and variables, and its
// kernels reach another's memory only with peer access.
#pragma once

#include "device/allocations.h"

#include <cuda.h>
#include <pthread.h>

struct peers {
    uint32_t count;       // at least 1
    pthread_key_t choice; // of each thread, with the run that it was made in; only if there are several
    uintptr_t run;        // counts them
    bool has_left_first;  // in this run, some thread has chosen another
    uint32_t reachable[MOST_DEVICES]; // a set of peers, by ordinal
};

void peers_create(struct peers *peers, uint32_t count);
void peers_release(struct peers *peers);
// Each thread is back on the first device, and none has peer access.
void peers_begin_run(struct peers *peers);

static inline bool peers_have(const struct peers *peers, int ordinal)
{
    return (uint32_t)ordinal < peers->count;
}

// The calling thread's device.
static inline uint32_t peers_current(const struct peers *peers)
{
    const uintptr_t choice = peers->count > 1 ? (uintptr_t)pthread_getspecific(peers->choice) : 0;
    return choice / MOST_DEVICES == peers->run ? choice % MOST_DEVICES : 0;
}

// Whether a kernel on that device may touch it.
bool peers_reach(const struct peers *peers, const struct allocation *allocation);

// As cudaSetDevice, cudaDeviceEnablePeerAccess and cudaDeviceDisablePeerAccess.
CUresult peers_choose(struct peers *peers, int ordinal);
CUresult peers_set_access(struct peers *peers, int peer, bool is_enabled);
// The thread's device loses its peer access, in both directions.
void peers_reset(struct peers *peers);
