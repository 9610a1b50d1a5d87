// The shortcuts for AVX-512 and native code must do what the general code does. All run seeded kernels that
// are full of races, stray accesses and divergence, and go on behind each fault.
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "executor/arithmetic/vector_level.h"
#include "executor/executor.h"
#include "executor/native/native.h"
#include "parse.h"
#include "ptx/slots.h"
#include "unit.h"

#include <stdlib.h>

enum {
    KERNELS = 80,
    STATEMENTS = 14,
    CALCULATIONS = 40,
    FEEDBACK = 24,
    WORDS = 2048,
    SCHEDULES = 2,
    TIMELINES = 2
};

#define ONE_OF(random, ...) \
    (const char *[]){__VA_ARGS__}[random_below(random, COUNT_OF(((const char *[]){__VA_ARGS__})))]

static const char *draw_access(struct random *random, unsigned width)
{
    switch (width) {
    case 1:
        return ONE_OF(random, "ld.s8 x, [at]", "ld.u8 w, [at]", "st.u8 [at], x");
    case 2:
        return ONE_OF(random, "ld.s16 w, [at]", "ld.v2.u8 {x, y}, [at]", "st.u16 [at], y",
                      "st.v2.u8 [at], {x, y}");
    case 4:
        return ONE_OF(random, "ld.u32 x, [at]", "ld.u32 y, [at]", "ld.s32 w, [at]", "ld.v2.s16 {x, y}, [at]",
                      "st.u32 [at], x", "st.u32 [at], y", "st.v4.u8 [at], {x, y, t, n}",
                      "ld.volatile.u32 y, [at]", "red.max.u32 [at], x");
    case 8:
        return ONE_OF(random, "ld.v2.u32 {x, y}, [at]", "ld.u64 w, [at]", "ld.v4.u16 {x, i, y, z}, [at]",
                      "st.v2.u32 [at], {x, y}", "st.u64 [at], w", "st.v4.u16 [at], {y, x, t, z}");
    default:
        return ONE_OF(random, "ld.v4.u32 {x, i, y, z}, [at]", "ld.v2.u64 {v, w}, [at]",
                      "st.v4.u32 [at], {x, y, z, t}", "st.v2.u64 [at], {w, v}");
    }
}

static struct ptx_module *draw_accesses(struct random *random)
{
    char text[8192] = ".version 8.6\n.target sm_90\n.address_size 64\n"
                      ".entry k(.param .u64 buffer) {\n.shared .align 16 .u32 tile[2048];\n"
                      ".reg .b32 t, n, i, x, y, z, own; .reg .b64 data, near, at, v, w; .reg .pred p;\n"
                      "ld.param.u64 data, [buffer]; cvta.shared.u64 near, tile; mov.u32 t, %tid.x;\n"
                      "mov.u32 n, %ctaid.x; mad.lo.u32 n, n, 96, t; mov.u32 x, t; mov.u32 y, 0;\n"
                      "mov.u32 own, tile; mad.lo.u32 own, t, 4, own; mul.wide.u32 w, n, 0x9e3779b9;\n";
    const unsigned usual_width = random_below(random, 2) ? 4 : 1U << random_below(random, 5);
    const bool has_only_barriers = random_below(random, 2), mostly_reads = random_below(random, 2);
    for (int i = 0; i < STATEMENTS; i++) {
        const size_t start = strlen(text);
        const unsigned width = random_below(random, 8) ? usual_width : 1U << random_below(random, 5);
        TEXT_APPEND(text, "%s\n",
                    has_only_barriers
                        ? ONE_OF(random, "", "", "add.u32 x, x, 1;", "bar.sync 0;")
                        : ONE_OF(random, "", "", "", "bar.sync 0;", "bar.warp.sync -1;", "add.u32 x, x, 1;",
                                 "shfl.sync.bfly.b32 z, t, 1, 31, -1;",
                                 "setp.lt.u32 p, t, 16; @p bar.warp.sync 0xffff;",
                                 "cp.async.ca.shared.global [own], [data], 4;", "cp.async.wait_all;"));
        TEXT_APPEND(text, "%s;\n",
                    ONE_OF(random, "mov.u32 i, t", "mov.u32 i, t", "mov.u32 i, n", "add.u32 i, t, 1",
                           "add.u32 i, n, 19", "add.u32 i, t, 32", "sub.u32 i, t, 5", "xor.b32 i, t, 8",
                           "shr.u32 i, t, 1", "shr.u32 i, t, 4", "and.b32 i, t, 15", "mul.lo.u32 i, t, 5"));
        TEXT_APPEND(text, "setp.%s.u32 p, t, %u;\n", ONE_OF(random, "lt", "ge", "ne", "ne"),
                    (unsigned)random_below(random, 100));
        TEXT_APPEND(text, "setp.lt.and.u32 p, i, 512, p; mad.wide.u32 at, i, %u, %s;\n", width,
                    ONE_OF(random, "data", "near"));
        const char *access = draw_access(random, width);
        TEXT_APPEND(text, "%s %s;\n", strstr(text + start, "sub.") || random_below(random, 3) ? "@p" : "",
                    mostly_reads && access[0] != 'l' ? draw_access(random, width) : access);
    }
    TEXT_APPEND(text, "}\n");
    return parse(text);
}

// Behind the colon, r, d and p stand for any register of 32 bits, of 64 bits and of one; i and j for a small
// number in 32 and 64 bits.
static const char *draw_form(struct random *random)
{
    // clang-format off
    static const char *const forms[] = {
        "mov.b32:rr", "mov.b64:dd", "mov.pred:pp", "cvt.u32.s32:rr", "cvt.s64.s32:dr", "cvt.u64.u32:dr",
        "cvt.u32.u64:rd", "cvt.rn.f32.s32:rr", "cvt.rz.f32.s32:rr", "add.s32:rrr", "add.s64:ddd",
        "sub.s32:rrr", "sub.s64:ddd", "mul.lo.s32:rrr", "mul.lo.s64:ddd", "mad.lo.s32:rrrr",
        "mad.lo.s64:dddd", "mul.wide.s32:drr", "mul.wide.u32:drr", "mad.wide.s32:drrd", "mad.wide.u32:drrd",
        "shl.b32:rrr", "shr.u32:rrr", "shr.s32:rrr", "shl.b64:ddr", "shr.u64:ddr", "shr.s64:ddr",
        "min.s32:rrr", "min.u32:rrr", "max.s32:rrr", "max.u32:rrr", "min.s64:ddd", "min.u64:ddd",
        "max.s64:ddd", "max.u64:ddd", "and.b32:rrr", "or.b32:rrr", "xor.b32:rrr", "and.b64:ddd", "or.b64:ddd",
        "xor.b64:ddd", "selp.b32:rrrp", "selp.b64:dddp", "add.f32:rrr", "sub.f32:rrr", "mul.f32:rrr",
        "div.rn.f32:rrr", "fma.rn.f32:rrrr", "add.rm.f32:rrr", "add.ftz.f32:rrr", "and.pred:ppp",
        "or.pred:ppp", "xor.pred:ppp", "not.pred:pp", "popc.b32:rr", "div.s32:rii", "rem.u32:rii",
        "div.u64:djj", "rem.s64:djj", "add.f32x2:ddd", "sub.rn.f32x2:ddd", "mul.f32x2:ddd",
        "fma.rn.f32x2:dddd"};
    // clang-format on
    static char test[32];
    if (random_below(random, 4))
        return forms[random_below(random, COUNT_OF(forms))];
    if (random_below(random, 2))
        TEXT_SET(test, "setp.%s.f32:prr",
                 ONE_OF(random, "eq", "ne", "lt", "le", "gt", "ge", "neu", "ltu", "leu", "gtu", "geu", "equ",
                        "nan", "num"));
    else
        TEXT_SET(test, "setp.%s.%s", ONE_OF(random, "eq", "ne", "lt", "le", "gt", "ge"),
                 ONE_OF(random, "s32:prr", "u32:prr", "s64:pdd", "u64:pdd"));
    return test;
}

// Each result goes into a sum at once. One that is named `fresh` lives no longer than that.
static void draw_calculation(struct random *random, char (*text)[16384], int number)
{
    const char *form = draw_form(random), *operands = strchr(form, ':') + 1;
    const char *guard = ONE_OF(random, "", "", "", "", "@p0", "@!p1");
    char result[16];
    if (*guard || random_below(random, 2))
        TEXT_SET(result, "%c%d", *operands, (int)random_below(random, 4));
    else
        TEXT_SET(result, "fresh_%c%d", *operands, number);
    TEXT_APPEND(*text, "%s %.*s %s", guard, (int)(operands - 1 - form), form, result);
    for (const char *source = operands + 1; *source; source++)
        TEXT_APPEND(*text, ", %c%d", *source, (int)random_below(random, 4));
    if (*operands == 'p')
        TEXT_APPEND(*text, "; selp.b64 w, 1, 2, %s;", result);
    else
        TEXT_APPEND(*text, "; cvt.u64.u%d w, %s;", *operands == 'r' ? 32 : 64, result);
    TEXT_APPEND(*text, " mad.lo.u64 sum, sum, 0x9e3779b97f4a7c15, w;\n");
}

static struct ptx_module *draw_calculations(struct random *random)
{
    char text[16384] =
        ".version 8.6\n.target sm_90\n.address_size 64\n.entry k(.param .u64 buffer) {\n"
        ".shared .align 4 .u32 tile[90]; .reg .b32 r<4>, i<4>, fresh_r<99>, t, turn, near;\n"
        ".reg .b64 d<4>, j<4>, fresh_d<99>, data, w, sum; .reg .pred p<4>, fresh_p<99>, again;\n"
        "ld.param.u64 data, [buffer]; mov.u32 t, %tid.x; mad.wide.u32 data, t, 4, data;\n"
        "mov.u32 near, tile; mad.lo.u32 near, t, 4, near; st.shared.u32 [near], t; bar.sync 0;\n"
        "mov.u32 turn, 0; mov.u64 sum, 0; setp.lt.u32 p0, t, 40; setp.lt.u32 p1, t, 32; top:\n";
    for (int i = 0; i < 4; i++)
        TEXT_APPEND(text, "ld.global.u32 r%d, [data+%d]; ld.u32 t, [data+%d]; mov.b64 d%d, {r%d, t};\n", i,
                    4 * (int)random_below(random, 99), 4 * (int)random_below(random, 99), i, i);
    for (int i = 0; i < 4; i++)
        TEXT_APPEND(text, "shr.u32 i%d, r%d, %d; max.u32 i%d, i%d, 1; cvt.u64.u32 j%d, i%d;\n", i, i,
                    8 + i * i, i, i, i, i);
    for (int i = 0; i < CALCULATIONS; i++) {
        const int predicate = (int)random_below(random, 4), place = (int)random_below(random, 24) - 8;
        const char *guard = ONE_OF(random, "", "@p0", "@!p1");
        switch (random_below(random, 10) < 4 ? random_below(random, 13) : 13) {
        case 0:
        case 1:
        case 2:
            TEXT_APPEND(text, "@p%d bra l%d;\n", predicate, MIN(i + 1 + abs(place) / 2, CALCULATIONS - 1));
            break;
        case 3:
            TEXT_APPEND(text, "@p%d %s;\n", predicate, ONE_OF(random, "bra end", "exit"));
            break;
        case 4:
        case 5:
            TEXT_APPEND(text, "%s ld.shared.u32 r%d, [near+%d];\n", guard, predicate,
                        place * (place % 5 ? 4 : 1));
            break;
        case 6:
        case 7:
            TEXT_APPEND(text, "%s ld.global.u32 r%d, [data+%d];\n", guard, predicate,
                        place * (place % 5 ? 4 : 1) + (int)random_below(random, 2) * 4 * (WORDS - 90));
            break;
        case 8:
            TEXT_APPEND(text, "activemask.b32 t; shfl.sync.%s.b32 r%d|p%d, r%d, %s, %s, t;\n",
                        ONE_OF(random, "up", "down", "bfly", "idx"), predicate, predicate, abs(place) % 4,
                        ONE_OF(random, "r0", "1", "16"), ONE_OF(random, "r1", "31", "0", "0x181f"));
            break;
        case 9:
            TEXT_APPEND(text, "%s st.shared.u32 [near+%d], r%d;\n", guard, place * (place % 5 ? 4 : 1),
                        predicate);
            break;
        case 10:
            TEXT_APPEND(text, "%s st.global.u32 [data+%d], r%d;\n", guard,
                        place * (place % 5 ? 4 : 1) + (int)random_below(random, 2) * 4 * (WORDS - 90),
                        predicate);
            break;
        case 11:
        case 12:
            TEXT_APPEND(text, "%s bar.sync 0;\n", guard);
            break;
        default:
            draw_calculation(random, &text, i);
        }
        TEXT_APPEND(text, "l%d: ", i);
    }
    TEXT_APPEND(text, "mov.b64 {r0, r1}, sum; st.u32 [data+1024], r0; st.u32 [data+2048], r1;\n"
                      "add.u32 turn, turn, 1; setp.lt.u32 again, turn, 3; @again bra top; end: ret; }\n");
    return parse(text);
}

struct outcome {
    uint64_t hash, faults;
    uint64_t latest[8];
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
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        hash = hash_mix(hash + facts[i]);
    // How many of an access's cells tell of the same race does not matter.
    for (size_t i = 0; i < COUNT_OF(outcome->latest); i++)
        if (outcome->latest[i] == hash)
            return true;
    outcome->latest[outcome->faults % COUNT_OF(outcome->latest)] = hash;
    outcome->hash = hash_mix(outcome->hash + hash);
    outcome->faults++;
    return true;
}

// Half are numbers at which integers or floats behave oddly.
static void fill_words(uint32_t *words, struct random random)
{
    static const uint32_t odd[] = {0,          1,          31,        32,         63,         64,
                                   0x7f800000, 0x7fc00001, INT32_MAX, 0x80000000, 0xff800000, UINT32_MAX};
    for (size_t i = 0; i < WORDS; i++)
        words[i] = random_below(&random, 2) ? odd[random_below(&random, COUNT_OF(odd))]
                                            : (uint32_t)random_next(&random);
}

// Only the first edges and comparisons fit the feedback.
static void run_once(struct executor *executor, const struct ptx_module *module, uint64_t schedule,
                     bool full_checks, struct outcome *outcome)
{
    struct {
        uint32_t words[WORDS];
        uint8_t edges[2 * FEEDBACK];
        struct operands compares[FEEDBACK];
    } results = {0};
    uint64_t address = slot_start(1);
    struct error error;
    fill_words(results.words, (struct random){schedule});
    executor_begin_run(executor,
                       &(struct executor_settings){.budget = 100,
                                                   .schedule = schedule,
                                                   .full_checks = full_checks,
                                                   .feedback = {results.edges, FEEDBACK / 2 + schedule,
                                                                results.compares, FEEDBACK / 4},
                                                   .is_suppressed = note_fault,
                                                   .context = outcome});
    executor_set_slot(executor, 1, results.words, sizeof results.words);
    for (uint32_t timeline = 1; timeline <= TIMELINES; timeline++) {
        const struct executor_launch launch = {.kernel = module->functions[0],
                                               .grid = {2, 1, 1},
                                               .block = {84, 1, 1},
                                               .arguments = (void *[]){&address},
                                               .timeline = timeline};
        if (!executor_launch(executor, &launch, &error))
            fail_msg("%s", error.message);
    }
    assert_null(executor_fault(executor));
    for (size_t i = 0; i < sizeof results; i++)
        outcome->hash = outcome->hash * 31 + ((const uint8_t *)&results)[i];
    size_t count;
    const struct fault *warnings = executor_warnings(executor, &count);
    for (size_t i = 0; i < count; i++)
        note_fault(outcome, &warnings[i]);
}

static struct outcome run(struct executor *executor, const struct ptx_module *module, enum vector_level level,
                          uint32_t patience)
{
    struct outcome outcome = {0};
    struct error error;
    vector_limit(level);
    native_set_patience(patience);
    assert_true(executor_load(executor, &module, &(struct numbering){0}, 1, &error));
    for (uint64_t schedule = 0; schedule < SCHEDULES; schedule++)
        for (int full_checks = 0; full_checks < 2; full_checks++)
            run_once(executor, module, schedule, full_checks, &outcome);
    executor_unload(executor, module);
    return outcome;
}

// With a patience of 1, native code takes over in the middle of a warp.
static void compare_levels(struct ptx_module *draw(struct random *))
{
    if (host_vector_level() != VECTOR_AVX512)
        skip();
    struct executor *executor = executor_create();
    struct random random = {1};
    uint64_t faults = 0;
    for (int i = 0; i < KERNELS; i++) {
        struct ptx_module *module = draw(&random);
        const struct outcome general = run(executor, module, VECTOR_NONE, UINT32_MAX);
        for (int is_native = 0; is_native < 2; is_native++) {
            const struct outcome fast = run(executor, module, VECTOR_AVX512, is_native ? 1 : UINT32_MAX);
            assert_int_equal(fast.faults, general.faults);
            assert_int_equal(fast.hash, general.hash);
        }
        faults += general.faults;
        ptx_module_destroy(module);
    }
    executor_destroy(executor);
    assert_true(faults > KERNELS);
}

TEST(all_levels_find_the_same_races)
{
    compare_levels(draw_accesses);
}

TEST(all_levels_calculate_and_branch_alike)
{
    compare_levels(draw_calculations);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_levels_find_the_same_races),
                                       cmocka_unit_test(all_levels_calculate_and_branch_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
