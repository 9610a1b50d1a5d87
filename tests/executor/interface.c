// The executor through its interface, on PTX that nvcc would not write.
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "executor/arithmetic/vector_level.h"
#include "executor/executor.h"
#include "ptx/slots.h"
#include "unit.h"

#include <stdlib.h>

enum { WORDS = 512, INDICES = 256, RESULTS = 384, THREADS = 64 };

// One kernel, k, over one buffer of words.
static struct rig {
    struct ptx_module *module;
    struct executor *executor;
    struct executor_settings settings;
    struct error error;
    uint32_t words[WORDS];
} rig;

static int release_rig(void **state)
{
    (void)state;
    executor_destroy(rig.executor);
    ptx_module_destroy(rig.module);
    rig = (struct rig){0};
    return 0;
}

// The body finds the buffer in `base`, its thread's number in `t`, and the word of that number at `own`.
static void add_module(const char *declarations, const char *body)
{
    char *text =
        text_format(".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"k.cu\"\n%s\n"
                    ".entry k(.param .u64 buffer) {\n"
                    ".reg .b32 t, x, y; .reg .b64 base, own, at; .reg .pred p;\n"
                    "ld.param.u64 base, [buffer]; mov.u32 t, %%tid.x; mad.wide.u32 own, t, 4, base;\n%s\n}\n",
                    declarations, body);
    rig.module = ptx_parse_readable(text, strlen(text), &rig.error);
    free(text);
    assert_non_null(rig.module);
    assert_true(executor_load(rig.executor, (const struct ptx_module *[]){rig.module}, &(struct numbering){0},
                              1, &rig.error));
}

static void load(const char *declarations, const char *body)
{
    release_rig(NULL);
    rig.executor = executor_create();
    rig.settings.budget = 1000;
    add_module(declarations, body);
}

static void begin_run(void)
{
    executor_begin_run(rig.executor, &rig.settings);
    executor_set_slot(rig.executor, 1, rig.words, sizeof rig.words);
}

static bool launch_on(uint32_t timeline, uint32_t threads)
{
    uint64_t address = slot_start(1);
    const struct executor_launch launch = {.kernel = ptx_find_function(rig.module, "k"),
                                           .grid = {1, 1, 1},
                                           .block = {threads, 1, 1},
                                           .arguments = (void *[]){&address},
                                           .timeline = timeline,
                                           .operation = 100 + timeline};
    return executor_launch(rig.executor, &launch, &rig.error);
}

static enum fault_kind fault_kind(void)
{
    return executor_fault(rig.executor) ? executor_fault(rig.executor)->kind : FAULT_NONE;
}

static enum fault_kind run(uint32_t threads)
{
    begin_run();
    assert_true(launch_on(1, threads));
    return fault_kind();
}

static size_t warning_count(void)
{
    size_t count;
    executor_warnings(rig.executor, &count);
    return count;
}

TEST(names_what_it_cannot_run)
{
    static const char *const rows[][3] = {
        {"", ".loc 1 7 3\n multimem.st.b32 [base], y;",
         "k.cu:7: the cpu back end cannot run the instruction multimem"},
        {"", "mov.u32 x, %pm0;", "the special register %pm0"},
        {".extern .func absent();", "call absent;", "a call of absent, which no file of the target defines"},
        {".extern .global .u32 elsewhere;", "ld.global.u32 x, [elsewhere];", "a use of elsewhere"},
        {".func f() { unheard.of; }", "call f;", "unheard.of, in f"},
        {".func f() { { mov.u32 x, {; } } }", "call f;", "code that it cannot read (PTX line 5"},
        {"", "shfl.sync.idx.b32 x, y;", "with so few operands"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        load(rows[i][0], rows[i][1]);
        begin_run();
        assert_false(launch_on(1, 1));
        assert_holds(rig.error.message, rows[i][2]);
    }
    load(".func unreached() { unheard.of; } .func unread() { { bra nowhere; } }", "ret;");
    assert_int_equal(run(1), FAULT_NONE);
}

TEST(faults_exactly)
{
    static const struct {
        const char *declarations, *body;
        enum fault_kind kind;
    } rows[] = {
        {"", "ld.u32 x, [base+2044];", FAULT_NONE},
        {"", "ld.u8 x, [base+2048];", FAULT_OUT_OF_BOUNDS},
        {"", "st.u32 [base+-4], t;", FAULT_OUT_OF_BOUNDS},
        {"", "ld.global.v2.u32 {x, y}, [own];", FAULT_MISALIGNED},
        {"", "ld.u32 x, [0];", FAULT_OUT_OF_BOUNDS},
        {".shared .u32 a[2], b[2];", "ld.shared.u32 x, [b]; ld.shared.u32 x, [a+8];", FAULT_OUT_OF_BOUNDS},
        {".shared .u32 a[2];", "mov.u32 y, a; sub.u32 y, y, 400; ld.shared.u32 x, [y+404];", FAULT_NONE},
        {".shared .u32 a[2];", "cvta.shared.u64 at, a; ld.global.u32 x, [at];", FAULT_OUT_OF_BOUNDS},
        {".shared .align 16 .u32 a[3];",
         ".pragma \"used_bytes_mask 255\"; ld.shared.v4.u32 {x, y, _, _}, [a];", FAULT_NONE},
        {".const .u32 c;", "cvta.const.u64 at, c; st.u32 [at], t;", FAULT_OUT_OF_BOUNDS},
        {".func (.reg .b64 r) f() { .local .u32 v; cvta.local.u64 r, v; ret; }",
         "call (at), f; ld.u32 x, [at];", FAULT_OUT_OF_BOUNDS},
        {".func f() { call f; }", "call f;", FAULT_BUDGET},
        {"", "prototype: .callprototype _ (); call base, (), prototype;", FAULT_OUT_OF_BOUNDS},
        {"", "table: .branchtargets A, B; brx.idx t, table; A: ret; B: trap;", FAULT_ASSERT},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        load(rows[i].declarations, rows[i].body);
        if (run(2) != rows[i].kind)
            fail_msg("%s gives fault %d", rows[i].body, fault_kind());
    }
}

// Lanes take turns in two loops, so the warp as a whole takes twice as many as any of its threads.
TEST(budgets_each_thread)
{
    load("", "mov.u32 x, 0; setp.eq.u32 p, t, 0; @p bra B;\n"
             "A: add.u32 x, x, 1; setp.le.u32 p, x, 99; @p bra A; ret;\n"
             "B: add.u32 x, x, 1; setp.le.u32 p, x, 100; @p bra B;");
    rig.settings.budget = 100;
    assert_int_equal(run(2), FAULT_NONE);
    rig.settings.budget = 99;
    assert_int_equal(run(2), FAULT_BUDGET);
    assert_int_equal(executor_fault(rig.executor)->actor.thread[0], 0);
}

// No budget helps here. The last two count where no register shows it.
TEST(tells_a_standstill_from_slow_progress)
{
    static const struct {
        const char *body;
        enum fault_kind kind;
    } rows[] = {
        {"A: ld.volatile.u32 x, [base]; setp.eq.u32 p, x, 0; @p bra A;", FAULT_BUDGET},
        {"A: nanosleep.u32 9; bar.sync 0; bra A;", FAULT_BUDGET},
        {"mov.u32 x, 0; A: membar.gl; add.u32 x, x, 1; setp.lt.u32 p, x, 999; @p bra A;", FAULT_NONE},
        {"A: membar.gl; ld.u32 x, [own]; add.u32 x, x, 1; st.u32 [own], x; setp.lt.u32 p, x, 999;"
         "ld.u32 x, [base+1024]; @p bra A; st.u32 [own], x;",
         FAULT_NONE},
        {"A: membar.gl; mov.u32 x, %clock; setp.lt.u32 p, x, 999999; ld.u32 x, [own]; @p bra A;"
         "st.u32 [own], x;",
         FAULT_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        load("", rows[i].body);
        rig.settings.budget = UINT64_MAX;
        assert_int_equal(run(THREADS), rows[i].kind);
    }
}

// The branch's side lies behind the place where the two sides meet.
TEST(reconverges_whatever_the_layout)
{
    load("", "setp.lt.u32 p, t, 3; @p bra SIDE;\n"
             "JOIN: activemask.b32 x; st.u32 [own], x; ret;\n"
             "SIDE: activemask.b32 y; st.u32 [own+64], y; bra JOIN;");
    assert_int_equal(run(8), FAULT_NONE);
    assert_int_equal(rig.words[0], 0xff);
    assert_int_equal(rig.words[16], 7);
}

TEST(feeds_back_edges_and_operands)
{
    uint8_t edges[8] = {0};
    struct operands compares[4] = {0};
    load("",
         "ld.u32 x, [own]; sub.s32 x, x, 5; setp.eq.s32 p, x, 77; @p bra END; st.u32 [own], x; END: ret;");
    rig.settings.feedback = (struct feedback){edges, COUNT_OF(edges), compares, COUNT_OF(compares)};
    assert_int_equal(run(4), FAULT_NONE);
    const struct ptx_function *kernel = rig.module->functions[0];
    const struct ptx_instruction *comparison = &kernel->instructions[5], *branch = comparison + 1;
    assert_true(edges[kernel->edge] && !edges[branch->edge] && edges[branch->edge + 1]);
    assert_true(compares[comparison->compare].left == -5 && compares[comparison->compare].right == 77);
}

TEST(schedules_by_seed)
{
    uint32_t tickets[3][THREADS];
    load("", "atom.add.u32 x, [base+1024], 1; st.u32 [own], x;");
    for (size_t i = 0; i < COUNT_OF(tickets); i++) {
        rig.settings.schedule = i ? 9 : 0;
        rig.words[INDICES] = 0;
        assert_int_equal(run(THREADS), FAULT_NONE);
        memcpy(tickets[i], rig.words, sizeof *tickets);
    }
    for (uint32_t t = 0; t < THREADS; t++)
        assert_int_equal(tickets[0][t], t);
    assert_memory_not_equal(tickets[0], tickets[1], sizeof *tickets);
    assert_memory_equal(tickets[1], tickets[2], sizeof *tickets);
}

TEST(orders_timelines)
{
    enum { EVENT = 9 };
    load("", "ld.u32 x, [own]; add.u32 x, x, 1; st.u32 [own], x;");
    rig.settings.full_checks = true;
    for (int way = 0; way < 4; way++) {
        begin_run();
        executor_record(rig.executor, EVENT, 1);
        launch_on(1, 4);
        if (way == 1)
            executor_record(rig.executor, EVENT, 1);
        executor_wait(rig.executor, way == 2 ? HOST_TIMELINE : 2, way == 2 ? 1 : EVENT);
        if (way == 3)
            executor_set_slot(rig.executor, 1, rig.words, sizeof rig.words);
        launch_on(2, 4);
        assert_int_equal(fault_kind(), way ? FAULT_NONE : FAULT_RACE);
    }
}

TEST(names_both_operations_of_a_race)
{
    load("", "st.u32 [own], t;");
    rig.settings.full_checks = true;
    begin_run();
    launch_on(1, 4);
    executor_note_transfer(rig.executor,
                           &(struct executor_transfer){2, 7, "download", 0, slot_start(1), 4, false});
    assert_int_equal(fault_kind(), FAULT_RACE);
    assert_int_equal(executor_fault(rig.executor)->actor.operation, 7);
    assert_int_equal(executor_fault(rig.executor)->other.operation, 101);
}

// The kernel's words are 16 to 47. Each copy is issued twice, and the race names the later time.
TEST(races_with_a_copy_by_the_byte)
{
    static const struct {
        uint64_t start, bytes;
        bool races;
    } copies[] = {{0, 64, false},
                  {0, 65, true},
                  {67, 1, true},
                  {130, 1, true},
                  {191, 99, true},
                  {192, 99, false},
                  {0, sizeof rig.words, true}};
    load("", "ld.u32 x, [own+64]; add.u32 x, x, 1; st.u32 [own+64], x;");
    rig.settings.full_checks = true;
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        const uint64_t address = slot_start(1) + copies[i].start;
        begin_run();
        for (uint32_t operation = 1; operation <= 2; operation++)
            executor_note_transfer(rig.executor, &(struct executor_transfer){2, operation, "upload", address,
                                                                             0, copies[i].bytes, false});
        assert_true(executor_transfer_covers(rig.executor, address, copies[i].bytes));
        assert_false(executor_transfer_covers(rig.executor, address + 1, copies[i].bytes));
        launch_on(1, 32);
        assert_int_equal(fault_kind(), copies[i].races ? FAULT_RACE : FAULT_NONE);
        if (copies[i].races)
            assert_int_equal(executor_fault(rig.executor)->other.operation, 2);
    }
}

// The first launch leaves the buffer alone, and no other waits for it. The last meets the words of two
// launches in one row.
TEST(follows_some_launches_and_not_others)
{
    load("", "mov.u32 x, %ntid.x; sub.u32 y, x, t; setp.le.u32 p, y, 8; setp.eq.or.u32 p, x, 16, p;"
             "setp.ne.and.u32 p, x, 1, p; @p st.u32 [own], x;");
    rig.settings.full_checks = true;
    for (uint32_t awaited = 0; awaited < 4; awaited++) {
        begin_run();
        launch_on(4, 1);
        for (uint32_t timeline = 1; timeline <= 2; timeline++) {
            launch_on(timeline, 4 + 8 * (timeline - 1));
            if (awaited & timeline)
                executor_wait(rig.executor, 3, timeline);
        }
        assert_int_equal(fault_kind(), FAULT_NONE);
        launch_on(3, 16);
        assert_int_equal(fault_kind(), awaited == 3 ? FAULT_NONE : FAULT_RACE);
        if (awaited < 3)
            assert_int_equal(executor_fault(rig.executor)->other.operation, awaited == 1 ? 102 : 101);
    }
}

TEST(allocates_by_the_device_runtime)
{
    static const char declarations[] =
        ".extern .func (.param .b32 status) __cudaCDP2Malloc(.param .b64 to, .param .b64 bytes);\n"
        ".extern .func (.param .b32 status) __cudaCDP2Free(.param .b64 block);";
    static const char allocation[] =
        ".param .b64 first; .param .b64 second; .param .b32 status; st.param.b64 [first], base; st.param.b64 "
        "[second], 8;\n"
        "call (status), __cudaCDP2Malloc, (first, second); ld.u64 at, [base]; st.param.b64 [first], at;\n";
    static const struct {
        const char *use;
        enum fault_kind kind;
    } rows[] = {{"st.u32 [at+4], t; call (status), __cudaCDP2Free, (first);", FAULT_NONE},
                {"st.u32 [at+8], t;", FAULT_OUT_OF_BOUNDS},
                {"call (status), __cudaCDP2Free, (first); st.u32 [at], t;", FAULT_FREED}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char body[512];
        TEXT_SET(body, "%s%s", allocation, rows[i].use);
        load(declarations, body);
        assert_int_equal(run(1), rows[i].kind);
    }
}

// More variables than there are cells, in all. The module that stays keeps its own.
TEST(unloads_modules)
{
    static const char body[] =
        "atom.add.u32 x, [count], 1; ld.u32 y, [own]; add.u32 y, y, 1; st.v2.u32 [own], {y, x};";
    char declarations[2048] = ".visible .global .u32 count = 5;";
    for (int i = 0; i < 64; i++)
        TEXT_APPEND(declarations, ".visible .global .u32 v%d;", i);
    load(declarations, body);
    struct ptx_module *stays = rig.module;
    rig.settings.full_checks = true;
    begin_run();
    for (int round = 0; round < 300; round++) {
        add_module(declarations, body);
        assert_true(launch_on(1 + round % 2, 1));
        assert_int_equal(fault_kind(), FAULT_NONE);
        assert_int_equal(rig.words[1], 5);
        const uint64_t address =
            executor_variable_address(rig.executor, rig.module, rig.module->variables[0], 0);
        executor_unload(rig.executor, rig.module);
        assert_null(executor_resolve(rig.executor, address, 4));
        ptx_module_destroy(rig.module);
    }
    rig.module = stays;
    assert_true(launch_on(1, 1) && launch_on(1, 1));
    assert_int_equal(rig.words[1], 6);
}

TEST(limits_the_heap)
{
    load(".extern .func (.param .b64 r) malloc(.param .b64 n);",
         "{ .param .b64 n; .param .b64 r; st.param.b64 [n], 1000; call (r), malloc, (n); ld.param.b64 at, "
         "[r]; }"
         "setp.ne.u64 p, at, 0; @p red.add.u32 [base], 1;");
    executor_set_heap_limit(rig.executor, 3999);
    assert_int_equal(run(8), FAULT_NONE);
    assert_int_equal(rig.words[0], 3);
}

TEST(copies_carry_unwritten_bytes)
{
    load("", "ld.u32 x, [own+1024];");
    rig.settings.full_checks = true;
    for (uint32_t threads = 9; threads <= 10; threads++) {
        begin_run();
        executor_note_transfer(rig.executor,
                               &(struct executor_transfer){1, 0, "upload", slot_start(1), 0, 39, false});
        executor_note_transfer(rig.executor, &(struct executor_transfer){1, 0, "copy", slot_start(1) + 1024,
                                                                         slot_start(1), 1024, false});
        launch_on(1, threads);
        assert_int_equal(warning_count(), threads - 9);
    }
}

// Indices in runs of random stride, which is what the shortcuts tell apart. One of INDICES leaves its lane
// out.
static void draw_indices(struct random *random)
{
    const uint64_t stride = random_below(random, 4), run_length = 1 + random_below(random, THREADS);
    const uint64_t idle_odds = random_below(random, 4);
    for (uint64_t t = 0, index = 0; t < THREADS; t++) {
        index = t % run_length ? index + stride : random_below(random, INDICES);
        rig.words[INDICES + t] = random_below(random, 4) < idle_odds ? INDICES : index % INDICES;
    }
    for (uint32_t i = 0; i < INDICES; i++)
        rig.words[i] = (uint32_t)random_next(random);
}

TEST(gathers_and_scatters_at_every_vector_level)
{
    struct random random = {1};
    for (enum vector_level level = VECTOR_BASELINE; level <= VECTOR_AVX512; level++) {
        vector_limit(level);
        load("", "ld.u32 x, [own+1024]; setp.lt.u32 p, x, 256; mad.wide.u32 at, x, 4, base; mov.u32 y, 7;\n"
                 "@p ld.u32 y, [at]; st.u32 [own+1536], y; bar.sync 0; @p st.u32 [at], x;");
        for (int round = 0; round < 300; round++) {
            uint32_t expected[WORDS];
            draw_indices(&random);
            memcpy(expected, rig.words, sizeof expected);
            for (uint32_t t = 0; t < THREADS; t++) {
                const uint32_t index = rig.words[INDICES + t];
                expected[RESULTS + t] = index < INDICES ? rig.words[index] : 7;
                expected[index] = index < INDICES ? index : expected[index];
            }
            rig.settings.full_checks = round % 2;
            rig.settings.schedule = round % 3;
            assert_int_equal(run(THREADS), FAULT_NONE);
            assert_memory_equal(rig.words, expected, sizeof expected);
        }
    }
}

// One thread writes a word that the others may read, before or after them.
TEST(finds_a_race_exactly_when_there_is_one)
{
    static const char *const bodies[] = {"@p st.u32 [base], 1; @q ld.u32 y, [at];",
                                         "@q ld.u32 y, [at]; @p st.u32 [base], 1;"};
    struct random random = {2};
    for (int round = 0; round < 600; round++) {
        char body[256];
        const uint32_t writer = (uint32_t)random_below(&random, THREADS);
        TEXT_SET(body,
                 ".reg .pred q; ld.u32 x, [own+1024]; setp.lt.u32 q, x, 256; setp.eq.u32 p, t, %u; and.b32 "
                 "x, x, 63; mad.wide.u32 at, x, 4, base; %s",
                 writer, bodies[round % 2]);
        load("", body);
        draw_indices(&random);
        bool races = false;
        for (uint32_t t = 0; t < THREADS; t++)
            races |= t != writer && rig.words[INDICES + t] < INDICES && rig.words[INDICES + t] % 64 == 0;
        rig.settings.full_checks = true;
        rig.settings.schedule = round % 5;
        assert_int_equal(run(THREADS), races ? FAULT_RACE : FAULT_NONE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_what_it_cannot_run),
        cmocka_unit_test(faults_exactly),
        cmocka_unit_test(budgets_each_thread),
        cmocka_unit_test(tells_a_standstill_from_slow_progress),
        cmocka_unit_test(reconverges_whatever_the_layout),
        cmocka_unit_test(feeds_back_edges_and_operands),
        cmocka_unit_test(schedules_by_seed),
        cmocka_unit_test(orders_timelines),
        cmocka_unit_test(names_both_operations_of_a_race),
        cmocka_unit_test(races_with_a_copy_by_the_byte),
        cmocka_unit_test(follows_some_launches_and_not_others),
        cmocka_unit_test(allocates_by_the_device_runtime),
        cmocka_unit_test(unloads_modules),
        cmocka_unit_test(limits_the_heap),
        cmocka_unit_test(copies_carry_unwritten_bytes),
        cmocka_unit_test(gathers_and_scatters_at_every_vector_level),
        cmocka_unit_test(finds_a_race_exactly_when_there_is_one),
    };
    return cmocka_run_group_tests(tests, NULL, release_rig);
}
