// How the user's nvcc flags are sorted.
#include "cli/build/flags.h"
#include "base/quote.h"
#include "unit.h"

#include <stdlib.h>

static struct arena arena;

#define SORT(local, ...) sort(local, (const char *[]){__VA_ARGS__, NULL})

static struct flags sort(int local_architecture, const char *const *words)
{
    struct words given = {0};
    words_add_all(&arena, &given, words);
    struct flags flags;
    assert_true(flags_sort(&arena, &given, local_architecture, &flags, &(struct error){0}));
    return flags;
}

static const char *joined(struct words words)
{
    return words.count ? words_adopt(&arena, quote_command(words.items)) : "";
}

TEST(one_architecture_is_chosen)
{
    assert_string_equal(SORT(0, "-DX").architecture, "80");
    assert_string_equal(SORT(75, "-DX").architecture, "75");
    assert_string_equal(SORT(120, "-arch=native").architecture, "120");
    assert_string_equal(SORT(100, "-DX").architecture, "100");
    assert_string_equal(SORT(120, "-arch=sm_90a", "-arch=sm_80", "-arch=sm_100f").architecture, "80");
    assert_string_equal(SORT(103, "-arch=sm_90a", "-arch=sm_80", "-arch=sm_100f").architecture, "100f");
    assert_string_equal(SORT(90, "-arch=sm_80", "-arch=sm_90a").architecture, "90a");
    assert_string_equal(SORT(0, "-arch", "sm_90a").architecture, "90a");
    assert_string_equal(SORT(0, "--gpu-architecture=compute_100").architecture, "100");
    assert_string_equal(SORT(86, "-gencode=arch=compute_90,code=sm_90", "-gencode",
                             "arch=compute_75,code=sm_75", "--generate-code", "arch=compute_80,code=sm_80")
                            .architecture,
                        "80");
}

TEST(each_flag_reaches_its_step)
{
    const struct flags flags =
        SORT(0, "-I", "include", "-lineinfo", "-Xptxas", "-O0", "-lfoo,cudart", "-L/opt", "old.a",
             "-Xcompiler=-fopenmp", "-ccbin", "g++-12", "-code=sm_80");
    assert_string_equal(joined(flags.compile), "-I include -Xptxas -O0 -Xcompiler -fopenmp");
    assert_string_equal(joined(flags.link), "-l foo -L /opt old.a -Xcompiler -fopenmp");
    assert_string_equal(joined(flags.host), "-ccbin g++-12");
    assert_string_equal(joined(flags.libraries), "foo old.a");
    assert_false(flags.optimization_given);
    assert_true(SORT(0, "-O3").optimization_given);
    assert_true(SORT(0, "-rdc", "true").relocatable);
    assert_false(SORT(0, "-rdc=false").relocatable);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_architecture_is_chosen),
        cmocka_unit_test(each_flag_reaches_its_step),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_release(&arena);
    return failures;
}
