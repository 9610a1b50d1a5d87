// Bugs that need data of some shape.
#pragma once

#include "../kinds/kinds.h"

#include <algorithm>
#include <cassert>

template <class Index> __global__ void scatter(bool gathers, int n, const Index *to, const int *in, int *out)
{
    if (const int i = global_index(); i < n)
        out[gathers ? i : to[i]] = in[gathers ? to[i] : i];
}

// The two agree on any permutation that is its own inverse.
static void check_gather_for_scatter(bool bug)
{
    const int n = lf_size("n", 1, 512);
    const int64_t *order = lf_permutation(int64_t, "order", n);
    int *in = lf_input(int, "in", n), *out = lf_output(int, "out", n);
    scatter<<<blocks_for(n, 64), 64, 0, lf_stream()>>>(bug, n, order, in, out);
    for (int i = 0; i < n; i++)
        lf_host(out)[lf_host(order)[i]] = lf_host(in)[i];
}

// A scatter races unless its indices are distinct, and the bug takes them for sorted as well.
static void check_distinct_neighbours(bool bug)
{
    const int n = lf_size("n", 1, 256), slots = n + lf_size("spare", 0, 1000);
    const int *to = lf_indices(int, "to", n, 0, slots - 1, LF_DISTINCT);
    int *in = lf_input(int, "in", n), *out = lf_output(int, "out", bug ? lf_host(to)[n - 1] + 1 : slots);
    scatter<<<blocks_for(n, 64), 64, 0, lf_stream()>>>(false, n, to, in, out);
    for (int i = 0; i < n; i++)
        lf_host(out)[lf_host(to)[i]] = lf_host(in)[i];
}

__global__ void find_place(bool bug, int n, const short *keys, int *place)
{
    const int i = global_index();
    if (i >= n)
        return;
    int first = i;
    while (first > 0 && keys[first - 1] == keys[i] && !(bug && i - first == 3))
        first--;
    place[i] = first;
}

// Looks back over no more than three equal keys.
static void check_repeated_index(bool bug)
{
    const int n = lf_size("n", 1, 256);
    const short *keys = lf_indices(short, "keys", n, -30000, 30000, LF_SORTED);
    int *place = lf_output(int, "place", n);
    find_place<<<blocks_for(n, 64), 64, 0, lf_stream()>>>(bug, n, keys, place);
    for (int i = 0; i < n; i++)
        lf_host(place)[i] =
            (int)(std::lower_bound(lf_host(keys), lf_host(keys) + n, lf_host(keys)[i]) - lf_host(keys));
}

// A thread for each segment; without `columns`, its terms are in a row.
__global__ void segment_maximum(bool reads_first, int most, const int *offsets, const int *columns,
                                const int *x, int *out)
{
    const int start = offsets[threadIdx.x], end = min(offsets[threadIdx.x + 1], start + most);
    int best = reads_first ? x[start] : 0;
    for (int i = start; i < end; i++)
        best = max(best, x[columns ? columns[i] : i]);
    out[threadIdx.x] = best;
}

static void check_maxima(bool reads_first, int most, int segments, const int *offsets, const int *columns,
                         int count)
{
    int *x = lf_input(int, "x", count), *out = lf_output(int, "out", segments);
    segment_maximum<<<1, segments, 0, lf_stream()>>>(reads_first, most, offsets, columns, x, out);
    for (int s = 0; s < segments; s++) {
        lf_host(out)[s] = 0;
        for (int i = lf_host(offsets)[s]; i < lf_host(offsets)[s + 1]; i++)
            lf_host(out)[s] = std::max(lf_host(out)[s], lf_host(x)[columns ? lf_host(columns)[i] : i]);
    }
}

static void check_empty_segment(bool bug)
{
    const int segments = lf_size("segments", 1, 64), total = lf_size("total", 4 * segments, 1024);
    check_maxima(bug, total, segments, lf_offsets(int, "offsets", segments, total), nullptr, total);
}

// The rows hold eight nonzeros on average at most, and the kernel looks at 32.
static void check_long_row(bool bug)
{
    const int rows = lf_size("rows", 1, 64), cols = lf_size("cols", 8, 128);
    int *offsets, *columns;
    lf_csr(int, "matrix", rows, cols, lf_size("nonzeros", 0, 8 * rows), &offsets, &columns);
    check_maxima(false, bug ? 32 : cols, rows, offsets, columns, cols);
}

// The bug's bins have room for 64 of the distinct keys, where uniform data puts two into each.
__global__ void count_in_bins(bool bug, int n, const float *keys, int *counts)
{
    const int i = global_index();
    if (i < n && (i == 0 || keys[i] != keys[i - 1]))
        assert(atomicAdd(&counts[(int)(keys[i] * 255)], 1) < (bug ? 64 : n));
}

static void check_full_bin(bool bug)
{
    const int n = lf_size("n", 1, 512);
    const float *keys = lf_crowded(float, "keys", n, 0, 1);
    int *counts = lf_inout(int, "counts", 256);
    lf_fill(counts, 0, 0);
    count_in_bins<<<blocks_for(n, 64), 64, 0, lf_stream()>>>(bug, n, keys, counts);
    for (int i = 0; i < n; i++)
        lf_host(counts)[(int)(lf_host(keys)[i] * 255)] += i == 0 || lf_host(keys)[i] != lf_host(keys)[i - 1];
}
