// A target that uses every public name of release 0.1.0's header. It is compiled as C, as C++ and as CUDA,
// and is named for LANGUAGE. Each value of "wrong" makes one call matter, so that the run fails.
#include <lanefuzz.h>

#define TARGET_NAMED(name) LF_TARGET(name)

TARGET_NAMED(LANGUAGE)
{
    int64_t (*const integer_draws[])(const char *, int64_t, int64_t) = {lf_int, lf_size, lf_pow2};
    int64_t (*const draw_multiple)(const char *, int64_t, int64_t, int64_t) = lf_multiple;
    double (*const draw_real)(const char *, double, double) = lf_real;
    dim3 (*const draw_block)(const char *, int) = lf_block;
    dim3 (*const draw_small_block)(const char *, int, int) = lf_block_up_to;
    dim3 (*const draw_grid)(const char *, dim3, int64_t, int64_t, int64_t) = lf_grid_over;
    void (*const fill)(const void *, long double, long double) = lf_fill;
    void (*const upload)(const void *) = lf_upload;
    void (*const tolerate)(const void *, double, double) = lf_tolerance;
    void (*const launch)(const char *, dim3, dim3, size_t, void **) = lf_launch;
    void (*const have_no_reference)(void) = lf_no_reference;

    const int64_t wrong = integer_draws[0]("wrong", 0, 5);
    const int64_t n = integer_draws[1]("n", 4, 4);
    const bool has_reference = integer_draws[2]("power", 1, 2) == 1;
    lf_assume(draw_multiple("multiple", 3, 9, 3) == 3);
    const double slack = fabs(draw_real("slack", 1, 1.5));
    dim3 block = draw_block("block", 1);
    const dim3 grid = draw_grid("grid", draw_small_block("small", 1, 32), 1, 1, 1);
    block.x = (unsigned)n;

    int *in = lf_input(int, "in", n), *out = lf_output(int, "out", n);
    int *both = lf_inout(int, "both", n), *between = lf_scratch(int, "between", n);
    fill(in, 7, 7);
    lf_host(in)[0] = 20;
    upload(in);

    void *first[] = {&in, &between}, *second[] = {&between, &out}, *third[] = {&both, &both};
    launch("increment", grid, block, 0, first);
    launch("increment", grid, block, 0, second);
    launch("increment", grid, block, 16, third);
    lf_check(lf_result(out)[0] == 22 && wrong != 1, "out[0] is %d", lf_result(out)[0]);
    if (!has_reference) {
        have_no_reference();
        return;
    }

    const int wanted[] = {9, 22, -1, wrong == 2 ? 8 : 9};
    memcpy(lf_host(out), wanted, sizeof wanted);
    if (wrong != 3)
        lf_unordered(out, 2);
    if (wrong != 4)
        lf_ignore(out + 2, 1);
    tolerate(both, 0, wrong == 5 ? 0 : slack);
    (void)lf_host(both);
}
