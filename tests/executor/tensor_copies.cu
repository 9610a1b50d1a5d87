// Makes seeded tensor copies of one family, and prints a hash of all the memory that each leaves.
// lint: nvcc only
#include <lanefuzz.h>

#include <cuda.h>
#include <stdio.h>

enum family {
    PLAIN,
    SWIZZLED,
    NARROW_SWIZZLED,
    STEPPED,
    NAN_FILLED,
    CONVERTED,
    STORED,
    REDUCED,
    IM2COL,
    IM2COL_STORED,
    REPLACED
};
enum operation { LOAD, STORE, ADD, MINIMUM, XOR, LOAD_IM2COL, STORE_IM2COL };
enum { COPIES = 24, GLOBAL_BYTES = 1 << 18, SHARED_BYTES = 20 << 10 };

struct copy {
    operation what;
    int rank, at[5], tile, bytes;
    short offsets[3];
    CUtensorMap *replaced; // gets the map with another first extent and address
    unsigned first_extent;
    char *address;
};

// Finite as any type of number.
__host__ __device__ unsigned word_at(unsigned index)
{
    return (index + 1) * 2654435761U * (index + 77) & 0xbfffbfff;
}

#define AT1 "{%3}"
#define AT2 "{%3, %4}"
#define AT3 "{%3, %4, %5}"
#define AT4 "{%3, %4, %5, %6}"
#define AT5 "{%3, %4, %5, %6, %7}"
#define OFFSETS3 ", {%8}"
#define OFFSETS4 ", {%8, %9}"
#define OFFSETS5 ", {%8, %9, %10}"
#define ISSUE(operation, dimensions, text)                                                               \
    if (c.what == (operation) && c.rank == (dimensions))                                                 \
    asm volatile(text ";" ::"r"(tile), "l"(map), "r"(barrier), "r"(c.at[0]), "r"(c.at[1]), "r"(c.at[2]), \
                 "r"(c.at[3]), "r"(c.at[4]), "h"(c.offsets[0]), "h"(c.offsets[1]), "h"(c.offsets[2])     \
                 : "memory")
#define INWARDS(n, mode)                                       \
    "cp.async.bulk.tensor." #n "d.shared::cluster.global" mode \
    ".mbarrier::complete_tx::bytes [%0], [%1, " AT##n "], [%2]"
#define OUTWARDS(n, reduce, mode) \
    "cp" reduce ".async.bulk.tensor." #n "d.global.shared::cta" mode ".bulk_group [%1, " AT##n "], [%0]"
#define TILED(n)                                       \
    ISSUE(LOAD, n, INWARDS(n, ""));                    \
    ISSUE(STORE, n, OUTWARDS(n, "", ""));              \
    ISSUE(ADD, n, OUTWARDS(n, ".reduce", ".add"));     \
    ISSUE(MINIMUM, n, OUTWARDS(n, ".reduce", ".min")); \
    ISSUE(XOR, n, OUTWARDS(n, ".reduce", ".xor"))
#define ANY_MODE(n)                                          \
    TILED(n);                                                \
    ISSUE(LOAD_IM2COL, n, INWARDS(n, ".im2col") OFFSETS##n); \
    ISSUE(STORE_IM2COL, n, OUTWARDS(n, "", ".im2col_no_offs"))

__device__ const CUtensorMap *replace_fields(const CUtensorMap *map, const copy &c)
{
    __shared__ __align__(128) unsigned draft[32];
    const unsigned at = __cvta_generic_to_shared(draft);
    draft[threadIdx.x] = ((const unsigned *)map)[threadIdx.x];
    __syncwarp();
    if (threadIdx.x == 0)
        asm volatile("tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 0, %1;"
                     "tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %2;" ::"r"(at),
                     "r"(c.first_extent), "l"(c.address)
                     : "memory");
    __syncwarp();
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
                 "[%0], [%1], 128;"
                 "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(c.replaced),
                 "r"(at)
                 : "memory");
    return c.replaced;
}

__global__ void copy_box(const __grid_constant__ CUtensorMap given, copy c, unsigned *shown)
{
    __shared__ __align__(1024) unsigned memory[SHARED_BYTES / 4];
    __shared__ uint64_t arrived;
    const unsigned tile = __cvta_generic_to_shared(memory) + c.tile,
                   barrier = __cvta_generic_to_shared(&arrived);
    const CUtensorMap *map = c.replaced ? replace_fields(&given, c) : &given;
    const bool loads = c.what == LOAD || c.what == LOAD_IM2COL;
    for (unsigned i = threadIdx.x; i < SHARED_BYTES / 4; i += 32)
        memory[i] = loads ? 0xeeeeeeee : word_at(i + GLOBAL_BYTES);
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncwarp();
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async; "
                     "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                     "r"(loads ? c.bytes : 0)
                     : "memory");
        TILED(1);
        TILED(2);
        ANY_MODE(3);
        ANY_MODE(4);
        ANY_MODE(5);
        asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
        unsigned done = 0;
        for (const long long start = clock64(); !done && clock64() - start < 20000000;)
            asm volatile(
                "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                : "=r"(done)
                : "r"(barrier)
                : "memory");
    }
    __syncwarp();
    for (unsigned i = threadIdx.x; i < SHARED_BYTES / 4; i += 32)
        shown[i] = memory[i];
}

struct draws {
    unsigned state;
    int between(int low, int high)
    {
        state = state * 1664525 + 1013904223;
        return low + (int)(state >> 16) % (high - low + 1);
    }
};

static CUtensorMapDataType draw_type(draws &draw, family kind, operation what)
{
    static const int any[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, added[] = {2, 3, 4, 6, 7, 9},
                     compared[] = {2, 3, 4, 5, 6, 9};
    return (CUtensorMapDataType)(kind == CONVERTED    ? draw.between(10, 12)
                                 : kind == NAN_FILLED ? draw.between(6, 9)
                                 : what == ADD        ? added[draw.between(0, 5)]
                                 : what == MINIMUM    ? compared[draw.between(0, 5)]
                                 : what == XOR        ? 2 * draw.between(1, 2)
                                                      : any[draw.between(0, 9)]);
}

static copy draw_copy(draws &draw, family kind, char *tensor, CUtensorMap *map)
{
    static const int sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
    const bool is_im2col = kind == IM2COL || kind == IM2COL_STORED,
               stores = kind == STORED || kind == REDUCED || kind == IM2COL_STORED;
    copy c = {is_im2col         ? (stores ? STORE_IM2COL : LOAD_IM2COL)
              : kind == REDUCED ? (operation)draw.between(ADD, XOR)
              : stores          ? STORE
                                : LOAD};
    c.rank = draw.between(is_im2col ? 3 : 1, 5);
    c.tile = 128 * draw.between(0, 9);
    const CUtensorMapDataType type = draw_type(draw, kind, c.what);
    const int chunk = 16 / sizes[type];
    const int swizzle = kind == SWIZZLED || kind == NARROW_SWIZZLED ? draw.between(1, 3)
                        : stores || is_im2col                       ? draw.between(0, 3)
                                                                    : 0;
    const int chunks = !swizzle                  ? draw.between(1, 5)
                       : kind == NARROW_SWIZZLED ? draw.between(1, (1 << swizzle) - 1)
                                                 : 1 << swizzle;
    cuuint64_t extents[5] = {(cuuint64_t)draw.between(1, 9 * chunk)}, strides[5] = {160};
    cuuint32_t box[5] = {(cuuint32_t)(chunks * chunk)}, steps[5] = {1, 1, 1, 1, 1};
    int lower[3] = {}, upper[3] = {}, rows = 1;
    c.at[0] = chunk * draw.between(stores || is_im2col ? 0 : -1, 2);
    for (int axis = 1; axis < c.rank; axis++) {
        extents[axis] = draw.between(3, 6);
        strides[axis] = strides[axis - 1] * extents[axis];
        box[axis] = draw.between(1, c.rank < 4 ? 9 : 3);
        steps[axis] = kind == STEPPED || (kind == IM2COL && axis < c.rank - 1) ? draw.between(1, 3) : 1;
        c.at[axis] = draw.between(stores || is_im2col ? 0 : -1, 1);
        rows *= (box[axis] + steps[axis] - 1) / steps[axis];
        if (kind == IM2COL && axis < c.rank - 1) {
            lower[axis - 1] = draw.between(-1, 0);
            upper[axis - 1] = draw.between(-1, 1);
            c.offsets[axis - 1] = (short)draw.between(0, 2);
        }
    }
    rows = is_im2col ? draw.between(1, 40) : rows;
    c.bytes = rows * chunks * 16;
    c.first_extent = draw.between(1, 8 * chunk);
    c.address = tensor + 16;
    const CUtensorMapFloatOOBfill fill = (CUtensorMapFloatOOBfill)(kind == NAN_FILLED);
    const CUresult status =
        is_im2col ? cuTensorMapEncodeIm2col(map, type, c.rank, tensor, extents, strides, lower, upper, box[0],
                                            rows, steps, {}, (CUtensorMapSwizzle)swizzle, {}, fill)
                  : cuTensorMapEncodeTiled(map, type, c.rank, tensor, extents, strides, box, steps, {},
                                           (CUtensorMapSwizzle)swizzle, {}, fill);
    lf_check(status == CUDA_SUCCESS, "a map is refused");
    printf("operation %d rank %d type %d swizzle %d box %u x %d at %d of %d:", c.what, c.rank, type, swizzle,
           box[0], rows, c.at[0], (int)extents[0]);
    return c;
}

LF_TARGET(tensor_copies)
{
    static unsigned words[(GLOBAL_BYTES + SHARED_BYTES) / 4];
    const family kind = (family)lf_int("family", PLAIN, REPLACED);
    draws draw = {kind + 1U};
    char *memory = lf_scratch(char, "memory", sizeof words),
         *replaced = lf_scratch(char, "replaced", sizeof(CUtensorMap));
    for (int turn = 0; turn < COPIES; turn++) {
        for (unsigned i = 0; i < GLOBAL_BYTES / 4; i++)
            words[i] = word_at(i);
        cudaMemcpy(memory, words, GLOBAL_BYTES, cudaMemcpyHostToDevice);
        CUtensorMap map;
        printf("copy %d.%d: ", kind, turn);
        copy c = draw_copy(draw, kind, memory, &map);
        c.replaced = kind == REPLACED ? (CUtensorMap *)replaced : nullptr;
        copy_box<<<1, 32>>>(map, c, (unsigned *)(memory + GLOBAL_BYTES));
        cudaMemcpy(words, memory, sizeof words, cudaMemcpyDeviceToHost);
        unsigned hash = 0;
        for (const unsigned word : words)
            hash = (hash << 5 | hash >> 27) * 2654435761U + word;
        printf(" %08x\n", hash);
    }
}
