// docs/comparing.md states the bound that this file applies.
#include "oracle/rounding.h"

#include "base/memory.h"
#include "base/text.h"
#include "oracle/mismatch.h"

#include <float.h>

enum {
    MARGIN = 2, // on each spread

    // Each round explains a correct scalar three times in four, at the least. A result that rounding took
    // across a threshold comes back only every other time, so a few misses in a large buffer get more rounds.
    ROUNDS = 16,
    ROUNDS_FOR_STRAYS = 48,
    STRAY_SHARE = 256,
    INPUT_ROUNDS = 8,
    FAILED_ROUNDS = 3,
};

// A scalar that is off by more than a few roundings, and the farthest that it has moved under each
// perturbation.
struct miss {
    size_t index;
    double kernels;   // with noise in float and double arithmetic
    double narrow;    // with noise in half and bfloat16 arithmetic too
    double host_mode; // these two are the reference's
    double inputs;
    bool changed_class; // noise took it from finite to infinite or NaN, or back
};

struct measurement {
    const struct rounding_test *test;
    struct comparison *comparison;
    double *allowances;
    ARRAY(struct miss) misses; // those not yet explained

    struct sample baseline; // a run without perturbation, which all movement is measured from
    bool is_estimate;       // the executor did not show what the kernels' rounding costs
    bool has_moved_inputs;
    int digits;              // of the coarsest arithmetic that is excused without limit
    int narrow_digits;       // of the coarsest that is excused at all
    double nearby_floor;     // the largest on moved inputs, if the tolerance is a floor
    size_t longest;          // buffer, so no sum has more terms
    double largest;          // of the inputs and the wanted results
    double usual_size;       // the largest wanted result, on any data
    double root_mean_square; // of the wanted results
    struct tolerance quick;  // the default one, with the buffer's root mean square worked into `abs`

    // For the warning: the largest error of its kind.
    struct note {
        struct miss miss;
        double error, bound;
    } explained, unexplained;
};

bool rounding_applies(const struct comparison *comparison)
{
    return !comparison->is_input && (!comparison->tolerance_is_given || comparison->has_large_inputs) &&
           comparison->scalar->id != LF_BYTES;
}

static double got_at(const struct measurement *m, size_t index)
{
    return scalar_at(m->comparison->scalar, m->comparison->got, index);
}

static double want_at(const struct measurement *m, size_t index)
{
    return scalar_at(m->comparison->scalar, m->comparison->want, index);
}

static double size_at(const struct measurement *m, size_t index)
{
    const double want = want_at(m, index);
    return isfinite(want) ? fabs(want) : 0;
}

static double distance(double a, double b)
{
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isfinite(a) && isfinite(b) ? fabs(a - b) : INFINITY;
}

// Integers beyond 2^53 can differ where their doubles do not.
static double error_at(const struct measurement *m, size_t index)
{
    return MAX(distance(got_at(m, index), want_at(m, index)), DBL_TRUE_MIN);
}

static double quick_tolerance_at(const struct measurement *m, size_t index)
{
    return m->quick.abs + m->quick.rel * size_at(m, index);
}

static bool is_narrow(const struct measurement *m)
{
    return scalar_is_floating(m->comparison->scalar) && m->comparison->scalar->digits < FLT_MANT_DIG;
}

static int input_digits(const struct measurement *m)
{
    return is_narrow(m) ? m->comparison->scalar->digits : m->digits;
}

// ---- The bound ----

// A reference also jumps, at a tie or in rint(), and that is no rounding error. So its movement counts only
// up to what the longest sum of the largest numbers could lose.
static double reference_spread(const struct measurement *m, const struct miss *miss)
{
    const double share = m->comparison->scalar->tolerance + ldexp((double)m->longest, 1 - m->digits);
    return MIN(MAX(miss->host_mode, miss->inputs), share * m->largest);
}

// From the lengths of the buffers. Errors on random data mostly cancel, while on regular data they can all
// fall the same way.
static double estimate_kernel_spread(const struct measurement *m, const struct miss *miss)
{
    if (!scalar_is_floating(m->comparison->scalar))
        return 0;
    const double longest = (double)m->longest, depth = m->test->has_random_data ? sqrt(longest) : longest;
    const double terms = m->has_moved_inputs
                             ? reference_spread(m, miss) / perturbation_input_step(input_digits(m))
                             : m->largest;
    const double size = size_at(m, miss->index) + terms;
    return MIN(ldexp(depth * size + longest / (double)m->comparison->count * terms, -m->digits), size / 8);
}

// Beside a pole, or at the edge of overflow, neither side has a digit that is right.
static bool has_no_digits(const struct measurement *m, const struct miss *miss)
{
    const double got = got_at(m, miss->index), reference = MAX(miss->host_mode, miss->inputs);
    return (miss->changed_class || m->is_estimate || miss->kernels > fabs(got) / 2) &&
           (isnan(got) || m->is_estimate ? isinf(reference) : reference > size_at(m, miss->index) / 2);
}

// How large the terms of a result are, by how far it moves with the inputs.
static double size_of_terms(const struct measurement *m, const struct miss *miss)
{
    return MAX(size_at(m, miss->index), miss->inputs / perturbation_input_step(input_digits(m)));
}

// A reference that has overflowed on its way is no judge of a finite result. And whether a sum overflows near
// the end of the type's range depends on its order.
static bool overflow_explains(const struct measurement *m, const struct miss *miss)
{
    if (!m->comparison->has_large_inputs)
        return false;
    const struct scalar *scalar = m->comparison->scalar;
    const double got = got_at(m, miss->index), most = m->digits == DBL_MANT_DIG ? DBL_MAX : FLT_MAX;
    if (isfinite(got) && (m->test->host_overflowed || got != 0))
        return m->test->host_overflowed;
    return MAX(size_of_terms(m, miss), m->largest) * (double)m->longest >= most ||
           (isinf(got) && size_at(m, miss->index) >= scalar->most * (1 - scalar->tolerance));
}

// An absolute tolerance of the target's was meant for terms of about 1.
static double scaled_tolerance(const struct measurement *m, const struct miss *miss)
{
    const struct comparison *comparison = m->comparison;
    const bool applies = comparison->tolerance_is_given && comparison->tolerance.abs > 0 &&
                         scalar_is_floating(comparison->scalar);
    return applies ? comparison->tolerance.abs * MAX(size_of_terms(m, miss), m->root_mean_square) : 0;
}

static bool was_rounded(const struct measurement *m, const struct miss *miss)
{
    return m->is_estimate || miss->changed_class || miss->kernels + miss->narrow + miss->host_mode > 0;
}

// A GPU fuses, orders and approximates in ways of its own. The executor's own result gets the exact measure.
static double gpu_difference(const struct measurement *m, size_t index)
{
    if (m->test->ran_on_executor && !m->is_estimate)
        return 0;
    const double executors = scalar_at(m->comparison->scalar, m->baseline.got, index);
    return MIN(m->is_estimate ? INFINITY : distance(got_at(m, index), executors),
               quick_tolerance_at(m, index));
}

// On top of the comparison's tolerance. Half precision may cost what it would cost to round the inputs, or
// one factor of a product, and no more: a sum that is kept in it loses its result, and is wrong.
static double allowance_for(const struct measurement *m, const struct miss *miss)
{
    // An atomic sum flushes each denormal term to zero.
    const double flushed = m->digits == FLT_MANT_DIG ? (double)m->longest * FLT_MIN : 0;
    const double always = gpu_difference(m, miss->index) + scaled_tolerance(m, miss) + flushed;
    if (overflow_explains(m, miss) || (was_rounded(m, miss) && has_no_digits(m, miss)))
        return INFINITY;
    if (!was_rounded(m, miss))
        return always;
    const double kernels = m->is_estimate ? estimate_kernel_spread(m, miss) : miss->kernels;
    const double reference = reference_spread(m, miss);
    const double scaled_underflow = m->comparison->scalar->tiny * m->largest;
    const double excused = MAX(m->quick.abs, m->nearby_floor);
    const double narrow = MIN(miss->narrow, reference + excused / MARGIN + scaled_underflow);
    return always + MARGIN * (kernels + MAX(narrow, reference));
}

// A zero for a result that is negligible beside the usual ones, as from 1 + tanhf(-10). Noise does not show
// it, since the function returns its limit as a constant.
static bool has_saturated(const struct measurement *m, const struct miss *miss)
{
    const double tolerance = MIN(m->comparison->scalar->tolerance, scalar_of(LF_FLOAT)->tolerance);
    return got_at(m, miss->index) == 0 && m->baseline.kernels_inexact &&
           size_at(m, miss->index) <= tolerance / 100 * MIN(m->usual_size, 100);
}

// What rounding does not explain is only a warning while it is small, since an approximation may be meant.
static double approximation_allowance(const struct measurement *m, const struct miss *miss)
{
    const double size = size_at(m, miss->index);
    if (has_saturated(m, miss))
        return size;
    return was_rounded(m, miss) && !is_narrow(m) ? m->comparison->scalar->tolerance * size : 0;
}

static double bound_with(const struct measurement *m, size_t index, double allowance)
{
    return m->comparison->tolerance.abs + m->comparison->tolerance.rel * size_at(m, index) + allowance;
}

static void note_if_larger(struct note *note, const struct miss *miss, double error, double bound)
{
    if (error > note->error)
        *note = (struct note){*miss, error, bound};
}

static void drop_explained(struct measurement *m)
{
    size_t left = 0;
    for (size_t i = 0; i < m->misses.count; i++) {
        const struct miss miss = m->misses.items[i];
        m->allowances[miss.index] = allowance_for(m, &miss);
        const double error = error_at(m, miss.index),
                     bound = bound_with(m, miss.index, m->allowances[miss.index]);
        if (error > bound)
            m->misses.items[left++] = miss;
        else if (error > quick_tolerance_at(m, miss.index) && !overflow_explains(m, &miss))
            note_if_larger(&m->explained, &miss, error, bound);
    }
    m->misses.count = left;
}

// False if any is too large for that.
static bool allow_approximations(struct measurement *m)
{
    bool all = true;
    m->unexplained.error = 0;
    for (const struct miss *miss = m->misses.items; miss < m->misses.items + m->misses.count; miss++) {
        const double allowance = allowance_for(m, miss), error = error_at(m, miss->index);
        m->allowances[miss->index] = allowance + approximation_allowance(m, miss);
        all &= error <= bound_with(m, miss->index, m->allowances[miss->index]);
        if (!has_saturated(m, miss))
            note_if_larger(&m->unexplained, miss, error, bound_with(m, miss->index, allowance));
    }
    return all;
}

// ---- The runs ----

static void note_movement(const struct measurement *m, const struct perturbation *perturbation,
                          const struct sample *sample, struct miss *miss)
{
    const struct scalar *scalar = m->comparison->scalar;
    const double got = scalar_at(scalar, m->baseline.got, miss->index);
    const double want_move = distance(scalar_at(scalar, sample->want, miss->index),
                                      scalar_at(scalar, m->baseline.want, miss->index));
    if (perturbation->kind != PERTURB_KERNELS) {
        double *spread = perturbation->kind == PERTURB_INPUTS ? &miss->inputs : &miss->host_mode;
        *spread = MAX(*spread, want_move);
        return;
    }
    // A result that differs from run to run by itself would seem to move with the noise.
    if (m->test->ran_on_executor && distance(got, got_at(m, miss->index)) > 0)
        return;
    // What is wanted moves too, where it comes from kernels.
    const double move = distance(scalar_at(scalar, sample->got, miss->index), got) + want_move;
    double *spread = perturbation->digits < m->digits ? &miss->narrow : &miss->kernels;
    if (isinf(move))
        miss->changed_class = true;
    else
        *spread = MAX(*spread, move);
}

static bool take_sample(struct measurement *m, enum perturbation_kind kind, int digits, int round)
{
    const struct perturbation perturbation = {kind, digits, round, kind == PERTURB_INPUTS && is_narrow(m)};
    struct sample sample;
    if (m->misses.count == 0)
        return true;
    if (!m->test->rerun(m->test->context, &perturbation, !m->is_estimate, &sample))
        return false;
    // A floor holds the reference's own error, which may by luck be tiny on any one input.
    if (kind == PERTURB_INPUTS && m->comparison->tolerance_is_floor)
        m->nearby_floor = MAX(m->nearby_floor, sample.absolute_tolerance);
    const bool is_only_for_floor = kind == PERTURB_INPUTS && digits < input_digits(m);
    m->has_moved_inputs |= kind == PERTURB_INPUTS;
    for (size_t i = 0; !is_only_for_floor && i < m->misses.count; i++)
        note_movement(m, &perturbation, &sample, &m->misses.items[i]);
    drop_explained(m);
    return true;
}

// Integers that the host rounds come from rint() more often than from an error.
static void sample_reference(struct measurement *m, int round)
{
    if (!scalar_is_floating(m->comparison->scalar) || round < 0)
        return;
    if (round < HOST_MODES)
        take_sample(m, PERTURB_HOST_MODE, 0, round);
    if (round < INPUT_ROUNDS)
        take_sample(m, PERTURB_INPUTS, input_digits(m), round);
    if (round < INPUT_ROUNDS && m->narrow_digits < input_digits(m) && !m->is_estimate)
        take_sample(m, PERTURB_INPUTS, m->narrow_digits, round);
}

static int rounds_due(const struct measurement *m)
{
    return m->misses.count == 0                                    ? 0
           : m->misses.count <= m->comparison->count / STRAY_SHARE ? ROUNDS_FOR_STRAYS
                                                                   : ROUNDS;
}

// The kernels come first, as they are the likelier cause. False if too many runs with noise came to nothing.
static bool sample_on_executor(struct measurement *m)
{
    enum { HEAD_START = 2 };
    int failures = 0;
    for (int round = 0; round < rounds_due(m); round++) {
        if (m->baseline.kernels_inexact && !take_sample(m, PERTURB_KERNELS, m->digits, round) &&
            ++failures == FAILED_ROUNDS)
            return round >= ROUNDS;
        if (m->baseline.kernels_inexact && m->narrow_digits < m->digits && round < ROUNDS)
            take_sample(m, PERTURB_KERNELS, m->narrow_digits, round);
        sample_reference(m, round - HEAD_START);
    }
    return true;
}

static void sample_for_estimate(struct measurement *m)
{
    m->is_estimate = true;
    m->baseline = (struct sample){m->comparison->got, m->comparison->want, .kernels_inexact = true,
                                  .host_inexact = true};
    for (int round = 0; round < INPUT_ROUNDS; round++)
        sample_reference(m, round);
    drop_explained(m);
}

static bool only_zeros_are_left(const struct measurement *m)
{
    for (const struct miss *miss = m->misses.items; miss < m->misses.items + m->misses.count; miss++)
        if (got_at(m, miss->index) != 0 &&
            error_at(m, miss->index) > bound_with(m, miss->index, m->allowances[miss->index]))
            return false;
    return m->baseline.kernels_inexact && scalar_is_floating(m->comparison->scalar);
}

static bool passes_as_approximation(struct measurement *m)
{
    for (int round = 0; !allow_approximations(m); round++) {
        struct sample sample;
        if (round == ROUNDS || !only_zeros_are_left(m))
            return false;
        if (!m->test->rerun(m->test->context, &(struct perturbation){PERTURB_DATA, .seed = round}, false,
                            &sample))
            continue;
        struct comparison elsewhere = *m->comparison;
        elsewhere.want = sample.want;
        m->usual_size = fmax(m->usual_size, compare_largest(&elsewhere));
    }
    return true;
}

// ---- The whole measurement ----

// Float arithmetic is excused, unless the target has nothing but doubles to do with.
static void survey_buffers(struct measurement *m)
{
    bool has_doubles = false, has_coarser = false;
    int least_digits = DBL_MANT_DIG;
    m->usual_size = compare_largest(m->comparison);
    m->largest = fmax(m->usual_size, m->test->largest_inout);
    for (const struct comparison *other = m->test->all; other < m->test->all + m->test->count; other++) {
        m->longest = MAX(m->longest, MAX(other->count, other->whole_count));
        has_doubles |= other->scalar->id == LF_DOUBLE;
        has_coarser |= scalar_is_floating(other->scalar) && other->scalar->id != LF_DOUBLE;
        if (scalar_is_floating(other->scalar))
            least_digits = MIN(least_digits, other->scalar->digits);
        if (other->is_input)
            m->largest = fmax(m->largest, compare_largest(other));
    }
    m->digits = has_doubles && !has_coarser ? DBL_MANT_DIG : FLT_MANT_DIG;
    m->narrow_digits = m->comparison->tolerance_is_floor ? least_digits : input_digits(m);
}

static bool take_baseline(struct measurement *m, struct arena *arena)
{
    const struct comparison *comparison = m->comparison;
    struct sample *baseline = &m->baseline;
    const struct perturbation no_noise = {PERTURB_KERNELS, .digits = DBL_MANT_DIG + 1};
    if (m->test->spares_executor || !m->test->rerun(m->test->context, &no_noise, true, baseline))
        return false;
    baseline->got = arena_copy(arena, baseline->got, comparison->count, comparison->scalar->bytes);
    baseline->want = arena_copy(arena, baseline->want, comparison->count, comparison->scalar->bytes);
    return true;
}

static void find_misses(struct measurement *m, bool is_exact)
{
    struct comparison *comparison = m->comparison;
    const struct scalar *scalar = comparison->scalar;
    const double few_roundings = is_narrow(m) ? scalar->tolerance : ldexp(8, -scalar->digits);
    if (!comparison->tolerance_is_given && !comparison->tolerance_is_floor)
        comparison->tolerance = (struct tolerance){
            .abs = scalar->tiny, .rel = is_exact || !scalar_is_floating(scalar) ? 0 : few_roundings};
    double *errors = compare_errors(comparison);
    for (size_t i = 0; i < comparison->count; i++)
        if (errors[i] > 0)
            ARRAY_PUSH(m->misses, (struct miss){.index = i});
    free(errors);
}

static void describe_size(const struct measurement *m, const struct note *note, struct finding *warning)
{
    const double size = size_at(m, note->miss.index);
    TEXT_SET(warning->buffer, "%s", m->comparison->name);
    TEXT_SET(warning->headline, "\"%s\" is off by up to %.2g", m->comparison->name, note->error);
    if (note->error < size)
        TEXT_APPEND(warning->headline, " (%.2g of the value)", note->error / size);
    mismatch_note_scalar(m->comparison, "worst", note->miss.index, warning);
}

static const char *name_cause(const struct measurement *m, const struct miss *miss)
{
    const double reference = reference_spread(m, miss);
    if (gpu_difference(m, miss->index) > MARGIN * MAX(miss->kernels, MAX(miss->narrow, reference)))
        return "the GPU's own order of operations";
    if (miss->kernels >= MAX(miss->narrow, reference))
        return "rounding in the kernels";
    if (miss->narrow >= reference)
        return "rounding to half precision in the kernels";
    return miss->host_mode >= miss->inputs ? "rounding in the reference" : "rounding the inputs";
}

static void describe(const struct measurement *m, struct finding *warning)
{
    const struct note *note = m->unexplained.error > 0 ? &m->unexplained : &m->explained;
    if (note->error == 0 && m->is_estimate) {
        *warning = (struct finding){.kind = KIND_UNCHECKED};
        TEXT_SET(warning->buffer, "%s", m->comparison->name);
        TEXT_SET(warning->headline,
                 "\"%s\" is within the default tolerance, and its rounding could not be measured",
                 m->comparison->name);
    }
    if (note->error == 0)
        return;
    warning->kind = m->is_estimate ? KIND_UNCHECKED : KIND_IMPRECISE;
    describe_size(m, note, warning);
    if (m->is_estimate) {
        TEXT_APPEND(warning->headline, ", and whether rounding explains that could not be measured");
        finding_add_note(warning, "the executor could not run the kernels in time, or at all");
    } else if (note == &m->unexplained) {
        TEXT_APPEND(warning->headline, ", where rounding explains only %.2g", note->bound);
        finding_add_note(
            warning, "look for a wrong constant; if an approximation is meant, state it with lf_tolerance");
    } else {
        TEXT_APPEND(warning->headline, ", and %s explains up to %.2g", name_cause(m, &note->miss),
                    note->bound);
    }
}

bool rounding_measure(const struct rounding_test *test, struct comparison *comparison, struct arena *arena,
                      struct finding *warning)
{
    struct measurement m = {.test = test, .comparison = comparison};
    m.quick = compare_default_tolerance(comparison->scalar);
    m.root_mean_square = compare_root_mean_square(comparison);
    m.quick.abs += m.quick.spread * m.root_mean_square;
    survey_buffers(&m);
    if (comparison->tolerance_is_floor)
        m.quick = comparison->tolerance = compare_settle_tolerance(comparison);
    const bool has_baseline = take_baseline(&m, arena);
    // A product of large powers of two overflows without being rounded, and only further runs show its size.
    const bool is_exact = has_baseline && !comparison->has_large_inputs && !comparison->tolerance_is_floor &&
                          !m.baseline.kernels_inexact && !m.baseline.host_inexact;
    comparison->allowances = NULL;
    find_misses(&m, is_exact);
    comparison->allowances = m.allowances = arena_allocate(arena, comparison->count, sizeof(double));

    if (has_baseline)
        drop_explained(&m);
    if (!has_baseline || (!is_exact && !sample_on_executor(&m)))
        sample_for_estimate(&m);
    const bool passes = passes_as_approximation(&m);
    comparison->bound = !scalar_is_floating(comparison->scalar) ? BOUND_DEFAULT
                        : is_exact                              ? BOUND_EXACT
                        : m.is_estimate                         ? BOUND_ESTIMATED
                                                                : BOUND_MEASURED;
    *warning = (struct finding){0};
    if (passes && !comparison->tolerance_is_given)
        describe(&m, warning);
    free(m.misses.items);
    return passes;
}
