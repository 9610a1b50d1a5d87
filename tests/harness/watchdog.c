// The watchdog on host code.
#include "harness/sandbox/sandbox.h"
#include "unit.h"

#include <time.h>

static volatile int depth, deepest;
static volatile size_t measurements;

// Takes three of the watchdog's ticks, as it does with large buffers.
static size_t measure_slowly(void)
{
    if (++depth > deepest)
        deepest = depth;
    for (const clock_t start = clock(); depth == 1 && clock() - start < CLOCKS_PER_SEC * 15 / 100;)
        continue;
    depth--;
    return ++measurements;
}

static void work_until_measured(void)
{
    while (measurements == 0)
        continue;
}

TEST(a_slow_measurement_is_not_interrupted_by_the_next)
{
    assert_true(sandbox_start(NULL, &(struct error){0}));
    const struct patience patience = {.seconds = 0.05, .measure_work = measure_slowly};
    assert_int_equal(sandbox_call(work_until_measured, &patience)->kind, ENDED_BY_RETURN);
    assert_int_equal(deepest, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_slow_measurement_is_not_interrupted_by_the_next)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
