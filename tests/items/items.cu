// Bugs that need an item or structured data. Each target accepts nothing, and `fixed` runs any of their fixed
// versions, and the kernels that are only correct.
#include "large.cuh"
#include "special.cuh"
#include "streams.cuh"
#include "structured.cuh"
#include "views.cuh"

#include <iterator>

// clang-format off
#define BUGS(X)                                                                                       \
    X(masked_softmax) X(log_sum_exp) X(relu_drops_nan) X(zero_sign) X(tiny_scale) X(endless_iteration) \
    X(naive_softmax) X(half_norm) X(float_length) X(sentinel) X(signed_bytes)                         \
    X(wide_copy) X(shared_phase) X(aligned_down) X(wrong_stream) X(unjoined_stream) X(early_readback) \
    X(gather_for_scatter) X(repeated_index) X(empty_segment) X(long_row) X(full_bin) X(distinct_neighbours)
// clang-format on

#define X(name)             \
    LF_TARGET(name)         \
    {                       \
        check_##name(true); \
    }
BUGS(X)
#undef X

LF_TARGET(fixed)
{
#define X(name) check_##name,
    static void (*const checks[])(bool) = {BUGS(X) check_cancelling_dot<float>,
                                           check_cancelling_dot<double>,
                                           check_mean,
                                           check_activations,
                                           check_coarse_reference,
                                           check_approximate_dot,
                                           check_atomic_sum,
                                           check_half_product};
#undef X
    checks[lf_int("which", 0, std::size(checks) - 1)](false);
}

LF_TARGET(accepts_first)
{
    lf_accept(LF_OFFSET_VIEWS | LF_SPECIAL_VALUES);
    check_wide_copy(true);
}

LF_TARGET(accepts_last)
{
    check_wide_copy(true);
    lf_accept(LF_OFFSET_VIEWS);
}

LF_TARGET(accepts_any_bits)
{
    lf_accept(lf_int("items", 0, 255));
}

// What an unaccepted NaN leaves in the launcher's state must not fail another input.
LF_TARGET(keeps_state)
{
    static bool has_seen_nan;
    const float *x = lf_input(float, "x", lf_size("n", 1, 64));
    has_seen_nan |= isnan(*lf_host(x));
    lf_check(!has_seen_nan, "the state is spoilt");
}

__global__ void set_one(int *element)
{
    *element = 1;
}

// Items must not make a buffer of 16 GiB cost more than the pages that are touched.
LF_TARGET(huge)
{
    const int64_t n = int64_t{1} << 32;
    int *data = lf_inout(int, "data", n);
    set_one<<<1, 1, 0, lf_stream()>>>(data + n - 1 - lf_int("bug", 0, 1));
    lf_host(data)[n - 1] = 1;
}

LF_TARGET(given_range)
{
    const int n = lf_size("n", 1, 64);
    float *x = lf_input(float, "x", n), *other = lf_input(float, "other", n);
    lf_fill(x, 2, 3);
    for (int i = 0; i < n; i++)
        lf_check(lf_host(x)[i] >= 2 && lf_host(x)[i] <= 3, "x[%d] has left its range", i);
    lf_check(!isnan(*lf_host(other)), "the other buffer has NaN");
}

LF_TARGET(misuses)
{
    int *offsets, *columns;
    switch (lf_int("which", 0, 4)) {
    case 0:
        lf_indices(int, "slots", 5, 0, 3, LF_DISTINCT);
        break;
    case 1:
        lf_permutation(uint8_t, "order", 257);
        break;
    case 2:
        lf_permutation(float, "order", 2);
        break;
    case 3:
        lf_offsets_within(int, "starts", 2, 9, 1, 4);
        break;
    default:
        lf_csr(int, "matrix", 2, 2, 5, &offsets, &columns);
    }
}
