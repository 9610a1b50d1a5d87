#include "pool.cuh"

#include <lanefuzz.h>

// The first piece is rounded down where it should be rounded up, and the neighbour is overwritten afterwards.
LF_TARGET(workspace)
{
    const int n = static_cast<int>(lf_size("n", 1, 200));
    int *out = lf_inout(int, "out", n);
    pool pieces = {lf_scratch(int, "workspace", 2 * n)};
    int *first = pieces.take(n > 20 ? n / 2 * 2 : n), *second = pieces.take(n);
    fill<<<1, n>>>(first, 0, 0);
    fill<<<1, n>>>(second, 0, 0);
    add<<<1, n>>>(second, out);
    for (int i = 0; i < n; i++)
        lf_host(out)[i] = static_cast<int>(static_cast<unsigned>(lf_host(out)[i]) + i);
}
