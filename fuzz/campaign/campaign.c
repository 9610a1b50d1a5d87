#include "campaign/campaign.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "campaign/deadlocks.h"
#include "campaign/full_checks.h"
#include "campaign/pending.h"
#include "campaign/resume.h"
#include "campaign/wraps.h"
#include "protocol/python_file.h"

#include <inttypes.h>
#include <stdlib.h>

static const double LAST_CHECKS_SECONDS = 1;

// Each part uses only those above it.
struct campaign {
    struct supervisor supervisor;
    struct checker checker;
    struct placement placement;
    struct sequences sequences;
    struct pending pending;
    struct wraps *wraps;
    struct assumptions *assumptions;
    double sample_seconds;
};

// Returns how many findings are stale.
static size_t resume(struct campaign *campaign)
{
    struct supervisor *supervisor = &campaign->supervisor;
    const bool was_rebuilt = supervisor->folder.label.build != supervisor->label.build;
    if (supervisor->stats.earlier.runs)
        reporter_note(&supervisor->reporter,
                      "resuming %s: %" PRIu64 " runs so far, and %zu inputs in the queue%s",
                      supervisor->folder.path, supervisor->stats.earlier.runs, supervisor->queue.count,
                      was_rebuilt ? "; the target has been rebuilt" : "");
    supervisor->jobs_held = true;
    const size_t stale = resume_findings(&campaign->checker);
    supervisor->jobs_held = false;
    supervisor->next_tick = 0;
    campaign->pending.from_other_build = supervisor->is_new_build;
    pending_examine(&campaign->pending);
    campaign->pending.from_other_build = false;
    return stale;
}

// The verifier's work while no failure waits. Each part keeps to its share of the time. False if none is due.
static bool verify_next(struct campaign *campaign)
{
    struct checker *checker = &campaign->checker;
    return assumptions_try(campaign->assumptions) || sequences_next(&campaign->sequences) ||
           wraps_next(campaign->wraps, !queue_has_cheap_input(&checker->supervisor->queue)) ||
           full_checks_next(checker, campaign->assumptions, &campaign->sample_seconds);
}

static void search(struct campaign *campaign)
{
    struct checker *checker = &campaign->checker;
    for (checker_tick(checker); !campaign->supervisor.stats.end_time; checker_tick(checker)) {
        deadlocks_examine(checker, &campaign->placement);
        if (checker_has_news(checker))
            pending_examine(&campaign->pending);
        else if (!verify_next(campaign))
            clock_sleep(0.002);
    }
}

// The jobs have stopped, and the verifier catches up.
static void finish(struct campaign *campaign)
{
    struct supervisor *supervisor = &campaign->supervisor;
    const double deadline = supervisor->stats.end_time + LAST_CHECKS_SECONDS;
    while (!supervisor->shared->failed && !supervisor->found_enough && !supervisor_must_quit(supervisor)) {
        if (checker_has_news(&campaign->checker))
            pending_examine(&campaign->pending);
        else if (*supervisor->settings->interrupts || clock_seconds() > deadline ||
                 !full_checks_next(&campaign->checker, campaign->assumptions, &campaign->sample_seconds))
            break;
    }
    if (!supervisor->found_enough && !supervisor_must_quit(supervisor))
        assumptions_finish(campaign->assumptions);
    if (!supervisor->crashes.list.count)
        wraps_warn(campaign->wraps);
    stats_update(&supervisor->stats, supervisor->queue.count);
}

static bool check_none_pending(const struct supervisor *supervisor, struct error *error)
{
    name_list names = folder_list(supervisor->shared->pending_path, ".case");
    const size_t count = names.count;
    if (count)
        error_set(error,
                  "%zu input%s failed or got stuck in a job, and could not be confirmed in time; run the "
                  "campaign again, or replay %s/%s",
                  count, text_plural(count), supervisor->shared->pending_path, names.items[0]);
    name_list_free(&names);
    return count == 0;
}

// False if a result without findings would not mean that the target is clean.
static bool has_checked(const struct supervisor *supervisor, struct error *error)
{
    const struct progress *progress = &supervisor->stats.progress;
    const struct tally *tally = &supervisor->stats.own;
    if (!check_none_pending(supervisor, error))
        return false;
    if (progress->problem.message[0])
        return error_set(error, "%s", progress->problem.message);
    if (supervisor_lacks_support(supervisor))
        return error_set(error, "nothing was checked: %s",
                         progress->reasons.count
                             ? progress->reasons.items[progress->reasons.count - 1].message
                             : "the back end cannot run the target");
    // A program without kernels may well be a test of host code.
    if (tally->runs && (progress->edge_count || is_python_file(supervisor->settings->verifier.path)) &&
        shared_memory_total(supervisor->shared, COUNTER_IDLE_RUNS) == tally->runs)
        return error_set(
            error,
            "nothing was checked: the target always returned before it made a buffer or launched a kernel");
    return tally->runs ||
           error_set(error, "nothing was checked: %s",
                     tally->discarded ? "the target discarded every input; loosen its lf_assume conditions"
                     : tally->slow    ? "every input was too large; narrow the target's ranges"
                                      : "no input ran to its end; give the campaign more time");
}

static void note_doubts(const struct supervisor *supervisor)
{
    const struct reporter *reporter = &supervisor->reporter;
    const struct tally *tally = &supervisor->stats.own;
    const struct queue *queue = &supervisor->queue;
    if (tally->discarded > 9 * tally->runs)
        reporter_note(
            reporter,
            "the target discarded %.1f%% of its inputs; draw values so that its conditions hold, with "
            "bounds that depend on earlier values or with lf_multiple",
            100.0 * (double)tally->discarded / (double)(tally->discarded + tally->runs));
    if (supervisor->crashes.list.count)
        return;
    if (!shared_memory_total(supervisor->shared, COUNTER_LAUNCHING_RUNS))
        reporter_note(reporter, "no run launched a kernel of the target's");
    if (queue->backlog.count)
        reporter_note(
            reporter,
            "time ran out before the full checks had seen the %zu slowest of %zu inputs in the queue",
            queue->backlog.count, MAX(queue->count, queue->backlog.count));
}

static bool conclude(struct supervisor *supervisor, struct campaign_result *result, struct error *error)
{
    result->tally = supervisor->stats.own;
    result->seconds = stats_seconds(&supervisor->stats);
    result->findings = supervisor->crashes.list.count;
    result->warnings = supervisor->reporter.warnings.count;
    result->suppressed = supervisor->stats.suppressed;
    if (supervisor->shared->failed)
        *error = supervisor->shared->error;
    const bool ok = !supervisor->shared->failed && (result->findings || has_checked(supervisor, error));
    if (ok)
        note_doubts(supervisor);
    else
        supervisor->stats.progress.problem = *error;
    supervisor_save(supervisor);
    if (supervisor->shared->failed)
        *error = supervisor->shared->error;
    return ok && !supervisor->shared->failed;
}

// On the executor a quarter of the runs cost little more with the full checks than without.
static void choose_full_checks(struct shared_memory *shared, const struct verifier *verifier)
{
    enum { USUAL_PERCENT = 25 };
    shared->caps_full_checks =
        !shared->full_checks_percent && verifier_platform(verifier)->backend == BACKEND_CPU;
    if (shared->caps_full_checks)
        shared->full_checks_percent = USUAL_PERCENT;
}

bool campaign_run(const struct campaign_settings *settings, struct verifier *verifier,
                  struct campaign_result *result, struct error *error)
{
    struct campaign *campaign = memory_allocate(1, sizeof *campaign);
    struct supervisor *supervisor = &campaign->supervisor;
    *result = (struct campaign_result){0};
    checker_open(&campaign->checker, supervisor, verifier);
    bool ok = supervisor_open(supervisor, settings, verifier_target_name(verifier), error);
    if (ok) {
        choose_full_checks(supervisor->shared, verifier);
        placement_choose(&campaign->placement, &campaign->checker);
        ok = supervisor_add_jobs(supervisor, campaign->placement.places, error);
    }
    if (ok) {
        campaign->sequences.checker = &campaign->checker;
        campaign->sequences.random.state = settings->seed + supervisor->stats.earlier.runs;
        campaign->pending = (struct pending){.checker = &campaign->checker,
                                             .mps = &campaign->placement.mps,
                                             .sequences = &campaign->sequences};
        campaign->wraps = wraps_create(&campaign->checker);
        campaign->assumptions = assumptions_create(&campaign->checker);
        result->stale = resume(campaign);
        search(campaign);
        finish(campaign);
        ok = conclude(supervisor, result, error);
    }
    wraps_destroy(campaign->wraps);
    assumptions_destroy(campaign->assumptions);
    verifier_watch(campaign->checker.verifier, NULL, NULL);
    verifier_destroy(campaign->checker.verifier);
    supervisor_close(supervisor);
    placement_release(&campaign->placement);
    free(campaign->pending.unanswered.items);
    free(campaign);
    return ok;
}
