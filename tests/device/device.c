// A device on its own, as a program without the harness uses it. The argument names the back end.
#include "device/device.h"
#include "device/launch.h"
#include "device/memory.h"
#include "device/streams.h"
#include "device/transfer.h"
#include "unit.h"

#include <stdio.h>

enum { COUNT = 96, BYTES = COUNT * sizeof(int), LAUNCHES = 300 };

// Adds the module's variable `step` to one int a thread.
#define MODULE_WITH_STEP(step)                                           \
    ".version 7.0\n.target sm_70\n.address_size 64\n"                    \
    ".visible .global .align 4 .u32 step = " #step ";\n"                 \
    ".visible .entry add(.param .u64 values) {\n"                        \
    "  .reg .b32 index, value, addend;\n  .reg .b64 at;\n"               \
    "  ld.param.u64 at, [values];\n  mov.u32 index, %tid.x;\n"           \
    "  mad.wide.u32 at, index, 4, at;\n  ld.global.u32 value, [at];\n"   \
    "  ld.global.u32 addend, [step];\n  add.u32 value, value, addend;\n" \
    "  st.global.u32 [at], value;\n  ret;\n}\n"

static enum backend backend;
static struct device *device;

static int open_device(void **state)
{
    (void)state;
    struct error error;
    device = device_create(backend);
    if (device_start(device, &(struct platform){0}, &error))
        return 0;
    puts(error.message);
    return 1;
}

static int close_device(void **state)
{
    (void)state;
    device_destroy(device);
    return 0;
}

static struct module *load(const char *text)
{
    struct error error;
    struct module *module = device_load_module(device, text, NULL, &error);
    if (!module)
        fail_msg("%s", error.message);
    return module;
}

// One host thread's work. cmocka may only be used from the main thread.
struct job {
    struct kernel *kernel;
    uint32_t threads, launches;
    int values[COUNT];
    unsigned failures;
};

static struct transfer copy_of(void *to, const void *from, CUstream stream)
{
    return (struct transfer){"a copy",  {.pointer = to}, {.pointer = (char *)from}, .width = BYTES,
                             .rows = 1, .slices = 1,     .stream = stream};
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    void *memory = NULL;
    struct launch launch = {
        job->kernel, {{1, 1, 1}, {job->threads, 1, 1}, 0}, .arguments = (void *[]){&memory}};
    job->failures += device_create_stream(device, &launch.stream, CU_STREAM_NON_BLOCKING, 0) != CUDA_SUCCESS;
    job->failures += device_allocate(device, "the test", &memory, BYTES, MEMORY_DEVICE) != CUDA_SUCCESS;
    const struct transfer upload = copy_of(memory, job->values, launch.stream),
                          download = copy_of(job->values, memory, launch.stream);
    job->failures += device_transfer(device, &upload) != CUDA_SUCCESS;
    for (uint32_t i = 0; i < job->launches; i++)
        job->failures += device_launch(device, &launch) != CUDA_SUCCESS;
    job->failures += device_transfer(device, &download) != CUDA_SUCCESS;
    job->failures += device_free(device, "the test", memory, false) != CUDA_SUCCESS;
    job->failures += device_destroy_stream(device, launch.stream) != CUDA_SUCCESS;
    return NULL;
}

static void assert_job_gave(const struct job *job, int wanted)
{
    assert_int_equal(job->failures, 0);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(job->values[i], wanted);
}

static void assert_adds(struct module *module, int step)
{
    struct job job = {device_get_kernel(device, module, "add"), COUNT, .launches = 1};
    run_job(&job);
    assert_job_gave(&job, step);
}

static void assert_clean(void)
{
    device_synchronize(device);
    assert_int_equal(device_report(device)->finding.kind, KIND_NONE);
    assert_false(device_report(device)->must_stop);
}

TEST(modules_come_and_go)
{
    struct module *first = load(MODULE_WITH_STEP(1));
    const uint32_t edges = device_feedback(device)->edge_count;
    assert_adds(first, 1);
    assert_null(device_get_kernel(device, first, "subtract"));
    for (int round = 0; round < 3; round++) {
        struct module *second = load(MODULE_WITH_STEP(20));
        assert_int_equal(device_module_count(device), 2);
        assert_adds(second, 20);
        assert_adds(first, 1);
        device_unload_module(device, second);
        assert_int_equal(device_feedback(device)->edge_count, edges);
    }
    struct module *third = load(MODULE_WITH_STEP(300));
    device_unload_module(device, first);
    assert_adds(third, 300);
    assert_clean();
}

TEST(a_module_that_cannot_be_read_leaves_nothing)
{
    struct error error;
    assert_null(device_load_module(device, "this is no PTX", NULL, &error));
    assert_holds(error.message, "cannot read");
    assert_int_equal(device_module_count(device), 0);
    assert_adds(load(MODULE_WITH_STEP(1)), 1);
}

TEST(two_threads_launch_at_once)
{
    device_begin_run(device, &(struct device_settings){.budget = DEFAULT_BUDGET, .full_checks = true});
    struct job jobs[] = {
        {device_get_kernel(device, load(MODULE_WITH_STEP(1)), "add"), COUNT, .launches = LAUNCHES},
        {device_get_kernel(device, load(MODULE_WITH_STEP(7)), "add"), COUNT, .launches = LAUNCHES}};
    pthread_t threads[COUNT_OF(jobs)];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_job, &jobs[i]), 0);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        pthread_join(threads[i], NULL);
    assert_job_gave(&jobs[0], LAUNCHES);
    assert_job_gave(&jobs[1], 7 * LAUNCHES);
    assert_clean();
    assert_int_equal(device_report(device)->launches.count, 2 * LAUNCHES);
    assert_false(device_is_busy(device));
}

TEST(a_fault_is_reported_and_the_next_run_is_clean)
{
    struct module *module = load(MODULE_WITH_STEP(1));
    run_job(&(struct job){device_get_kernel(device, module, "add"), COUNT + 1, .launches = 1});
    device_synchronize(device);
    assert_int_equal(device_report(device)->finding.kind, KIND_OUT_OF_BOUNDS);
    assert_holds(device_report(device)->finding.headline, "read of 4 bytes, 0 bytes past the end");
    device_end_run(device);

    device_begin_run(device, &(struct device_settings){.budget = DEFAULT_BUDGET});
    assert_adds(module, 1);
    assert_clean();
}

TEST(a_call_past_a_limit_returns)
{
    void *memory;
    assert_int_equal(device_allocate(device, "the test", &memory, MOST_ALLOCATION_BYTES + 1, MEMORY_DEVICE),
                     CUDA_ERROR_OUT_OF_MEMORY);
    assert_true(device_report(device)->too_large && device_report(device)->must_stop);
}

int main(int count, char **arguments)
{
    if (count != 2 || !backend_parse(arguments[1], &backend))
        return 2;
#define WITH_DEVICE(test) cmocka_unit_test_setup_teardown(test, open_device, close_device)
    const struct CMUnitTest tests[] = {
        WITH_DEVICE(modules_come_and_go),         WITH_DEVICE(a_module_that_cannot_be_read_leaves_nothing),
        WITH_DEVICE(two_threads_launch_at_once),  WITH_DEVICE(a_fault_is_reported_and_the_next_run_is_clean),
        WITH_DEVICE(a_call_past_a_limit_returns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
