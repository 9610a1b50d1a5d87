// The user's own code. Each kernel stores its result at `index`, which may be a bug.
#pragma once

#include "third_party/legacy.cuh"

__global__ void total(const int *data, int n, int *sum, int index)
{
    sum[index] = sum_by_fours(data, n);
}

__global__ void mark(int *data, int index)
{
    data[index] = 9;
}
