// Runs instrumented kernels: each check fires one step past its bound, and changes no result before that.
// It is linked with either runner, and runs in the folder where checked.cu and linked.cu were compiled.
#include "expectations.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"

#include <stdlib.h>

static char *optimized, *unoptimized, *linked[2];

#define ONE(name)       \
    {                   \
        .kernel = #name \
    }

static const struct expectation single[] = {
    {ONE(global_read), 9, 9, OUTSIDE, 10, NULL, 40},
    {ONE(global_read), 0, 0, OUTSIDE, -1, NULL, -4},
    {ONE(global_read), SLOT_BYTES / 4 + 3, 3, OUTSIDE, 1 << 30, NULL, INT64_C(4) << 30},
    {{.kernel = "global_write", .block = {10}}, 0, 7, OUTSIDE, 1, NULL, 40},
    {{.kernel = "deep_in_grid", .grid = {2100}}, 0, 7, OUTSIDE, 10, NULL, 40},
    {ONE(global_atomic), 0, 1, OUTSIDE, 10, NULL, 40},
    {ONE(global_vector), 0, 1, OUTSIDE, 8, NULL, 32},
    {ONE(global_vector), 4, 0, FAULT_MISALIGNED, 2, NULL, 8},
    {ONE(global_neighbours), 8, 24, OUTSIDE, 9, NULL, 40},
    {ONE(global_neighbours), 1, 3, OUTSIDE, 0, NULL, -4},
    {ONE(global_chase), 9, 9, OUTSIDE, 10, NULL, 40},
    {ONE(global_guarded), 1000, 0, OUTSIDE, 999, NULL, 3996},
    {ONE(global_variable), 4, 14, OUTSIDE, 5, "lasting", 20},
    {ONE(variable_by_pointer), 4, 14, OUTSIDE, 5, "lasting", 20},
    {ONE(constant_variable), 2, 22, OUTSIDE, 3, "constants", 12},
    {ONE(constant_in_callee), 2, 22, OUTSIDE, 3, "constants", 12},
    {{.kernel = "shared_variable", .block = {8}}, 7, 60, OUTSIDE, 8, "first", 32},
    {{.kernel = "shared_variable", .block = {8}}, 0, 60, OUTSIDE, -1, "first", -4},
    {{.kernel = "shared_either", .block = {8}}, 7, 2, OUTSIDE, 8, "second", 32},
    {{.kernel = "shared_dynamic", .block = {3}, .shared_bytes = 402},
     99,
     POISON,
     OUTSIDE,
     100,
     "dynamic",
     400},
    {ONE(shared_in_callee), 7, POISON, OUTSIDE, 8, "only", 32},
    {ONE(local_array), 1, 40, OUTSIDE, 8, "__local_depot", 32},
    {ONE(local_in_callee), 7, POISON, OUTSIDE, 8, "__local_depot", 32},
    {{.kernel = "parameter_array", .arguments[2] = 0x500000004}, 1, 9, OUTSIDE, 2, "param_2", 8},
    {ONE(async_copy), 8, 9, OUTSIDE, 12, NULL, 48},
    {ONE(async_copy), 1000, 0, OUTSIDE, -4, NULL, -16},
    {{.kernel = "matrix_rows", .block = {32}}, 0, POISON, OUTSIDE, 1, "rows", 128},
    {ONE(heap_block), 4, POISON, OUTSIDE, 5, "malloc", 20},
    {ONE(heap_freed), 0, 50, FAULT_FREED, 1, "malloc", 16},
    {ONE(heap_freed), 0, 50, FAULT_FREED, 2, "already freed", 0},
    {ONE(heap_freed), 0, 50, FAULT_FREED, 3, "did not return", 0},
    {ONE(asserts), 0, 60, FAULT_ASSERT, 1, "assertion failed: i != 1", 0},
    {ONE(asserts), 0, 60, FAULT_ASSERT, 2, "trapped", 0},
    {ONE(loops), 400, 400, FAULT_BUDGET, -1, "2000 turns", 0},
    {ONE(loops_in_callee), 3, 300, FAULT_BUDGET, 30, "2000 turns", 0},
    {ONE(recurses), 5, 32, FAULT_BUDGET, 14, "2000 turns", 0},
    {{.kernel = "waits", .block = {96}}, 9, 70, OUTSIDE, 10, NULL, 40},
};

static const struct expectation across_modules[] = {
    {ONE(extern_variable), 2, 82, OUTSIDE, 3, "elsewhere", 12},
    {ONE(virtual_call), 9, 9, OUTSIDE, 10, NULL, 40},
    {ONE(child_launch), 9, 9, OUTSIDE, 10, NULL, 40},
};

static const struct expectation ranges[] = {
    {{.kernel = "tile_store", .block = {32}}, 1, 3, OUTSIDE, 2, "tile", 1136},
    {{.kernel = "tile_store", .block = {32}}, 0, 3, OUTSIDE, -1, "tile", -64},
    {{.kernel = "tile_stride", .block = {32}}, 20, 4, OUTSIDE, 24, "tile", 1488},
    {{.kernel = "tile_stride", .block = {32}}, 16, 4, FAULT_MISALIGNED, 18, "tile", 1128},
    {{.kernel = "bulk_size", .block = {64}}, 32, 7, OUTSIDE, 48, NULL, 32},
    {{.kernel = "bulk_size", .block = {64}}, 32, 7, FAULT_MISALIGNED, 24, NULL, 8},
    {{.kernel = "bulk_destination", .block = {64}}, 8, 7, OUTSIDE, 12, "staged", 64},
    {ONE(bulk_reduction), 32, 6, OUTSIDE, 48, NULL, 32},
};

static const struct expectation in_clusters[] = {
    {{.kernel = "waits_behind_barrier", .block = {64}}, 32, 7, OUTSIDE, 48, NULL, 32},
    {{.kernel = "peer_store", .grid = {2}}, 3, 1, OUTSIDE, 4, "inbox", 16},
};

TEST(checks_fire_in_optimized_code)
{
    expect_all((const char *[]){optimized}, 1, single, COUNT_OF(single));
}

TEST(checks_fire_in_unoptimized_code)
{
    expect_all((const char *[]){unoptimized}, 1, single, COUNT_OF(single));
}

TEST(checks_fire_across_modules)
{
    expect_all((const char *const *)linked, 2, across_modules, COUNT_OF(across_modules));
}

TEST(checks_fire_at_the_ends_of_tiles_and_bulk_copies)
{
    char *text = rig_read_file("hopper.ptx");
    expect_all((const char *[]){text}, 1, ranges, COUNT_OF(ranges));
    free(text);
}

TEST(kernels_that_need_all_their_threads_come_to_an_end)
{
    char *text = rig_read_file("hopper_clusters.ptx");
    expect_all((const char *[]){text}, 1, ranges, COUNT_OF(ranges));
    expect_all((const char *[]){text}, 1, in_clusters, COUNT_OF(in_clusters));
    free(text);
}

static int load_optimized(void **state)
{
    *state = load((const char *[]){optimized}, 1);
    return 0;
}

static int unload(void **state)
{
    rig_destroy(*state);
    return 0;
}

TEST(a_record_names_the_thread_and_the_launch)
{
    struct rig *rig = *state;
    const struct launch launch = {.kernel = "global_write", .grid = {1, 3}, .block = {4}, .shared_bytes = 24};
    assert_int_equal(run(rig, launch, 5), FAULT_OUT_OF_BOUNDS);
    const struct actor *actor = &rig->fault.actor;
    assert_string_equal(actor->kernel->name, "global_write");
    assert_true(text_ends_with(actor->instruction->location->file, "checked.cu"));
    assert_int_equal(actor->access, ACCESS_WRITE);
    assert_int_equal(rig->fault.width, sizeof *data);
    assert_memory_equal(actor->thread, ((uint32_t[]){3, 0, 0}), sizeof actor->thread);
    assert_memory_equal(actor->block, ((uint32_t[]){0, 2, 0}), sizeof actor->block);
    assert_memory_equal(rig->record.grid, ((uint32_t[]){1, 3, 1}), sizeof rig->record.grid);
    assert_memory_equal(rig->record.block, ((uint32_t[]){4, 1, 1}), sizeof rig->record.block);
    assert_int_equal(rig->record.shared_bytes, 24);

    assert_int_equal(run(rig, (struct launch)ONE(shared_in_callee), 8), FAULT_OUT_OF_BOUNDS);
    assert_string_equal(actor->kernel->name, "shared_in_callee");
    assert_non_null(strstr(actor->instruction->function->name, "peek"));
}

TEST(wild_addresses_are_stopped)
{
    struct rig *rig = *state;
    const struct launch launch = ONE(any_address);
    assert_int_equal(run(rig, launch, (int64_t)slot_start(CONTROL_SLOT)), FAULT_OUT_OF_BOUNDS);
    assert_int_equal(run(rig, launch, (int64_t)slot_start(OTHER + 1)), FAULT_OUT_OF_BOUNDS);
    assert_int_equal(run(rig, launch, 0x123400000000), FAULT_OUT_OF_BOUNDS);
    rig->control.trust_unknown = true;
    assert_int_equal(run(rig, launch, 4096), FAULT_OUT_OF_BOUNDS);
    assert_int_equal(run(rig, launch, -4), FAULT_OUT_OF_BOUNDS);
    assert_int_equal(run(rig, launch, 0x123400000001), FAULT_MISALIGNED);
}

TEST(a_fault_ends_a_wait_long_before_the_budget)
{
    struct rig *rig = *state;
    rig->control.budget = 1 << 25; // past the runner's own
    assert_int_equal(run(rig, (struct launch){.kernel = "waits", .block = {96}}, 10), FAULT_OUT_OF_BOUNDS);
    const struct launch cooperative = {.kernel = "grid_meets", .grid = {3}, .cooperative = true};
    assert_true(meets(rig, &(struct expectation){cooperative, 1, 4, OUTSIDE, 10, NULL, 40}));
}

TEST(a_distance_may_lead_to_another_variable)
{
    assert_int_equal(run(*state, (struct launch)ONE(shared_distance), 7), FAULT_NONE);
    assert_int_equal(data[0], 3);
}

TEST(only_faults_litter_the_heap)
{
    struct rig *rig = *state;
    // The executor puts blocks so far apart that the instrumented code follows only one.
    const struct launch launch = {.kernel = "heap_large", .block = {runner_is_gpu ? 256 : 1}};
    assert_int_equal(run(rig, launch, 0), FAULT_NONE);
    assert_false(instrument_heap_is_littered(rig->instrumenter, RIG_READER));
    assert_int_equal(run(rig, launch, 64 * 1024 / launch.block[0]), FAULT_OUT_OF_BOUNDS);
    assert_true(instrument_heap_is_littered(rig->instrumenter, RIG_READER));
}

TEST(undeclared_shared_memory_of_cooperative_groups_is_allowed)
{
    assert_int_equal(run(*state, (struct launch){.kernel = "wide_tile", .block = {128}}, 40), FAULT_NONE);
    assert_int_equal(data[0], 104);
}

TEST(delays_change_no_result)
{
    struct rig *rig = *state;
    rig->control.schedule = 12345;
    assert_int_equal(run(rig, (struct launch){.kernel = "waits", .block = {96}}, 9), FAULT_NONE);
    assert_int_equal(data[0], 70);
}

TEST(edges_and_operands_are_recorded)
{
    struct rig *rig = *state;
    const struct ptx_function *kernel = ptx_find_function(rig->modules[0], "branches");
    const struct ptx_instruction *comparison = kernel->instructions;
    while (!comparison->compare)
        comparison++;
    uint8_t edges[2][3];
    struct operands operands;
    for (int i = 0; i < 2; i++) {
        assert_int_equal(run(rig, (struct launch)ONE(branches), -77 - i), FAULT_NONE);
        runner_read(edges[i], slot_start(CONTROL_SLOT) + CONTROL_EDGES + kernel->edge, sizeof edges[i]);
    }
    runner_read(&operands,
                slot_start(CONTROL_SLOT) + CONTROL_COMPARES + comparison->compare * sizeof operands,
                sizeof operands);
    assert_memory_equal(edges, ((uint8_t[]){1, 0, 1, 1, 1, 0}), sizeof edges);
    assert_int_equal(operands.left, -78);
    assert_int_equal(operands.right, -77);
}

TEST(a_failed_child_launch_is_caught)
{
    if (!runner_is_gpu) // the executor stops at the launch itself
        skip();
    const struct expectation failed = {ONE(child_launch), 0, 0, FAULT_LAUNCH, -1, "child launch", 0};
    expect_all((const char *const *)linked, 2, &failed, 1);
}

TEST(a_bad_access_is_only_skipped_where_barriers_count_threads)
{
    static const char text[] =
        HEADER ".visible .entry paired(.param .u64 data, .param .u64 i) {\n"
               ".reg .b64 %data, %at; .shared .u32 one; ld.param.u64 %data, [data]; ld.param.u64 %at, [i];\n"
               "mad.lo.u64 %at, %at, 4, %data; st.global.u32 [%at], 7; st.shared.u32 [one+4], 7;\n"
               "bar.sync 1, 64; st.global.u32 [%data], 70; ret; }";
    struct rig *rig = load((const char *[]){text}, 1);
    assert_int_equal(run(rig, (struct launch){.kernel = "paired", .block = {64}}, 10), FAULT_OUT_OF_BOUNDS);
    assert_int_equal(rig->fault.space, PTX_GLOBAL);
    assert_int_equal(data[0], 70);
    rig_destroy(rig);
}

// Straight-line code that keeps overwriting a few registers, which limits what may move in front of a check.
static char *random_kernel(struct random *random)
{
    static const char *const forms[] = {
        "add.u32 %rA, %rB, %rC;",
        "mad.lo.u32 %rA, %rB, 5, %rC;",
        "mov.u32 %rA, %rB;",
        "selp.u32 %rA, %rB, 3, %pC;",
        "setp.lt.u32 %pA, %rB, %rC;",
        "@%pB add.u32 %rA, %rC, 1;",
        "mov.u64 %aA, %aB;",
        "rem.u32 %rB, %rB, 7; mad.wide.u32 %aA, %rB, 4, %data;",
        "ld.global.u32 %rA, [%aB+8];",
        "@%pC ld.u32 %rA, [%aB];",
        "st.global.u32 [%aA+4], %rB;",
        "@!%pC st.u32 [%aA+12], %rB;",
        "atom.global.add.u32 %rA, [%aB], %rC;",
    };
    char text[8192] =
        HEADER ".visible .entry random(.param .u64 data) {\n"
               ".reg .pred %p<3>; .reg .b32 %r<3>; .reg .b64 %a<3>, %data; ld.param.u64 %data, [data];\n";
    for (int i = 0; i < 3; i++)
        TEXT_APPEND(text, "mov.u32 %%r%d, %d; mov.u64 %%a%d, %%data; mov.pred %%p%d, %d;\n", i, i, i, i,
                    i % 2);
    for (int line = 0; line < 80; line++) {
        char *added = text + strlen(text);
        const uint64_t numbers = random_next(random);
        TEXT_APPEND(text, "%s\n", forms[random_below(random, COUNT_OF(forms))]);
        while ((added = strpbrk(added, "ABC")))
            *added = (char)('0' + (numbers >> 16 * (*added - 'A')) % 3);
    }
    return text_format("%sret; }", text);
}

TEST(random_kernels_keep_their_results)
{
    for (uint64_t seed = 0; seed < (runner_is_gpu ? 5 : 40); seed++) {
        char *text = random_kernel(&(struct random){seed});
        struct rig *rig = load((const char *[]){text}, 1);
        assert_int_equal(run(rig, (struct launch)ONE(random), 0), FAULT_NONE);
        int32_t checked[COUNT];
        memcpy(checked, data, sizeof checked);
        runner_load((const char *[]){text}, 1, false);
        run(rig, (struct launch)ONE(random), 0);
        assert_memory_equal(data, checked, sizeof checked);
        rig_destroy(rig);
        free(text);
    }
}

TEST(a_check_is_left_out_only_where_an_earlier_one_covers_it)
{
#define BOTH_ENDS \
    "mad.lo.u32 %r0, %i, 4, %tile; st.shared.u32 [%r0], 1; st.shared.u32 [%r0+8], 1; bar.sync 0;"
    const struct expectation past_end = {.good = 6, .kind = OUTSIDE, .bad = 7, .says = "tile", .offset = 40};
    expect_of_body(BOTH_ENDS "st.shared.u32 [%r0+4], 1; add.u32 %r1, %r0, 8; st.shared.u32 [%r1+4], 1;",
                   past_end);
    expect_of_body(BOTH_ENDS "add.u32 %r0, %r0, 4; st.shared.u32 [%r0+8], 1;", past_end);
    expect_of_body("mad.lo.u32 %r0, %i, 4, %tile; setp.eq.u32 %p, %i, 6; @%p st.shared.u32 [%r0+12], 1;"
                   "bar.sync 0; @%p bra $on; st.shared.u32 [%r0+12], 1; $on:",
                   past_end);
    expect_of_body("mad.lo.u32 %r0, %i, 4, %tile; setp.eq.u32 %p, %i, 7; @%p bra $on;"
                   "st.shared.u32 [%r0+12], 1; $on: st.shared.u32 [%r0+12], 1;",
                   past_end);
    // The second turn writes %r0 again, and leaves %r1 as it was.
    expect_of_body("mov.u32 %r2, %i; $turn: mad.lo.u32 %r0, %r2, 4, %tile; setp.eq.u32 %p, %r2, 0;"
                   "mov.u32 %r2, 0; @%p bra $use; add.u32 %r1, %r0, 12; bra $turn;"
                   "$use: st.shared.u32 [%r1], 1;",
                   past_end);
}

TEST(the_first_bad_access_of_a_group_is_reported)
{
    char body[2048] = "mad.wide.u32 %a0, %i, 4, %data; mad.lo.u32 %r0, %i, 4, %tile;";
    for (int i = 0; i < 20; i++)
        TEXT_APPEND(body, "st.global.u32 [%%a0], 0; st.shared.u32 [%%r0], 0;");
    TEXT_APPEND(body, "st.shared.u32 [%%r0+8], 0; st.global.u32 [%%a0+12], 0;");
    expect_of_body(body, (struct expectation){.kind = OUTSIDE, .bad = 7, .offset = 40});
    expect_of_body(body, (struct expectation){.kind = OUTSIDE, .bad = 8, .says = "tile", .offset = 40});
}

TEST(threads_that_keep_going_skip_only_the_bad_accesses_of_a_group)
{
    char *text =
        kernel_around("bar.sync 1, 32; mad.wide.u32 %a0, %i, 4, %data; st.global.u32 [%a0+8], 70;"
                      "st.global.u32 [%a0], 71; st.global.u32 [%a0+4], 72; st.global.u32 [%data], 73;");
    struct rig *rig = load((const char *[]){text}, 1);
    assert_int_equal(run(rig, (struct launch){.kernel = "k", .block = {32}}, 9), FAULT_OUT_OF_BOUNDS);
    assert_int_equal(rig->fault.address, slot_start(DATA) + 44);
    assert_int_equal(data[9], 71);
    assert_int_equal(data[0], 73);
    rig_destroy(rig);
    free(text);
}

// No healthy device gives a bad index, so this one is injected: the virtual function reads 63 for blockIdx.x.
TEST(an_injected_bad_index_is_caught)
{
    static const char read[] = "%lf_index, %ctaid.x", corrupt[] = "%lf_index, 63      ";
    struct rig *rig = load((const char *const *)linked, 2);
    char *text = text_format("%s", rig->instrumented[1]);
    memcpy(memory_require(strstr(text, read)), corrupt, sizeof corrupt - 1);
    rig->instrumented[1] = text;
    rig_load(rig);
    assert_int_equal(run(rig, (struct launch)ONE(child_launch), 0), FAULT_BAD_INDEX);
    assert_string_equal(rig->fault.detail, "blockIdx.x is 63, but gridDim.x is 1");
    assert_string_equal(rig->fault.actor.kernel->name, "virtual_call");
    rig_destroy(rig);
    free(text);
}

#define WITH_RIG(test) cmocka_unit_test_setup_teardown(test, load_optimized, unload)

// An argument is a pattern for the names of the tests to run.
int main(int count, char **arguments)
{
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    optimized = rig_read_file("checked.ptx");
    unoptimized = rig_read_file("checked_debug.ptx");
    linked[0] = rig_read_file("linked_first.ptx");
    linked[1] = rig_read_file("linked_second.ptx");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checks_fire_in_optimized_code),
        cmocka_unit_test(checks_fire_in_unoptimized_code),
        cmocka_unit_test(checks_fire_across_modules),
        cmocka_unit_test(checks_fire_at_the_ends_of_tiles_and_bulk_copies),
        cmocka_unit_test(kernels_that_need_all_their_threads_come_to_an_end),
        WITH_RIG(a_record_names_the_thread_and_the_launch),
        WITH_RIG(wild_addresses_are_stopped),
        WITH_RIG(a_fault_ends_a_wait_long_before_the_budget),
        WITH_RIG(a_distance_may_lead_to_another_variable),
        WITH_RIG(only_faults_litter_the_heap),
        WITH_RIG(undeclared_shared_memory_of_cooperative_groups_is_allowed),
        WITH_RIG(delays_change_no_result),
        WITH_RIG(edges_and_operands_are_recorded),
        cmocka_unit_test(a_failed_child_launch_is_caught),
        cmocka_unit_test(a_bad_access_is_only_skipped_where_barriers_count_threads),
        cmocka_unit_test(random_kernels_keep_their_results),
        cmocka_unit_test(a_check_is_left_out_only_where_an_earlier_one_covers_it),
        cmocka_unit_test(the_first_bad_access_of_a_group_is_reported),
        cmocka_unit_test(threads_that_keep_going_skip_only_the_bad_accesses_of_a_group),
        cmocka_unit_test(an_injected_bad_index_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
