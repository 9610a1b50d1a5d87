#include "harness/worker/leaks.h"
#include "unit.h"

#include <sys/mman.h>

enum { RUNS = 128, GROWTH = 400 << 20 };

static bool is_too_large_after_growth(struct leak_check *check, size_t bytes, double compile_seconds)
{
    assert_true(!bytes || mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED);
    bool is_too_large = false;
    for (int run = 0; run < RUNS; run++)
        is_too_large |= leaks_are_too_large(check, compile_seconds);
    return is_too_large;
}

TEST(growth_is_a_leak_unless_it_comes_with_new_code)
{
    struct leak_check check = {0};
    assert_false(is_too_large_after_growth(&check, 0, 1));
    assert_false(is_too_large_after_growth(&check, GROWTH, 2));
    assert_true(is_too_large_after_growth(&check, GROWTH, 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(growth_is_a_leak_unless_it_comes_with_new_code)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
