#include "reproduce/verifier.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "protocol/deadlines.h"
#include "reproduce/program.h"
#include "reproduce/worker.h"

#include <math.h>
#include <stdlib.h>

enum { BACKEND_COUNT = BACKEND_UNMODIFIED + 1 };

struct verifier {
    struct verifier_settings settings;
    struct program program;
    struct worker workers[VARIANT_COUNT][BACKEND_COUNT];
    struct worker tracer; // apart, as its half-done runs would leave state behind for the others
    struct greeting greeting;
    char *target; // that the workers are asked for; NULL for the only one
    double deadline;
    bool (*keep_waiting)(void *context);
    void *context;
    double instrumented_seconds; // the longest run so far
};

// A verdict, and where it came from.
struct opinion {
    struct verdict verdict;
    struct stage stage;
    struct platform platform;
};

static struct worker *worker_of(struct verifier *verifier, struct stage stage)
{
    return &verifier->workers[stage.variant][stage.backend];
}

bool verifier_has_stage(const struct verifier *verifier, struct stage stage)
{
    if (!verifier->program.paths[stage.variant])
        return false;
    if (stage.backend == BACKEND_CPU)
        return variants[stage.variant].has_own_ptx;
    return verifier->settings.backend == BACKEND_GPU;
}

bool verifier_can_repeat(const struct verifier *verifier, const struct platform *seen_on)
{
    struct stage stage = {.backend = seen_on->backend == BACKEND_UNMODIFIED ? BACKEND_UNMODIFIED
                                                                            : verifier->settings.backend};
    for (enum variant variant = VARIANT_OPTIMIZED + 1; variant < VARIANT_COUNT; variant++)
        if (text_equal(variants[variant].name, seen_on->variant))
            stage.variant = variant;
    return verifier_has_stage(verifier, stage);
}

static bool may_go_on(void *context)
{
    const struct verifier *verifier = context;
    return (!verifier->keep_waiting || verifier->keep_waiting(verifier->context)) &&
           clock_seconds() < verifier->deadline;
}

static void set_up_workers(struct verifier *verifier)
{
    const struct verifier_settings *settings = &verifier->settings;
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
        for (enum backend backend = 0; backend <= BACKEND_UNMODIFIED; backend++) {
            const bool is_first = variant == VARIANT_OPTIMIZED && backend == settings->backend;
            verifier->workers[variant][backend] =
                (struct worker){.path = verifier->program.paths[variant],
                                .target = verifier->target,
                                .backend = backend,
                                .quiet = settings->quiet || !is_first,
                                .start_seconds = backend == BACKEND_CPU ? settings->start_seconds : 0,
                                .keep_waiting = may_go_on,
                                .context = verifier};
        }
    }
    verifier->tracer = verifier->workers[VARIANT_OPTIMIZED][BACKEND_CPU];
    verifier->tracer.quiet = true;
}

// `was_refused` tells whether the program has turned down the choice of target.
static struct verifier *start_verifier(const struct verifier_settings *settings, const char *target,
                                       bool *was_refused, struct error *error)
{
    struct verifier *verifier = memory_allocate(1, sizeof *verifier);
    verifier->settings = *settings;
    verifier->settings.budget = settings->budget ? settings->budget : DEFAULT_BUDGET;
    verifier->settings.check_seconds =
        settings->check_seconds > 0 ? settings->check_seconds : deadline_seconds(DEADLINE_CHECKS, 0);
    verifier->deadline = INFINITY;
    verifier->target = target ? text_format("%s", target) : NULL;
    program_open(&verifier->program, settings->path);
    set_up_workers(verifier);

    struct worker *first = &verifier->workers[VARIANT_OPTIMIZED][settings->backend];
    *was_refused = false;
    worker_warm_up(&verifier->workers[VARIANT_OPTIMIZED][BACKEND_CPU]);
    if (!worker_open(first, error)) {
        *was_refused = first->greeting.error.message[0] && !first->greeting.target[0];
        verifier_destroy(verifier);
        return NULL;
    }
    verifier->greeting = first->greeting;
    program_add_libraries(&verifier->program, first->process);
    return verifier;
}

struct verifier *verifier_create(struct verifier_settings *settings, struct error *error)
{
    settings->lacks_likely_target = false;
    if (!worker_check_program(settings->path, error))
        return NULL;
    bool was_refused;
    if (settings->target || !settings->likely_target)
        return start_verifier(settings, settings->target, &was_refused, error);
    char name[sizeof((struct greeting *)0)->target];
    TEXT_SET(name, "%s", settings->likely_target);
    struct verifier *verifier = start_verifier(settings, name, &was_refused, error);
    if (verifier || !was_refused)
        return verifier;
    if (program_respell_target(settings->path, name))
        return start_verifier(settings, name, &was_refused, error);
    struct error of_any;
    verifier = start_verifier(settings, NULL, &was_refused, &of_any);
    settings->lacks_likely_target = !verifier && was_refused;
    if (!verifier && !was_refused)
        *error = of_any;
    return verifier;
}

// Contexts take long to end, so all workers are told before any is waited for.
static void close_workers(struct verifier *verifier, size_t least_runs)
{
    for (int waiting = 0; waiting < 2; waiting++)
        for (size_t variant = 0; variant < VARIANT_COUNT; variant++)
            for (size_t backend = 0; backend < BACKEND_COUNT; backend++)
                if (verifier->workers[variant][backend].runs >= least_runs)
                    (waiting ? worker_close : worker_dismiss)(&verifier->workers[variant][backend]);
}

void verifier_destroy(struct verifier *verifier)
{
    if (!verifier)
        return;
    close_workers(verifier, 0);
    worker_close(&verifier->tracer);
    program_close(&verifier->program);
    free(verifier->target);
    free(verifier);
}

void verifier_restart(struct verifier *verifier)
{
    close_workers(verifier, 1);
}

void verifier_restart_stage(struct verifier *verifier, struct stage stage)
{
    if (worker_of(verifier, stage)->runs > 0)
        worker_close(worker_of(verifier, stage));
}

bool verifier_is_fresh(const struct verifier *verifier)
{
    for (size_t variant = 0; variant < VARIANT_COUNT; variant++)
        for (size_t backend = 0; backend < BACKEND_COUNT; backend++)
            if (verifier->workers[variant][backend].runs > 0)
                return false;
    return true;
}

void verifier_watch(struct verifier *verifier, bool (*keep_waiting)(void *context), void *context)
{
    verifier->keep_waiting = keep_waiting;
    verifier->context = context;
}

double verifier_set_deadline(struct verifier *verifier, double deadline)
{
    const double before = verifier->deadline;
    verifier->deadline = deadline;
    return before;
}

double verifier_set_large_seconds(struct verifier *verifier, double seconds)
{
    const double before = verifier->settings.limits.large_milliseconds / 1e3;
    verifier->settings.limits.large_milliseconds = (uint32_t)MIN(1e3 * seconds, UINT32_MAX);
    return before;
}

bool verifier_check_build(const struct verifier *verifier, struct error *error)
{
    return program_is_unchanged(&verifier->program, error);
}

bool verifier_stands_for(const struct verifier *verifier, const char *target)
{
    return verifier->settings.target || !*target || strcasecmp(target, verifier->greeting.target) == 0;
}

const char *verifier_target_name(const struct verifier *verifier)
{
    return verifier->greeting.target;
}

const struct platform *verifier_platform(const struct verifier *verifier)
{
    return &verifier->greeting.platform;
}

const struct platform *verifier_stage_platform(struct verifier *verifier, struct stage stage)
{
    return &worker_of(verifier, stage)->greeting.platform;
}

static double time_allowed(const struct verifier *verifier, enum backend backend)
{
    if (backend == BACKEND_UNMODIFIED)
        return deadline_seconds(DEADLINE_UNMODIFIED, 0) +
               UNMODIFIED_SLOWDOWN * verifier->instrumented_seconds;
    if (backend != verifier->settings.backend)
        return verifier->settings.check_seconds;
    return deadline_seconds(DEADLINE_VERDICT, verifier->settings.budget);
}

static struct request request_for(const struct verifier *verifier, struct stage stage,
                                  const struct input *input, bool fit)
{
    return (struct request){
        .limits = verifier->settings.limits,
        .input = *input,
        .fit = fit,
        .full_checks = stage.backend == BACKEND_CPU && !stage.fast_checks,
        .exit_discards = verifier->settings.exit_discards,
        .want_coverage = verifier->settings.want_coverage,
        .quick_compare = verifier->settings.quick_compare,
        .budget = verifier->settings.budget,
        .accepted = verifier->settings.accepted,
    };
}

static struct request ask(struct verifier *verifier, struct stage stage, const struct input *input, bool fit)
{
    const struct request request = request_for(verifier, stage, input, fit);
    worker_ask(worker_of(verifier, stage), &request);
    return request;
}

static void await(struct verifier *verifier, struct stage stage, const struct request *request,
                  struct verdict *verdict)
{
    struct worker *worker = worker_of(verifier, stage);
    worker_answer(worker, request, time_allowed(verifier, stage.backend), verdict);
    if (stage.backend == BACKEND_GPU && verdict->outcome == OUTCOME_PASS)
        verifier->instrumented_seconds =
            MAX(verifier->instrumented_seconds, clock_seconds() - worker->asked_at);
}

static bool executor_sees_deadlock(struct verifier *verifier, enum variant variant, const struct input *input,
                                   struct verdict *verdict)
{
    const struct stage executor = {.variant = variants[variant].has_own_ptx ? variant : VARIANT_OPTIMIZED,
                                   .backend = BACKEND_CPU};
    const struct request request = ask(verifier, executor, input, true);
    worker_answer(worker_of(verifier, executor), &request, deadline_seconds(DEADLINE_SECOND_OPINION, 0),
                  verdict);
    return verdict->may_deadlock;
}

// False, with the verdict set, if the run is not even to start.
static bool begin_run(struct verifier *verifier, const struct input *input, struct verdict *verdict)
{
    if (may_go_on(verifier))
        return true;
    *verdict = (struct verdict){.outcome = OUTCOME_SLOW, .drawn = *input, .error = {"time ran out"}};
    return false;
}

static void end_run(const struct verifier *verifier, struct verdict *verdict)
{
    if (!verifier_check_build(verifier, &verdict->error))
        verdict->outcome = OUTCOME_ERROR;
}

void verify_stage(struct verifier *verifier, struct stage stage, const struct input *input,
                  struct verdict *verdict)
{
    if (!begin_run(verifier, input, verdict))
        return;
    struct worker *worker = worker_of(verifier, stage);
    const struct request request = ask(verifier, stage, input, true);
    if (stage.backend != BACKEND_CPU &&
        !worker_is_done_within(worker, deadline_seconds(DEADLINE_LONG_RUN, 0)) &&
        executor_sees_deadlock(verifier, stage.variant, input, verdict))
        worker_close(worker);
    else
        await(verifier, stage, &request, verdict);
    end_run(verifier, verdict);
}

void verifier_trace(struct verifier *verifier, const struct input *input,
                    const struct trace_settings *settings, struct verdict *verdict)
{
    if (!begin_run(verifier, input, verdict))
        return;
    struct request request = request_for(verifier, (struct stage){.fast_checks = true}, input, true);
    request.limits.large_milliseconds = (uint32_t)(1e3 * settings->seconds);
    request.is_traced = request.full_budget = true;
    request.site_to_locate = settings->site_to_locate;
    request.budget = settings->budget ? MIN(settings->budget, request.budget) : request.budget;
    worker_ask(&verifier->tracer, &request);
    worker_answer(&verifier->tracer, &request, 2 * settings->seconds, verdict);
}

static void attribute(struct verifier *verifier, struct stage stage, struct opinion *opinion)
{
    opinion->stage = stage;
    opinion->platform = *verifier_stage_platform(verifier, stage);
}

static void consult(struct verifier *verifier, struct stage stage, const struct input *input, bool fit,
                    struct opinion *opinion)
{
    const struct request request = ask(verifier, stage, input, fit);
    await(verifier, stage, &request, &opinion->verdict);
    opinion->verdict.had_full_checks = request.full_checks && verdict_is_checked(&opinion->verdict);
    attribute(verifier, stage, opinion);
}

static void warn_unchecked(struct verdict *verdict, struct stage stage, const char *reason)
{
    static const char *const left_out[BACKEND_COUNT] = {
        [BACKEND_CPU] = "the executor's checks (races, barriers, uninitialized reads) were left out",
        [BACKEND_GPU] = "the instrumented kernels were left out",
        [BACKEND_UNMODIFIED] = "the unmodified kernels were left out",
    };
    struct finding warning = {.kind = KIND_UNCHECKED};
    TEXT_SET(warning.headline, "%s", left_out[stage.backend]);
    if (stage.variant != VARIANT_OPTIMIZED)
        TEXT_APPEND(warning.headline, " of %s", variants[stage.variant].description);
    finding_add_note(&warning, reason);
    verdict_warn(verdict, &warning);
}

// The full checks take many times the memory of the buffers.
static void consult_without_full_checks(struct verifier *verifier, struct stage stage,
                                        const struct input *input, bool fit, struct opinion *opinion)
{
    const struct error reason = opinion->verdict.error;
    stage.fast_checks = true;
    consult(verifier, stage, input, fit, opinion);
    if (verdict_is_checked(&opinion->verdict))
        warn_unchecked(&opinion->verdict, stage, reason.message);
}

// Takes over the other's warnings and, with `prefer`, its finding.
static void merge(struct opinion *ours, const struct opinion *other, bool prefer)
{
    suppressed_unite(&ours->verdict.suppressed, &other->verdict.suppressed);
    if (!verdict_is_checked(&other->verdict)) {
        warn_unchecked(&ours->verdict, other->stage, other->verdict.error.message);
        return;
    }
    for (size_t i = 0; i < other->verdict.warning_count; i++)
        if (other->stage.backend == ours->stage.backend ||
            !strstr(other->verdict.warnings[i].headline, STAND_IN_WORDS))
            verdict_warn(&ours->verdict, &other->verdict.warnings[i]);
    ours->verdict.may_deadlock |= other->verdict.may_deadlock;
    if (!prefer || other->verdict.outcome != OUTCOME_FINDING)
        return;
    if (!verdict_shows(&ours->verdict, finding_signature(&other->verdict.finding)))
        ours->platform = other->platform;
    ours->stage = other->stage;
    ours->verdict.outcome = OUTCOME_FINDING;
    ours->verdict.finding = other->verdict.finding;
    if (other->verdict.drawn.count > ours->verdict.drawn.count)
        ours->verdict.drawn = other->verdict.drawn;
}

// The executor goes first, as a deadlock must not reach the GPU; one that needs longer runs on beside it. The
// more causal kind wins and, of equal kinds, the executor's, which is the same every time.
static void consult_executor_and_gpu(struct verifier *verifier, enum variant variant,
                                     const struct input *input, bool fit, struct opinion *ours,
                                     struct opinion *scratch)
{
    const struct stage executor = {.variant = variant, .backend = BACKEND_CPU};
    struct worker *worker = worker_of(verifier, executor);
    const double most_seconds = time_allowed(verifier, BACKEND_CPU);
    const double least_seconds = MIN(most_seconds, deadline_seconds(DEADLINE_SECOND_OPINION, 0));
    const struct request request = ask(verifier, executor, input, fit);
    attribute(verifier, executor, scratch);
    const bool is_done = worker_is_done_within(worker, least_seconds);
    if (is_done)
        worker_answer(worker, &request, least_seconds, &scratch->verdict);
    if (is_done && (scratch->verdict.may_deadlock ||
                    (scratch->verdict.outcome == OUTCOME_SLOW && worker_is_unwanted(worker)))) {
        *ours = *scratch;
        ours->verdict.had_full_checks = verdict_is_checked(&ours->verdict);
        if (ours->verdict.outcome == OUTCOME_PASS)
            warn_unchecked(&ours->verdict, (struct stage){.variant = variant, .backend = BACKEND_GPU},
                           "the divergent barrier that is suppressed could deadlock on a GPU");
        return;
    }

    consult(verifier, (struct stage){.variant = variant, .backend = BACKEND_GPU}, input, fit, ours);
    const bool passed = ours->verdict.outcome == OUTCOME_PASS;
    if (passed)
        worker_warm_up(
            worker_of(verifier, (struct stage){.variant = variant, .backend = BACKEND_UNMODIFIED}));
    if (!is_done)
        worker_answer(worker, &request, passed ? most_seconds : least_seconds, &scratch->verdict);
    if (verdict_is_checked(&ours->verdict))
        merge(ours, scratch, passed || scratch->verdict.finding.kind <= ours->verdict.finding.kind);
    else if ((ours->verdict.outcome == OUTCOME_SLOW || ours->verdict.suppressed.end) &&
             scratch->verdict.outcome == OUTCOME_FINDING)
        *ours = *scratch;
    ours->verdict.had_full_checks =
        verdict_is_checked(&ours->verdict) && verdict_is_checked(&scratch->verdict);
}

static void verify_variant(struct verifier *verifier, enum variant variant, const struct input *input,
                           bool fit, struct opinion *ours, struct opinion *scratch)
{
    const struct stage first = {.variant = variant, .backend = verifier->settings.backend};
    const struct stage executor = {.variant = variant, .backend = BACKEND_CPU};
    struct worker *worker = worker_of(verifier, executor);
    if (first.backend == BACKEND_CPU || !verifier_has_stage(verifier, executor)) {
        consult(verifier, first, input, fit, ours);
        if (first.backend == BACKEND_CPU && ours->verdict.lacked_memory)
            consult_without_full_checks(verifier, first, input, fit, ours);
    } else if (!worker->refusal.message[0] && worker_open(worker, &worker->refusal)) {
        consult_executor_and_gpu(verifier, variant, input, fit, ours, scratch);
    } else {
        consult(verifier, first, input, fit, ours);
        if (verdict_is_checked(&ours->verdict))
            warn_unchecked(&ours->verdict, executor, worker->refusal.message);
    }
    if (first.backend == BACKEND_GPU && ours->verdict.outcome == OUTCOME_PASS &&
        !(ours->verdict.may_deadlock && ours->verdict.suppressed.end)) {
        consult(verifier, (struct stage){.variant = variant, .backend = BACKEND_UNMODIFIED},
                &ours->verdict.drawn, true, scratch);
        merge(ours, scratch, true);
    }
}

// `kinds` has each variant's verdict, or KIND_COUNT for none.
static void note_dependence(struct finding *finding, enum variant chosen, const enum finding_kind *kinds)
{
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
        char note[160];
        if (kinds[variant] == KIND_COUNT || kinds[variant] == finding->kind)
            continue;
        TEXT_SET(note, "depends on the variant: seen in %s, ", variants[chosen].description);
        if (kinds[variant] != KIND_NONE)
            TEXT_APPEND(note, "while %s gives %s", variants[variant].description,
                        finding_kind_name(kinds[variant]));
        else
            TEXT_APPEND(note, "absent from %s",
                        variant == VARIANT_OPTIMIZED ? "the optimized code" : variants[variant].description);
        finding_add_note(finding, note);
    }
}

static enum finding_kind kind_of(const struct verdict *verdict)
{
    return verdict->outcome == OUTCOME_FINDING ? verdict->finding.kind
           : verdict_is_checked(verdict)       ? KIND_NONE
                                               : KIND_COUNT;
}

// The first variant that fails decides, so a finding keeps its signature when variants are added.
static void add_variants(struct verifier *verifier, struct opinion *ours, struct opinion *scratch)
{
    enum finding_kind kinds[VARIANT_COUNT] = {kind_of(&ours->verdict)};
    const bool on_gpu = verifier->settings.backend == BACKEND_GPU;
    for (enum variant variant = VARIANT_OPTIMIZED + 1; variant < VARIANT_COUNT; variant++) {
        kinds[variant] = KIND_COUNT;
        if ((on_gpu && ours->verdict.may_deadlock) ||
            !verifier_has_stage(verifier,
                                (struct stage){.variant = variant, .backend = verifier->settings.backend}))
            continue;
        verify_variant(verifier, variant, &ours->verdict.drawn, true, &scratch[0], &scratch[1]);
        kinds[variant] = kind_of(&scratch->verdict);
        merge(ours, scratch, ours->verdict.outcome == OUTCOME_PASS);
    }
    if (ours->verdict.outcome == OUTCOME_FINDING)
        note_dependence(&ours->verdict.finding, ours->stage.variant, kinds);
}

struct stage verify_input(struct verifier *verifier, const struct input *input, bool fit,
                          struct verdict *verdict, struct platform *seen_on)
{
    if (!begin_run(verifier, input, verdict)) {
        *seen_on = verifier->greeting.platform;
        return (struct stage){.backend = verifier->settings.backend};
    }
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
        const struct stage first = {.variant = variant, .backend = verifier->settings.backend};
        if (verifier_has_stage(verifier, first))
            worker_warm_up(worker_of(verifier, first));
    }
    struct opinion opinions[3];
    verify_variant(verifier, VARIANT_OPTIMIZED, input, fit, &opinions[0], &opinions[1]);
    if (verdict_is_checked(&opinions[0].verdict))
        add_variants(verifier, &opinions[0], &opinions[1]);
    *verdict = opinions[0].verdict;
    *seen_on = opinions[0].platform;
    end_run(verifier, verdict);
    return opinions[0].stage;
}
