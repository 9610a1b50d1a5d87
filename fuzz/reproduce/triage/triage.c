// The experiments of a triage.
#include "reproduce/triage/triage.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "case/fields.h"

#include <math.h>
#include <stdlib.h>

// Five runs are the fewest whose intervals can tell "always" from "never".
enum { DEFAULT_RUNS = 100, LEAST_RUNS = 5, SETTLING_RUNS = 20, DEFAULT_SECONDS = 20 };

static const double hint_of_a_difference = 0.3;

enum history { HISTORY_OF_CASE, HISTORY_NONE, HISTORY_ITSELF, HISTORY_LARGER };

struct change {
    enum factor factor;
    const char *setting;
    const char *condition; // that is set to
    uint64_t number;       // this, or to
    bool varies;           // another number in each run
    enum history history;
    enum variant variant; // of FACTOR_VARIANT
    enum backend backend; // of FACTOR_BACKEND
};

// Those that would change nothing are left out. Any that leave state in the process come last.
static const struct change changes[] = {
    {FACTOR_NONE, .setting = ""},
    {FACTOR_NEIGHBOURS, "poison", "neighbours", .number = NEIGHBOURS_POISON},
    {FACTOR_NEIGHBOURS, "zero", "neighbours", .number = NEIGHBOURS_ZERO},
    {FACTOR_POISON, "ones", "poison", .number = POISON_ONES},
    {FACTOR_POISON, "zero", "poison", .number = POISON_ZERO},
    {FACTOR_POISON, "mixed", "poison", .number = POISON_MIXED},
    {FACTOR_SCHEDULE, "in order", "schedule", .number = 0},
    {FACTOR_SCHEDULE, "another each run", "schedule", .varies = true},
    {FACTOR_STREAMS, "concurrent", "serial_streams", .number = false},
    {FACTOR_STREAMS, "one after another", "serial_streams", .number = true},
    {FACTOR_DATA, "another seed each run", "seed", .varies = true},
    {FACTOR_DATA, "random", "pattern", .number = PATTERN_RANDOM},
    {FACTOR_DATA, "constant", "pattern", .number = PATTERN_CONSTANT},
    {FACTOR_DATA, "the bounds", "pattern", .number = PATTERN_BOUNDS},
    {FACTOR_VARIANT, "optimized", .variant = VARIANT_OPTIMIZED},
    {FACTOR_VARIANT, "-G", .variant = VARIANT_DEBUG},
    {FACTOR_VARIANT, "-Xptxas -O0", .variant = VARIANT_PTXAS_O0},
    {FACTOR_BACKEND, "the executor", .backend = BACKEND_CPU},
    {FACTOR_BACKEND, "instrumented, on the GPU", .backend = BACKEND_GPU},
    {FACTOR_PLAN, "none", "plan_first", .number = false},
    {FACTOR_PLAN, "made beforehand", "plan_first", .number = true},
    {FACTOR_HISTORY, "none", .history = HISTORY_NONE},
    {FACTOR_HISTORY, "the same", .history = HISTORY_ITSELF},
    {FACTOR_HISTORY, "a larger one", .history = HISTORY_LARGER},
};
enum { CHANGE_COUNT = COUNT_OF(changes) };
_Static_assert(COUNT_OF(changes) <= TRIAGE_MAX_ROWS, "each change needs a row");

struct laboratory {
    struct verifier *verifier;
    struct triage *triage;
    unsigned runs;
    double seconds_a_series;
    bool on_gpu, may_deadlock;
    struct case_file changed; // of the latest run
    struct confirmation latest;
    struct case_file witness; // the latest changed case that failed
    // Hashes of the wrong results that each run of a series gave; 0 if they varied.
    uint64_t results, unchanged_symptom;
};

// Between 2 and 64 times as large, and not only by powers of two.
static void enlarge(struct input *input, unsigned run)
{
    for (struct value *value = input->values; value < input->values + input->count; value++)
        if (value->range.kind != VALUE_REAL && value->range.kind != VALUE_SURPLUS)
            value->number =
                range_nearest(&value->range, ((double)value->number.integer + 1) * (64 >> run % 6) + run % 2);
}

static void apply_change(struct laboratory *lab, const struct change *change, unsigned run)
{
    struct case_file *changed = &lab->changed;
    *changed = lab->triage->file;
    changed->rate = (struct rate){0};
    if (change->condition)
        field_set_number(field_find(condition_fields, change->condition), &changed->input.conditions,
                         change->varies ? run + 1 : change->number);
    if (change->history != HISTORY_OF_CASE) {
        changed->earlier_count = change->history != HISTORY_NONE;
        changed->earlier[0] = changed->input;
    }
    if (change->history == HISTORY_LARGER)
        enlarge(&changed->earlier[0], run);
}

static bool changes_something(const struct laboratory *lab, const struct change *change)
{
    const struct conditions *own = &lab->triage->file.input.conditions;
    if ((change->factor == FACTOR_NEIGHBOURS || change->factor == FACTOR_PLAN) && !lab->on_gpu)
        return false;
    return !change->condition || change->varies ||
           field_number(field_find(condition_fields, change->condition), own) != change->number;
}

// False if the view cannot show this change.
static bool find_stage(const struct laboratory *lab, const struct change *change, enum view view,
                       struct stage *stage)
{
    const struct stage deciding = lab->triage->stage;
    *stage = deciding;
    if (view == VIEW_SYMPTOM) {
        // Only instrumented kernels have the seeded delays.
        stage->backend = !lab->on_gpu                        ? BACKEND_CPU
                         : change->factor == FACTOR_SCHEDULE ? BACKEND_GPU
                                                             : BACKEND_UNMODIFIED;
        stage->fast_checks = true;
    }
    if (change->factor == FACTOR_VARIANT)
        stage->variant = change->variant;
    if (change->factor == FACTOR_BACKEND)
        stage->backend = change->backend;

    if (stage->backend != BACKEND_CPU && lab->may_deadlock)
        return false;
    const bool same_stage = stage->variant == deciding.variant && stage->backend == deciding.backend;
    const bool stops_overruns =
        lab->triage->file.finding.kind <= KIND_USE_AFTER_FREE && stage->backend != BACKEND_UNMODIFIED;
    if (view == VIEW_SYMPTOM &&
        (change->factor == FACTOR_BACKEND || change->factor == FACTOR_HISTORY || stops_overruns))
        return false;
    if (view == VIEW_SYMPTOM && stage->backend == BACKEND_UNMODIFIED &&
        lab->triage->file.finding.kind == KIND_HANG)
        return false; // nothing would end it but the watchdog
    if (change->factor == FACTOR_VARIANT || change->factor == FACTOR_BACKEND)
        return (view == VIEW_SYMPTOM ? stage->variant != deciding.variant : !same_stage) &&
               verifier_has_stage(lab->verifier, *stage);
    return change->factor != FACTOR_NEIGHBOURS || stage->backend == BACKEND_UNMODIFIED;
}

static bool may_go_on(const struct laboratory *lab, unsigned run, unsigned least_runs, double deadline)
{
    return run < least_runs || (run < lab->runs && clock_seconds() < deadline);
}

// Each run after earlier inputs needs a GPU context of its own, so one must do until it hints at a
// difference.
static unsigned least_runs_of(const struct laboratory *lab, const struct change *change, bool uses_gpu)
{
    const bool needs_processes = change->factor == FACTOR_HISTORY || lab->triage->file.earlier_count > 0;
    return uses_gpu && needs_processes && change->factor != FACTOR_NONE ? 1 : LEAST_RUNS;
}

// Any failure is a symptom, but on its own stage the verdict must keep its kind.
static bool counts_as_failure(const struct laboratory *lab, const struct change *change, enum view view)
{
    return lab->latest.verdict.outcome == OUTCOME_FINDING &&
           (view == VIEW_SYMPTOM || change->factor == FACTOR_BACKEND ||
            lab->latest.verdict.finding.kind == lab->triage->file.finding.kind);
}

static uint64_t hash_of_failure(const struct verdict *verdict)
{
    const struct finding *finding = &verdict->finding;
    return verdict->outcome == OUTCOME_FINDING
               ? hash_mix(hash_text(finding->headline)) ^ hash_text(finding->notes)
               : 0;
}

static struct rate run_series(struct laboratory *lab, const struct change *change, enum view view,
                              bool settling)
{
    struct stage stage;
    if (!find_stage(lab, change, view, &stage))
        return (struct rate){0};
    const double deadline = clock_seconds() + lab->seconds_a_series;
    const unsigned least_runs =
        settling ? SETTLING_RUNS : least_runs_of(lab, change, stage.backend != BACKEND_CPU);
    struct rate rate = {0};
    for (unsigned run = 0; may_go_on(lab, run, least_runs, deadline); run++) {
        apply_change(lab, change, run);
        confirm(lab->verifier, &lab->changed,
                &(struct confirm_settings){.stage = &stage, .fresh = change->history == HISTORY_NONE},
                &lab->latest);
        rate.runs += verdict_is_checked(&lab->latest.verdict);
        if (counts_as_failure(lab, change, view)) {
            rate.failures++;
            lab->witness = lab->changed;
        }
        const uint64_t results = hash_of_failure(&lab->latest.verdict);
        lab->results = run == 0 || results == lab->results ? results : 0;
    }
    return rate;
}

// Repeats one changed case, and then gives it all the checks that `replay` makes.
static void try_as_steady(struct laboratory *lab)
{
    struct triage *triage = lab->triage;
    const double deadline = clock_seconds() + 2 * lab->seconds_a_series;
    struct rate rate = {0};
    for (; may_go_on(lab, rate.runs, LEAST_RUNS, deadline); rate.runs++, rate.failures++)
        if (!confirm(lab->verifier, &lab->witness,
                     &(struct confirm_settings){.stage = &triage->stage, .fresh = rate.runs == 0},
                     &lab->latest))
            return;
    triage->has_steady =
        confirm(lab->verifier, &lab->witness, &(struct confirm_settings){.fit = true}, &lab->latest);
    triage->steady = lab->witness;
    confirmation_record(&lab->latest, &triage->steady);
    triage->steady_rate = rate;
}

static bool rates_differ(struct rate a, struct rate b)
{
    const struct interval x = rate_interval(a), y = rate_interval(b);
    return x.hi < y.lo || y.hi < x.lo;
}

static double share_of(struct rate rate)
{
    return (double)rate.failures / rate.runs;
}

// Among so many rows one may differ by chance, and a few runs may hide a real difference. So any hint short
// of "always" against "never" is settled by new and longer series of both sides.
static bool change_matters(struct laboratory *lab, const struct change *change, enum view view,
                           struct rate *rate)
{
    const struct rate unchanged = lab->triage->rows[0].rates[view];
    if (rate->runs == 0 || unchanged.runs == 0)
        return false;
    const double difference = fabs(share_of(*rate) - share_of(unchanged));
    if (difference == 1 && MIN(rate->runs, unchanged.runs) >= LEAST_RUNS)
        return true;
    if (difference < hint_of_a_difference && !rates_differ(*rate, unchanged))
        return false;
    const struct rate unchanged_again = run_series(lab, &changes[0], view, true);
    *rate = run_series(lab, change, view, true);
    return rates_differ(*rate, unchanged_again);
}

static void add_row(struct laboratory *lab, const struct change *change)
{
    struct triage *triage = lab->triage;
    struct trial_row *row = &triage->rows[triage->row_count];
    *row = (struct trial_row){.factor = change->factor};
    TEXT_SET(row->setting, "%s", change->setting);
    for (enum view view = 0; view < VIEW_COUNT; view++) {
        const struct rate rate = row->rates[view] = run_series(lab, change, view, false);
        const uint64_t symptom = view == VIEW_SYMPTOM && rate.runs > 0 ? lab->results : 0;
        if (change->factor == FACTOR_NONE)
            lab->unchanged_symptom = symptom;
        // Neighbours are no input, so other wrong values show that the kernel has read them.
        row->has_other_results = change->factor == FACTOR_NEIGHBOURS && symptom && lab->unchanged_symptom &&
                                 symptom != lab->unchanged_symptom;
        const bool is_promising =
            rate.failures == rate.runs || change->varies || change->history == HISTORY_LARGER;
        if (view == VIEW_VERDICT && rate.failures > 0 && is_promising && !triage->has_steady)
            try_as_steady(lab);
        row->matters[view] = row->has_other_results || change_matters(lab, change, view, &row->rates[view]);
    }
    triage->row_count += row->rates[VIEW_VERDICT].runs + row->rates[VIEW_SYMPTOM].runs > 0;
}

static bool take_finding(struct laboratory *lab, const struct case_file *file,
                         struct confirm_settings settings)
{
    struct triage *triage = lab->triage;
    const bool fails = confirm(lab->verifier, file, &settings, &lab->latest);
    triage->file.platform = lab->latest.platform;
    if (!fails)
        return false;
    triage->file.finding = lab->latest.verdict.finding;
    triage->stage = lab->latest.stage;
    lab->may_deadlock = lab->latest.verdict.may_deadlock;
    return true;
}

// For a case that passes as it is: looks for any change that makes it fail, and leaves a row for each that
// does not.
static bool provoke(struct laboratory *lab)
{
    struct triage *triage = lab->triage;
    for (const struct change *change = changes; change < changes + CHANGE_COUNT; change++) {
        if (!changes_something(lab, change) || change->factor == FACTOR_VARIANT ||
            change->factor == FACTOR_BACKEND)
            continue; // every stage is asked anyway
        struct trial_row *row = &triage->rows[triage->row_count++];
        *row = (struct trial_row){.factor = change->factor};
        TEXT_SET(row->setting, "%s", change->setting);
        const double deadline = clock_seconds() + 2 * lab->seconds_a_series;
        for (unsigned run = 0; may_go_on(lab, run, least_runs_of(lab, change, lab->on_gpu), deadline);
             run++) {
            apply_change(lab, change, run);
            if (take_finding(
                    lab, &lab->changed,
                    (struct confirm_settings){.fit = true, .fresh = change->history == HISTORY_NONE}))
                return true;
            row->rates[VIEW_VERDICT].runs += lab->latest.verdict.outcome == OUTCOME_PASS;
        }
    }
    return false;
}

static void investigate(struct laboratory *lab, double seconds)
{
    struct triage *triage = lab->triage;
    triage->row_count = 0;
    verifier_restart_stage(lab->verifier, triage->stage);
    for (const struct change *change = changes; change < changes + CHANGE_COUNT; change++)
        if (changes_something(lab, change))
            add_row(lab, change);
    const struct rate rate = triage->rows[0].rates[VIEW_VERDICT];
    triage->file.rate = rate.failures < rate.runs ? rate : (struct rate){0};
    if (triage->has_steady || rate.failures > 0) {
        lab->changed = triage->has_steady ? triage->steady : triage->file;
        verifier_restart_stage(lab->verifier, triage->stage);
        triage->region = region_find(&(struct probe){lab->verifier, triage->stage, &lab->changed}, seconds);
    }
}

bool triage_case(struct verifier *verifier, const struct case_file *file,
                 const struct triage_settings *settings, struct triage *triage, struct error *error)
{
    const double seconds = settings->seconds > 0 ? settings->seconds : DEFAULT_SECONDS;
    struct laboratory *lab = memory_allocate(1, sizeof *lab);
    lab->verifier = verifier;
    lab->triage = memset(triage, 0, sizeof *triage);
    lab->runs = settings->runs ? settings->runs : DEFAULT_RUNS;
    lab->seconds_a_series = seconds / 2 / VIEW_COUNT / CHANGE_COUNT;
    lab->on_gpu = verifier_platform(verifier)->backend == BACKEND_GPU;
    // Some series need a new process for each run, and on a GPU that takes most of a second.
    const double deadline = clock_seconds() + seconds + OVERTIME_SECONDS * (lab->on_gpu ? 6 : 1);
    const double outer_deadline = verifier_set_deadline(verifier, deadline);
    triage->file = *file;
    triage->file.finding = (struct finding){0};
    triage->file.has_platform = true;
    TEXT_SET(triage->file.target, "%s", verifier_target_name(verifier));

    const bool fails = take_finding(lab, file, (struct confirm_settings){0});
    const bool checked = verdict_is_checked(&lab->latest.verdict);
    if (checked) {
        confirmation_record_earlier(&lab->latest, &triage->file);
        triage->file.input = lab->latest.verdict.drawn;
        if (fails || provoke(lab))
            investigate(lab, seconds / 2);
        triage->was_cut_short = clock_seconds() > deadline;
        triage_conclude(triage);
    } else {
        *error = lab->latest.verdict.error;
    }
    verifier_set_deadline(verifier, outer_deadline);
    free(lab);
    return checked && verifier_check_build(verifier, error);
}
