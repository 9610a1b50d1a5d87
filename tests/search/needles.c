// The search against made-up targets, with a stand-in for AFL++ and the worker. Costs are invented, so it is
// deterministic.
#include "base/memory.h"
#include "search/search.h"
#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

enum { VALUES = 3, MOST = 1000000, OPERATORS = 32 };

struct model {
    bool (*fails)(struct model *model, const int64_t *v);
    double seconds_a_run, seconds_an_element;
    double seconds_in_line;   // that each run on the GPU waits for others
    double executor_slowdown; // beyond the GPU's own time
    bool has_operators;       // the first value chooses one, and each has other values of its own
    struct shared_memory *shared;
    struct trial *trial;
    ARRAY(struct packed_input) queue;
    uint64_t runs, large_runs, operator_runs[OPERATORS];
    bool found;
    double cheap_seconds, dear_seconds;
    double clock_seconds[RUNNER_COUNT];
};

static enum ordering trace(struct model *model, uint32_t site, int64_t left, int64_t right)
{
    const enum ordering order = ordering_of(left, right);
    struct trial *trial = model->trial;
    trial->comparisons[trial->comparison_count++] = (struct traced_comparison){site, left, right};
    if (!atomic_exchange(&model->shared->seen[feature_of_comparison(site, order, PLANE_PASSED)], 1))
        trial->novelty = NOVELTY_PATH;
    return order;
}

#define EQUAL(left, right) (trace(model, __COUNTER__, left, right) == ORDERING_EQUAL)
#define ABOVE(left, right) (trace(model, __COUNTER__, left, right) == ORDERING_GREATER)

static void run(struct model *model, const struct input *given, struct trial *trial)
{
    *trial = (struct trial){.drawn = {.conditions = given->conditions, .count = VALUES}};
    int64_t numbers[VALUES];
    for (size_t i = 0; i < VALUES; i++) {
        struct value *value = &trial->drawn.values[i];
        *value =
            (struct value){{(char)('a' + i)}, .range = {VALUE_SIZE, {.integer = 1}, {.integer = MOST}, 0}};
        if (model->has_operators && i == 0)
            value->range = (struct range){VALUE_CHOICE, {.integer = 0}, {.integer = OPERATORS - 1}, 0};
        else if (model->has_operators)
            value->name[1] = (char)('0' + numbers[0]);
        const struct value *wish = input_find(given, value->name);
        value->number = wish ? range_fit(&value->range, wish->number) : range_simplest(&value->range);
        numbers[i] = value->number.integer;
    }
    model->trial = trial;
    model->found |= model->fails(model, numbers);
    model->runs++;
    trial->seconds = 1e-5 + model->seconds_a_run + model->seconds_an_element * (double)numbers[0];
    trial->has_launched = true;
    struct batch *batch = &model->shared->jobs->batch;
    const double in_line = batch->runner == RUNNER_WORKER ? model->seconds_in_line : 0;
    trial->seconds *= batch->runner == RUNNER_WORKER ? 1 : 1 + model->executor_slowdown;
    batch->queued_seconds += in_line;
    batch->seconds += trial->seconds + in_line;
    model->clock_seconds[batch->runner] += trial->seconds + in_line;
    *(trial->seconds < 1e-4 ? &model->cheap_seconds : &model->dear_seconds) += trial->seconds;
}

static void run_stage(struct model *model, struct search *search)
{
    struct batch *batch = &model->shared->jobs->batch;
    for (size_t size = 1; size;) {
        const uint8_t *bytes = search_next(search, NULL, 0, &size);
        struct input input;
        if (size && !batch->ordered) {
            ARRAY_PUSH(model->queue, (struct packed_input){0});
            struct packed_input *kept = &model->queue.items[model->queue.count - 1];
            input_unpack(bytes, size, &input);
            kept->size = input_pack(&input, kept->bytes);
        }
        for (size_t used = 0; batch->done < batch->ordered; batch->done++) {
            used += input_unpack(bytes + used, size - used, &input);
            run(model, &input, &batch->trials[batch->done]);
        }
        batch->ordered = 0;
    }
}

static void run_search(struct model *model, uint64_t seed, uint64_t most_runs)
{
    int descriptor;
    model->shared = shared_memory_create(1, &descriptor, &(struct error){0});
    assert_non_null(model->shared);
    struct search *search = search_create(model->shared, model->shared->jobs, seed);
    ARRAY_PUSH(model->queue, (struct packed_input){0});
    for (size_t turn = 0; !model->found && model->runs < most_runs; turn++) {
        const struct packed_input *parent = &model->queue.items[turn % model->queue.count];
        search_begin_stage(search, parent->bytes, parent->size);
        run_stage(model, search);
    }
    search_destroy(search);
    free(model->queue.items);
    shared_memory_leave(model->shared);
    close(descriptor);
}

static bool nested(struct model *model, const int64_t *v)
{
    return EQUAL(v[0], 307211) && EQUAL(v[1] * 4 + 12, 491532) && EQUAL(v[2] - v[0], 77);
}

static bool remainders(struct model *model, const int64_t *v)
{
    return EQUAL(v[0] % 4801, 17) && ABOVE(v[0], 300000) && EQUAL(v[1] % 977, 500) &&
           EQUAL(v[2] % 10007, 9999);
}

static bool quotients(struct model *model, const int64_t *v)
{
    return EQUAL(v[0] / 88, 5003) && EQUAL(v[0] % 88, 87) && EQUAL((v[1] + 6) / 7, 100003);
}

// Each inner condition can only be met by breaking the outer one, and mending it.
static bool coupled(struct model *model, const int64_t *v)
{
    return EQUAL(v[0] + v[1], 712345) && EQUAL(v[0], 123457) && EQUAL(v[1] + 3 * v[2], 888888);
}

static bool square(struct model *model, const int64_t *v)
{
    return EQUAL(v[0] * v[0] + v[0], 31337LL * 31338) && EQUAL(MIN(v[1], v[2]), 98765);
}

// The rows share their comparisons, so the way to the last shows no new coverage once the first is solved.
static bool table(struct model *model, const int64_t *v)
{
    static const int64_t rows[][VALUES] = {{128, 307200, 76800}, {48, 400001, 111111}, {96, 123456, 205000}};
    for (uint32_t row = 0; row < COUNT_OF(rows); row++)
        if (trace(model, 100 + row, v[0], rows[row][0]) == ORDERING_EQUAL && EQUAL(v[1] + 1, rows[row][1]) &&
            EQUAL(v[2] + 1, rows[row][2]))
            return row == 2;
    return false;
}

static bool never(struct model *model, const int64_t *v)
{
    return ABOVE(v[0], MOST);
}

static bool fails_once_large_enough(struct model *model, const int64_t *v)
{
    model->trial->outcome = v[0] < 1000 ? OUTCOME_DISCARDED : OUTCOME_FINDING;
    return v[0] >= 1000;
}

// No comparison leads there.
static bool one_past_a_power(struct model *model, const int64_t *v)
{
    (void)model;
    return v[0] == (1 << 19) + 1;
}

TEST(needles_in_a_quintillion_inputs_are_found)
{
    bool (*const needles[])(struct model *, const int64_t *) = {nested,  remainders, quotients,
                                                                coupled, square,     table};
    for (size_t i = 0; i < COUNT_OF(needles); i++) {
        for (uint64_t seed = 0; seed < 5; seed++) {
            struct model model = {.fails = needles[i]};
            run_search(&model, seed, 50000);
            assert_true(model.found);
        }
    }
}

TEST(cheap_and_dear_inputs_both_get_their_share)
{
    struct model model = {.fails = never, .seconds_an_element = 1e-8};
    run_search(&model, 1, 100000);
    const double dear_share = model.dear_seconds / (model.dear_seconds + model.cheap_seconds);
    assert_true(dear_share > 0.25 && dear_share < 0.55);
}

static bool slows_down(struct model *model, const int64_t *v)
{
    model->seconds_a_run = model->runs < 1000 ? 0 : 1e-3;
    model->large_runs += model->runs >= 50000 && v[0] > 1000;
    return false;
}

TEST(a_machine_that_slows_down_does_not_leave_only_tiny_inputs)
{
    struct model model = {.fails = slows_down};
    run_search(&model, 1, 60000);
    assert_true(model.large_runs > 1000);
}

TEST(a_dear_boundary_is_tried_while_few_such_runs_are_affordable)
{
    for (uint64_t seed = 0; seed < 5; seed++) {
        struct model model = {.fails = one_past_a_power, .seconds_an_element = 1e-7};
        run_search(&model, seed, 100000);
        assert_true(model.found);
        assert_true(model.dear_seconds + model.cheap_seconds < 1);
    }
}

TEST(slow_discards_do_not_stall_the_search)
{
    struct model model = {.fails = fails_once_large_enough, .seconds_a_run = 1e-3};
    run_search(&model, 1, 5000);
    assert_true(model.found);
}

// As in Python code, no comparison is seen.
static bool one_operator_fails(struct model *model, const int64_t *v)
{
    (void)model;
    return v[0] == 19 && v[1] > 1 && v[2] > 1;
}

TEST(values_that_only_a_mutant_draws_are_varied_too)
{
    enum { SEEDS = 20 };
    uint64_t runs = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct model model = {.fails = one_operator_fails, .seconds_a_run = 5e-3, .has_operators = true};
        run_search(&model, seed, 100000);
        runs += model.runs;
    }
    assert_in_range(runs / SEEDS, 1, 2000);
}

// One of them raises an exception at once.
static bool operators_differ_in_cost(struct model *model, const int64_t *v)
{
    model->operator_runs[v[0]]++;
    model->seconds_a_run = v[0] == 7 ? 1e-4 : 1e-3 * (double)(1 + v[0] % 10);
    model->trial->outcome = v[0] == 7 ? OUTCOME_FINDING : OUTCOME_PASS;
    return false;
}

TEST(a_quick_choice_does_not_starve_the_others)
{
    enum { RUNS = 20000 };
    struct model model = {.fails = operators_differ_in_cost, .has_operators = true};
    run_search(&model, 1, RUNS);
    for (size_t i = 0; i < OPERATORS; i++)
        assert_in_range(model.operator_runs[i], RUNS / OPERATORS / 5, RUNS);
}

static double stand_in_share(struct model model, uint64_t runs)
{
    run_search(&model, 1, runs);
    return model.clock_seconds[RUNNER_STAND_IN] /
           (model.clock_seconds[RUNNER_WORKER] + model.clock_seconds[RUNNER_STAND_IN]);
}

TEST(the_executor_stands_in_only_for_a_busy_and_slower_gpu)
{
    assert_true(stand_in_share((struct model){.fails = never}, 50000) == 0);
    const double faster = stand_in_share((struct model){.fails = never, .seconds_in_line = 1e-4}, 300000);
    assert_true(faster > 0.5 && faster < 0.8);
    const double slower = stand_in_share(
        (struct model){.fails = never, .seconds_in_line = 1e-3, .executor_slowdown = 1000}, 50000);
    assert_true(slower > 0 && slower < 0.15);
}

static bool large_and_on_gpu(struct model *model, const int64_t *v)
{
    return v[0] > MOST / 2 && model->shared->jobs->batch.runner == RUNNER_WORKER;
}

TEST(waiting_for_a_busy_gpu_pays_for_its_dear_inputs)
{
    for (uint64_t seed = 0; seed < 5; seed++) {
        struct model model = {.fails = large_and_on_gpu, .seconds_an_element = 1e-7, .seconds_in_line = 5e-3};
        run_search(&model, seed, 1000000);
        assert_true(model.found);
        assert_true(model.clock_seconds[RUNNER_WORKER] < 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(needles_in_a_quintillion_inputs_are_found),
        cmocka_unit_test(cheap_and_dear_inputs_both_get_their_share),
        cmocka_unit_test(a_machine_that_slows_down_does_not_leave_only_tiny_inputs),
        cmocka_unit_test(a_dear_boundary_is_tried_while_few_such_runs_are_affordable),
        cmocka_unit_test(slow_discards_do_not_stall_the_search),
        cmocka_unit_test(values_that_only_a_mutant_draws_are_varied_too),
        cmocka_unit_test(a_quick_choice_does_not_starve_the_others),
        cmocka_unit_test(the_executor_stands_in_only_for_a_busy_and_slower_gpu),
        cmocka_unit_test(waiting_for_a_busy_gpu_pays_for_its_dear_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
