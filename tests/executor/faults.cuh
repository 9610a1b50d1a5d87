// Faults other than races.

__global__ void index_dynamic(int shift, int *out)
{
    extern __shared__ int words[];
    extern __shared__ char bytes[];
    words[threadIdx.x + shift] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = bytes[4 * (7 - threadIdx.x)];
}

LF_TARGET(dynamic_shared)
{
    index_dynamic<<<1, 8, 32>>>(bug(), expect("out", 8, [](int t) { return 7 - t; }));
}

__global__ void use_heap(bool bug, int *out)
{
    volatile int *block = (int *)malloc(8);
    block[1] = 5;
    if (bug)
        free((void *)block);
    *out = block[1];
    free((void *)block);
}

LF_TARGET(freed_block)
{
    use_heap<<<1, 1>>>(bug(), expect("out", 1, [](int) { return 5; }));
}

__global__ void ballot_of_some(unsigned mask, int *out)
{
    if (threadIdx.x < 8)
        out[threadIdx.x] = (int)__ballot_sync(mask, 1);
    __syncthreads();
}

LF_TARGET(mask_too_wide)
{
    ballot_of_some<<<1, 32>>>(bug() ? ALL : 0xff, expect("out", 8, [](int) { return 0xff; }));
}

LF_TARGET(mask_too_narrow)
{
    ballot_of_some<<<1, 32>>>(bug() ? 0x7f : 0xff, expect("out", 8, [](int) { return 0xff; }));
}

__global__ void add_next_lane(int last, int *out)
{
    const int t = threadIdx.x, next = __shfl_down_sync(ALL, t, 1);
    out[t] = t < last ? next : 0;
}

LF_TARGET(absent_lane)
{
    add_next_lane<<<1, 8>>>(7 + bug(), expect("out", 8, [](int t) { return (t + 1) % 8; }));
}

__global__ void stage_two_rows(bool bug, const int *in, int *out)
{
    __shared__ int staged[2][32];
    const int t = threadIdx.x;
    for (int row = 0; row < 2; row++) {
        __pipeline_memcpy_async(&staged[row][t], &in[32 * row + t], sizeof *in);
        __pipeline_commit();
    }
    __pipeline_wait_prior(1);
    out[t] = staged[0][t];
    if (!bug)
        __pipeline_wait_prior(0);
    out[32 + t] = staged[1][t];
}

LF_TARGET(pending_copy)
{
    int *in = lf_input(int, "in", 64);
    const int *host_copy = lf_host(in);
    stage_two_rows<<<1, 32>>>(bug(), in, expect("out", 64, [=](int i) { return host_copy[i]; }));
}

__global__ void wait_for_flag(bool bug, int *flag)
{
    if (blockIdx.x == gridDim.x - 1 && !bug)
        atomicExch(flag, 1);
    while (!*(volatile int *)flag) {
    }
}

LF_TARGET(flag_never_set)
{
    wait_for_flag<<<100, 32>>>(bug(), zeros("flag", 1));
}

// The first block waits for the others, which together take more turns than one budget.
__global__ void fence_and_report(int step, int *finished)
{
    if (blockIdx.x == 0) {
        while (*(volatile int *)finished < (int)gridDim.x - 1) {
        }
        return;
    }
#pragma unroll 1
    for (int left = 3001; left != 0; left -= step)
        __threadfence();
    atomicAdd(finished, 1);
}

LF_TARGET(counted_fences)
{
    fence_and_report<<<50, 1>>>(1 + bug(), zeros("finished", 1));
}

__global__ void wait_for_count(int threads)
{
    asm volatile("bar.sync 1, %0;" ::"r"(threads));
}

LF_TARGET(barrier_too_large)
{
    wait_for_count<<<1, 64>>>(bug() ? 96 : 64);
}

__global__ void sum_from_unset(bool bug, int count, int *out)
{
    int sum;
    asm volatile("{ .reg .pred is_set; setp.eq.u32 is_set, %1, 0; @is_set mov.b32 %0, 0; }"
                 : "=r"(sum)
                 : "r"((int)bug));
    for (int i = 0; i < count; i++)
        sum += i;
    *out = sum;
}

LF_TARGET(unset_register)
{
    sum_from_unset<<<1, 1>>>(false, 0, lf_scratch(int, "earlier", 1));
    sum_from_unset<<<1, 1>>>(bug(), 4, expect("out", 1, [](int) { return 6; }));
}
