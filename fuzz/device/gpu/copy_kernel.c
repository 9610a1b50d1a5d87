#include "device/gpu/copy_kernel.h"

#include "base/memory.h"
#include "base/text.h"

#include <sched.h>
#include <stdlib.h>

enum { BLOCK_THREADS = 256, MAX_BLOCKS = 128 };
static const double SECONDS_BETWEEN_QUERIES = 200e-6;

// Row y of the grid makes the copies of row y: 16 bytes a thread where both sides are aligned, and the rest
// byte by byte. The last threads take the rest, so that no thread waits for the bus twice. If it is given
// `ended`, the last block to end writes the number there.
static const char kernel_head[] =
    ".global .u32 ended_blocks;\n"
    ".visible .entry transfer(.param .align 8 .b8 copies[768], .param .u32 count, .param .u64 ended,\n"
    "                         .param .u32 number) {\n"
    "  .reg .pred done, has_source, aligned;\n"
    "  .reg .b32 row, left, block, blocks, width, lane, a, b, c, d;\n"
    "  .reg .b64 copy, to, from, bytes, whole, first, stride, i, at;\n";
static const char kernel_body[] =
    "  mov.u32 block, %ctaid.x; mov.u32 blocks, %nctaid.x; mov.u32 width, %ntid.x; mov.u32 lane, %tid.x;\n"
    "  mad.lo.u32 a, block, width, lane; cvt.u64.u32 first, a; mul.wide.u32 stride, blocks, width;\n"
    "  mov.u32 row, %ctaid.y; mov.u64 copy, copies; ld.param.u32 left, [count];\n"
    "look:\n"
    "  ld.param.u32 a, [copy+28]; setp.ne.u32 done, a, row; @done bra.uni next;\n"
    "  ld.param.u64 to, [copy]; ld.param.u64 from, [copy+8]; ld.param.u64 bytes, [copy+16];\n"
    "  ld.param.u32 a, [copy+24]; mov.b32 b, a; mov.b32 c, a; mov.b32 d, a;\n"
    "  setp.ne.u64 has_source, from, 0;\n"
    "  or.b64 at, to, from; and.b64 at, at, 15; setp.eq.u64 aligned, at, 0;\n"
    "  and.b64 whole, bytes, -16; selp.b64 whole, whole, 0, aligned;\n"
    "  shl.b64 i, first, 4;\n"
    "vectors:\n"
    "  setp.ge.u64 done, i, whole; @done bra tail;\n"
    "  add.u64 at, from, i; @has_source ld.global.v4.u32 {a, b, c, d}, [at];\n"
    "  add.u64 at, to, i; st.global.v4.u32 [at], {a, b, c, d};\n"
    "  mad.lo.u64 i, stride, 16, i; bra vectors;\n"
    "tail:\n"
    "  add.u64 i, whole, stride; sub.u64 i, i, first; sub.u64 i, i, 1;\n"
    "singles:\n"
    "  setp.ge.u64 done, i, bytes; @done bra copied;\n"
    "  add.u64 at, from, i; @has_source ld.global.u8 a, [at];\n"
    "  add.u64 at, to, i; st.global.u8 [at], a;\n"
    "  add.u64 i, i, stride; bra singles;\n"
    "copied:\n"
    "  bar.sync 0;\n"
    "next:\n"
    "  add.u64 copy, copy, 32; sub.u32 left, left, 1; setp.ne.u32 done, left, 0; @done bra.uni look;\n"
    "  ld.param.u64 at, [ended]; setp.eq.u64 done, at, 0; setp.ne.or.u32 done, lane, 0, done; @done ret;\n"
    "  mov.u32 a, %nctaid.y; mad.lo.u32 a, a, blocks, -1;\n"
    "  membar.gl; atom.global.inc.u32 b, [ended_blocks], a; setp.ne.u32 done, b, a; @done ret;\n"
    "  ld.param.u32 a, [number]; membar.sys; st.volatile.global.u32 [at], a;\n"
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

bool copy_kernel_start(struct copy_kernel *kernel, struct driver *driver, struct error *error)
{
    kernel->driver = driver;
    void *ended;
    if (!load(kernel, error) ||
        !driver_ok(driver, driver->cuMemHostAlloc(&ended, sizeof *kernel->ended, CU_MEMHOSTALLOC_DEVICEMAP),
                   "pin host memory", error))
        return false;
    kernel->ended = ended;
    *kernel->ended = kernel->number;
    return true;
}

void copy_kernel_release(struct copy_kernel *kernel)
{
    if (kernel->module)
        kernel->driver->cuModuleUnload(kernel->module);
    if (kernel->ended)
        kernel->driver->cuMemFreeHost((void *)kernel->ended);
}

static unsigned blocks_in_row(const struct copy_list *list)
{
    uint64_t longest = 0;
    for (size_t i = 0; !list->has_order && i < list->count; i++)
        longest = MAX(longest, list->copies[i].bytes);
    return (unsigned)MIN(longest / VECTOR_BYTES / BLOCK_THREADS + 1, MAX_BLOCKS);
}

// One that is polled starts before the kernel in front of it has ended, and waits for that on the GPU.
CUresult copy_kernel_launch(struct copy_kernel *kernel, const struct copy_list *list, bool is_polled)
{
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig config = {blocks_in_row(list),
                                   list->row_count,
                                   1,
                                   BLOCK_THREADS,
                                   1,
                                   1,
                                   .attrs = &early,
                                   .numAttrs = is_polled && kernel->may_launch_early};
    void *ended = is_polled ? (void *)kernel->ended : NULL;
    kernel->number += is_polled;
    return kernel->driver->cuLaunchKernelEx(
        &config, kernel->function,
        (void *[]){(void *)list->copies, (void *)&list->count, (void *)&ended, &kernel->number}, NULL);
}

// After a kernel that has brought the GPU down, only the driver answers.
CUresult copy_kernel_poll(struct copy_kernel *kernel, uint32_t number)
{
    for (double last_query = 0; (int32_t)(*kernel->ended - number) < 0;) {
        const double now = clock_seconds();
        last_query = last_query ? last_query : now;
        if (now < last_query + SECONDS_BETWEEN_QUERIES)
            continue;
        const CUresult status = kernel->driver->cuStreamQuery(NULL);
        if (status != CUDA_ERROR_NOT_READY)
            return status;
        last_query = now;
        sched_yield();
    }
    return CUDA_SUCCESS;
}
