// As checked.cu, with tiles and bulk copies. -DCLUSTERS adds kernels in whose module no thread may exit
// early.
// lint: nvcc only
#include <cstdint>
#include <mma.h>

#define KERNEL(name) extern "C" __global__ void name(int *data, long long i)

using namespace nvcuda;
using sums = wmma::fragment<wmma::accumulator, 16, 16, 16, int>;

__device__ uint32_t shared_address(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

KERNEL(tile_store)
{
    __shared__ __align__(32) int tile[17][16];
    sums fragment;
    wmma::fill_fragment(fragment, 3);
    wmma::store_matrix_sync(tile[i], fragment, 16, wmma::mem_row_major);
    __syncwarp();
    data[0] = tile[15][15];
}

KERNEL(tile_stride)
{
    __shared__ __align__(32) int tile[16][20];
    sums fragment;
    tile[0][0] = 4;
    __syncwarp();
    wmma::load_matrix_sync(fragment, tile[0], i, wmma::mem_col_major);
    if (threadIdx.x == 0)
        data[0] = fragment.x[0];
}

__device__ void expect_bytes(uint64_t *arrived, uint32_t bytes)
{
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(arrived)),
                 "r"(bytes)
                 : "memory");
}

__device__ void wait_for(uint64_t *arrived)
{
    uint32_t is_complete = 0;
    do
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0, 10000000;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(is_complete)
                     : "r"(shared_address(arrived))
                     : "memory");
    while (!is_complete); // NOLINT(bugprone-infinite-loop): the asm statement sets it
}

__device__ void load(int *to, const int *from, uint32_t bytes, uint64_t *arrived)
{
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            shared_address(to)),
        "l"(from), "r"(bytes), "r"(shared_address(arrived))
        : "memory");
}

// Every thread waits for a copy that the first makes.
__device__ int stage(const int *data, int offset, uint32_t bytes)
{
    __shared__ __align__(16) int staged[16];
    __shared__ uint64_t arrived;
    if (threadIdx.x == 0)
        expect_bytes(&arrived, bytes);
    __syncthreads();
    if (threadIdx.x == 0)
        load(staged + offset, data, bytes, &arrived);
    wait_for(&arrived);
    return staged[offset + 7];
}

KERNEL(bulk_size)
{
    data[0] = stage(data, 0, i);
}

KERNEL(bulk_destination)
{
    data[0] = stage(data, i, 32);
}

KERNEL(bulk_reduction)
{
    __shared__ __align__(16) int parts[16];
    parts[0] = 6;
    for (int k = 1; k < 16; k++)
        parts[k] = 0;
    asm volatile(
        "fence.proxy.async; cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], %2;"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(data),
        "r"(shared_address(parts)), "r"((uint32_t)i)
        : "memory");
}

#ifdef CLUSTERS
// One warp is at a barrier that counts on the other, which waits for a copy.
KERNEL(waits_behind_barrier)
{
    __shared__ __align__(16) int staged[16];
    __shared__ uint64_t arrived;
    if (threadIdx.x == 0) {
        expect_bytes(&arrived, i);
        load(staged, data, i, &arrived);
        wait_for(&arrived);
    }
    __syncwarp();
    asm volatile("bar.sync 1, 64;" ::: "memory");
    data[0] = staged[7];
}

extern "C" __global__ __cluster_dims__(2) void peer_store(int *data, long long i)
{
    __shared__ int inbox[4];
    inbox[3] = 0;
    asm volatile(
        "barrier.cluster.arrive; barrier.cluster.wait;"
        "{ .reg .b32 peer; mapa.shared::cluster.u32 peer, %0, %1; st.shared::cluster.u32 [peer], %1; }"
        "barrier.cluster.arrive; barrier.cluster.wait;" ::"r"(shared_address(inbox + i)),
        "r"(blockIdx.x ^ 1)
        : "memory");
    if (blockIdx.x == 1)
        data[0] = inbox[3];
}
#endif
