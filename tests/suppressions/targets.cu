#include "own.cuh"

#include <lanefuzz.h>

// Its own bug needs a size that the known one strikes first.
LF_TARGET(sum)
{
    const int n = static_cast<int>(lf_size("n", 1, 40));
    const int *data = lf_input(int, "data", n);
    int *sum = lf_output(int, "sum", 1);
    total<<<1, 1>>>(data, n, sum, n == 23);
    unsigned wanted = 0;
    for (int i = 0; i < n; i++)
        wanted += lf_host(data)[i];
    *lf_host(sum) = static_cast<int>(wanted);
}

LF_TARGET(unwritten)
{
    const bool is_used = lf_int("used", 0, 1);
    int *scratch = lf_scratch(int, "scratch", 2), *result = lf_output(int, "result", 1);
    mark<<<1, 1>>>(result, 0);
    legacy_copy<<<1, 1>>>(scratch, is_used ? result : scratch + 1);
    *lf_host(result) = 9;
}
