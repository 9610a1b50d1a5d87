#include "campaign/campaign.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "campaign/session.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { MPS_JOBS_A_GPU = 44 }; // MPS serves 48 clients, and the judge is among them

static const double LAST_VETTING_SECONDS = 1;

static bool open_folder(struct session *session, struct error *error)
{
    const struct campaign_settings *settings = session->settings;
    struct folder_label *label = &session->label;
    if (!folder_label_of(settings->verifier.path, verifier_target_name(session->verifier), label, error) ||
        !folder_open(&session->folder, settings->path, settings->node != NULL, label, error) ||
        !folder_take_node(&session->folder, settings->node ? settings->node : "local", error) ||
        !progress_read(session->folder.node_path, &session->progress, error))
        return false;
    struct progress *progress = &session->progress;
    if (progress->build != label->build)
        progress->reached.count = 0;
    progress->build = label->build;
    progress->jobs = settings->jobs;
    if (!settings->continues)
        progress->seconds_at_start = progress->seconds;
    session->earlier = progress->tally;
    session->earlier_seconds = progress->seconds;
    queue_open(&session->kept, session->folder.queue_path);
    return true;
}

static bool make_shared_memory(struct session *session, struct error *error)
{
    const struct campaign_settings *settings = session->settings;
    struct shared_memory *shared = session->shared =
        shared_memory_create(settings->jobs, &session->shared_descriptor, error);
    if (!shared)
        return false;
    shared->budget = settings->verifier.budget ? settings->verifier.budget : DEFAULT_BUDGET;
    shared->exit_discards = settings->verifier.exit_discards;
    shared->unguided = settings->unguided;
    TEXT_SET(shared->suspects, "%s/suspects", session->folder.node_path);
    TEXT_SET(shared->edge_lines, "%s/edge-lines.json", session->folder.node_path);
    for (size_t i = 0; i < session->progress.reached.count; i++)
        shared->reached[session->progress.reached.items[i] % SHARED_EDGES] = true;
    return true;
}

// Returns how many jobs the GPUs take.
static size_t share_gpus(struct session *session)
{
    const size_t jobs = session->settings->jobs;
    gpus_list(&session->gpus);
    const size_t gpus = MAX(session->gpus.count, 1);
    if (jobs <= gpus)
        return jobs;
    // Outside MPS, the judge would take turns with all the jobs together. Its start also shows that MPS
    // works.
    struct error error;
    if (!mps_start(&session->mps, &error) || !session_replace_verifier(session, BACKEND_GPU, &error)) {
        mps_stop(&session->mps);
        session_note(session, "without MPS (%s), one job takes each GPU and %zu use%s the executor",
                     error.message, jobs - gpus, jobs - gpus == 1 ? "s" : "");
        return gpus;
    }
    const size_t count = MIN(jobs, gpus * MPS_JOBS_A_GPU);
    session_note(session, "%zu jobs share %zu GPU%s through a private MPS daemon%s", count, gpus,
                 text_plural(gpus), count < jobs ? ", and the rest use the executor" : "");
    return count;
}

static void place_jobs(struct session *session)
{
    const struct campaign_settings *settings = session->settings;
    const struct gpu_list *gpus = &session->gpus;
    size_t on_gpus = 0;
    if (settings->verifier.backend == BACKEND_GPU)
        on_gpus = settings->jobs == 1 ? 1 : share_gpus(session);
    session->places = memory_allocate(settings->jobs, sizeof *session->places);
    session->watches = memory_allocate(settings->jobs, sizeof *session->watches);
    for (size_t i = 0; i < on_gpus; i++)
        session->places[i] =
            (struct job_place){BACKEND_GPU, gpus->count > 1 ? gpus->names[i % gpus->count] : NULL};
}

static bool open_session(struct session *session, struct error *error)
{
    const struct campaign_settings *settings = session->settings;
    if (!open_folder(session, error) || !make_shared_memory(session, error))
        return false;
    place_jobs(session);
    const struct jobs_settings jobs = {.folder = &session->folder,
                                       .shared = session->shared,
                                       .shared_descriptor = session->shared_descriptor,
                                       .program = session->label.program,
                                       .target = session->label.target,
                                       .places = session->places,
                                       .seed = settings->seed + session->earlier.runs};
    session->jobs = jobs_create(&jobs, error);
    return session->jobs != NULL;
}

static void close_session(struct session *session)
{
    jobs_destroy(session->jobs);
    verifier_destroy(session->verifier);
    mps_stop(&session->mps);
    if (session->shared)
        close(session->shared_descriptor);
    shared_memory_leave(session->shared);
    queue_close(&session->kept);
    if (session->folder.path)
        folder_close(&session->folder);
    progress_release(&session->progress);
    free(session->places);
    free(session->watches);
    free(session->filed.items);
    free(session->explained.items);
    free(session->warnings.items);
    free(session);
}

static void search(struct session *session)
{
    if (session->earlier.runs)
        session_note(session, "resuming %s: %" PRIu64 " runs so far, and %zu inputs kept%s",
                     session->folder.path, session->earlier.runs, session->kept.count,
                     session->folder.label.build == session->label.build ? ""
                                                                         : "; the target has been rebuilt");
    session->jobs_held = true;
    filing_resume(session);
    session->jobs_held = false;
    const double spent = session->earlier_seconds - session->progress.seconds_at_start;
    session->deadline = clock_seconds() + MAX(session->settings->seconds - spent, spent > 0);
    session->next_tick = 0;
    session_tick(session);
    filing_examine_suspects(session);
    while (!session_is_over(session)) {
        stalls_examine(session);
        if (session_has_new_suspects(session))
            filing_examine_suspects(session);
        else if (!vet_next(session))
            clock_sleep(0.002);
        session_tick(session);
    }
}

// The jobs have stopped, and the judge catches up.
static void finish(struct session *session)
{
    session_tick(session);
    session->next_tick = 0;
    stalls_examine(session);
    const double deadline = session->end_time + LAST_VETTING_SECONDS;
    while (!session->shared->failed && !session->found_enough && *session->settings->interrupts < 2) {
        if (session_has_new_suspects(session))
            filing_examine_suspects(session);
        else if (*session->settings->interrupts || clock_seconds() > deadline || !vet_next(session))
            break;
    }
    session_save(session);
}

// Whatever keeps a clean result from meaning what it seems to.
static bool state_doubts(struct session *session, const struct campaign_result *result, struct error *error)
{
    const struct tally *tally = &result->tally;
    name_list waiting = folder_list(session->shared->suspects, ".case");
    const size_t suspects = waiting.count;
    name_list_free(&waiting);
    if (suspects && !result->findings)
        return error_set(error, "stopped with %zu failing input%s not yet confirmed; run the campaign again",
                         suspects, text_plural(suspects));
    if (!tally->runs && !result->findings)
        return error_set(error, "nothing was checked: %s",
                         tally->discarded
                             ? "the target discarded every input; loosen its lf_assume conditions"
                         : tally->slow ? "every input was too large; narrow the target's ranges"
                                       : "no input ran to its end; give the campaign more time");
    if (tally->discarded > 9 * tally->runs)
        session_note(
            session,
            "the target discarded %.1f%% of its inputs; draw values so that its conditions hold, with "
            "bounds that depend on earlier values or with lf_multiple",
            100.0 * (double)tally->discarded / (double)(tally->discarded + tally->runs));
    if (!result->findings && !shared_memory_total(session->shared, COUNTER_LAUNCHING_RUNS))
        session_note(session, "no run launched a kernel of the target's");
    if (!result->findings && session->kept.backlog.count)
        session_note(session,
                     "time ran out before the slower checks had seen the %zu dearest of %zu kept inputs",
                     session->kept.backlog.count, MAX(session->kept.count, session->kept.backlog.count));
    return true;
}

static bool conclude(struct session *session, struct campaign_result *result, struct error *error)
{
    const struct shared_memory *shared = session->shared;
    *result = (struct campaign_result){.tally = session_tally(session),
                                       .seconds = session->progress.seconds - session->earlier_seconds,
                                       .findings = session->filed.count,
                                       .warnings = session->warnings.count};
    if (shared->failed)
        *error = shared->error;
    return !shared->failed && state_doubts(session, result, error);
}

bool campaign_run(const struct campaign_settings *settings, struct verifier *verifier,
                  struct campaign_result *result, struct error *error)
{
    struct session *session = memory_allocate(1, sizeof *session);
    session->settings = settings;
    session->verifier = verifier;
    session->deadline = INFINITY;
    *result = (struct campaign_result){0};
    bool ok = open_session(session, error);
    if (ok) {
        verifier_watch(session->verifier, session_keep_waiting, session);
        search(session);
        finish(session);
        ok = conclude(session, result, error);
    }
    close_session(session);
    return ok;
}
