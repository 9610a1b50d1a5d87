#include "campaign/supervisor.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "protocol/deadlines.h"
#include "protocol/unconfirmed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const double TICK_SECONDS = 0.05, SAVE_SECONDS = 1;
static const double LEAST_SECONDS = 0.2;     // of searching, however short the --time
static const double UNSUPPORTED_SECONDS = 5; // to look for an input that the back end can run
// A job is stuck if it has finished no input for this share of the search. The scheduler gives none so much.
static const double STUCK_SHARE = 0.25;

static bool make_shared_memory(struct supervisor *supervisor, struct error *error)
{
    const struct campaign_settings *settings = supervisor->settings;
    struct shared_memory *shared = supervisor->shared =
        shared_memory_create(settings->jobs, &supervisor->shared_descriptor, error);
    if (!shared)
        return false;
    shared->budget = settings->verifier.budget ? settings->verifier.budget : DEFAULT_BUDGET;
    shared->limits = settings->verifier.limits;
    shared->limits.parts *= settings->jobs;
    shared->exit_discards = settings->verifier.exit_discards;
    shared->accepted = settings->verifier.accepted;
    shared->full_checks_percent = settings->full_checks_percent;
    shared->unguided = settings->unguided;
    TEXT_SET(shared->pending_path, "%s/suspects", supervisor->folder.node_path);
    TEXT_SET(shared->edge_lines, "%s/edge-lines.json", supervisor->folder.node_path);
    return true;
}

bool supervisor_open(struct supervisor *supervisor, const struct campaign_settings *settings,
                     const char *target, struct error *error)
{
    supervisor->settings = settings;
    supervisor->reporter.observer = settings->observer;
    struct folder *folder = &supervisor->folder;
    struct progress *progress = &supervisor->stats.progress;
    if (!folder_label_of(settings->verifier.path, target, &supervisor->label, error) ||
        !folder_open(folder, settings->path, settings->node != NULL, &supervisor->label, error) ||
        !folder_take_node(folder, settings->node ? settings->node : "local", error) ||
        !progress_read(folder->node_path, progress, error) || !make_shared_memory(supervisor, error))
        return false;
    supervisor->is_new_build = progress->build != supervisor->label.build;
    if (supervisor->is_new_build)
        progress->reached.count = 0;
    progress->build = supervisor->label.build;
    progress->jobs = settings->jobs;
    progress->problem.message[0] = '\0';
    if (!settings->continues)
        progress->seconds_at_start = progress->seconds;
    stats_begin(&supervisor->stats, supervisor->shared);
    supervisor->crashes.shared = supervisor->shared;
    queue_open(&supervisor->queue, folder->queue_path);
    return true;
}

bool supervisor_add_jobs(struct supervisor *supervisor, const struct job_place *places, struct error *error)
{
    const struct jobs_settings settings = {.folder = &supervisor->folder,
                                           .shared = supervisor->shared,
                                           .shared_descriptor = supervisor->shared_descriptor,
                                           .program = supervisor->label.program,
                                           .target = supervisor->label.target,
                                           .places = places,
                                           .seed =
                                               supervisor->settings->seed + supervisor->stats.earlier.runs};
    const struct progress *progress = &supervisor->stats.progress;
    const double spent = progress->seconds - progress->seconds_at_start;
    supervisor->deadline = clock_seconds() + MAX(supervisor->settings->seconds - spent, spent > 0);
    supervisor->jobs = jobs_create(&settings, error);
    return supervisor->jobs != NULL;
}

void supervisor_close(struct supervisor *supervisor)
{
    jobs_destroy(supervisor->jobs);
    if (supervisor->shared)
        close(supervisor->shared_descriptor);
    shared_memory_leave(supervisor->shared);
    queue_close(&supervisor->queue);
    if (supervisor->folder.path)
        folder_close(&supervisor->folder);
    progress_release(&supervisor->stats.progress);
    free(supervisor->crashes.list.items);
    free(supervisor->crashes.explained.items);
    free(supervisor->reporter.warnings.items);
}

double supervisor_overtime(const struct supervisor *supervisor)
{
    const double end_time = supervisor->stats.end_time;
    const bool was_interrupted = *supervisor->settings->interrupts && end_time;
    return clock_seconds() - (was_interrupted ? MIN(end_time, supervisor->deadline) : supervisor->deadline);
}

bool supervisor_must_quit(const struct supervisor *supervisor)
{
    return *supervisor->settings->interrupts > 1 || supervisor_overtime(supervisor) > OVERTIME_SECONDS;
}

bool supervisor_lacks_support(const struct supervisor *supervisor)
{
    const struct tally *tally = &supervisor->stats.own;
    // Inputs that return early are cheap, so they may well be the most.
    const bool has_kernels = supervisor->stats.progress.edge_count > 0;
    return tally->unsupported > (has_kernels ? 0 : tally->runs) &&
           !shared_memory_total(supervisor->shared, COUNTER_LAUNCHING_RUNS);
}

bool supervisor_is_over(const struct supervisor *supervisor)
{
    const double seconds = stats_seconds(&supervisor->stats);
    return supervisor->stats.end_time || supervisor->shared->failed || supervisor->found_enough ||
           *supervisor->settings->interrupts || supervisor_must_quit(supervisor) ||
           (supervisor_overtime(supervisor) >= 0 && seconds >= LEAST_SECONDS) ||
           (seconds > UNSUPPORTED_SECONDS && supervisor_lacks_support(supervisor));
}

static void warn_of_memory(struct supervisor *supervisor, const char *example)
{
    struct finding warning = {.kind = KIND_UNCHECKED,
                              .headline = "inputs that do not fit in memory were not checked",
                              .buffer = "memory"};
    finding_add_note(&warning, example);
    reporter_warn(&supervisor->reporter, &warning);
}

static void listen_to_jobs(struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->shared->job_count; i++) {
        const struct job_memory *job = &supervisor->shared->jobs[i];
        if (job->has_lacked_memory)
            warn_of_memory(supervisor, job->lack_of_memory.message);
        for (size_t reason = 0; reason < job->reason_count; reason++) {
            struct finding warning = {.kind = KIND_UNCHECKED};
            TEXT_SET(warning.headline, "inputs were left out: %s", job->reasons[reason].message);
            reporter_warn(&supervisor->reporter, &warning);
            progress_add_reason(&supervisor->stats.progress, job->reasons[reason].message);
        }
    }
}

// An input that holds up a job is saved as if it had killed its worker, so the verifier has to settle it.
static void account_for_stuck_job(struct supervisor *supervisor, size_t index)
{
    struct job_memory *job = &supervisor->shared->jobs[index];
    const double silence = job->counters[COUNTER_WORKERS] ? jobs_silence(supervisor->jobs, index) : 0;
    if (!job->host_is_idle && silence < STUCK_SHARE * stats_seconds(&supervisor->stats))
        return;
    if (job->running && silence > deadline_seconds(DEADLINE_LONG_RUN, 0))
        unconfirmed_save(supervisor->shared, index, job_history(job), NULL, NULL);
    else if (job->is_starting && silence > deadline_seconds(DEADLINE_NEXT_RUN, 0))
        error_set(
            &supervisor->stats.progress.problem,
            "a job was still starting its target after %.0f s; give it more --time, or see %s/job-%zu.log",
            silence, supervisor->folder.node_path, index);
    else if (silence > deadline_seconds(DEADLINE_NEXT_RUN, 0))
        error_set(&supervisor->stats.progress.problem,
                  "a job got stuck, and finished no input in its last %.0f s; see %s/job-%zu.log", silence,
                  supervisor->folder.node_path, index);
}

static void end_search(struct supervisor *supervisor)
{
    if (supervisor->stats.end_time)
        return;
    supervisor->stats.end_time = clock_seconds();
    for (size_t i = 0; i < supervisor->shared->job_count; i++)
        account_for_stuck_job(supervisor, i);
    jobs_stop(supervisor->jobs);
    listen_to_jobs(supervisor);
    const uint64_t leaks = shared_memory_total(supervisor->shared, COUNTER_LEAKING_WORKERS);
    if (leaks)
        reporter_note(
            &supervisor->reporter,
            "%" PRIu64
            " worker%s replaced for holding on to much memory or many files; the target may leak them",
            leaks, leaks == 1 ? " was" : "s were");
}

static void tend_jobs(struct supervisor *supervisor)
{
    struct error error;
    size_t deaths = 0;
    listen_to_jobs(supervisor);
    if (supervisor_is_over(supervisor))
        end_search(supervisor);
    else if (!supervisor->jobs_held && !jobs_tend(supervisor->jobs, &deaths, &error))
        shared_memory_fail(supervisor->shared, &error);
    if (deaths)
        reporter_note(&supervisor->reporter, "a job died, and has been started again");
    if (!queue_collect(&supervisor->queue, supervisor->shared, &error))
        shared_memory_fail(supervisor->shared, &error);
}

void supervisor_save(struct supervisor *supervisor)
{
    struct error error;
    stats_update(&supervisor->stats, supervisor->queue.count);
    crashes_count_hits(&supervisor->crashes, &supervisor->stats.progress);
    supervisor->next_save = clock_seconds() + SAVE_SECONDS;
    if (!progress_write(supervisor->folder.node_path, &supervisor->stats.progress, &error))
        shared_memory_fail(supervisor->shared, &error);
}

void supervisor_tick(struct supervisor *supervisor)
{
    const double now = clock_seconds();
    if (now < supervisor->next_tick && (supervisor->stats.end_time || !supervisor_is_over(supervisor)))
        return;
    supervisor->next_tick = now + TICK_SECONDS;
    tend_jobs(supervisor);
    if (now >= supervisor->next_save)
        supervisor_save(supervisor);
    else
        stats_update(&supervisor->stats, supervisor->queue.count);
    const struct campaign_observer *observer = &supervisor->reporter.observer;
    if (!supervisor->stats.end_time)
        observer->on_progress(observer->context, &supervisor->stats.progress, supervisor->crashes.list.count,
                              MAX(supervisor->deadline - now, 0));
}

bool supervisor_store(struct supervisor *supervisor, const char *folder, const char *name,
                      const struct case_file *file)
{
    struct error error;
    char *parent = text_format("%s/%s", supervisor->folder.path, folder);
    const bool ok = folder_create(parent, &error) &&
                    case_file_write(folder_case_path(&supervisor->folder, folder, name).text, file, &error);
    if (!ok)
        shared_memory_fail(supervisor->shared, &error);
    free(parent);
    return ok;
}

bool supervisor_load(struct supervisor *supervisor, const char *path, struct case_file *file)
{
    struct error error;
    const bool ok = case_file_read(path, file, &error);
    if (!ok && file_exists(path))
        shared_memory_fail(supervisor->shared, &error);
    TEXT_SET(file->target, "%s", supervisor->label.target);
    return ok;
}
