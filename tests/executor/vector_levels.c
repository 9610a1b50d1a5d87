// The shortcuts for AVX-512 must find what the general code finds. Both run seeded kernels that are full of
// races, and go on behind each one.
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "executor/arithmetic/vector_level.h"
#include "executor/executor.h"
#include "ptx/slots.h"
#include "unit.h"

enum { KERNELS = 150, STATEMENTS = 14, WORDS = 1024, SCHEDULES = 2 };

#define ONE_OF(random, ...) \
    (const char *[]){__VA_ARGS__}[random_below(random, COUNT_OF(((const char *[]){__VA_ARGS__})))]

static struct ptx_module *draw_kernel(struct random *random)
{
    char text[8192] = ".version 8.6\n.target sm_90\n.address_size 64\n"
                      ".entry k(.param .u64 buffer) {\n.shared .align 16 .u32 tile[1024];\n"
                      ".reg .b32 t, n, i, x, y, own; .reg .b64 data, near, at; .reg .pred p;\n"
                      "ld.param.u64 data, [buffer]; cvta.shared.u64 near, tile; mov.u32 t, %tid.x;\n"
                      "mov.u32 n, %ctaid.x; mad.lo.u32 n, n, 96, t; mov.u32 x, t; mov.u32 y, 0;\n"
                      "mov.u32 own, tile; mad.lo.u32 own, t, 4, own;\n";
    const unsigned width = random_below(random, 4) ? 4 : 8;
    for (int i = 0; i < STATEMENTS; i++) {
        TEXT_APPEND(text, "%s\n",
                    ONE_OF(random, "", "", "", "bar.sync 0;", "bar.warp.sync -1;", "add.u32 x, x, 1;",
                           "cp.async.ca.shared.global [own], [data], 4;", "cp.async.wait_all;"));
        TEXT_APPEND(text, "%s;\n",
                    ONE_OF(random, "mov.u32 i, t", "mov.u32 i, n", "add.u32 i, t, 1", "add.u32 i, n, 19",
                           "add.u32 i, t, 32", "sub.u32 i, t, 5", "xor.b32 i, t, 8", "shr.u32 i, t, 1"));
        TEXT_APPEND(text, "setp.%s.u32 p, t, %u;\n", ONE_OF(random, "lt", "ge", "ne"),
                    (unsigned)random_below(random, 100));
        TEXT_APPEND(text, "setp.lt.and.u32 p, i, 512, p; mad.wide.u32 at, i, %u, %s;\n", width,
                    ONE_OF(random, "data", "near"));
        TEXT_APPEND(text, "@p %s;\n",
                    width == 8 ? ONE_OF(random, "ld.v2.u32 {x, y}, [at]", "st.v2.u32 [at], {x, y}")
                               : ONE_OF(random, "ld.u32 x, [at]", "ld.u32 y, [at]", "st.u32 [at], x",
                                        "st.u32 [at], y", "ld.volatile.u32 y, [at]", "red.max.u32 [at], x"));
    }
    TEXT_APPEND(text, "}\n");
    struct error error;
    struct ptx_module *module = ptx_parse(text, strlen(text), &error);
    if (!module)
        fail_msg("%s", error.message);
    return module;
}

struct outcome {
    uint64_t hash, faults;
};

static bool note_fault(void *context, const struct fault *fault)
{
    struct outcome *outcome = context;
    const uint64_t facts[] = {fault->kind,
                              fault->address,
                              hash_text(fault->detail),
                              (uintptr_t)fault->actor.instruction,
                              (uintptr_t)fault->other.instruction,
                              fault->actor.thread[0],
                              fault->actor.block[0],
                              fault->other.thread[0],
                              fault->other.block[0]};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        outcome->hash = hash_mix(outcome->hash + facts[i]);
    outcome->faults++;
    return true;
}

static struct outcome run(struct executor *executor, struct ptx_module *module, enum vector_level level)
{
    struct outcome outcome = {0};
    struct error error;
    vector_limit(level);
    assert_true(
        executor_load(executor, (const struct ptx_module *[]){module}, &(struct numbering){0}, 1, &error));
    for (uint64_t schedule = 0; schedule < SCHEDULES; schedule++) {
        uint32_t words[WORDS] = {0};
        uint64_t address = slot_start(1);
        executor_begin_run(executor, &(struct executor_settings){.budget = 100,
                                                                 .schedule = schedule,
                                                                 .full_checks = true,
                                                                 .is_suppressed = note_fault,
                                                                 .context = &outcome});
        executor_set_slot(executor, 1, words, sizeof words);
        const struct executor_launch launch = {.kernel = module->functions[0],
                                               .grid = {2, 1, 1},
                                               .block = {84, 1, 1},
                                               .arguments = (void *[]){&address},
                                               .timeline = 1};
        if (!executor_launch(executor, &launch, &error))
            fail_msg("%s", error.message);
        assert_null(executor_fault(executor));
        for (size_t i = 0; i < WORDS; i++)
            outcome.hash = hash_mix(outcome.hash + words[i]);
        size_t count;
        const struct fault *warnings = executor_warnings(executor, &count);
        for (size_t i = 0; i < count; i++)
            note_fault(&outcome, &warnings[i]);
    }
    executor_unload(executor, module);
    return outcome;
}

TEST(all_levels_find_the_same_races)
{
    if (host_vector_level() != VECTOR_AVX512)
        skip();
    struct executor *executor = executor_create();
    struct random random = {1};
    uint64_t faults = 0;
    for (int i = 0; i < KERNELS; i++) {
        struct ptx_module *module = draw_kernel(&random);
        const struct outcome general = run(executor, module, VECTOR_AVX2),
                             fast = run(executor, module, VECTOR_AVX512);
        assert_int_equal(fast.faults, general.faults);
        assert_int_equal(fast.hash, general.hash);
        faults += general.faults;
        ptx_module_destroy(module);
    }
    executor_destroy(executor);
    assert_true(faults > KERNELS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_levels_find_the_same_races)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
