// A pass takes one run, and so does a failure that is known. Anything else is run again until its cause is
// clear.
#include "harness/verdict/run.h"

#include "base/text.h"
#include "harness/api/buffers.h"
#include "harness/sandbox/exits.h"
#include "harness/sandbox/sandbox.h"
#include "harness/verdict/baseline.h"
#include "intercept/intercept.h"
#include "oracle/mismatch.h"

// What a failure turned out to be, by the signature that it had after one run.
struct precedent {
    uint64_t first_signature, hits;
    struct finding finding;
    uint64_t signature;
};

// `lanefuzz build` defines these.
extern __attribute__((visibility("default"))) const char lf_build_flags[], lf_build_variant[];

static ARRAY(struct precedent) precedents;
static enum backend backend;
static verdict_receiver *deliver_last;

static bool absorb_fault(const void *address, const struct call_stack *stack)
{
    return device_absorb_fault(intercept_device(), address, stack);
}

static void report_last_ending(const struct ending *ending)
{
    deliver_last(attempt_conclude_last(ending));
}

bool run_start(struct platform *platform, verdict_receiver *deliver_last_verdict, struct error *error)
{
    if (!intercept_start(platform, error))
        return false;
    backend = platform->backend;
    TEXT_SET(platform->flags, "%s", lf_build_flags);
    TEXT_SET(platform->variant, "%s", lf_build_variant);
    deliver_last = deliver_last_verdict;
    exits_start();
    return sandbox_start(&(struct sandbox_hooks){absorb_fault, report_last_ending}, error);
}

static struct precedent *find_precedent(uint64_t first_signature)
{
    for (size_t i = 0; i < precedents.count; i++)
        if (precedents.items[i].first_signature == first_signature)
            return &precedents.items[i];
    return NULL;
}

static void set_precedent(uint64_t first_signature, const struct finding *finding)
{
    if (!find_precedent(first_signature))
        ARRAY_PUSH(precedents, (struct precedent){.first_signature = first_signature});
    struct precedent *precedent = find_precedent(first_signature);
    precedent->finding = *finding;
    precedent->signature = finding_signature(finding);
}

// Two bugs can spoil one buffer, so a few of the failed comparisons are still looked into, and more of those
// that were put down to another kind.
static bool is_due_for_review(struct precedent *precedent)
{
    const uint64_t hits = ++precedent->hits;
    const uint64_t interval = precedent->signature == precedent->first_signature ? 2048 : 256;
    return attempt.was_compared && (hits % interval == 0 || (hits >= 8 && is_power_of_two(hits)));
}

static bool is_known(uint64_t first_signature, known_signature *known, struct verdict *verdict)
{
    if (!first_signature || !known)
        return false;
    struct precedent *precedent = find_precedent(first_signature);
    if (!precedent)
        return !attempt.was_compared && known(first_signature);
    if (!known(precedent->signature) || is_due_for_review(precedent))
        return false;
    if (precedent->signature != first_signature || attempt.was_compared)
        verdict->finding = precedent->finding;
    return true;
}

// The slow checks would make a real hang far dearer, so they wait until the input is known to end.
static void rerun_with_full_budget(struct verdict *verdict)
{
    const bool full_checks = attempt.plan.full_checks;
    struct plan plan = attempt.plan;
    plan.full_budget = true;
    plan.full_checks = false;
    attempt_run(&plan, verdict);
    plan.full_checks = true;
    if (full_checks && !attempt.out_of_budget && attempt.may_rerun)
        attempt_run(&plan, verdict);
}

// A reference that runs first also changes the twin before the launch, so only a trial can tell.
static bool ask_about_uploads(struct baseline *baseline)
{
    struct plan plan = baseline->plan;
    plan.upload_inouts = true;
    plan.full_budget &= baseline->verdict->finding.kind != KIND_HANG;
    const struct verdict *rerun = baseline_rerun(baseline, &plan);
    size_t count;
    const struct buffer *buffers = buffers_list(&count);
    for (size_t i = 0; rerun && rerun->outcome == OUTCOME_PASS && i < count; i++)
        if (buffers[i].was_uploaded_for_target &&
            memcmp(buffers[i].host_copy, buffers[i].sent.bytes, buffers[i].bytes) != 0) {
            baseline->verdict->outcome = OUTCOME_ERROR;
            error_set(
                &baseline->verdict->error,
                "the target changed the twin of \"%s\", and the device never got that: call lf_upload after "
                "writing it",
                buffers[i].name);
            return true;
        }
    return false;
}

// The executor's slow checks may know the cause of what the quick run saw only as an effect.
static bool ask_slow_checks(struct baseline *baseline)
{
    struct verdict *verdict = baseline->verdict;
    if (backend != BACKEND_CPU || baseline->plan.full_checks || verdict->finding.kind < KIND_INPUT_MODIFIED)
        return false;
    baseline->plan.full_checks = true;
    const struct verdict *rerun = baseline_rerun(baseline, &baseline->plan);
    for (size_t i = 0; rerun && i < rerun->warning_count; i++)
        verdict_warn(verdict, &rerun->warnings[i]);
    if (!rerun || rerun->outcome != OUTCOME_FINDING || rerun->finding.kind > KIND_RACE)
        return false;
    verdict->finding = rerun->finding;
    return true;
}

// Whether integers are off by one at most, and could have come from floating inputs.
static bool may_be_rounded(const struct baseline *baseline, const struct comparison *comparison,
                           const double *errors)
{
    bool may = false;
    for (size_t i = 0; i < baseline->count; i++)
        may |= baseline->comparisons[i].is_input && scalar_is_floating(baseline->comparisons[i].scalar);
    for (size_t i = 0; may && i < comparison->count; i++)
        may = errors[i] <= 1;
    return may && comparison->is_exact && !comparison->is_input;
}

static void describe_first_miss(const struct baseline *baseline)
{
    struct verdict *verdict = baseline->verdict;
    for (const struct comparison *next = baseline->comparisons;
         next < baseline->comparisons + baseline->count; next++) {
        if (compare_passes(next))
            continue;
        double *errors = compare_errors(next);
        TEXT_SET(verdict->finding.buffer, "%s", next->name);
        mismatch_describe(next, errors, &verdict->drawn, &verdict->finding);
        if (next->allowances)
            finding_add_note(
                &verdict->finding,
                "the tolerance already allows for the rounding that nudging the inputs revealed");
        else if (may_be_rounded(baseline, next, errors))
            finding_add_note(&verdict->finding, "integers compare exactly; lf_tolerance(p, 0, 1) allows for "
                                                "a float that rounds the other way");
        free(errors);
        return;
    }
}

// A race stops only the slow checks. The quick run goes on, as a GPU would, and may meet an earlier kind.
static void look_behind_race(struct baseline *baseline)
{
    struct plan plan = baseline->plan;
    plan.full_checks = false;
    const struct verdict *rerun = baseline_rerun(baseline, &plan);
    if (!rerun || rerun->outcome != OUTCOME_FINDING || rerun->finding.kind >= KIND_RACE)
        return;
    baseline->plan = plan;
    baseline->verdict->finding = rerun->finding;
}

static void settle(struct baseline *baseline, bool may_lack_upload)
{
    const struct verdict *verdict = baseline->verdict;
    if (verdict->finding.kind == KIND_RACE && baseline->plan.full_checks)
        look_behind_race(baseline);
    if (verdict->finding.kind == KIND_MISMATCH)
        ask_about_rounding(baseline);
    if (verdict->outcome == OUTCOME_FINDING && may_lack_upload && ask_about_uploads(baseline))
        return;
    if (!ask_slow_checks(baseline) && !ask_about_poison(baseline) && verdict->outcome == OUTCOME_FINDING)
        describe_first_miss(baseline);
}

static uint64_t signature_if_failed(const struct verdict *verdict)
{
    return verdict->outcome == OUTCOME_FINDING ? finding_signature(&verdict->finding) : 0;
}

// Returns the signature that a precedent is filed under, or 0 if there is nothing new to file.
static uint64_t inquire(uint64_t first_signature, known_signature *known, struct verdict *verdict)
{
    static struct baseline baseline;
    const bool may_lack_upload = buffers_inout_was_exposed();
    baseline_begin(&baseline, backend == BACKEND_CPU);
    bool is_old = false;
    if (baseline.has_no_reference && verdict->outcome == OUTCOME_PASS) {
        ask_stand_ins(&baseline, backend != BACKEND_UNMODIFIED && (!known || baseline.plan.full_checks));
        first_signature = signature_if_failed(verdict);
        is_old = is_known(first_signature, known, verdict);
    }
    if (!is_old)
        settle(&baseline, may_lack_upload);
    baseline_end(&baseline);
    return is_old ? 0 : first_signature;
}

static bool needs_reruns(const struct verdict *verdict)
{
    for (size_t i = 0; verdict->outcome == OUTCOME_PASS && i < verdict->warning_count; i++)
        if (verdict->warnings[i].kind == KIND_UNINITIALIZED)
            return true;
    return verdict->outcome == OUTCOME_FINDING ||
           (verdict->outcome == OUTCOME_PASS && attempt.has_no_reference);
}

static void find_cause(known_signature *known, struct verdict *verdict)
{
    uint64_t first_signature = signature_if_failed(verdict);
    if (is_known(first_signature, known, verdict))
        return;
    if (attempt.out_of_budget && attempt.may_rerun) {
        rerun_with_full_budget(verdict);
        // A hang may be stopped in another loop the second time. Other failures are no kin of the first.
        if (!attempt.out_of_budget)
            first_signature = signature_if_failed(verdict);
    }
    if (needs_reruns(verdict))
        first_signature = inquire(first_signature, known, verdict);
    if (first_signature && known && verdict->outcome == OUTCOME_FINDING)
        set_precedent(first_signature, &verdict->finding);
}

static void warn_of_unused_values(const struct input *given, struct verdict *verdict)
{
    for (size_t i = 0; i < given->count; i++) {
        if (input_find(&verdict->drawn, given->values[i].name))
            continue;
        struct finding warning = {.kind = KIND_UNUSED_VALUE};
        TEXT_SET(warning.buffer, "%s", given->values[i].name);
        TEXT_SET(warning.headline, "the target never draws \"%s\"", given->values[i].name);
        verdict_warn(verdict, &warning);
    }
}

void run_input(const struct target *target, const struct request *request, known_signature *known,
               struct verdict *verdict)
{
    const struct plan plan = attempt_plan(target, request);
    attempt_run(&plan, verdict);
    const bool has_drawn_all = attempt.has_returned;
    find_cause(known, verdict);
    if (verdict->outcome != OUTCOME_FINDING)
        verdict->finding.kind = KIND_NONE;
    if (!request->fit && has_drawn_all)
        warn_of_unused_values(&request->input, verdict);
    attempt_release();
}
