// Leaving out launches that repeat must change nothing: seeded programs run with and without it.
#include "base/memory.h"
#include "base/random.h"
#include "executor/executor.h"
#include "parse.h"
#include "ptx/slots.h"
#include "unit.h"

enum { PROGRAMS = 2000, CALLS = 40, BUFFERS = 3, WORDS = 64, EVENT = 9 };

#define KERNEL(name, body)                                                                             \
    ".entry " name "(.param .u64 source, .param .u64 target) {\n"                                      \
    ".reg .b32 t, x, y; .reg .b64 from, to; ld.param.u64 from, [source]; ld.param.u64 to, [target];\n" \
    "mov.u32 t, %tid.x; mad.wide.u32 from, t, 4, from; mad.wide.u32 to, t, 4, to;\n" body "\n}\n"

// clang-format off
static const char PTX[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
    KERNEL("copy", "ld.u32 x, [from]; st.u32 [to], x;")
    KERNEL("fill", "st.u32 [to], t;")
    KERNEL("flip", "ld.u32 x, [to]; xor.b32 x, x, 1; st.u32 [to], x;")
    KERNEL("merge", "ld.u32 x, [from]; ld.u32 y, [to]; or.b32 x, x, y; st.u32 [to], x;")
    KERNEL("count", "red.add.u32 [to], 1;")
    KERNEL("clock", "mov.u32 x, %clock; st.u32 [to], x;");
// clang-format on

// The host changes the last buffer without a word.
struct outcome {
    uint32_t words[BUFFERS][WORDS];
    uint32_t calls, raced_operation;
    uint32_t warning_count;
};

struct program {
    struct executor *executor;
    const struct ptx_module *module;
    struct outcome outcome;
    uint8_t edges[16];
    size_t launches, left_out;
};

static void launch(struct program *program, struct random *random, uint32_t timeline)
{
    uint64_t addresses[] = {slot_start(1 + random_below(random, BUFFERS)),
                            slot_start(1 + random_below(random, BUFFERS))};
    const struct executor_launch request = {
        .kernel = program->module->functions[random_below(random, program->module->function_count)],
        .grid = {1, 1, 1},
        .block = {WORDS >> random_below(random, 2), 1, 1},
        .arguments = (void *[]){&addresses[0], &addresses[1]},
        .timeline = timeline,
        .operation = program->outcome.calls};
    memset(program->edges, 0, sizeof program->edges);
    assert_true(executor_launch(program->executor, &request, &(struct error){0}));
    program->launches++;
    program->left_out += !memchr(program->edges, 1, sizeof program->edges);
}

static void copy(struct program *program, struct random *random, uint32_t timeline)
{
    const uint32_t from = (uint32_t)random_below(random, BUFFERS + 1),
                   to = (uint32_t)random_below(random, BUFFERS + 1);
    if (to < BUFFERS && from < BUFFERS)
        memmove(program->outcome.words[to], program->outcome.words[from], sizeof *program->outcome.words);
    else if (to < BUFFERS)
        memset(program->outcome.words[to], 0, sizeof *program->outcome.words);
    executor_note_transfer(program->executor,
                           &(struct executor_transfer){timeline, program->outcome.calls, "copy",
                                                       to < BUFFERS ? slot_start(1 + to) : 0,
                                                       from < BUFFERS ? slot_start(1 + from) : 0,
                                                       sizeof *program->outcome.words, false});
}

// A few calls come again and again on one stream. Now and then there is another, or the host steps in.
static void call(struct program *program, uint64_t seed, struct random *random)
{
    struct executor *executor = program->executor;
    struct random usual = {seed * 4 + random_below(random, 3)};
    if (random_below(random, 2))
        executor_wait(executor, 2, 1);
    switch (random_below(random, 24)) {
    case 0:
        launch(program, random, 2);
        executor_wait(executor, 1, 2);
        break;
    case 1:
        copy(program, random, 2);
        executor_wait(executor, 1, 2);
        break;
    case 2:
    case 3:
        copy(program, random, 1);
        break;
    case 4:
        executor_record(executor, EVENT, 1);
        break;
    case 5:
        executor_wait(executor, 2, EVENT);
        break;
    case 6:
        executor_wait(executor, HOST_TIMELINE, 1);
        program->outcome.words[BUFFERS - 1][0]++;
        break;
    default:
        launch(program, &usual, 1);
    }
}

static struct outcome run(struct program *program, uint64_t seed, bool skips_repeats)
{
    struct executor *executor = program->executor;
    struct outcome *outcome = memset(&program->outcome, 0, sizeof program->outcome);
    struct random random = {seed};
    executor_begin_run(executor,
                       &(struct executor_settings){.budget = 10,
                                                   .full_checks = true,
                                                   .skips_repeats = skips_repeats,
                                                   .feedback = {program->edges, COUNT_OF(program->edges)}});
    for (uint32_t i = 0; i < BUFFERS; i++)
        executor_set_slot(executor, 1 + i, outcome->words[i], sizeof outcome->words[i]);
    executor_share_slot(executor, BUFFERS);
    for (; outcome->calls < CALLS && !executor_fault(executor); outcome->calls++)
        call(program, seed, &random);
    outcome->raced_operation = executor_fault(executor) ? executor_fault(executor)->other.operation : 0;
    size_t count;
    executor_warnings(executor, &count);
    outcome->warning_count = (uint32_t)count;
    return *outcome;
}

TEST(leaving_out_repeats_changes_nothing)
{
    struct error error;
    struct ptx_module *module = parse(PTX);
    struct program program = {executor_create(), module, .launches = 0};
    size_t races = 0;
    assert_true(executor_load(program.executor, &program.module, &(struct numbering){0}, 1, &error));
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        const struct outcome plain = run(&program, seed, false), skipping = run(&program, seed, true);
        assert_int_equal(skipping.calls, plain.calls);
        assert_int_equal(skipping.warning_count, plain.warning_count);
        assert_int_equal(skipping.raced_operation, plain.raced_operation);
        assert_memory_equal(skipping.words, plain.words, sizeof plain.words);
        races += plain.calls < CALLS;
    }
    assert_in_range(races, PROGRAMS / 4, PROGRAMS * 7 / 8);
    assert_true(program.left_out > program.launches / 20);
    executor_destroy(program.executor);
    ptx_module_destroy(module);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(leaving_out_repeats_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
