#include "campaign/session.h"

#include "base/clock.h"
#include "protocol/unconfirmed.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_WARNINGS = 100 };

static const double TICK_SECONDS = 0.05, SAVE_SECONDS = 1;
static const double LEAST_SECONDS = 0.2, START_PATIENCE = 60;
static const double VETTING_PATIENCE = 0.25; // for one input, once a suspect waits or the search has ended

void session_note(struct session *session, const char *format, ...)
{
    char note[sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    session->settings->observer.on_note(session->settings->observer.context, note);
}

// A very short campaign still waits for its first runs.
static bool is_time_up(const struct session *session)
{
    const double now = clock_seconds(), start = session->shared->start_time;
    return now >= session->deadline &&
           (start ? now >= start + LEAST_SECONDS : now >= session->deadline + START_PATIENCE);
}

bool session_is_over(const struct session *session)
{
    return session->end_time || session->shared->failed || session->found_enough ||
           *session->settings->interrupts || is_time_up(session);
}

bool session_has_new_suspects(const struct session *session)
{
    return session->shared->saved_count != session->suspects_seen;
}

static uint64_t hits_of(struct shared_memory *shared, uint64_t signature)
{
    const struct signature_slot *slot = signature ? shared_memory_signature(shared, signature) : NULL;
    uint64_t hits = 0;
    for (size_t i = 0; slot && i < shared->job_count; i++)
        hits += shared->jobs[i].hits[slot - shared->signatures];
    return hits;
}

struct tally session_tally(const struct session *session)
{
    return (struct tally){.runs = shared_memory_total(session->shared, COUNTER_RUNS),
                          .discarded = shared_memory_total(session->shared, COUNTER_DISCARDED),
                          .slow = shared_memory_total(session->shared, COUNTER_SLOW),
                          .kept = session->kept.count,
                          .judged = session->judged};
}

static void update_progress(struct session *session)
{
    struct shared_memory *shared = session->shared;
    struct progress *progress = &session->progress;
    progress->tally = session_tally(session);
    tally_add(&progress->tally, &session->earlier);
    progress->tally.kept = session->kept.count; // which has the earlier ones already
    const double now = session->end_time ? session->end_time : clock_seconds();
    progress->seconds =
        session->earlier_seconds + (shared->start_time ? MAX(now - shared->start_time, 0) : 0);
    progress->edge_count = shared->edge_count ? shared->edge_count : progress->edge_count;
    progress->reached.count = shared->edge_end ? 0 : progress->reached.count;
    for (uint32_t edge = 0; edge < MIN(shared->edge_end, SHARED_EDGES); edge++)
        if (shared->reached[edge])
            ARRAY_PUSH(progress->reached, edge);
    for (size_t i = 0; i < session->filed.count; i++) {
        const struct filed *filed = &session->filed.items[i];
        struct sighting *sighting = progress_sighting(progress, filed->name.text);
        if (sighting)
            sighting->hits =
                filed->earlier_hits + hits_of(shared, filed->signature) + hits_of(shared, filed->symptom);
    }
    progress_mark(progress);
}

void session_save(struct session *session)
{
    struct error error;
    update_progress(session);
    session->next_save = clock_seconds() + SAVE_SECONDS;
    if (!progress_write(session->folder.node_path, &session->progress, &error))
        shared_memory_fail(session->shared, &error);
}

static void stop_jobs(struct session *session)
{
    if (!session->end_time)
        session->end_time = clock_seconds();
    jobs_stop(session->jobs);
}

static void tend_jobs(struct session *session)
{
    struct error error;
    size_t deaths = 0;
    if (session_is_over(session))
        stop_jobs(session);
    else if (!session->jobs_held && !jobs_tend(session->jobs, &deaths, &error))
        shared_memory_fail(session->shared, &error);
    if (deaths)
        session_note(session, "a job died, and has been started again");
    if (!queue_collect(&session->kept, session->shared, &error))
        shared_memory_fail(session->shared, &error);
}

void session_tick(struct session *session)
{
    const double now = clock_seconds();
    if (now < session->next_tick && (session->end_time || !session_is_over(session)))
        return;
    session->next_tick = now + TICK_SECONDS;
    tend_jobs(session);
    if (now >= session->next_save)
        session_save(session);
    else
        update_progress(session);
    const struct campaign_observer *observer = &session->settings->observer;
    if (!session->end_time)
        observer->on_progress(observer->context, &session->progress, session->filed.count,
                              MAX(session->deadline - now, 0));
}

bool session_keep_waiting(void *context)
{
    struct session *session = context;
    session_tick(session);
    const bool is_wanted_elsewhere = session_is_over(session) || session_has_new_suspects(session);
    session->errand_dropped |=
        *session->settings->interrupts > 1 || (session->errand == ERRAND_VET && is_wanted_elsewhere &&
                                               clock_seconds() > session->errand_start + VETTING_PATIENCE);
    return !session->errand_dropped;
}

static void pass_on_warning(struct session *session, const struct finding *warning)
{
    if (session->warnings.count == MOST_WARNINGS)
        return;
    for (size_t i = 0; i < session->warnings.count; i++)
        if (findings_match(&session->warnings.items[i], warning))
            return;
    ARRAY_PUSH(session->warnings, *warning);
    session->settings->observer.on_warning(session->settings->observer.context, warning);
    if (session->warnings.count == MOST_WARNINGS)
        session_note(session, "that makes %d warnings; any others are not listed", MOST_WARNINGS);
}

bool session_verify(struct session *session, const struct input *input)
{
    struct verdict *verdict = &session->verdict;
    session->errand_start = clock_seconds();
    session->errand_dropped = false;
    history_add(&session->history, input);
    verify_input(session->verifier, input, true, verdict, &session->platform);
    // The worker may have been killed, or have lost its GPU through another's fault.
    if (verdict->outcome == OUTCOME_ERROR && !session->errand_dropped)
        verify_input(session->verifier, input, true, verdict, &session->platform);
    if (session->errand_dropped)
        return false;
    if (verdict->outcome == OUTCOME_ERROR || verdict->outcome == OUTCOME_UNSUPPORTED)
        shared_memory_fail(session->shared, &verdict->error);
    // A value that is not drawn comes from the search, not from the user.
    for (size_t i = 0; i < verdict->warning_count; i++)
        if (verdict->warnings[i].kind != KIND_UNUSED_VALUE)
            pass_on_warning(session, &verdict->warnings[i]);
    return verdict->outcome == OUTCOME_FINDING;
}

void session_restart_verifier(struct session *session)
{
    verifier_restart(session->verifier);
    history_clear(&session->history);
}

bool session_replace_verifier(struct session *session, enum backend backend, struct error *error)
{
    struct verifier_settings settings = session->settings->verifier;
    settings.backend = backend;
    struct verifier *verifier = verifier_create(&settings, error);
    if (!verifier)
        return false;
    verifier_destroy(session->verifier);
    session->verifier = verifier;
    verifier_watch(verifier, session_keep_waiting, session);
    history_clear(&session->history);
    return true;
}
