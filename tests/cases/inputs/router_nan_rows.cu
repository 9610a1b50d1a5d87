// Sends each token to its top k experts and counts every expert's tokens. A NaN never equals the maximum, so a row
// with fewer than k numbers keeps the index that means "none", and the count goes one past its array.
// kinds: out-of-bounds
// trigger: tokens=1 experts=1 k=1
// usual: tokens=32 experts=16 k=2
// accept: special-values
// under: special_values=nan
#include <lanefuzz.h>

#define ALL_LANES 0xffffffff

// One warp per token, one lane per expert. Of equal logits the lower expert wins.
__global__ void choose_experts(int experts, int k, const float *logits, int *chosen)
{
    int token = blockIdx.x, lane = threadIdx.x;
    bool available = lane < experts;
    float logit = available ? logits[token * experts + lane] : 0;
    for (int rank = 0; rank < k; rank++) {
        float best = available ? logit : -INFINITY;
        for (int step = 16; step > 0; step /= 2)
            best = fmaxf(best, __shfl_xor_sync(ALL_LANES, best, step));
        unsigned winners = __ballot_sync(ALL_LANES, available && logit == best);
#ifdef FIXED
        if (!winners) // only NaNs are left
            winners = __ballot_sync(ALL_LANES, available);
#endif
        int expert = winners ? __ffs(winners) - 1 : experts;
        if (lane == expert)
            available = false;
        if (lane == 0)
            chosen[token * k + rank] = expert;
    }
}

__global__ void count_tokens(int choices, const int *chosen, int *load)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < choices)
        atomicAdd(&load[chosen[i]], 1);
}

static void route(int tokens, int experts, int k, const float *logits, int *chosen, int *load)
{
    cudaMemset(load, 0, experts * sizeof(int));
    choose_experts<<<tokens, 32>>>(experts, k, logits, chosen);
    count_tokens<<<(tokens * k + 127) / 128, 128>>>(tokens * k, chosen, load);
}

// A NaN ranks below every number, and ties with another NaN.
static bool outranks(float a, float b)
{
    return a > b || (isnan(b) && !isnan(a));
}

static void route_serial(int tokens, int experts, int k, const float *logits, int *chosen, int *load)
{
    memset(load, 0, experts * sizeof(int));
    for (int t = 0; t < tokens; t++) {
        const float *row = logits + t * experts;
        bool taken[32] = {false};
        for (int rank = 0; rank < k; rank++) {
            int best = -1;
            for (int e = 0; e < experts; e++)
                if (!taken[e] && (best < 0 || outranks(row[e], row[best])))
                    best = e;
            taken[best] = true;
            chosen[t * k + rank] = best;
            load[best]++;
        }
    }
}

LF_TARGET(router_nan_rows)
{
    int tokens = lf_size("tokens", 1, 256);
    int experts = lf_size("experts", 1, 32);
    int k = lf_int("k", 1, experts < 8 ? experts : 8);
    float *logits = lf_input(float, "logits", (tokens * experts));
    int *chosen = lf_output(int, "chosen", (tokens * k));
    int *load = lf_output(int, "load", experts);

    route(tokens, experts, k, logits, chosen, load);
    route_serial(tokens, experts, k, lf_host(logits), lf_host(chosen), lf_host(load));
}
