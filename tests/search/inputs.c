// Ranges, the order of inputs, their bytes and their mutations.
#include "base/memory.h"
#include "case/packed.h"
#include "search/mutate.h"
#include "unit.h"

#include <math.h>
#include <string.h>

#define INTEGERS(kind, lo, hi, step) ((struct range){kind, {.integer = (lo)}, {.integer = (hi)}, step})
#define REALS(lo, hi) ((struct range){VALUE_REAL, {.real = (lo)}, {.real = (hi)}, 0})

static int64_t fit(struct range range, int64_t integer)
{
    return range_fit(&range, (union number){.integer = integer}).integer;
}

static struct input simplest_of(const struct range *ranges, size_t count)
{
    struct input input = {.count = count};
    for (size_t i = 0; i < count; i++)
        input.values[i] = (struct value){{(char)('a' + i)}, range_simplest(&ranges[i]), .range = ranges[i]};
    return input;
}

static struct input awkward_input(void)
{
    const struct range ranges[] = {
        INTEGERS(VALUE_INT, INT64_MIN, INT64_MAX, 0),
        INTEGERS(VALUE_INT, -9, -3, 0),
        INTEGERS(VALUE_SIZE, 0, 100000, 0),
        INTEGERS(VALUE_SIZE, 7, 7, 0),
        INTEGERS(VALUE_POW2, -5, INT64_MAX, 0),
        INTEGERS(VALUE_MULTIPLE, -100, 100, 48),
        INTEGERS(VALUE_MULTIPLE, INT64_MIN, INT64_MAX, INT64_MAX),
        REALS(-1e308, 1e308),
        REALS(0.25, 0.5),
    };
    return simplest_of(ranges, COUNT_OF(ranges));
}

TEST(a_number_is_fitted_to_the_nearest_member)
{
    assert_int_equal(fit(INTEGERS(VALUE_SIZE, 1, 9, 0), -4), 1);
    assert_int_equal(fit(INTEGERS(VALUE_POW2, 3, 100, 0), 0), 4);
    assert_int_equal(fit(INTEGERS(VALUE_POW2, 3, 100, 0), 25), 32);
    assert_int_equal(fit(INTEGERS(VALUE_POW2, 3, 100, 0), INT64_MAX), 64);
    assert_int_equal(fit(INTEGERS(VALUE_MULTIPLE, -100, 100, 48), -70), -48);
    assert_int_equal(fit(INTEGERS(VALUE_MULTIPLE, -100, 100, 48), INT64_MIN), -96);
    assert_true(range_fit(&REALS(2, 3), (union number){.real = NAN}).real == 2);
}

TEST(a_range_without_members_is_invalid)
{
    assert_false(range_is_valid(&INTEGERS(VALUE_INT, 2, 1, 0)));
    assert_false(range_is_valid(&INTEGERS(VALUE_POW2, 5, 7, 0)));
    assert_false(range_is_valid(&INTEGERS(VALUE_MULTIPLE, 1, 7, 8)));
    assert_false(range_is_valid(&INTEGERS(VALUE_MULTIPLE, 1, 7, 0)));
    assert_false(range_is_valid(&REALS(0, NAN)));
    assert_true(range_is_valid(&INTEGERS(VALUE_MULTIPLE, 1, 8, 8)));
}

TEST(the_simplest_is_zero_or_the_lower_bound)
{
    assert_int_equal(range_simplest(&INTEGERS(VALUE_INT, -5, 5, 0)).integer, 0);
    assert_int_equal(range_simplest(&INTEGERS(VALUE_INT, -9, -3, 0)).integer, -9);
    assert_int_equal(range_simplest(&INTEGERS(VALUE_MULTIPLE, 1, 99, 8)).integer, 8);
}

TEST(mutants_stay_in_range_and_are_no_simpler_than_the_simplest)
{
    const struct input simplest = awkward_input();
    const int64_t constants[] = {INT64_MIN, INT64_MAX, 88};
    struct random random = {1};
    struct input input = simplest;
    for (int turn = 0; turn < 20000; turn++) {
        if (turn % 100 == 0)
            input_draw_uniformly(&input, &random);
        input_mutate(&input, &(struct mutation_sources){&random, constants, COUNT_OF(constants), &simplest});
        for (size_t i = 0; i < input.count; i++)
            assert_true(range_contains(&input.values[i].range, input.values[i].number));
        assert_true(input_compare(&simplest, &input) <= 0);
        assert_int_equal(input_compare(&simplest, &input), -input_compare(&input, &simplest));
    }
}

TEST(mutants_reach_the_limits_of_a_device)
{
    const struct input simplest = simplest_of(&INTEGERS(VALUE_SIZE, 1, 1 << 30, 0), 1);
    struct random random = {2};
    bool floats_in_48_kib = false, past_grid_limit = false;
    for (int turn = 0; turn < 20000; turn++) {
        struct input input = simplest;
        input_mutate(&input, &(struct mutation_sources){.random = &random});
        floats_in_48_kib |= input.values[0].number.integer == 12287;
        past_grid_limit |= input.values[0].number.integer == 65536;
    }
    assert_true(floats_in_48_kib && past_grid_limit);
}

TEST(the_packed_form_is_fixed)
{
    struct input input = simplest_of(&INTEGERS(VALUE_SIZE, 258, 300, 0), 1);
    input.conditions =
        (struct conditions){.seed = 7, .schedule = 9, .pattern = PATTERN_SORTED, .plan_first = true};
    const uint8_t wanted[] = {7, 0, 0, 0, 0, 0, 0, 0,   9, 0, 0, 0, 0, 0, 0, 0,
                              2, 0, 0, 2, 1, 1, 1, 'a', 2, 1, 0, 0, 0, 0, 0, 0};
    uint8_t bytes[PACKED_MAX_BYTES];
    assert_int_equal(input_pack(&input, bytes), sizeof wanted);
    assert_memory_equal(bytes, wanted, sizeof wanted);
}

TEST(any_bytes_decode_to_an_input_that_packs_again)
{
    struct random random = {3};
    for (int turn = 0; turn < 2000; turn++) {
        uint8_t bytes[2 * PACKED_MAX_BYTES], first[PACKED_MAX_BYTES], second[PACKED_MAX_BYTES];
        const size_t size = random_below(&random, turn % 2 ? 64 : sizeof bytes);
        for (size_t i = 0; i < size; i++)
            bytes[i] = random_next(&random);
        struct input input;
        assert_true(input_unpack(bytes, size, &input) <= size);
        const size_t packed = input_pack(&input, first);
        assert_int_equal(input_unpack(first, packed, &input), packed);
        assert_int_equal(input_pack(&input, second), packed);
        assert_memory_equal(first, second, packed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_is_fitted_to_the_nearest_member),
        cmocka_unit_test(a_range_without_members_is_invalid),
        cmocka_unit_test(the_simplest_is_zero_or_the_lower_bound),
        cmocka_unit_test(mutants_stay_in_range_and_are_no_simpler_than_the_simplest),
        cmocka_unit_test(mutants_reach_the_limits_of_a_device),
        cmocka_unit_test(the_packed_form_is_fixed),
        cmocka_unit_test(any_bytes_decode_to_an_input_that_packs_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
