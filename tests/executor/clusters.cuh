// Clusters, and the bulk copies between their blocks.

enum { CLUSTER_BLOCKS = 6, CLUSTER_THREADS = 40 };

static __host__ __device__ int label_of(int block_x, int block_y, int thread)
{
    return 1000 * block_y + 100 * block_x + thread;
}

// Each block takes the labels of the next in its cluster.
__global__ void __cluster_dims__(2, 3, 1) rotate_labels(int *out)
{
    __shared__ int labels[CLUSTER_THREADS];
    const cg::cluster_group cluster = cg::this_cluster();
    const dim3 inner = cluster.block_index(), outer = __clusterIdx();
    labels[threadIdx.x] = label_of(2 * outer.x + inner.x, 3 * outer.y + inner.y, threadIdx.x);
    cluster.sync();
    const int *next = cluster.map_shared_rank(labels, (cluster.block_rank() + 1) % cluster.num_blocks());
    out[(blockIdx.y * gridDim.x + blockIdx.x) * CLUSTER_THREADS + threadIdx.x] = next[threadIdx.x];
    cluster.sync();
}

LF_TARGET(cluster_ring)
{
    rotate_labels<<<dim3(4 + bug(), 6), CLUSTER_THREADS>>>(expect("out", 24 * CLUSTER_THREADS, [](int i) {
        const int x = i / CLUSTER_THREADS % 4, y = i / CLUSTER_THREADS / 4,
                  next = (y % 3 * 2 + x % 2 + 1) % CLUSTER_BLOCKS;
        return label_of(x / 2 * 2 + next % 2, y / 3 * 3 + next / 2, i % CLUSTER_THREADS);
    }));
}

// Block 0 multicasts a row. Block 1 adds its own to that of block 0, and then a number. Both add theirs to
// the output.
__global__ void __cluster_dims__(2, 1, 1) sum_by_copies(const int *in, int *out)
{
    __shared__ __align__(16) int row[8];
    __shared__ uint64_t barriers[3];
    const unsigned own = __cvta_generic_to_shared(row), barrier = __cvta_generic_to_shared(barriers);
    unsigned first_row, first_barrier;
    asm("mapa.shared::cluster.u32 %0, %2, 0; mapa.shared::cluster.u32 %1, %3, 0;"
        : "=&r"(first_row), "=r"(first_barrier)
        : "r"(own), "r"(barrier));
    const auto await = [=](int which) {
        for (unsigned done = 0; !done;)
            asm volatile(
                "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                : "=r"(done)
                : "r"(barrier + 8 * which)
                : "memory");
    };
    for (int i = 0; i < 3; i++)
        asm volatile(
            "mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(
                barrier + 8 * i),
            "r"(i < 2 ? 32 : 4)
            : "memory");
    cg::this_cluster().sync();
    if (blockIdx.x == 0)
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                     "[%0], [%1], 32, [%2], %3;" ::"r"(own),
                     "l"(in), "r"(barrier), "h"((short)3)
                     : "memory");
    await(0);
    cg::this_cluster().sync();
    if (blockIdx.x == 1)
        asm volatile("cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.s32 "
                     "[%0], [%1], 32, [%2+8];"
                     "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.s32 [%0+4], "
                     "100, [%2+16];" ::"r"(first_row),
                     "r"(own), "r"(first_barrier)
                     : "memory");
    for (int i = 1; i < 3 && blockIdx.x == 0; i++)
        await(i);
    cg::this_cluster().sync();
    asm volatile(
        "fence.proxy.async; cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], 32;"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::"l"(out),
        "r"(own)
        : "memory");
}

LF_TARGET(cluster_copies)
{
    int *in = lf_input(int, "in", 8);
    lf_fill(in, -100, 100);
    const int *host_copy = lf_host(in);
    int *out = expect("out", 8, [=](int i) { return 3 * host_copy[i] + (i == 1 ? 100 : 0); });
    cudaMemset(out, 0, 8 * sizeof *out);
    sum_by_copies<<<2, 1>>>(in, out);
}
