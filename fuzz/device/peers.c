#include "device/peers.h"

#include <string.h>

void peers_create(struct peers *peers, uint32_t count)
{
    peers->count = count;
    if (count > 1 && pthread_key_create(&peers->choice, NULL) != 0)
        error_exit_out_of_memory();
}

void peers_release(struct peers *peers)
{
    if (peers->count > 1)
        pthread_key_delete(peers->choice);
}

void peers_begin_run(struct peers *peers)
{
    peers->run++;
    peers->has_left_first = false;
    memset(peers->reachable, 0, sizeof peers->reachable);
}

bool peers_reach(const struct peers *peers, const struct allocation *allocation)
{
    const uint32_t own = peers_current(peers);
    return allocation->kind != MEMORY_DEVICE || allocation->ordinal == own ||
           peers->reachable[own] >> allocation->ordinal & 1;
}

CUresult peers_choose(struct peers *peers, int ordinal)
{
    if (!peers_have(peers, ordinal))
        return CUDA_ERROR_INVALID_DEVICE;
    if (peers->count > 1)
        pthread_setspecific(peers->choice, pointer_to(peers->run * MOST_DEVICES + (uint32_t)ordinal));
    peers->has_left_first |= ordinal != 0;
    return CUDA_SUCCESS;
}

CUresult peers_set_access(struct peers *peers, int peer, bool is_enabled)
{
    const uint32_t own = peers_current(peers);
    if (!peers_have(peers, peer) || (uint32_t)peer == own)
        return CUDA_ERROR_INVALID_DEVICE;
    if ((peers->reachable[own] >> peer & 1) == is_enabled)
        return is_enabled ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
    peers->reachable[own] ^= 1U << peer;
    return CUDA_SUCCESS;
}

void peers_reset(struct peers *peers)
{
    const uint32_t own = peers_current(peers);
    for (uint32_t ordinal = 0; ordinal < peers->count; ordinal++)
        peers->reachable[ordinal] &= ordinal == own ? 0 : ~(1U << own);
}
