// The verifier, the minimizer and triage, against stand_in.c. It runs in the folder of built targets.
#include "base/clock.h"
#include "base/text.h"
#include "case/input_text.h"
#include "reproduce/minimize.h"
#include "reproduce/triage/triage.h"
#include "stand_in.h"
#include "unit.h"

#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static struct verifier *verifier;
static struct case_file file;
static struct confirmation result;
static struct triage triage;
static struct error error;

static void open_verifier(struct verifier_settings settings)
{
    verifier_destroy(verifier);
    lseek(SEED_DESCRIPTOR, 0, SEEK_SET);
    settings.path = settings.path ? settings.path : "stand_in";
    verifier = verifier_create(&settings, &error);
    assert_non_null(verifier);
    file = (struct case_file){0};
}

// From "a=1 b=2".
static struct input input_of(const char *values)
{
    struct input input = {0};
    char name[32], number[32];
    for (int length; sscanf(values, " %31[^=]=%31s%n", name, number, &length) == 2; values += length)
        assert_true(value_parse(name, number, &input.values[input.count++], &error));
    return input;
}

static enum finding_kind kind_at(const char *values)
{
    file.input = input_of(values);
    confirm(verifier, &file, &(struct confirm_settings){0}, &result);
    assert_in_range(result.verdict.outcome, OUTCOME_PASS, OUTCOME_FINDING);
    return result.verdict.finding.kind;
}

TEST(the_more_causal_stage_gives_the_verdict)
{
    open_verifier((struct verifier_settings){.target = "stages", .backend = BACKEND_GPU});
    assert_int_equal(kind_at("n=0"), KIND_NONE);
    assert_int_equal(kind_at("n=1"), KIND_RACE);
    assert_int_equal(result.platform.backend, BACKEND_CPU);
    assert_int_equal(kind_at("n=2"), KIND_OUT_OF_BOUNDS);
    assert_string_equal(result.verdict.finding.headline, "on cpu");
    assert_int_equal(result.platform.backend, BACKEND_GPU);
    assert_int_equal(kind_at("N=3"), KIND_LAUNCH_ERROR);
}

TEST(a_dead_worker_is_a_verdict_and_is_replaced)
{
    open_verifier((struct verifier_settings){.target = "stages", .backend = BACKEND_GPU});
    assert_int_equal(kind_at("n=4"), KIND_DEVICE_FAULT);
    assert_int_equal(result.platform.backend, BACKEND_UNMODIFIED);
    assert_int_equal(kind_at("n=7"), KIND_ASSERT);
    assert_holds(result.verdict.finding.headline, "exited with code 3");
    assert_int_equal(kind_at("n=0"), KIND_NONE);
}

TEST(checks_that_were_left_out_are_named)
{
    open_verifier(
        (struct verifier_settings){.target = "stages", .backend = BACKEND_GPU, .check_seconds = 0.5});
    assert_int_equal(kind_at("n=5"), KIND_NONE);
    assert_int_equal(result.verdict.warnings[0].kind, KIND_UNCHECKED);
    assert_holds(result.verdict.warnings[0].headline, "races");
    assert_int_equal(kind_at("n=6"), KIND_NONE);
    assert_int_equal(result.verdict.warning_count, 1);
    // So such a pass is no proof that a race has gone.
    file.finding.kind = KIND_RACE;
    assert_int_equal(kind_at("n=6"), KIND_NONE);
    assert_true(result.lacks_checks && !result.verdict.had_full_checks);
    assert_int_equal(kind_at("n=0"), KIND_NONE);
    assert_true(!result.lacks_checks && result.verdict.had_full_checks);
}

// The stand-in sleeps for a minute, and would then pass.
TEST(no_run_outlasts_the_deadline)
{
    open_verifier((struct verifier_settings){.target = "stages"});
    file.input = input_of("n=5");
    verifier_set_deadline(verifier, clock_seconds() + 0.1);
    assert_false(minimize_case(verifier, &file, &(struct minimize_settings){0}, &error));
    assert_null(strstr(error.message, "does not fail"));
    file.input = input_of("n=0");
    assert_false(confirm(verifier, &file, &(struct confirm_settings){0}, &result));
    assert_int_equal(result.verdict.outcome, OUTCOME_SLOW);
}

TEST(a_finding_says_which_variant_it_needs)
{
    open_verifier(
        (struct verifier_settings){.path = "stand_in-variants", .target = "stages", .backend = BACKEND_GPU});
    assert_int_equal(kind_at("n=2"), KIND_OUT_OF_BOUNDS);
    assert_string_equal(result.verdict.finding.notes, "");
    assert_int_equal(kind_at("n=8"), KIND_OUT_OF_BOUNDS);
    assert_holds(result.verdict.finding.notes, "seen in the -G build, absent from the optimized code");
    assert_string_equal(result.platform.variant, "debug");
    assert_true(
        triage_case(verifier, &file, &(struct triage_settings){.runs = 5, .seconds = 1}, &triage, &error));
    assert_string_equal(triage.cause, "build-variant");
}

static void count_other(void *context, const struct verdict *other, const struct platform *seen_on)
{
    assert_true(other->finding.kind == KIND_ASSERT && seen_on->backend == BACKEND_CPU);
    ++*(int *)context;
}

static int minimize(const char *values, const char *smallest)
{
    int others = 0;
    const struct conditions conditions = file.input.conditions;
    file.input = input_of(values);
    file.input.conditions = conditions;
    assert_true(minimize_case(
        verifier, &file, &(struct minimize_settings){.on_other_finding = count_other, .context = &others},
        &error));
    if (smallest)
        assert_string_equal(input_describe(&file.input).text, smallest);
    return others;
}

TEST(minimizing_reaches_the_known_minimum)
{
    static const char *const rows[][3] = {
        {"remainder_of_eight", "size=91236", "size=108"},
        {"multiple_of_seven", "size=70003", "size=1004"},
        {"large_product", "rows=913 columns=700", "rows=66 columns=993"},
        {"equal_pair", "a=3210 b=3211", "a=41 b=42"},
        {"ragged_grid", "size=913 channels=7 block.x=96 extra=0", "size=1 channels=1 block.x=2 extra=0"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        open_verifier((struct verifier_settings){.target = rows[i][0]});
        assert_int_equal(minimize(rows[i][1], rows[i][2]), i == 0);
        assert_string_equal(input_describe(&file.original).text, rows[i][1]);
        assert_int_equal(file.rate.runs, 0);
    }
}

TEST(minimizing_keeps_only_the_conditions_that_matter)
{
    open_verifier((struct verifier_settings){.target = "signed_and_real"});
    file.input.conditions = (struct conditions){.seed = 99, .pattern = PATTERN_SORTED, .poison = POISON_ZERO};
    minimize("offset=-777 x=61.337", "offset=-21 x=2.5");
    assert_string_equal(conditions_describe(&file.input.conditions).text, "poison=zero");
}

TEST(a_passing_case_is_left_alone)
{
    open_verifier((struct verifier_settings){.target = "equal_pair"});
    file.input = input_of("a=7");
    assert_false(minimize_case(verifier, &file, &(struct minimize_settings){0}, &error));
    assert_holds(error.message, "does not fail");
    assert_string_equal(input_describe(&file.input).text, "a=7");
}

TEST(a_flaky_failure_is_not_shrunk_away)
{
    open_verifier((struct verifier_settings){.target = "flaky"});
    minimize("size=9000", NULL);
    assert_in_range(file.input.values[0].number.integer, 64, 128);
    assert_in_range(100 * file.rate.failures / file.rate.runs, 15, 45);
    for (int replay = 0; replay < 10; replay++)
        assert_int_equal(kind_at("size=64"), KIND_MISMATCH);
}

TEST(state_in_the_process_does_not_mislead_minimizing)
{
    open_verifier((struct verifier_settings){.target = "after_larger"});
    file.earlier_count = 3;
    file.earlier[0] = input_of("size=2");
    file.earlier[1] = input_of("size=5000");
    file.earlier[2] = input_of("size=3");
    minimize("size=700", "size=5");
    assert_int_equal(file.earlier_count, 1);
    assert_string_equal(input_describe(&file.earlier[0]).text, "size=6");

    open_verifier((struct verifier_settings){.target = "first_call"});
    minimize("size=700", "size=10");
    assert_int_equal(file.rate.runs, 0);
}

static void assert_fails_afresh(void)
{
    verifier_restart(verifier);
    confirm(verifier, &file, &(struct confirm_settings){0}, &result);
    assert_int_equal(result.verdict.outcome, OUTCOME_FINDING);
}

TEST(a_failure_that_needs_repeats_gets_them_in_its_case)
{
    open_verifier((struct verifier_settings){.target = "from_second_call"});
    minimize("size=700", "size=10");
    assert_int_equal(file.earlier_count, 1);
    assert_fails_afresh();

    open_verifier((struct verifier_settings){.target = "from_thirtieth_call"});
    minimize("size=700", "size=10");
    assert_fails_afresh();
}

static void run_triage(const char *target, enum backend backend, const char *values, const char *cause)
{
    open_verifier((struct verifier_settings){.target = target, .backend = backend});
    file.input = input_of(values);
    const bool needs_processes = text_equal(target, "after_larger");
    const struct triage_settings settings = {.runs = text_equal(target, "flaky") ? 20 : 5,
                                             .seconds = needs_processes ? 1 : 1000};
    assert_true(triage_case(verifier, &file, &settings, &triage, &error));
    assert_string_equal(triage.cause, cause);
}

TEST(triage_names_the_condition_that_matters)
{
    run_triage("streams", BACKEND_GPU, "size=2", "stream-order");
    run_triage("overrun", BACKEND_GPU, "size=2", "overrun");
    assert_true(triage_factor_matters(&triage, FACTOR_NEIGHBOURS, VIEW_SYMPTOM));
    assert_false(triage_factor_matters(&triage, FACTOR_SCHEDULE, VIEW_VERDICT));
    run_triage("after_larger", BACKEND_CPU, "size=5", "earlier-input");
    assert_true(triage.has_steady && triage.steady.earlier_count == 1);
    run_triage("scheduled", BACKEND_CPU, "size=2", "race");
    assert_true(triage.has_steady && triage.steady.input.conditions.schedule % 3 != 0);
}

TEST(triage_says_when_it_cannot_tell)
{
    run_triage("equal_pair", BACKEND_CPU, "a=1", "unknown");
    assert_int_equal(triage.file.finding.kind, KIND_NONE);
    run_triage("flaky", BACKEND_CPU, "size=64", "unknown");
    assert_false(triage.has_steady);
    const struct interval interval = rate_interval((struct rate){30, 100});
    assert_true(fabs(interval.lo - 0.2189) < 1e-4 && fabs(interval.hi - 0.3958) < 1e-4);
}

TEST(triage_finds_where_a_failure_lives)
{
    run_triage("uneven_block", BACKEND_CPU, "block.x=3", "values");
    assert_string_equal(region_describe(&triage.region, &triage.file.input).text,
                        "probably fails when block.x is not a power of two (500 of 500 fresh samples agree)");
    run_triage("ragged_grid", BACKEND_CPU, "block.x=2", "overrun");
    assert_int_equal(triage.region.agreed, 500);
    assert_holds(region_describe(&triage.region, &triage.file.input).text,
                 "size * channels is not a multiple of block.x");
    run_triage("large_product", BACKEND_CPU, "rows=66 columns=993", "values");
    assert_holds(region_describe(&triage.region, &triage.file.input).text,
                 "probably fails when rows * columns > 65535 ");
}

// Neither region has a rule of the forms that triage knows, and each is close to one.
TEST(triage_states_no_wrong_rule_as_exact)
{
    run_triage("tall", BACKEND_CPU, "rows=4 columns=1", "values");
    assert_true(triage.region.is_approximate);
    run_triage("padded", BACKEND_CPU, "rows=128 columns=100", "values");
    assert_true(triage.region.is_approximate);
    assert_null(strstr(region_describe(&triage.region, &triage.file.input).text, "fails when"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_more_causal_stage_gives_the_verdict),
        cmocka_unit_test(a_dead_worker_is_a_verdict_and_is_replaced),
        cmocka_unit_test(checks_that_were_left_out_are_named),
        cmocka_unit_test(a_finding_says_which_variant_it_needs),
        cmocka_unit_test(minimizing_reaches_the_known_minimum),
        cmocka_unit_test(minimizing_keeps_only_the_conditions_that_matter),
        cmocka_unit_test(a_passing_case_is_left_alone),
        cmocka_unit_test(a_flaky_failure_is_not_shrunk_away),
        cmocka_unit_test(state_in_the_process_does_not_mislead_minimizing),
        cmocka_unit_test(a_failure_that_needs_repeats_gets_them_in_its_case),
        cmocka_unit_test(triage_names_the_condition_that_matters),
        cmocka_unit_test(triage_says_when_it_cannot_tell),
        cmocka_unit_test(triage_finds_where_a_failure_lives),
        cmocka_unit_test(triage_states_no_wrong_rule_as_exact),
        cmocka_unit_test(no_run_outlasts_the_deadline),
    };
    signal(SIGPIPE, SIG_IGN);
    dup2(memfd_create("seeds", 0), SEED_DESCRIPTOR);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    verifier_destroy(verifier);
    return failures;
}
