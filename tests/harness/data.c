// Seeded data: its exact bits, and what each pattern promises.
#include "oracle/data.h"

#include "base/memory.h"
#include "base/random.h"
#include "unit.h"

enum { COUNT = 1000 };

static struct recipe recipe_for(enum lf_scalar id, enum pattern pattern, long double lo, long double hi)
{
    struct recipe recipe = {lo, hi, scalar_of(id), "samples", 7, .pattern = pattern};
    assert_true(scalar_narrow_range(recipe.scalar, &recipe.lo, &recipe.hi));
    return recipe;
}

static void make_numbers(const struct recipe *recipe, double numbers[COUNT])
{
    uint64_t stored[COUNT];
    data_fill(recipe, stored, COUNT);
    scalars_load(recipe->scalar, stored, COUNT, numbers);
}

// Stored cases depend on these. A change that breaks this test is wrong.
TEST(data_never_changes)
{
    static const uint64_t golden[] = {
        0xb9381cdfdc8a20cb, 0xbc14d0aff8ba3727, 0x56a732dcce174151, 0xb9381cdfdc8a20cb, 0xda39f518affcbb8c,
        0xbfb5647a59fd8b00, 0x0a40af70301eaf54, 0x605413af009023ea, 0x0297656e725dd1da, 0xbf4d7fa3c2f138bc,
        0xdec9983199160758, 0xd1c8999478e06668, 0x4dfcd37669be5188, 0xb38253de5cba9faf,
    };
    for (enum lf_scalar id = 0; id <= LF_DOUBLE; id++) {
        uint64_t digest = 0;
        for (enum pattern pattern = 0; pattern <= PATTERN_BOUNDS; pattern++) {
            uint64_t stored[COUNT] = {0};
            const struct recipe recipe = recipe_for(id, pattern, -2.7, 100.3);
            data_fill(&recipe, stored, COUNT);
            for (size_t i = 0; i < COUNT; i++)
                digest = hash_mix(digest + stored[i]);
        }
        assert_int_equal(digest, golden[id]);
    }
}

TEST(data_does_not_depend_on_the_count_or_the_threads)
{
    enum { MANY = 1 << 21, FEW = 70001 };
    float *many = memory_allocate(MANY, sizeof(float)), *few = memory_allocate(FEW, sizeof(float));
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        const struct recipe recipe = recipe_for(LF_FLOAT, pattern, -1, 1);
        data_fill(&recipe, many, MANY);
        data_fill(&recipe, few, FEW);
        assert_memory_equal(many, few, FEW * sizeof(float));
    }
    free(many);
    free(few);
}

TEST(a_copy_gets_the_same_data_with_its_items)
{
    uint16_t alone[COUNT], first[COUNT], copy[COUNT + 1] = {0};
    struct recipe recipe = recipe_for(LF_HALF, PATTERN_RANDOM, -1, 1);
    recipe.special = (struct stretch){SPECIAL_MIXED, 200, 600};
    data_fill(&recipe, alone, COUNT);
    data_fill_both(&recipe, first, copy, COUNT, &(struct data_memo){0});
    assert_memory_equal(first, alone, sizeof alone);
    assert_memory_equal(copy, alone, sizeof alone);
    assert_int_equal(copy[COUNT], 0);
}

TEST(data_that_is_kept_equals_data_that_is_made_anew)
{
    static const char *const names[] = {"samples", "taper"};
    uint32_t alone[COUNT], first[COUNT], copy[COUNT];
    struct data_memo memo = {0};
    struct random random = {1};
    struct recipe recipe = recipe_for(LF_FLOAT, PATTERN_RANDOM, -1, 1);
    for (int round = 0; round < 2000; round++) {
        const bool is_first = random_below(&random, 2);
        switch (random_below(&random, 10)) {
        case 0:
            recipe.seed = is_first;
            break;
        case 1:
            recipe.name = names[is_first];
            break;
        case 2:
            recipe.pattern = random_below(&random, PATTERN_COUNT);
            break;
        case 3:
            recipe.scalar = scalar_of(is_first ? LF_FLOAT : LF_HALF);
            break;
        case 4:
            recipe.lo = is_first ? 0.0L : -0.0L;
            break;
        case 5:
            recipe.hi = 1 + is_first;
            break;
        case 6:
            recipe.special = is_first ? (struct stretch){SPECIAL_MIXED, 2, 60} : (struct stretch){0};
            break;
        default:
            break;
        }
        const size_t count = 1 + random_below(&random, COUNT);
        data_fill(&recipe, alone, count);
        data_fill_both(&recipe, first, copy, count, &memo);
        assert_memory_equal(first, alone, count * recipe.scalar->bytes);
        assert_memory_equal(copy, alone, count * recipe.scalar->bytes);
    }
}

TEST(the_seed_and_the_name_each_change_the_data)
{
    double first[COUNT], other[COUNT];
    struct recipe recipe = recipe_for(LF_FLOAT, PATTERN_RANDOM, -1, 1);
    make_numbers(&recipe, first);
    for (int change = 0; change < 2; change++) {
        recipe.seed = change ? 7 : 8;
        recipe.name = change ? "taper" : "samples";
        make_numbers(&recipe, other);
        double correlation = 0;
        for (size_t i = 0; i < COUNT; i++)
            correlation += 3 * first[i] * other[i] / COUNT;
        assert_true(fabs(correlation) < 0.15);
    }
}

static void check_pattern(const struct recipe *recipe)
{
    double numbers[COUNT];
    make_numbers(recipe, numbers);
    const double lo = (double)recipe->lo, hi = (double)recipe->hi;
    size_t gaps = 0;
    for (size_t i = 0; i < COUNT; i++) {
        assert_true(numbers[i] >= lo && numbers[i] <= hi);
        assert_true(recipe->pattern != PATTERN_CONSTANT || numbers[i] == numbers[0]);
        assert_true(recipe->pattern != PATTERN_SORTED || i == 0 || numbers[i] >= numbers[i - 1]);
        assert_true(recipe->pattern != PATTERN_BOUNDS || numbers[i] == lo || numbers[i] == hi);
        gaps += numbers[i] == MIN(MAX(lo, 0), hi);
    }
    assert_true(recipe->pattern != PATTERN_SPARSE || gaps > COUNT * 3 / 4);
}

TEST(each_pattern_keeps_its_promise_in_every_type_and_range)
{
    static const long double ranges[][2] = {{-1, 1}, {0, 100}, {0.3, 1.7}, {1, 1}, {-INFINITY, INFINITY}};
    for (enum lf_scalar id = 0; id <= LF_DOUBLE; id++)
        for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
            for (size_t i = 0; i < COUNT_OF(ranges); i++) {
                const struct recipe recipe = recipe_for(id, pattern, ranges[i][0], ranges[i][1]);
                assert_true(recipe.lo >= ranges[i][0] && recipe.hi <= ranges[i][1]);
                check_pattern(&recipe);
            }
}

TEST(random_integers_reach_both_bounds_evenly)
{
    double numbers[COUNT];
    const struct recipe recipe = recipe_for(LF_INT32, PATTERN_RANDOM, -2, 1);
    make_numbers(&recipe, numbers);
    size_t counts[4] = {0};
    for (size_t i = 0; i < COUNT; i++)
        counts[(int)numbers[i] + 2]++;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        assert_in_range(counts[i], 200, 300);
}

TEST(a_range_without_a_number_of_the_type_is_refused)
{
    static const long double ranges[][2] = {{2, 1}, {0.2, 0.8}, {256, 300}, {-5, -1}, {NAN, 1}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        assert_false(scalar_narrow_range(scalar_of(LF_UINT8), &(long double){ranges[i][0]},
                                         &(long double){ranges[i][1]}));
}

// Every number comes back as it was, and a tie goes to the even neighbour.
TEST(narrow_floats_convert_exactly)
{
    for (enum lf_scalar id = LF_HALF; id <= LF_BFLOAT16; id++)
        for (int bits = 0; bits < (id == LF_HALF ? 0x7bff : 0x7f7f); bits++) {
            const uint16_t pair[2] = {bits | 0x8000, (bits + 1) | 0x8000};
            double numbers[2];
            scalars_load(scalar_of(id), pair, 2, numbers);
            assert_true(numbers[1] < numbers[0]);
            numbers[1] = (numbers[0] + numbers[1]) / 2;
            uint16_t stored[2];
            scalars_store(scalar_of(id), numbers, 2, stored);
            assert_int_equal(stored[0], pair[0]);
            assert_int_equal(stored[1], pair[bits % 2]);
        }
    assert_string_equal(scalar_text(scalar_of(LF_HALF), &(uint16_t){0x7bff}).text, "65504 (0x7bff)");
    assert_string_equal(scalar_text(scalar_of(LF_HALF), &(uint16_t){0xfc00}).text, "-inf (0xfc00)");
    assert_string_equal(scalar_text(scalar_of(LF_BFLOAT16), &(uint16_t){0xffff}).text, "nan (0xffff)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_never_changes),
        cmocka_unit_test(data_does_not_depend_on_the_count_or_the_threads),
        cmocka_unit_test(a_copy_gets_the_same_data_with_its_items),
        cmocka_unit_test(data_that_is_kept_equals_data_that_is_made_anew),
        cmocka_unit_test(the_seed_and_the_name_each_change_the_data),
        cmocka_unit_test(each_pattern_keeps_its_promise_in_every_type_and_range),
        cmocka_unit_test(random_integers_reach_both_bounds_evenly),
        cmocka_unit_test(a_range_without_a_number_of_the_type_is_refused),
        cmocka_unit_test(narrow_floats_convert_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
