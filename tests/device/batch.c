// Batched copies must do what they would do one after another. It uses whichever driver the process finds.
#include "device/gpu/batch.h"
#include "base/random.h"
#include "base/text.h"
#include "unit.h"

#include <dlfcn.h>

enum { BYTES = 64 << 10, ROUNDS = 60, MOST_STEPS = 40 };

static struct device_report report;
static struct driver driver = {.report = &report};
static struct batch batch;
static CUdeviceptr memory;

static int open_driver(void **state)
{
    (void)state;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return 1;
#define X(name) driver.name = dlsym(library, TEXT_OF(name));
    DRIVER_FUNCTIONS(X)
#undef X
    __typeof__(cuMemAlloc) *allocate = dlsym(library, "cuMemAlloc_v2");
    return driver.cuInit(0) || driver.cuDevicePrimaryCtxRetain(&driver.context, 0) ||
           driver.cuCtxSetCurrent(driver.context) || allocate(&memory, BYTES) ||
           !batch_start(&batch, &driver, &(struct error){0});
}

static int close_driver(void **state)
{
    (void)state;
    batch_release(&batch);
    return driver.cuMemFree(memory) != CUDA_SUCCESS;
}

struct extent {
    size_t start, bytes;
};

// From few starts and sizes, so that extents often cover each other. Some are too large for one block.
static struct extent draw_extent(struct random *random)
{
    static const size_t sizes[] = {1, 16, 100, 512, 4099, 20000};
    const size_t start = 512 * random_below(random, 12) + (random_below(random, 4) ? 0 : 3);
    return (struct extent){start,
                           sizes[random_below(random, COUNT_OF(sizes) - (random_below(random, 4) > 0))]};
}

TEST(reads_see_all_that_was_queued_before_them)
{
    static uint8_t model[BYTES], wanted[MOST_STEPS][BYTES];
    struct random random = {1};
    batch_fill(&batch, memory, 0, BYTES);
    for (int round = 0; round < ROUNDS; round++) {
        struct {
            const void *got;
            size_t bytes;
        } reads[MOST_STEPS];
        size_t read_count = 0;
        for (size_t steps = 1 + random_below(&random, MOST_STEPS); steps > 0; steps--) {
            const struct extent extent = draw_extent(&random);
            const uint64_t kind = steps == 1 ? 0 : random_below(&random, 4);
            uint8_t *part = model + extent.start;
            if (kind == 0) {
                memcpy(wanted[read_count], part, extent.bytes);
                reads[read_count].got = batch_read(&batch, memory + extent.start, extent.bytes);
                reads[read_count++].bytes = extent.bytes;
            } else if (kind == 1) {
                memset(part, (uint8_t)random_next(&random), extent.bytes);
                batch_fill(&batch, memory + extent.start, *part, extent.bytes);
            } else if (kind == 2) {
                const size_t start = BYTES / 2 * random_below(&random, 2), other = BYTES / 2 - start;
                memcpy(part + start, part + other, extent.bytes);
                batch_copy(&batch, memory + extent.start + start, memory + extent.start + other,
                           extent.bytes);
            } else {
                for (size_t i = 0; i < extent.bytes; i++)
                    part[i] = (uint8_t)random_next(&random);
                batch_write(&batch, memory + extent.start, part, extent.bytes);
            }
        }
        assert_true(batch_finish(&batch));
        for (size_t i = 0; i < read_count; i++)
            assert_memory_equal(reads[i].got, wanted[i], reads[i].bytes);
        staging_recycle(&batch.staging);
    }
}

TEST(a_fetch_and_the_next_upload_share_a_launch)
{
    const uint32_t first = 1, second = 2;
    batch_write(&batch, memory, &first, sizeof first);
    assert_true(batch_finish(&batch));
    const uint32_t *fetched = batch_read(&batch, memory, sizeof *fetched);
    const uint32_t mark = batch_mark(&batch);
    batch_fill(&batch, memory, 0xff, sizeof second);
    batch_write(&batch, memory, &second, sizeof second);
    assert_int_equal(batch.list.count, 2);
    assert_true(batch_finish(&batch));
    assert_int_equal(*batch.kernel.ended, mark);
    assert_true(batch_reach(&batch, mark));
    assert_int_equal(*fetched, first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reads_see_all_that_was_queued_before_them),
                                       cmocka_unit_test(a_fetch_and_the_next_upload_share_a_launch)};
    return cmocka_run_group_tests(tests, open_driver, close_driver);
}
