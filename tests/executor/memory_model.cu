// The memory model, on what nvcc makes of CUDA C++. litmus.c has many more patterns, in PTX.
// lint: nvcc only
#include <lanefuzz.h>

#include <cuda/atomic>
#include <thrust/execution_policy.h>
#include <thrust/remove.h>

using device_int = cuda::atomic_ref<int, cuda::thread_scope_device>;

static int *zeroed(const char *name, int count)
{
    int *words = lf_scratch(int, name, count);
    cudaMemset(words, 0, count * sizeof(int));
    return words;
}

__global__ void no_acquire_kernel(const int *in, int *message, int *flag, int *out)
{
    if (blockIdx.x == 0) {
        *message = *in;
        device_int(*flag).store(1, cuda::memory_order_release);
    } else {
        while (!device_int(*flag).load(cuda::memory_order_relaxed)) // should acquire
            ;
        *out = *message;
    }
}

// The reader polls with relaxed loads, and has neither an acquire nor a fence before its plain read.
// verdict: race no acquire or fence
LF_TARGET(no_acquire)
{
    int *in = lf_input(int, "in", 1), *out = lf_output(int, "out", 1);
    no_acquire_kernel<<<2, 1>>>(in, zeroed("message", 1), zeroed("flag", 1), out);
    *lf_host(out) = *lf_host(in);
}

__global__ void block_fence_kernel(const int *in, volatile int *parts, int *tickets, int *out)
{
    parts[blockIdx.x] = in[blockIdx.x];
    __threadfence_block(); // both should be __threadfence
    if (atomicAdd(tickets, 1) != gridDim.x - 1)
        return;
    __threadfence_block();
    int sum = 0;
    for (int b = 0; b < gridDim.x; b++)
        sum += parts[b];
    *out = sum;
}

// Fences of block scope hand parts to the last block, which may read stale ones.
// warning: race a volatile read
LF_TARGET(block_fence)
{
    int blocks = 5, sum = 0;
    int *in = lf_input(int, "in", blocks), *out = lf_output(int, "out", 1);
    block_fence_kernel<<<blocks, 1>>>(in, zeroed("parts", blocks), zeroed("tickets", 1), out);
    for (int b = 0; b < blocks; b++)
        sum += lf_host(in)[b];
    *lf_host(out) = sum;
}

__global__ void vote_as_barrier_kernel(const int *in, int *out)
{
    __shared__ int row[32];
    int lane = threadIdx.x;
    row[lane] = in[lane];
    __syncwarp();
    int next = row[(lane + 1) % 32];
    int odd = __popc(__ballot_sync(~0u, in[lane] & 1)); // orders no memory: __syncwarp is missing
    row[lane] = odd;
    __syncwarp();
    out[lane] = next + row[31 - lane];
}

// Only a vote lies between a lane's read of its neighbour's slot and the neighbour's next write of it.
// warning: race except by a warp primitive
LF_TARGET(vote_as_barrier)
{
    int *in = lf_input(int, "in", 32), *out = lf_output(int, "out", 32), odd = 0;
    vote_as_barrier_kernel<<<1, 32>>>(in, out);
    for (int i = 0; i < 32; i++)
        odd += lf_host(in)[i] & 1;
    for (int i = 0; i < 32; i++)
        lf_host(out)[i] = lf_host(in)[(i + 1) % 32] + odd;
}

__global__ void guarded_max_kernel(int n, const int *in, int *best)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && in[i] > *best) // a plain read
        atomicMax(best, in[i]);
}

// A plain read guards an atomicMax, while other threads change the word.
// verdict: race best
LF_TARGET(guarded_max)
{
    int n = 200, top = 0;
    int *in = lf_input(int, "in", n), *best = lf_output(int, "best", 1);
    cudaMemset(best, 0, sizeof(int));
    lf_fill(in, 1, 1000);
    guarded_max_kernel<<<(n + 63) / 64, 64>>>(n, in, best);
    for (int i = 0; i < n; i++)
        top = max(top, lf_host(in)[i]);
    *lf_host(best) = top;
}

__global__ void observed_write_kernel(const int *in, int *message, int *flag, int *out)
{
    if (blockIdx.x == 0) {
        device_int(*message).store(*in + 1, cuda::memory_order_relaxed);
    } else if (blockIdx.x == 1) {
        while (!device_int(*message).load(cuda::memory_order_relaxed))
            ;
        device_int(*flag).store(1, cuda::memory_order_relaxed); // should release
    } else {
        while (!device_int(*flag).load(cuda::memory_order_acquire))
            ;
        *out = *message;
    }
}

// Once one block has seen a relaxed store, a third reads it plainly, though no release orders the two.
// verdict: race message
LF_TARGET(observed_write)
{
    int *in = lf_input(int, "in", 1), *out = lf_output(int, "out", 1);
    observed_write_kernel<<<3, 1>>>(in, zeroed("message", 1), zeroed("flag", 1), out);
    *lf_host(out) = *lf_host(in) + 1;
}

__global__ void other_flag_kernel(const int *in, int *message, int *flags, int *out)
{
    if (blockIdx.x == 0) {
        *message = *in;
        device_int(flags[0]).store(1, cuda::memory_order_release);
        device_int(flags[1]).store(1, cuda::memory_order_relaxed); // should release too
    } else {
        while (!device_int(flags[1]).load(cuda::memory_order_acquire))
            ;
        *out = *message;
    }
}

// A release store to one flag is no fence, and so does not release the relaxed store to another.
// verdict: race message
LF_TARGET(other_flag)
{
    int *in = lf_input(int, "in", 1), *out = lf_output(int, "out", 1);
    other_flag_kernel<<<2, 1>>>(in, zeroed("message", 1), zeroed("flags", 2), out);
    *lf_host(out) = *lf_host(in);
}

__global__ void early_flag_kernel(const int *in, int *message, int *flag, int *out)
{
    int lane = threadIdx.x;
    if (blockIdx.x == 0) {
        message[lane] = in[lane];
        __threadfence(); // covers only the lane's own store: __syncwarp is missing
        if (lane == 0)
            atomicExch(flag, 1);
    } else {
        while (!device_int(*flag).load(cuda::memory_order_acquire))
            ;
        out[lane] = message[lane];
    }
}

// Lane 0 raises the flag for a whole warp's stores, and has not waited for the other lanes.
// warning: race message
LF_TARGET(early_flag)
{
    int *in = lf_input(int, "in", 32), *out = lf_output(int, "out", 32);
    early_flag_kernel<<<2, 32>>>(in, zeroed("message", 32), zeroed("flag", 1), out);
    memcpy(lf_host(out), lf_host(in), 32 * sizeof(int));
}

__global__ void hinted_stores_kernel(int *owner)
{
    __stcg(owner, blockIdx.x + 1); // a cache hint leaves a store weak
}

// Blocks store different values to one word with __stcg, which is no more atomic than a plain store.
// verdict: race owner
LF_TARGET(hinted_stores)
{
    int blocks = 5;
    int *owner = lf_output(int, "owner", 1);
    hinted_stores_kernel<<<blocks, 1>>>(owner);
    int got = *lf_result(owner);
    lf_check(got >= 1 && got <= blocks, "owner is %d", got);
}

__global__ void mixed_widths_kernel(unsigned *word)
{
    if (blockIdx.x == 0)
        *(volatile uint8_t *)word = 7;
    else
        atomicOr(word, 0x100);
}

// A volatile byte store meets an atomic on its whole word; strong accesses that overlap only in part still
// race.
// warning: race different sizes
LF_TARGET(mixed_widths)
{
    unsigned *word = lf_output(unsigned, "word", 1);
    cudaMemset(word, 0, sizeof *word);
    mixed_widths_kernel<<<2, 1>>>(word);
    *lf_host(word) = 0x107;
}

__global__ void tail_skips_barrier_kernel(int n, const int *in, int *out)
{
    __shared__ int tile[64];
    int i = blockIdx.x * 64 + threadIdx.x, value = 0;
    if (i < n) {
        tile[threadIdx.x] = in[i];
        __syncthreads(); // the tail goes past it
        value = tile[threadIdx.x / 2];
    }
    out[i] = value;
}

// The threads of the tail branch around __syncthreads and go on to store, in one warp with threads that wait
// at it.
// warning: barrier-divergence branch around
LF_TARGET(tail_skips_barrier)
{
    int n = 100, padded = (n + 63) / 64 * 64;
    int *in = lf_input(int, "in", n), *out = lf_output(int, "out", padded);
    tail_skips_barrier_kernel<<<padded / 64, 64>>>(n, in, out);
    for (int i = 0; i < padded; i++)
        lf_host(out)[i] = i < n ? lf_host(in)[i / 64 * 64 + i % 64 / 2] : 0;
}

__global__ void volatile_guard_kernel(int n, const int *in, int *out)
{
    __shared__ int best;
    if (threadIdx.x == 0)
        best = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        if (in[i] > *(volatile int *)&best)
            atomicMax(&best, in[i]);
    __syncthreads();
    if (threadIdx.x == 0)
        *out = best;
}

// A correct maximum: a volatile read guards an atomicMax in shared memory, so both are strong and any order
// will do.
// verdict: pass
LF_TARGET(volatile_guard)
{
    int n = 200, top = 0;
    int *in = lf_input(int, "in", n), *out = lf_output(int, "out", 1);
    volatile_guard_kernel<<<1, 64>>>(n, in, out);
    for (int i = 0; i < n; i++)
        top = max(top, lf_host(in)[i]);
    *lf_host(out) = top;
}

struct is_odd {
    __device__ bool operator()(int x) const
    {
        return x & 1;
    }
};

// Blocks overwrite input that earlier ones have read, with only relaxed flags between. No user could mend
// that.
// verdict: pass
LF_TARGET(compaction_in_place)
{
    int n = 20000, even = 0;
    int *in = lf_input(int, "in", n), *items = lf_scratch(int, "items", n);
    cudaMemcpy(items, in, n * sizeof(int), cudaMemcpyDeviceToDevice);
    for (int i = 0; i < n; i++)
        even += !(lf_host(in)[i] & 1);
    lf_check(thrust::remove_if(thrust::device, items, items + n, is_odd()) == items + even,
             "the count is wrong");
}
