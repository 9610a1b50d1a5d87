#include "oracle/compare.h"

#include "base/memory.h"

#include <float.h>
#include <stdatomic.h>

struct tolerance compare_default_tolerance(const struct scalar *scalar)
{
    // With two bits to spare, few rounded results are whole by chance.
    return (struct tolerance){.abs = scalar->tiny,
                              .rel = scalar->tolerance,
                              .spread = scalar->tolerance,
                              .whole_limit = (double)(UINT64_C(1) << scalar->digits >> 2)};
}

bool compare_got_poison(const struct comparison *comparison, size_t index)
{
    const uint8_t *at = comparison->got + index * comparison->scalar->bytes;
    return comparison->has_poison && scalar_is_filled_with(comparison->scalar, at, comparison->got_poison);
}

bool compare_wants_poison(const struct comparison *comparison, size_t index)
{
    const uint8_t *at = comparison->want + index * comparison->scalar->bytes;
    return comparison->has_poison && scalar_is_filled_with(comparison->scalar, at, comparison->want_poison);
}

static void load(const struct comparison *comparison, const uint8_t *side, size_t first, size_t count,
                 double *to)
{
    scalars_load(comparison->scalar, side + first * comparison->scalar->bytes, count, to);
}

// The number that the reference's side holds where it is unwritten; NaN, which equals nothing, if none.
static double wanted_poison(const struct comparison *comparison)
{
    uint8_t bytes[sizeof(double)];
    double number = NAN;
    memset(bytes, comparison->want_poison, sizeof bytes);
    if (comparison->has_poison)
        scalars_load(comparison->scalar, bytes, 1, &number);
    return number;
}

double compare_root_mean_square(const struct comparison *comparison)
{
    const double poison = wanted_poison(comparison);
    double mean = 0, counted = 0, want[SCALAR_BLOCK];
    for (size_t first = 0; first < comparison->count; first += SCALAR_BLOCK) {
        const size_t count = MIN(comparison->count - first, SCALAR_BLOCK);
        load(comparison, comparison->want, first, count, want);
        for (size_t i = 0; i < count; i++) {
            const bool counts = want[i] != poison && want[i] * want[i] <= DBL_MAX;
            mean += counts ? want[i] * want[i] / (double)comparison->count : 0;
            counted += counts;
        }
    }
    return counted > 0 ? sqrt(mean) * sqrt((double)comparison->count / counted) : 0;
}

double compare_largest(const struct comparison *comparison)
{
    const double poison = wanted_poison(comparison);
    double largest = 0, want[SCALAR_BLOCK];
    for (size_t first = 0; first < comparison->count; first += SCALAR_BLOCK) {
        const size_t count = MIN(comparison->count - first, SCALAR_BLOCK);
        load(comparison, comparison->want, first, count, want);
        for (size_t i = 0; i < count; i++)
            largest = want[i] != poison && isfinite(want[i]) ? MAX(largest, fabs(want[i])) : largest;
    }
    return largest;
}

static double absolute_tolerance(const struct comparison *comparison)
{
    const struct tolerance *tolerance = &comparison->tolerance;
    return tolerance->abs +
           (tolerance->spread > 0 ? tolerance->spread * compare_root_mean_square(comparison) : 0);
}

struct tolerance compare_settle_tolerance(const struct comparison *comparison)
{
    return (struct tolerance){.abs = absolute_tolerance(comparison), .rel = comparison->tolerance.rel};
}

static double tolerance_at(const struct comparison *comparison, size_t index, double absolute, double want)
{
    const double allowance = comparison->allowances ? comparison->allowances[index] : 0;
    return absolute + allowance + (isfinite(want) ? comparison->tolerance.rel * fabs(want) : 0);
}

double compare_tolerance_at(const struct comparison *comparison, size_t index)
{
    double want;
    load(comparison, comparison->want, index, 1, &want);
    return tolerance_at(comparison, index, absolute_tolerance(comparison), want);
}

static inline bool are_other_whole_numbers(double got, double want, double limit)
{
    return (got != want) & (fabs(want) < limit) & (got == rint(got)) & (want == rint(want));
}

// Errs on the side of false: whatever is not finite is left to error_at.
VECTORIZED static bool all_are_close(const double *got, const double *want, size_t count, double absolute,
                                     struct tolerance tolerance)
{
    int64_t far = 0;
    for (size_t i = 0; i < count; i++)
        far |= !(fabs(got[i] - want[i]) - tolerance.rel * fabs(want[i]) <= absolute) |
               are_other_whole_numbers(got[i], want[i], tolerance.whole_limit);
    return !far;
}

// One look at the buffer. The root mean square costs a pass over all of it, and few looks need it: nearly
// always, what is not identical is close enough without.
struct look {
    const struct comparison *comparison;
    _Atomic double absolute; // negative until worked out
    double *errors;          // NULL to stop at the first miss
    atomic_bool missed;
};

static double error_at(struct look *look, size_t index, double got, double want)
{
    const struct comparison *comparison = look->comparison;
    const size_t bytes = comparison->scalar->bytes;
    if (memcmp(comparison->got + index * bytes, comparison->want + index * bytes, bytes) == 0 ||
        (compare_got_poison(comparison, index) && compare_wants_poison(comparison, index)) ||
        (comparison->has_large_inputs && !isfinite(want)))
        return 0;
    const double error = isfinite(got) && isfinite(want) ? fabs(got - want) : INFINITY;
    if (comparison->is_exact)
        return comparison->allowances && MAX(error, 1) <= comparison->allowances[index] ? 0
                                                                                        : MAX(error, DBL_MIN);
    if (got == want || (isnan(got) && isnan(want)))
        return 0;
    if (are_other_whole_numbers(got, want, comparison->tolerance.whole_limit))
        return error;
    if (look->absolute < 0)
        look->absolute = absolute_tolerance(comparison);
    return error <= tolerance_at(comparison, index, look->absolute, want) ? 0 : error;
}

static void look_at_block(struct look *look, size_t first, size_t count)
{
    const struct comparison *comparison = look->comparison;
    const size_t bytes = comparison->scalar->bytes;
    if (memcmp(comparison->got + first * bytes, comparison->want + first * bytes, count * bytes) == 0)
        return;
    double got[SCALAR_BLOCK], want[SCALAR_BLOCK];
    load(comparison, comparison->got, first, count, got);
    load(comparison, comparison->want, first, count, want);
    const double absolute = MAX(look->absolute, comparison->tolerance.abs);
    if (!comparison->is_exact && all_are_close(got, want, count, absolute, comparison->tolerance))
        return;
    for (size_t i = 0; i < count; i++) {
        const double error = error_at(look, first + i, got[i], want[i]);
        if (look->errors) {
            look->errors[first + i] = error;
        } else if (error > 0) {
            look->missed = true;
            return;
        }
    }
}

static void look_at_part(void *context, size_t first, size_t end)
{
    struct look *look = context;
    for (; first < end && !look->missed; first += SCALAR_BLOCK)
        look_at_block(look, first, MIN(end - first, SCALAR_BLOCK));
}

bool compare_is_identical(const struct comparison *comparison)
{
    enum { MOST_SCALARS = 1 << 20 };
    return comparison->count < MOST_SCALARS &&
           memcmp(comparison->got, comparison->want, comparison->count * comparison->scalar->bytes) == 0;
}

bool compare_passes(const struct comparison *comparison)
{
    struct look look = {.comparison = comparison, .absolute = -1};
    scalars_share_out(comparison->count, look_at_part, &look);
    return !look.missed;
}

double *compare_errors(const struct comparison *comparison)
{
    struct look look = {.comparison = comparison, .absolute = -1};
    look.errors = memory_allocate(comparison->count, sizeof(double));
    scalars_share_out(comparison->count, look_at_part, &look);
    return look.errors;
}

// By value, lane by lane, with NaN last.
static int order_elements(const void *left, const void *right, void *context)
{
    const struct comparison *comparison = context;
    for (size_t lane = 0; lane < comparison->lanes; lane++) {
        double a, b;
        load(comparison, left, lane, 1, &a);
        load(comparison, right, lane, 1, &b);
        const int order = isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
        if (order)
            return order;
    }
    return memcmp(left, right, comparison->lanes * comparison->scalar->bytes);
}

static bool is_filled_with(const uint8_t *element, size_t bytes, uint8_t byte)
{
    return element[0] == byte && memcmp(element, element + 1, bytes - 1) == 0;
}

static size_t count_filled(const uint8_t *side, size_t elements, size_t bytes, uint8_t byte)
{
    size_t count = 0;
    for (size_t i = 0; i < elements; i++)
        count += is_filled_with(side + i * bytes, bytes, byte);
    return count;
}

// Sorts all but `unwritten` elements of poison, which go to the end.
static void sort_side(const struct comparison *comparison, uint8_t *side, size_t elements, size_t unwritten,
                      uint8_t poison)
{
    const size_t bytes = comparison->lanes * comparison->scalar->bytes;
    size_t kept = 0;
    for (size_t i = 0; i < elements; i++)
        if (i - kept == unwritten || !is_filled_with(side + i * bytes, bytes, poison))
            memmove(side + kept++ * bytes, side + i * bytes, bytes);
    memset(side + kept * bytes, poison, (elements - kept) * bytes);
    qsort_r(side, kept, bytes, order_elements, (void *)comparison);
}

void compare_sort(const struct comparison *comparison, uint8_t *got, uint8_t *want, size_t elements)
{
    const size_t bytes = comparison->lanes * comparison->scalar->bytes;
    size_t unwritten = 0;
    if (comparison->has_poison) {
        // As many as the device also holds are real values that happen to look like the host's poison.
        const size_t wanted = count_filled(want, elements, bytes, comparison->want_poison);
        unwritten = wanted - MIN(wanted, count_filled(got, elements, bytes, comparison->want_poison));
    }
    sort_side(comparison, got, elements, unwritten, comparison->got_poison);
    sort_side(comparison, want, elements, unwritten, comparison->want_poison);
}
