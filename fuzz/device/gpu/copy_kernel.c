#include "device/gpu/copy_kernel.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_THREADS = 256, MAX_BLOCKS = 128, MAX_FLAGS = 128 };
static const double POLLING_SECONDS = 200e-6;

// Row y of the grid makes copy y: 16 bytes a thread where both sides are aligned, and the rest byte by
// byte. The last threads take the rest, so that no thread waits for the bus twice. If it is given flags,
// each block then writes the number to its own.
static const char kernel_head[] =
    ".visible .entry transfer(.param .align 8 .b8 batch[768], .param .u64 flags, .param .u32 number) {\n"
    "  .reg .pred done, copies, aligned;\n"
    "  .reg .b32 row, block, blocks, width, lane, a, b, c, d;\n"
    "  .reg .b64 copy, to, from, bytes, whole, first, stride, i, at;\n";
static const char kernel_body[] =
    "  mov.u32 row, %ctaid.y; mov.u64 copy, batch; mad.wide.u32 copy, row, 32, copy;\n"
    "  ld.param.u64 to, [copy]; ld.param.u64 from, [copy+8]; ld.param.u64 bytes, [copy+16];\n"
    "  ld.param.u32 a, [copy+24]; mov.b32 b, a; mov.b32 c, a; mov.b32 d, a;\n"
    "  mov.u32 block, %ctaid.x; mov.u32 blocks, %nctaid.x; mov.u32 width, %ntid.x; mov.u32 lane, %tid.x;\n"
    "  mad.lo.u32 lane, block, width, lane; cvt.u64.u32 first, lane; mul.wide.u32 stride, blocks, width;\n"
    "  setp.ne.u64 copies, from, 0;\n"
    "  or.b64 at, to, from; and.b64 at, at, 15; setp.eq.u64 aligned, at, 0;\n"
    "  and.b64 whole, bytes, -16; selp.b64 whole, whole, 0, aligned;\n"
    "  shl.b64 i, first, 4;\n"
    "vectors:\n"
    "  setp.ge.u64 done, i, whole; @done bra tail;\n"
    "  add.u64 at, from, i; @copies ld.global.v4.u32 {a, b, c, d}, [at];\n"
    "  add.u64 at, to, i; st.global.v4.u32 [at], {a, b, c, d};\n"
    "  mad.lo.u64 i, stride, 16, i; bra vectors;\n"
    "tail:\n"
    "  add.u64 i, whole, stride; sub.u64 i, i, first; sub.u64 i, i, 1;\n"
    "singles:\n"
    "  setp.ge.u64 done, i, bytes; @done bra flag;\n"
    "  add.u64 at, from, i; @copies ld.global.u8 a, [at];\n"
    "  add.u64 at, to, i; st.global.u8 [at], a;\n"
    "  add.u64 i, i, stride; bra singles;\n"
    "flag:\n"
    "  ld.param.u64 at, [flags]; setp.eq.u64 done, at, 0; @done ret;\n"
    "  bar.sync 0; mov.u32 lane, %tid.x; setp.ne.u32 done, lane, 0; @done ret;\n"
    "  mad.lo.u32 block, row, blocks, block; mad.wide.u32 at, block, 4, at; ld.param.u32 a, [number];\n"
    "  membar.sys; st.volatile.global.u32 [at], a;\n"
    "}\n";

_Static_assert(sizeof(struct batched_copy) == 32 && MAX_BATCHED_COPIES * 32 == 768,
               "the kernel spells out both sizes");

static bool load(struct copy_kernel *kernel, struct error *error)
{
    const struct driver *driver = kernel->driver;
    int major = 0;
    driver->cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, driver->device);
    kernel->may_launch_early = major >= 9;
    char *text = text_format(".version 7.8\n.target sm_%s\n.address_size 64\n%s%s%s",
                             kernel->may_launch_early ? "90" : "60", kernel_head,
                             kernel->may_launch_early ? "  griddepcontrol.wait;\n" : "", kernel_body);
    const CUresult status = driver->cuModuleLoadDataEx(&kernel->module, text, 0, NULL, NULL);
    free(text);
    return driver_ok(driver, status, "load lanefuzz's own kernel", error) &&
           driver_ok(driver, driver->cuModuleGetFunction(&kernel->function, kernel->module, "transfer"),
                     "find lanefuzz's own kernel", error);
}

static void clear_flags(struct copy_kernel *kernel)
{
    memset((void *)kernel->flags, 0, MAX_FLAGS * sizeof *kernel->flags);
}

bool copy_kernel_start(struct copy_kernel *kernel, struct driver *driver, struct error *error)
{
    kernel->driver = driver;
    void *flags;
    if (!load(kernel, error) || !driver_ok(driver,
                                           driver->cuMemHostAlloc(&flags, MAX_FLAGS * sizeof *kernel->flags,
                                                                  CU_MEMHOSTALLOC_DEVICEMAP),
                                           "pin host memory", error))
        return false;
    kernel->flags = flags;
    clear_flags(kernel);
    return true;
}

void copy_kernel_release(struct copy_kernel *kernel)
{
    if (kernel->module)
        kernel->driver->cuModuleUnload(kernel->module);
    if (kernel->flags)
        kernel->driver->cuMemFreeHost((void *)kernel->flags);
}

static unsigned blocks_in_row(const struct batched_copy *copies, size_t count)
{
    uint64_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = MAX(longest, copies[i].bytes);
    return (unsigned)MIN(longest / VECTOR_BYTES / BLOCK_THREADS + 1, MAX_BLOCKS);
}

// With flags it also starts before the kernel in front of it has ended, and waits for that on the GPU.
static CUresult launch(struct copy_kernel *kernel, const struct batched_copy *copies, size_t count,
                       _Atomic uint32_t *flags)
{
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig config = {blocks_in_row(copies, count),
                                   (unsigned)count,
                                   1,
                                   BLOCK_THREADS,
                                   1,
                                   1,
                                   .attrs = &early,
                                   .numAttrs = flags && kernel->may_launch_early};
    return kernel->driver->cuLaunchKernelEx(
        &config, kernel->function, (void *[]){(void *)copies, (void *)&flags, &kernel->number}, NULL);
}

CUresult copy_kernel_launch(struct copy_kernel *kernel, const struct batched_copy copies[MAX_BATCHED_COPIES],
                            size_t count)
{
    return launch(kernel, copies, count, NULL);
}

// After a kernel that has brought the GPU down, no flag is set.
static bool poll_flags(const struct copy_kernel *kernel, size_t count)
{
    const double deadline = clock_seconds() + POLLING_SECONDS;
    for (size_t set = 0; set < count;)
        if (kernel->flags[set] == kernel->number)
            set++;
        else if (clock_seconds() > deadline)
            return false;
    return true;
}

CUresult copy_kernel_run(struct copy_kernel *kernel, const struct batched_copy copies[MAX_BATCHED_COPIES],
                         size_t count)
{
    // No flag may still hold the number from its last turn.
    if (++kernel->number == 0) {
        clear_flags(kernel);
        kernel->number++;
    }
    const size_t block_count = count * blocks_in_row(copies, count);
    const bool has_flags = block_count <= MAX_FLAGS;
    const CUresult status = launch(kernel, copies, count, has_flags ? kernel->flags : NULL);
    if (status != CUDA_SUCCESS)
        return status;
    return TIMED(kernel->driver, has_flags && poll_flags(kernel, block_count)
                                     ? CUDA_SUCCESS
                                     : kernel->driver->cuStreamSynchronize(NULL));
}
