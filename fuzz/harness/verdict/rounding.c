// Tells rounding from error. A correct kernel gives the exact result for inputs that are slightly off, so a
// scalar may be off by as much as the reference moves when the inputs are nudged.
#include "base/memory.h"
#include "base/text.h"
#include "harness/verdict/baseline.h"

// In the order in which they most often settle the matter. Noise comes both ways in turn: see movement_apart.
static const struct perturbation perturbations[] = {
    {.kind = PERTURB_APART, .direction = 1, .seed = 1},
    {.kind = PERTURB_APART, .direction = -1, .seed = 1},
    {.kind = PERTURB_TOGETHER, .direction = 1},
    {.kind = PERTURB_ANYWHERE},
    {.kind = PERTURB_ANYWHERE, .direction = 1},
    {.kind = PERTURB_ANYWHERE, .direction = -1},
    {.kind = PERTURB_TOGETHER, .direction = -1},
    {.kind = PERTURB_BY_VALUE, .direction = 1, .seed = 2},
    {.kind = PERTURB_BY_VALUE, .direction = -1, .seed = 2},
    {.kind = PERTURB_APART, .direction = 1, .seed = 3},
    {.kind = PERTURB_APART, .direction = -1, .seed = 3},
    {.kind = PERTURB_APART, .direction = 1, .seed = 4},
    {.kind = PERTURB_APART, .direction = -1, .seed = 4},
};

enum { NOISE_MARGIN = 2, USUAL_SIZE_SHARES = 100, USUAL_SIZE_LIMIT = 100 };

// A kernel that scatters by more than this share is wrong, whatever the cause.
static const double SCATTER_LIMIT = 0.025;

// Of a buffer that misses its default tolerance. The arrays have a number for each scalar.
struct leeway {
    double *allowances;
    double *first_half; // how far the first of a pair of nudges moved it
    bool is_smooth;     // one of them has a gentle slope, so they are more than rounding errors
};

static bool all_pass(const struct baseline *baseline)
{
    for (size_t i = 0; i < baseline->count; i++)
        if (!compare_passes(&baseline->comparisons[i]))
            return false;
    return true;
}

static bool has_random_data(const struct baseline *baseline)
{
    return baseline->plan.request->input.conditions.pattern == PATTERN_RANDOM;
}

// No sum is longer than the longest buffer. Errors on random data mostly cancel, while on regular data they
// can all fall the same way.
static double depth_of_sums(const struct baseline *baseline)
{
    size_t longest = 0;
    for (size_t i = 0; i < baseline->count; i++)
        longest = MAX(longest, baseline->comparisons[i].count);
    return has_random_data(baseline) ? sqrt((double)longest) : (double)longest;
}

// Of a sum that is kept in the output's type. The limit for random data keeps half and bfloat16 worth
// comparing.
static double drift_of(const struct baseline *baseline, const struct scalar *scalar)
{
    const double drift = depth_of_sums(baseline) * scalar->rounding;
    return fmin(drift, has_random_data(baseline) ? 0.008 : MAX_DRIFT);
}

// This nudge breaks ties, so a jump proves nothing. What counts is a slope, which moves both ways.
static double movement_apart(const struct perturbation *perturbation, double from, double movement,
                             size_t index, struct leeway *leeway)
{
    const double other = leeway->first_half[index];
    leeway->first_half[index] = perturbation->direction > 0 ? movement : 0;
    if (perturbation->direction > 0 || !isfinite(movement) || !isfinite(other) ||
        (movement < 0) == (other < 0))
        return 0;
    const double slope = MIN(fabs(movement), fabs(other));
    leeway->is_smooth |= slope < fabs(from) / 50 && fabs(movement + other) < slope / 10;
    return slope;
}

static double number_at(const struct comparison *comparison, const uint8_t *side, size_t index)
{
    double number;
    scalars_load(comparison->scalar, side + index * comparison->scalar->bytes, 1, &number);
    return number;
}

static void allow_for_movement(const struct perturbation *perturbation, const struct comparison *first,
                               const uint8_t *before, const uint8_t *after, struct leeway *leeway)
{
    for (size_t i = 0; i < first->count; i++) {
        const double from = number_at(first, before, i), to = number_at(first, after, i);
        // At the edge of overflow, or of a function's domain, any answer will do.
        double movement = isfinite(from) && isfinite(to) ? to - from : INFINITY;
        if (from == to || (isnan(from) && isnan(to)))
            movement = 0;
        if (perturbation->kind == PERTURB_APART)
            movement = movement_apart(perturbation, from, movement, i, leeway);
        const double allowance = fabs(movement) * (perturbation->kind == PERTURB_TOGETHER ? 1 : NOISE_MARGIN);
        leeway->allowances[i] = MAX(leeway->allowances[i], allowance);
    }
}

// An unstable formula, such as a variance in one pass, rounds by more than any nudge moves the reference. Its
// error jumps about under nudges, while that of a bug stays as it was.
static void allow_for_scatter(const struct comparison *first, const struct comparison *perturbed,
                              const struct leeway *leeway)
{
    const double size = compare_root_mean_square(first);
    for (size_t i = 0; i < first->count; i++) {
        const double want = number_at(first, first->want, i), error = number_at(first, first->got, i) - want;
        const double scatter =
            fabs(number_at(perturbed, perturbed->got, i) - number_at(perturbed, perturbed->want, i) - error);
        if (isfinite(scatter))
            leeway->allowances[i] = fmax(leeway->allowances[i],
                                         fmin(NOISE_MARGIN * scatter, SCATTER_LIMIT * (fabs(want) + size)));
    }
}

// Of the latest rerun.
static double size_of_inputs(const struct baseline *baseline)
{
    double size = 0;
    for (size_t i = 0; i < baseline->count; i++) {
        const struct comparison *input = baseline_counterpart(&baseline->comparisons[i]);
        if (input && input->is_input && scalar_is_floating(input->scalar))
            size = fmax(size, compare_root_mean_square(input));
    }
    return size;
}

// A formula such as log(1 + exp(x)) keeps the errors of its usual results, even where all of them happen to
// be tiny. One such as log(exp(x)) - x has no size of its own, and keeps those of its inputs. The limit keeps
// a pole from excusing everything.
static void allow_for_usual_size(const struct baseline *baseline, struct comparison *first,
                                 const struct comparison *elsewhere, const struct leeway *leeway)
{
    const double size =
        fmax(compare_root_mean_square(elsewhere), leeway->is_smooth ? 0 : size_of_inputs(baseline));
    const double share = first->scalar->tolerance / USUAL_SIZE_SHARES +
                         perturbation_drift(depth_of_sums(baseline), first->scalar);
    first->tolerance.abs = MAX(first->tolerance.abs, MIN(size, USUAL_SIZE_LIMIT) * share);
}

static void try_perturbation(struct baseline *baseline, const struct perturbation *perturbation,
                             struct leeway *leeways)
{
    struct plan plan = baseline->plan;
    plan.full_checks = false;
    plan.perturbation = *perturbation;
    plan.perturbation.depth = depth_of_sums(baseline);
    if (!baseline_rerun(baseline, &plan))
        return;
    for (size_t i = 0; i < baseline->count; i++) {
        struct comparison *first = &baseline->comparisons[i];
        const struct comparison *perturbed = baseline_counterpart(first);
        if (!leeways[i].allowances || !perturbed)
            continue;
        // Without a reference, the kernels themselves show how sensitive they are.
        const uint8_t *before = baseline->has_no_reference ? first->got : first->want;
        if (perturbation->kind == PERTURB_ANYWHERE)
            allow_for_usual_size(baseline, first, perturbed, &leeways[i]);
        else
            allow_for_movement(perturbation, first, before, perturbed->want, &leeways[i]);
        if (perturbation->kind != PERTURB_ANYWHERE && !baseline->has_no_reference)
            allow_for_scatter(first, perturbed, &leeways[i]);
    }
}

static void pass_as_imprecise(struct verdict *verdict)
{
    struct finding *finding = &verdict->finding;
    finding->kind = KIND_IMPRECISE;
    TEXT_SET(finding->headline, "\"%s\" misses the default tolerance, but by no more than rounding explains",
             finding->buffer);
    verdict_warn(verdict, finding);
    finding->kind = KIND_NONE;
    verdict->outcome = OUTCOME_PASS;
}

// To each buffer that misses its default tolerance. False if there is none.
static bool grant_leeway(struct baseline *baseline, struct leeway *leeways)
{
    bool any = false;
    for (size_t i = 0; i < baseline->count; i++) {
        struct comparison *comparison = &baseline->comparisons[i];
        if (comparison->is_exact || comparison->tolerance_is_given || compare_passes(comparison))
            continue;
        const double drift = drift_of(baseline, comparison->scalar);
        comparison->tolerance.rel += drift;
        comparison->tolerance.spread += drift;
        comparison->tolerance.abs *= depth_of_sums(baseline);
        leeways[i].allowances = arena_allocate(&baseline->arena, comparison->count, sizeof(double));
        leeways[i].first_half = arena_allocate(&baseline->arena, comparison->count, sizeof(double));
        comparison->allowances = leeways[i].allowances;
        any = true;
    }
    return any;
}

void ask_about_rounding(struct baseline *baseline)
{
    struct leeway leeways[MAX_BUFFERS] = {0};
    if (!grant_leeway(baseline, leeways))
        return;
    for (size_t i = 0; i < COUNT_OF(perturbations) && !all_pass(baseline); i++)
        try_perturbation(baseline, &perturbations[i], leeways);
    if (all_pass(baseline))
        pass_as_imprecise(baseline->verdict);
}
