// A counted loop is checked once, before an unchecked copy of it runs. It is linked with either runner.
#include "expectations.h"

#include "base/random.h"

#include <inttypes.h>

// Makes the unchecked copy of the first loop leave a mark in the slot OTHER. Release the result with free().
static char *mark_copy(struct rig *rig)
{
    const char *text = rig->instrumented[0], *label = strstr(text, "\n$lf_proven");
    if (!label)
        return NULL;
    const char *rest = strchr(label, ':') + 1;
    char *marked = text_format("%.*s mov.u64 %%lf_wide, %" PRIu64 "; st.global.u32 [%%lf_wide], -1; %s",
                               (int)(rest - text), text, slot_start(OTHER), rest);
    rig->instrumented[0] = marked;
    rig_load(rig);
    return marked;
}

static bool copy_has_run(void)
{
    int32_t mark;
    return runner_read(&mark, slot_start(OTHER), sizeof mark) && mark == -1;
}

TEST(a_loop_that_is_checked_at_once_keeps_its_budget_and_its_feedback)
{
    char *text = kernel_around("mov.u32 %r0, 0; $outer: mov.u32 %r1, 0;"
                               "$inner: red.global.add.u32 [%data], 1; add.u32 %r1, %r1, 1;"
                               "setp.lt.u32 %p, %r1, %i; @%p bra $inner;"
                               "add.u32 %r0, %r0, 1; setp.lt.u32 %p, %r0, %n0; @%p bra $outer;");
    struct rig *rig = load((const char *[]){text}, 1);
    char *marked = mark_copy(rig);
    assert_int_equal(run(rig, (struct launch){.kernel = "k", .arguments[2] = 1}, 20), FAULT_NONE);
    assert_true(copy_has_run());
    const struct ptx_instruction *comparison = rig->modules[0]->functions[0]->instructions;
    while (!comparison->compare)
        comparison++;
    uint8_t edges[2];
    struct operands operands;
    runner_read(edges, slot_start(CONTROL_SLOT) + CONTROL_EDGES + comparison[1].edge, sizeof edges);
    runner_read(&operands,
                slot_start(CONTROL_SLOT) + CONTROL_COMPARES + comparison->compare * sizeof operands,
                sizeof operands);
    assert_memory_equal(edges, ((uint8_t[]){1, 1}), sizeof edges);
    assert_memory_equal(&operands, (&(struct operands){20, 20}), sizeof operands);

    // The budget is looked at every 256 turns, and both loops count.
    assert_int_equal(run(rig, (struct launch){.kernel = "k", .arguments[2] = 23}, 88), FAULT_NONE);
    assert_int_equal(data[0], 23 * 88);
    assert_int_equal(run(rig, (struct launch){.kernel = "k", .arguments[2] = 16}, 127), FAULT_BUDGET);
    assert_int_equal(run(rig, (struct launch){.kernel = "k", .arguments[2] = 1}, 3000), FAULT_BUDGET);
    assert_int_equal(data[0], 2048);
    rig_destroy(rig);
    free(marked);
    free(text);
}

// The first turn and the last are in bounds, but of two buffers.
TEST(a_loop_may_not_stride_from_one_buffer_to_another)
{
    expect_of_body(
        "mul.lo.u64 %a0, %data, 1; mov.u32 %r0, 0; $turn: st.global.u32 [%a0], 8;"
        "mad.wide.u32 %a0, %i, 1, %a0; add.u32 %r0, %r0, 1; setp.le.u32 %p, %r0, 64; @%p bra $turn;",
        (struct expectation){.result = 8, .kind = OUTSIDE, .bad = SLOT_BYTES / 64, .offset = 1 << 30});
}

// Ways to an address in a loop, and the access. %r0 counts from %i by %n0 towards %n1, and %r1 is %n3 plus
// %n2 for each turn. The last ones follow no fixed step.
static const char *const loop_accesses[] = {
    "mad.wide.s32 %a1, %r1, 4, %data; red.global.add.u32 [%a1], %r0;",
    "cvt.u64.u32 %a1, %r1; shl.b64 %a1, %a1, 2; add.s64 %a1, %a1, %data; st.u32 [%a1], %r0; st.u32 [%a1+4], "
    "5;",
    "st.global.u32 [%a0], %r0; cvt.s64.s32 %a1, %n4; add.s64 %a0, %a0, %a1;",
    "st.global.u32 [%a0], %r0; mad.wide.s32 %a0, %n4, 4, %a0; st.global.u32 [%a0+4], %r1;",
    "mad.lo.u32 %r2, %r1, 4, %tile; st.shared.u32 [%r2], %r0; bar.sync 0;",
    "sub.u32 %r2, 9, %r1; mul.wide.s32 %a1, %r2, 4; add.s64 %a1, %data, %a1; setp.ne.u32 %q, %r1, 10;"
    "@%q st.global.u32 [%a1], %r0;",
    "mad.wide.s32 %a1, %i, -4, %data; mad.wide.s32 %a1, %r0, 4, %a1; st.global.u32 [%a1], %r1;",
    "cvt.u64.u32 %a1, %r0; cvt.u64.u32 %a2, %i; sub.s64 %a1, %a1, %a2; add.s64 %a1, %a1, %data; st.u8 [%a1], "
    "9;",
    "mul.lo.u32 %r2, %r1, %r1; mad.wide.u32 %a1, %r2, 4, %data; st.global.u32 [%a1], %r0;",
    "st.global.u32 [%a0], %r0; mad.wide.s32 %a0, %r1, 4, %a0;",
};
enum { STEPPED_ACCESSES = 8 };

static char *random_loop(struct random *random, const char *access)
{
    static const char *const comparisons[] = {"lt", "le", "gt", "ge", "ne"};
    const char *comparison = comparisons[random_below(random, COUNT_OF(comparisons))];
    const char sign = random_below(random, 2) ? 's' : 'u';
    char body[1024] = "";
    TEXT_APPEND(body, "mov.u32 %%r0, %%i; mov.u32 %%r1, %%n3; mov.u64 %%a0, %%data; cvt.s64.s32 %%a3, %%n1;");
    TEXT_APPEND(body, "$turn: %s add.u32 %%r1, %%r1, %%n2; add.u32 %%r0, %%r0, %%n0;", access);
    if (random_below(random, 2))
        TEXT_APPEND(body, "setp.%s.%c32 %%p, %%r0, %%n1;", comparison, sign);
    else
        TEXT_APPEND(body, "cvt.s64.s32 %%a2, %%r0; setp.%s.%c64 %%p, %%a3, %%a2;", comparison, sign);
    TEXT_APPEND(body, "@%s%%p bra $turn;", *comparison != 'n' && random_below(random, 2) ? "!" : "");
    return kernel_around(body);
}

static uint64_t random_among(struct random *random, int64_t least, int64_t most)
{
    return (uint64_t)least + random_below(random, (uint64_t)(most - least + 1));
}

// Delays send every loop down its checked path. Returns whether the other run took the copy.
static bool both_paths_agree(struct rig *rig, struct random *random)
{
    static const uint32_t starts[] = {0, 1000, INT32_MAX};
    const uint64_t start = starts[random_below(random, COUNT_OF(starts))] + random_among(random, -9, 9);
    const uint64_t step = random_among(random, -3, 3);
    const struct launch launch = {
        .kernel = "k",
        .arguments = {[2] = step,
                      start + step * random_among(random, 2, 8) + random_among(random, -1, 1),
                      random_among(random, -1, 1),
                      random_among(random, -1, 10),
                      random_among(random, 0, 4)}};
    rig->control.schedule = 1;
    run(rig, launch, (int64_t)start);
    assert_false(copy_has_run());
    const struct fault_record record = rig->record;
    int32_t checked[COUNT];
    memcpy(checked, data, sizeof checked);
    rig->control.schedule = 0;
    run(rig, launch, (int64_t)start);
    assert_memory_equal(&rig->record, &record, sizeof record);
    assert_memory_equal(data, checked, sizeof checked);
    return copy_has_run();
}

TEST(random_loops_end_alike_whether_checked_at_once_or_in_each_turn)
{
    struct random random = {0};
    for (size_t form = 0; form < COUNT_OF(loop_accesses); form++) {
        size_t copies = 0;
        for (int kernel = 0; kernel < (runner_is_gpu ? 2 : 8); kernel++) {
            char *text = random_loop(&random, loop_accesses[form]);
            struct rig *rig = load((const char *[]){text}, 1);
            char *marked = mark_copy(rig);
            rig->control.budget = 100;
            for (int i = 0; i < 200; i++)
                copies += both_paths_agree(rig, &random);
            rig_destroy(rig);
            free(marked);
            free(text);
        }
        assert_int_equal(copies > 0, form < STEPPED_ACCESSES);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_that_is_checked_at_once_keeps_its_budget_and_its_feedback),
        cmocka_unit_test(a_loop_may_not_stride_from_one_buffer_to_another),
        cmocka_unit_test(random_loops_end_alike_whether_checked_at_once_or_in_each_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
