// Outputs get a poison of their own in these runs. An output that still holds it was never written, while one
// that holds the other was copied from unwritten memory.
#include "harness/verdict/poison.h"

#include "base/text.h"
#include "oracle/mismatch.h"

enum side { SIDE_DEVICE, SIDE_REFERENCE };

static const struct finding *find_unwritten_read(const struct verdict *verdict)
{
    for (size_t i = 0; verdict && i < verdict->warning_count; i++)
        if (verdict->warnings[i].kind == KIND_UNINITIALIZED)
            return &verdict->warnings[i];
    return NULL;
}

// The first buffer of which the latest rerun gave another result on that side, or NULL.
static const struct comparison *find_change(const struct baseline *baseline, enum side side)
{
    for (const struct comparison *first = baseline->first.comparisons;
         first < baseline->first.comparisons + baseline->first.count; first++) {
        const struct comparison *again = attempt_counterpart(&baseline->latest, first);
        if (!again || (side == SIDE_REFERENCE && (first->is_input || baseline->first.has_no_reference)))
            continue;
        struct comparison change = *first;
        change.got = side == SIDE_DEVICE ? again->got : again->want;
        change.got_poison = side == SIDE_DEVICE ? again->got_poison : again->want_poison;
        change.want = side == SIDE_DEVICE ? first->got : first->want;
        change.want_poison = side == SIDE_DEVICE ? first->got_poison : first->want_poison;
        if (!first->tolerance_is_given)
            change.tolerance = compare_default_tolerance(first->scalar);
        if (side == SIDE_DEVICE && baseline_is_on_executor(baseline)) {
            change.is_exact = true;
            change.allowances = NULL;
        }
        if (!compare_passes(&change))
            return first;
    }
    return NULL;
}

static bool was_checked(const struct verdict *rerun)
{
    return rerun && verdict_is_checked(rerun);
}

static bool device_result_differs(const struct baseline *baseline, const struct verdict *rerun)
{
    if (baseline->first.was_compared && baseline->latest.was_compared)
        return find_change(baseline, SIDE_DEVICE);
    return baseline->first.was_compared != baseline->latest.was_compared ||
           rerun->finding.kind != baseline->verdict->finding.kind;
}

// A target that follows a race, the clock or a counter also differs under another poison. So the change must
// follow the poison through turns that keep no rhythm, which chance does once in 2^TURNS times.
static bool change_follows_poison(struct baseline *baseline, const struct plan *other, enum side side)
{
    enum { TURNS = 14, OTHER_POISON_TURNS = 0x2d4c };
    struct plan same = baseline->first.plan;
    same.full_checks = false;
    same.full_budget = other->full_budget;
    for (int turn = 0; turn < TURNS; turn++) {
        const bool should_differ = OTHER_POISON_TURNS >> turn & 1;
        const struct verdict *rerun = baseline_rerun(baseline, should_differ ? other : &same);
        if (!was_checked(rerun))
            return false;
        const bool differs = side == SIDE_DEVICE ? device_result_differs(baseline, rerun)
                                                 : find_change(baseline, side) != NULL;
        if (differs != should_differ)
            return false;
    }
    return true;
}

// A suppressed read is blamed if there is no other.
static const struct finding *likeliest_read(const struct verdict *verdict, const struct attempt *attempt)
{
    const struct finding *read = find_unwritten_read(verdict);
    return read || !verdict || attempt->suppressed_read.kind == KIND_NONE ? read : &attempt->suppressed_read;
}

// Only the executor's full checks know the line of the read.
static const struct finding *locate_unwritten_read(struct baseline *baseline)
{
    if (baseline->first.plan.full_checks || !baseline_is_on_executor(baseline))
        return likeliest_read(baseline->verdict, &baseline->first);
    struct plan full_checks = baseline->first.plan;
    full_checks.full_checks = true;
    full_checks.full_budget &= baseline->verdict->finding.kind != KIND_HANG;
    return likeliest_read(baseline_rerun(baseline, &full_checks), &baseline->latest);
}

static void drop_warnings_of_unwritten_reads(struct verdict *verdict)
{
    size_t kept = 0;
    for (size_t i = 0; i < verdict->warning_count; i++)
        if (verdict->warnings[i].kind != KIND_UNINITIALIZED)
            memmove(&verdict->warnings[kept++], &verdict->warnings[i], sizeof *verdict->warnings);
    verdict->warning_count = kept;
}

// `effect` is what the unwritten memory did under one of the poisons, or NULL if that shows in `changed`.
static void report_uninitialized(struct baseline *baseline, const struct finding *effect,
                                 const struct comparison *changed)
{
    struct finding finding = effect ? *effect : (struct finding){0};
    char consequence[sizeof finding.headline];
    if (effect) {
        TEXT_SET(consequence, "%s: %s", finding_kind_name(effect->kind), effect->headline);
        TEXT_SET(finding.headline, "whether the run fails depends on what unwritten memory holds");
    } else {
        if (baseline->verdict->outcome == OUTCOME_FINDING)
            finding = baseline->verdict->finding;
        TEXT_SET(consequence, "\"%s\" changes", changed->name);
        TEXT_SET(finding.headline, "\"%s\" depends on what unwritten memory holds", changed->name);
        TEXT_SET(finding.buffer, "%s", changed->name);
    }
    const struct finding *read = locate_unwritten_read(baseline);
    if (read)
        finding = *read;
    finding.kind = KIND_UNINITIALIZED;
    finding_add_note(&finding, "another poison in that place makes a difference: ");
    TEXT_APPEND(finding.notes, "%s", consequence);
    baseline->verdict->outcome = OUTCOME_FINDING;
    baseline->verdict->finding = finding;
    drop_warnings_of_unwritten_reads(baseline->verdict);
}

static bool settle_as_uninitialized(struct baseline *baseline, const struct plan *other,
                                    const struct verdict *rerun)
{
    if (!device_result_differs(baseline, rerun))
        return false;
    const struct comparison *changed = find_change(baseline, SIDE_DEVICE);
    const struct finding effect = baseline->first.was_compared ? rerun->finding : baseline->verdict->finding;
    if (!change_follows_poison(baseline, other, SIDE_DEVICE))
        return false;
    report_uninitialized(baseline, changed ? NULL : &effect, changed);
    return true;
}

static bool settle_as_reference_fault(struct baseline *baseline, const struct plan *other,
                                      const struct comparison *changed)
{
    if (!changed || !change_follows_poison(baseline, other, SIDE_REFERENCE))
        return false;
    struct finding *finding = &baseline->verdict->finding;
    baseline->verdict->outcome = OUTCOME_FINDING;
    *finding = (struct finding){.kind = KIND_REFERENCE_FAULT};
    TEXT_SET(finding->buffer, "%s", changed->name);
    TEXT_SET(finding->headline,
             "the reference's \"%s\" depends on a part of a host copy that it had not written",
             changed->name);
    finding_add_note(finding, "the host copies of outputs and scratch buffers start as poison, not as zeros");
    return true;
}

// Keeps the errors of scalars that the reference wrote, and that held the device's poison in both runs.
static bool keep_unwritten(const struct comparison *first, const struct comparison *again, double *errors)
{
    bool any = false;
    for (size_t i = 0; i < first->count; i++) {
        if (!compare_got_poison(first, i) || !compare_got_poison(again, i))
            errors[i] = 0;
        any |= errors[i] > 0;
    }
    return any;
}

static void look_for_unwritten(struct baseline *baseline)
{
    struct finding *finding = &baseline->verdict->finding;
    for (size_t i = 0; i < baseline->first.count && finding->kind == KIND_MISMATCH; i++) {
        const struct comparison *first = &baseline->first.comparisons[i],
                                *again = attempt_counterpart(&baseline->latest, first);
        if (!again || !first->has_poison)
            continue;
        double *errors = compare_errors(first);
        if (keep_unwritten(first, again, errors)) {
            finding->kind = KIND_UNWRITTEN;
            TEXT_SET(finding->buffer, "%s", first->name);
            mismatch_describe(first, errors, &baseline->verdict->drawn, finding);
        }
        free(errors);
    }
}

// The warning of an unwritten read would otherwise say that it does no harm.
static void warn_of_untried_poison(struct verdict *verdict, const struct verdict *rerun)
{
    if (verdict->outcome != OUTCOME_PASS)
        return;
    struct finding warning = {.kind = KIND_UNCHECKED, .buffer = "poison"};
    TEXT_SET(warning.headline,
             "unwritten memory was read, and the input could not be run with another poison");
    if (rerun)
        finding_add_note(&warning, rerun->error.message);
    verdict_warn(verdict, &warning);
}

static bool try_other_poison(struct baseline *baseline, int step)
{
    struct plan other = baseline->first.plan;
    other.full_checks = false;
    other.full_budget &= baseline->verdict->finding.kind != KIND_HANG;
    other.poison = (baseline->first.plan.poison + step) % POISON_COUNT;
    other.output_poison = (baseline->first.plan.poison + POISON_COUNT - step) % POISON_COUNT;
    other.placement = PLACE_AT_START;
    const struct verdict *rerun = baseline_rerun(baseline, &other);
    if (!was_checked(rerun)) {
        warn_of_untried_poison(baseline->verdict, rerun);
        return false;
    }
    if (baseline->first.was_compared && rerun->finding.kind == KIND_REFERENCE_FAULT) {
        baseline->verdict->outcome = OUTCOME_FINDING;
        baseline->verdict->finding = rerun->finding;
        return true;
    }
    look_for_unwritten(baseline);
    const struct comparison *reference_change = find_change(baseline, SIDE_REFERENCE);
    return settle_as_uninitialized(baseline, &other, rerun) ||
           settle_as_reference_fault(baseline, &other, reference_change);
}

// Whether unwritten memory could be behind the verdict.
static bool is_open_question(const struct baseline *baseline)
{
    const enum finding_kind kind = baseline->verdict->finding.kind;
    if (kind == KIND_RACE || kind == KIND_BAD_INDEX || kind == KIND_DEVICE_FAULT ||
        kind == KIND_REFERENCE_FAULT)
        return false;
    if (find_unwritten_read(baseline->verdict) || kind > KIND_UNINITIALIZED)
        return true;
    // Each further run would send gigabytes to the GPU, and the executor gets the same input.
    if (baseline->first.is_large && !baseline_is_on_executor(baseline))
        return false;
    return kind != KIND_NONE && !(baseline_is_on_executor(baseline) && baseline->first.plan.full_checks);
}

bool poison_check(struct baseline *baseline)
{
    if (!is_open_question(baseline))
        return false;
    for (int step = 1; step < POISON_COUNT; step++)
        if (try_other_poison(baseline, step) ||
            (baseline->first.is_large && baseline->verdict->finding.kind == KIND_UNWRITTEN))
            return true;
    return baseline->verdict->finding.kind == KIND_UNWRITTEN;
}
