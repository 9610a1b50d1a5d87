// The comparison's first step, and the words for a miss.
#include "oracle/compare.h"

#include "base/memory.h"
#include "oracle/mismatch.h"
#include "unit.h"

static struct comparison comparison_of(enum lf_scalar id, const void *got, const void *want, size_t count)
{
    const struct scalar *scalar = scalar_of(id);
    return (struct comparison){.name = "out",
                               .type = "T",
                               .oracle = "the reference",
                               .scalar = scalar,
                               .lanes = 1,
                               .count = count,
                               .got = got,
                               .want = want,
                               .is_exact = !scalar_is_floating(scalar),
                               .tolerance = compare_default_tolerance(scalar)};
}

static bool floats_pass(const float *got, const float *want, size_t count)
{
    const struct comparison comparison = comparison_of(LF_FLOAT, got, want, count);
    return compare_passes(&comparison);
}

TEST(special_numbers_match_by_class_and_sign)
{
    static const struct {
        float got, want;
        bool passes;
    } rows[] = {
        {NAN, -NAN, true},        {NAN, 1, false},          {1, NAN, false},
        {0.0f, -0.0f, true},      {INFINITY, NAN, false},   {INFINITY, INFINITY, true},
        {3e38f, INFINITY, false}, {INFINITY, 3e38f, false}, {-INFINITY, INFINITY, false},
        {0, 1e-40f, true},        {0, 1e-30f, false},       {1.0001f, 1, true},
        {1.0003f, 1, false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_int_equal(floats_pass(&rows[i].got, &rows[i].want, 1), rows[i].passes);
}

TEST(the_spread_of_the_buffer_counts_but_not_its_infinities)
{
    const float want[] = {0, 100, INFINITY, NAN};
    assert_true(floats_pass((float[]){0.005f, 100, INFINITY, NAN}, want, 4));
    assert_false(floats_pass((float[]){0.01f, 100, INFINITY, NAN}, want, 4));
}

TEST(integers_compare_to_the_last_bit)
{
    const struct comparison comparison =
        comparison_of(LF_INT64, &(int64_t){INT64_MAX}, &(int64_t){INT64_MAX - 1}, 1);
    assert_false(compare_passes(&comparison));
}

TEST(only_what_neither_side_wrote_is_left_out)
{
    float got[2] = {1, 1}, want[2] = {1, 1};
    struct comparison comparison = comparison_of(LF_FLOAT, got, want, 2);
    comparison.has_poison = true;
    comparison.got_poison = 0xff;
    comparison.want_poison = 0x7b;
    memset(&want[1], 0x7b, sizeof(float));
    assert_false(compare_passes(&comparison));
    memset(&got[1], 0xff, sizeof(float));
    assert_true(compare_passes(&comparison));
    got[0] = 2; // the huge poison must not widen the tolerance
    assert_false(compare_passes(&comparison));
}

TEST(one_miss_is_found_anywhere_in_a_large_buffer)
{
    enum { COUNT = (1 << 20) + 3 };
    float *got = memory_allocate(COUNT, sizeof(float)), *want = memory_allocate(COUNT, sizeof(float));
    assert_true(floats_pass(got, want, COUNT));
    static const size_t places[] = {0, 255, 256, 65536, COUNT - 1};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        got[places[i]] = 1;
        assert_false(floats_pass(got, want, COUNT));
        got[places[i]] = 0;
    }
    free(got);
    free(want);
}

TEST(a_multiset_may_hold_values_that_look_like_poison)
{
    uint8_t got[] = {0, 0x6d, 5, 0, 0}, want[] = {5, 0x6d, 0, 0x6d, 0x6d};
    struct comparison comparison = comparison_of(LF_UINT8, got, want, 5);
    comparison.has_poison = true;
    comparison.want_poison = 0x6d;
    compare_sort(&comparison, got, want, 5);
    assert_true(compare_passes(&comparison));
    got[1] = 6;
    compare_sort(&comparison, got, want, 5);
    assert_false(compare_passes(&comparison));
}

// Of 120 elements, `length` in every `period` miss, from `first` until `end`. The last is the worst.
static struct finding describe(size_t first, size_t end, size_t length, size_t period)
{
    int32_t got[120] = {0}, want[120] = {0};
    for (size_t i = first; i < end; i++)
        got[i] = (i - first) % period < length ? (int32_t)i + 1 : 0;
    const struct comparison comparison = comparison_of(LF_INT32, got, want, COUNT_OF(got));
    const struct input drawn = {.count = 1, .values = {{.name = "width", .number.integer = 12}}};
    struct finding finding = {.kind = KIND_MISMATCH};
    double *errors = compare_errors(&comparison);
    mismatch_describe(&comparison, errors, &drawn, &finding);
    free(errors);
    return finding;
}

TEST(a_report_gives_the_count_the_first_and_the_worst)
{
    const struct finding finding = describe(5, 120, 1, 32);
    assert_string_equal(finding.headline, "4 of 120 elements of \"out\" (T) differ from the reference");
    assert_string_equal(finding.notes, "first   out[5] is 6, and should be 0\n"
                                       "worst   out[101] is 102, and should be 0\n"
                                       "where   every 32nd element, from 5 to 101");
}

TEST(a_report_says_where_the_misses_lie)
{
    static const struct {
        size_t first, end, length, period;
        const char *where;
    } rows[] = {
        {113, 120, 1, 1, "the tail, from element 113 on"},
        {0, 3, 1, 1, "the head, up to element 2"},
        {24, 36, 1, 1, "elements 24 to 35: row 2, in rows of width=12"},
        {11, 120, 1, 12, "every 12th element, from 11 to 119: column 11, in rows of width=12"},
        {2, 60, 3, 20, "3 neighbours in every 20, from 2 to 44"},
        {2, 30, 1, 20, "elements 2 and 22"},
        {2, 30, 2, 20, "scattered, from 2 to 23"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct finding finding = describe(rows[i].first, rows[i].end, rows[i].length, rows[i].period);
        assert_string_equal(strstr(finding.notes, "where   ") + 8, rows[i].where);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(special_numbers_match_by_class_and_sign),
        cmocka_unit_test(the_spread_of_the_buffer_counts_but_not_its_infinities),
        cmocka_unit_test(integers_compare_to_the_last_bit),
        cmocka_unit_test(only_what_neither_side_wrote_is_left_out),
        cmocka_unit_test(one_miss_is_found_anywhere_in_a_large_buffer),
        cmocka_unit_test(a_multiset_may_hold_values_that_look_like_poison),
        cmocka_unit_test(a_report_gives_the_count_the_first_and_the_worst),
        cmocka_unit_test(a_report_says_where_the_misses_lie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
