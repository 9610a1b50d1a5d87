// Litmus tests of the race checker: small patterns of PTX, each with what the memory model makes of it.
#include "base/memory.h"
#include "base/text.h"
#include "executor/executor.h"
#include "ptx/slots.h"
#include "unit.h"

#include <stdlib.h>

enum outcome { CLEAN, WARNING, FINDING };
enum { BLOCKS = 3, THREADS = 64, SCHEDULES = 8 };

// Who runs a part: predicates of the kernel below.
#define FIRST "a0"        // thread 0 of block 0
#define NEIGHBOUR "a1"    // thread 1
#define NEXT_WARP "a32"   // thread 32
#define FIRST_WARP "wa"   // threads 0 to 31
#define FIRST_BLOCK "ba"  // all of block 0
#define SECOND "b0"       // thread 0 of block 1
#define SECOND_WARP "wb"  // its threads 0 to 31
#define SECOND_BLOCK "bb" // all of block 1
#define EVERYONE "all"
#define THIRD "c0" // thread 0 of block 2

#define WRITE "st.u32 [data], 1;"
#define READ "ld.u32 x, [data];"
#define WRITE_OWN "st.u32 [own], 1;"
#define READ_LANE_5 "ld.u32 x, [data+20];"
#define RAISE(how) "st." how ".u32 [flag], 1;"
#define POLL_AT(how, where) "{ L: ld." how ".u32 x, [" where "]; setp.eq.u32 p, x, 0; @p bra L; }"
#define POLL(how) POLL_AT(how, "flag")
#define LEADER(code) "{ setp.ne.u32 p, t, 0; @p bra S; " code " S: }"
#define SHUFFLE "shfl.sync.idx.b32 y, y, 0, 31, -1;"
#define SYNCWARP "bar.warp.sync -1;"
#define KEEP "st.u32 [flag+64], x;"

struct litmus {
    const char *name;
    enum outcome outcome;
    const char *parts[3][2]; // who, and what
    const char *words;       // of the report; without them a finding must be a race
    bool is_cluster;         // of all three blocks
    const char *before[2];   // one thread's kernels, each of which the next launch depends on
};

// clang-format off
static const struct litmus PATTERNS[] = {
    {"release and acquire", CLEAN, .parts = {{FIRST, WRITE RAISE("release.gpu")}, {SECOND, POLL("acquire.gpu") READ}}},
    {"system scope", CLEAN, .parts = {{FIRST, WRITE RAISE("release.sys")}, {SECOND, POLL("acquire.gpu") READ}}},
    {"fences", CLEAN, .parts = {{FIRST, WRITE "membar.gl;" RAISE("volatile")}, {SECOND, POLL("volatile") "membar.gl;" READ}}},
    {"one-way fences", CLEAN, .parts = {{FIRST, WRITE "fence.release.gpu;" RAISE("relaxed.gpu")},
                                        {SECOND, POLL("relaxed.gpu") "fence.acquire.gpu;" READ}}},
    {"acquire fence for a release", FINDING, .parts = {{FIRST, WRITE "fence.acquire.gpu;" RAISE("relaxed.gpu")},
                                                       {SECOND, POLL("acquire.gpu") READ}}},
    {"release fence for an acquire", FINDING, .parts = {{FIRST, WRITE RAISE("release.gpu")},
                                                        {SECOND, POLL("relaxed.gpu") "fence.release.gpu;" READ}}},
    {"no release", FINDING, .parts = {{FIRST, WRITE RAISE("relaxed.gpu")}, {SECOND, POLL("acquire.gpu") READ}}},
    {"no acquire", FINDING, .parts = {{FIRST, WRITE RAISE("release.gpu")}, {SECOND, POLL("relaxed.gpu") READ}}},
    {"fence before the poll", FINDING, .parts = {{FIRST, WRITE RAISE("release.gpu")},
                                                 {SECOND, "membar.gl;" POLL("relaxed.gpu") READ}}},
    {"write behind the fence", FINDING, .parts = {{FIRST, "membar.gl;" WRITE RAISE("relaxed.gpu")},
                                                  {SECOND, POLL("acquire.gpu") READ}}},
    {"acquire of another flag", FINDING, .parts = {{FIRST, WRITE RAISE("release.gpu")},
                                                   {SECOND, POLL("relaxed.gpu") "ld.acquire.gpu.u32 x, [flag+4];" READ}}},
    {"no acquire before a store", WARNING, .parts = {{FIRST, READ RAISE("release.gpu")}, {SECOND, POLL("relaxed.gpu") WRITE}}},
    {"no acquire before a volatile read", CLEAN, .parts = {{FIRST, WRITE RAISE("release.gpu")},
                                                           {SECOND, POLL("relaxed.gpu") "ld.volatile.u32 x, [data];"}}},
    {"no acquire before a read past L1", WARNING, .parts = {{FIRST, WRITE RAISE("release.gpu")},
                                                            {SECOND, POLL("relaxed.gpu") "ld.cg.u32 x, [data];"}}},
    {"release sequence", CLEAN, .parts = {{FIRST, WRITE RAISE("release.gpu")},
                                          {SECOND, POLL("relaxed.gpu") "red.add.u32 [flag], 1;"},
                                          {THIRD, "L: ld.acquire.gpu.u32 x, [flag]; setp.ne.u32 p, x, 2; @p bra L;" READ}}},
    {"relay", CLEAN, .parts = {{FIRST, WRITE RAISE("release.cta")},
                               {NEXT_WARP, POLL("acquire.cta") "st.release.gpu.u32 [flag+4], 1;"},
                               {THIRD, POLL_AT("acquire.gpu", "flag+4") READ}}},

    {"block scope in a block", CLEAN, .parts = {{FIRST, WRITE "membar.cta;" RAISE("relaxed.gpu")},
                                                {NEXT_WARP, POLL("relaxed.gpu") "membar.cta;" READ}}},
    {"narrow release", FINDING, .parts = {{FIRST, WRITE "membar.cta;" RAISE("relaxed.gpu")}, {SECOND, POLL("acquire.gpu") READ}}},
    {"narrow acquire", FINDING, .parts = {{FIRST, WRITE RAISE("release.gpu")}, {SECOND, POLL("relaxed.gpu") "membar.cta;" READ}}},
    {"cluster scope", FINDING, .parts = {{FIRST, "red.cluster.add.u32 [data], 1;"}, {SECOND, "red.add.u32 [data], 1;"}}},
    {"atomics", CLEAN, .parts = {{FIRST_BLOCK, "red.add.u32 [data], 1;"}, {SECOND, "ld.volatile.u32 x, [data];" KEEP}}},
    {"mixed sizes", WARNING, .parts = {{FIRST, "red.add.u64 [data], 1;"}, {SECOND, "red.add.u32 [data], 1;"}}},

    {"an observed write", CLEAN, .parts = {{FIRST, "st.relaxed.gpu.u32 [data], 1;"}, {SECOND_WARP, POLL_AT("relaxed.gpu", "data") READ}}},
    {"a write that a neighbour observed", CLEAN, .parts = {{FIRST, "st.relaxed.gpu.u32 [data], 1;"},
                                                           {SECOND_BLOCK, LEADER(POLL_AT("relaxed.gpu", "data")) "bar.sync 0;" READ}}},
    {"a write that strangers observed", FINDING, .parts = {{FIRST, "st.relaxed.gpu.u32 [data], 1;"},
                                                           {SECOND_WARP, POLL_AT("relaxed.gpu", "data") RAISE("relaxed.gpu")},
                                                           {THIRD, POLL("acquire.gpu") READ}}},

    {"barrier, then fence", CLEAN, .parts = {{FIRST_BLOCK, WRITE_OWN "bar.sync 0;" LEADER(RAISE("release.gpu"))},
                                             {SECOND, POLL("acquire.gpu") READ_LANE_5}}},
    {"fence, then barrier", CLEAN, .parts = {{FIRST_BLOCK, WRITE_OWN "membar.gl; bar.sync 0;" LEADER(RAISE("relaxed.gpu"))},
                                             {SECOND, POLL("acquire.gpu") READ_LANE_5}}},
    {"fence, then a barrier for one warp", CLEAN, .parts = {{FIRST_WARP, WRITE_OWN "membar.gl; bar.sync 1, 32;" LEADER(RAISE("relaxed.gpu"))},
                                                            {SECOND, POLL("acquire.gpu") READ_LANE_5}}},
    {"fence, then syncwarp", CLEAN, .parts = {{FIRST_WARP, WRITE_OWN "membar.gl;" SYNCWARP LEADER(RAISE("relaxed.gpu"))},
                                              {SECOND, POLL("acquire.gpu") READ_LANE_5}}},
    {"a fence of each lane alone", WARNING, .parts = {{FIRST_WARP, WRITE_OWN "membar.gl;" LEADER(RAISE("relaxed.gpu"))},
                                                      {SECOND, POLL("acquire.gpu") READ_LANE_5}}},
    {"a ticket for each lane", CLEAN, .parts = {{FIRST_WARP, WRITE_OWN "membar.gl; atom.add.u32 x, [flag], 1; setp.ne.u32 p, x, 31;"
                                                             "@p ret; membar.gl;" READ_LANE_5}}},
    {"acquire, then syncwarp", CLEAN, .parts = {{FIRST, WRITE RAISE("release.gpu")},
                                                {SECOND_WARP, LEADER(POLL("acquire.gpu")) SYNCWARP READ}}},
    {"acquire, then shuffle", WARNING, .parts = {{FIRST, WRITE RAISE("release.gpu")},
                                                 {SECOND_WARP, LEADER(POLL("acquire.gpu")) SHUFFLE READ}}},
    {"poll, barrier, then fence", CLEAN, .parts = {{FIRST, WRITE RAISE("release.gpu")},
                                                   {SECOND_BLOCK, LEADER(POLL("relaxed.gpu")) "bar.sync 0; membar.gl;" READ}}},

    {"syncwarp", CLEAN, .parts = {{FIRST_WARP, READ_LANE_5 SYNCWARP WRITE_OWN SYNCWARP READ_LANE_5}}},
    {"shuffle behind a read", WARNING, .parts = {{FIRST_WARP, READ_LANE_5 SHUFFLE WRITE_OWN}}},
    {"match behind a read", WARNING, .parts = {{FIRST_WARP, READ_LANE_5 "match.any.sync.b32 y, t, -1;" WRITE_OWN}}},
    {"shuffle behind a write", FINDING, .parts = {{FIRST_WARP, WRITE_OWN SHUFFLE READ_LANE_5}}},
    {"ldmatrix behind a write", WARNING, .parts = {{FIRST_WARP, "st.shared.u32 [row], 1; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {x}, [row];"
                                                                "ld.shared.u32 x, [tile];"}}},

    {"volatile flag", CLEAN, .parts = {{FIRST, RAISE("volatile")}, {SECOND, POLL("volatile")}, {THIRD, RAISE("volatile")}}},
    {"volatile flag between lanes", CLEAN, .parts = {{FIRST_BLOCK, LEADER("st.shared.u32 [tile], 0;") "bar.sync 0; setp.eq.u32 p, t, 1;"
                                                                   "@p st.volatile.shared.u32 [tile], 1;" POLL_AT("volatile.shared", "tile")}}},
    {"volatile data between lanes", FINDING, .parts = {{FIRST_WARP, "st.volatile.shared.u32 [row], t; ld.volatile.shared.u32 x, [tile];"
                                                                    "st.u32 [own], x;"}}},
    {"volatile data with no fence", WARNING, .parts = {{FIRST, "st.volatile.u32 [data], 1;" RAISE("volatile")},
                                                       {SECOND, POLL("volatile") "ld.volatile.u32 y, [data]; st.u32 [own+64], y;"}}},
    {"volatile stores", WARNING, .parts = {{FIRST, "st.volatile.u32 [data], 1;"}, {SECOND, "st.volatile.u32 [data], 2;"}}},
    {"volatile unlock", CLEAN, .parts = {{FIRST_BLOCK, "L: atom.cas.b32 x, [flag], 0, 1; setp.ne.u32 p, x, 0; @p bra L; membar.gl;"
                                                       "st.u32 [data], t; membar.gl; st.volatile.u32 [flag], 0;"}}},
    {"polling past L1", WARNING, .parts = {{FIRST, WRITE "membar.gl;" RAISE("cg")}, {SECOND, POLL("cg") "membar.gl;" READ}}},
    {"data past L1", FINDING, .parts = {{FIRST, "st.wt.u32 [data], 1;"}, {SECOND, "ld.cv.u32 x, [data];" KEEP}}},

    {"guess before a swap", WARNING, .parts = {{FIRST_BLOCK, READ "add.u32 y, x, 1; atom.cas.b32 x, [data], x, y;"}}},
    {"guard before a maximum", FINDING, .parts = {{FIRST_BLOCK, READ "setp.gt.u32 p, t, x; @p red.max.u32 [data], t;"}}},
    {"stores of one value", WARNING, .parts = {{FIRST, WRITE}, {NEIGHBOUR, WRITE}}},
    {"a store that changes nothing", WARNING, .parts = {{FIRST, "st.u32 [data], 0;"}, {SECOND, READ}}},

    {"early return", CLEAN, .parts = {{FIRST_BLOCK, "setp.gt.u32 p, t, 40; @p bra E; bar.sync 0;" WRITE_OWN "ret; E: st.u32 [own], 2;"}}},
    {"lanes skip a barrier", WARNING, .parts = {{FIRST_BLOCK, "setp.gt.u32 p, t, 40; @p bra E; bar.sync 0; E:" WRITE_OWN}}},
    {"a warp skips a barrier", WARNING, .parts = {{FIRST_BLOCK, "setp.gt.u32 p, t, 31; @p bra E; bar.sync 0; E:" WRITE_OWN}}},

#include "litmus_async.h"
};
// clang-format on

static struct ptx_module *parse_pattern(const struct litmus *litmus)
{
    char text[4096] =
        ".version 8.6\n.target sm_90\n.address_size 64\n.shared .align 16 .u32 tile[256];\n"
        ".shared .u64 full, empty;\n"
        ".entry k(.param .u64 buffer) {\n"
        ".reg .b32 t, b, n, x, y, row, peer; .reg .b64 data, flag, own;\n"
        ".reg .pred p, a0, a1, a32, wa, ba, b0, wb, bb, c0, all;\n"
        "ld.param.u64 data, [buffer]; add.u64 flag, data, 512; mov.u32 t, %tid.x; mov.u32 b, %ctaid.x;\n"
        "mad.wide.u32 own, t, 4, data; mov.u32 row, tile; mad.lo.u32 row, t, 16, row; mad.lo.u32 n, b, 100, "
        "t;\n"
        "setp.eq.u32 a0, n, 0; setp.eq.u32 a1, n, 1; setp.eq.u32 a32, n, 32; setp.eq.u32 b0, n, 100;\n"
        "setp.eq.u32 all, n, n; setp.eq.u32 c0, n, 200; setp.eq.u32 ba, b, 0; setp.eq.u32 bb, b, 1;\n"
        "setp.lt.and.u32 wa, t, 32, ba; setp.lt.and.u32 wb, t, 32, bb;\n";
    for (size_t i = 0; i < COUNT_OF(litmus->parts) && litmus->parts[i][0]; i++)
        TEXT_APPEND(text, "{ @!%s bra OTHERS; %s ret; OTHERS: }\n", litmus->parts[i][0], litmus->parts[i][1]);
    TEXT_APPEND(text, "}\n");
    for (size_t i = 0; i < COUNT_OF(litmus->before) && litmus->before[i]; i++)
        TEXT_APPEND(text,
                    ".entry before%zu(.param .u64 buffer) { .reg .b32 x; .reg .b64 data; ld.param.u64 data, "
                    "[buffer]; %s }\n",
                    i, litmus->before[i]);
    struct error error;
    struct ptx_module *module = ptx_parse(text, strlen(text), &error);
    if (!module)
        fail_msg("%s: %s", litmus->name, error.message);
    return module;
}

static bool has_words(const struct litmus *litmus, const struct fault *fault)
{
    return litmus->words ? strstr(fault->detail, litmus->words) != NULL : fault->kind != FAULT_UNINITIALIZED;
}

static enum outcome outcome_of(const struct executor *executor, const struct litmus *litmus)
{
    const struct fault *fault = executor_fault(executor);
    if (fault) {
        if (!has_words(litmus, fault) || (!litmus->words && fault->kind != FAULT_RACE))
            fail_msg("%s: %s", litmus->name, fault->detail);
        return FINDING;
    }
    size_t count;
    const struct fault *warnings = executor_warnings(executor, &count);
    for (size_t i = 0; i < count; i++)
        if (has_words(litmus, &warnings[i]))
            return WARNING;
    return CLEAN;
}

static enum outcome run(struct executor *executor, const struct litmus *litmus,
                        const struct ptx_module *module, uint64_t schedule)
{
    uint32_t words[256] = {0};
    uint64_t address = slot_start(1);
    struct executor_launch launch = {
        .grid = {1, 1, 1}, .block = {1, 1, 1}, .arguments = (void *[]){&address}, .timeline = 1};
    struct error error;
    executor_begin_run(
        executor, &(struct executor_settings){.budget = 10000, .schedule = schedule, .full_checks = true});
    executor_set_slot(executor, 1, words, sizeof words);
    executor_note_transfer(
        executor, &(struct executor_transfer){.call = "upload", .to = address, .bytes = sizeof words});
    for (size_t i = 1; i <= module->function_count; i++) {
        launch.kernel = module->functions[i % module->function_count];
        launch.is_dependent = i > 1;
        if (i == module->function_count) {
            launch.grid[0] = BLOCKS;
            launch.block[0] = THREADS;
            launch.cluster[0] = litmus->is_cluster ? BLOCKS : 0;
        }
        if (!executor_launch(executor, &launch, &error))
            fail_msg("%s", error.message);
    }
    return outcome_of(executor, litmus);
}

// The outcome must not depend on the order in which the threads happen to run.
TEST(patterns_get_their_outcomes)
{
    static const char *const names[] = {"clean", "a warning", "a finding"};
    struct executor *executor = executor_create();
    size_t wrong = 0;
    for (const struct litmus *litmus = PATTERNS; litmus < PATTERNS + COUNT_OF(PATTERNS); litmus++) {
        struct ptx_module *module = parse_pattern(litmus);
        struct error error;
        assert_true(executor_load(executor, (const struct ptx_module *[]){module}, &(struct numbering){0}, 1,
                                  &error));
        for (unsigned schedule = 0; schedule < SCHEDULES; schedule++) {
            const enum outcome outcome = run(executor, litmus, module, schedule);
            if (outcome != litmus->outcome)
                print_error("%s is %s under schedule %u\n", litmus->name, names[outcome], schedule);
            wrong += outcome != litmus->outcome;
        }
        executor_unload(executor, module);
        ptx_module_destroy(module);
    }
    executor_destroy(executor);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(patterns_get_their_outcomes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
