// Cooperative groups, libcu++ and CUB.

__global__ void sum_tiles(int *small, int *large)
{
    const cg::thread_block block = cg::this_thread_block();
    const int t = threadIdx.x;
    small[t] = cg::reduce(cg::tiled_partition<8>(block), t, cg::plus<int>());
    large[t] = cg::reduce(cg::tiled_partition<64>(block), t, cg::greater<int>());
}

LF_TARGET(tiles)
{
    sum_tiles<<<1, 128>>>(expect("small", 128, [](int t) { return t / 8 * 64 + 28; }),
                          expect("large", 128, [](int t) { return t | 63; }));
}

__global__ void rotate_through_grid(int *staged, int *out)
{
    const cg::grid_group grid = cg::this_grid();
    const int t = (int)grid.thread_rank();
    staged[t] = t;
    grid.sync();
    const int taken = staged[(t + 77) % grid.size()];
    grid.sync();
    out[t] = staged[t] = taken;
}

LF_TARGET(grid_sync)
{
    int *staged = lf_scratch(int, "staged", 800),
        *out = expect("out", 800, [](int t) { return (t + 77) % 800; });
    void *arguments[] = {&staged, &out};
    cudaLaunchCooperativeKernel((void *)rotate_through_grid, 20, 40, arguments);
}

__global__ void stage_through_mbarrier(const int *in, int *out)
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ __align__(16) int staged[128];
    const int t = threadIdx.x;
    if (t == 0)
        init(&barrier, blockDim.x);
    __syncthreads();
    cuda::memcpy_async(staged + t, in + t, cuda::aligned_size_t<4>(4), barrier);
    cuda::memcpy_async(cg::this_thread_block(), staged + 64, in + 64, cuda::aligned_size_t<16>(256), barrier);
    barrier.arrive_and_wait();
    const int sum = staged[63 - t] + staged[64 + t];
    barrier.arrive_and_wait();
    out[t] = staged[t] = sum;
}

LF_TARGET(mbarrier)
{
    int *in = lf_input(int, "in", 128);
    const int *host_copy = lf_host(in);
    stage_through_mbarrier<<<1, 64>>>(
        in, expect("out", 64, [=](int t) { return host_copy[63 - t] + host_copy[64 + t]; }));
}

__global__ void sort_keys(int *out)
{
    using Sort = cub::BlockRadixSort<int, 64, 2>;
    __shared__ Sort::TempStorage storage;
    const int t = threadIdx.x;
    int keys[2] = {2 * t * 37 % 128, (2 * t + 1) * 37 % 128};
    Sort(storage).Sort(keys, 0, 7);
    out[2 * t] = keys[0];
    out[2 * t + 1] = keys[1];
}

LF_TARGET(block_sort)
{
    sort_keys<<<1, 64>>>(expect("out", 128, [](int i) { return i; }));
}
