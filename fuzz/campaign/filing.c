// Turns suspects into findings: one for each signature, confirmed in a fresh process and minimized.
#include "campaign/session.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "protocol/unconfirmed.h"
#include "reproduce/minimize.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_RETRIES = 3, MOST_SET_ASIDE = 64, MOST_REPEATS = 32 };

static const double REPEAT_SECONDS = 1;
// For minimizing: at leisure, with other suspects waiting or the time up, and after a request to stop.
static const double MINIMIZE_SECONDS = 120, PRESSED_SECONDS = 10, HURRIED_SECONDS = 2;

struct filed *filing_find(const struct session *session, uint64_t signature)
{
    for (size_t i = 0; i < session->filed.count; i++)
        if (session->filed.items[i].signature == signature)
            return &session->filed.items[i];
    return NULL;
}

bool filing_wants(const struct session *session, uint64_t signature)
{
    for (size_t i = 0; i < session->explained.count; i++)
        if (session->explained.items[i] == signature)
            return false;
    const struct filed *filed = filing_find(session, signature);
    return !filed || (filed->standing == STANDING_UNCONFIRMED && filed->retries < MOST_RETRIES);
}

static char *path_in(const struct session *session, const char *folder, const char *name)
{
    return text_format("%s/%s/%s.case", session->folder.path, folder, name);
}

static bool store(struct session *session, const char *folder, const char *name, const struct case_file *file)
{
    struct error error;
    char *parent = text_format("%s/%s", session->folder.path, folder), *path = path_in(session, folder, name);
    const bool ok = folder_create(parent, &error) && case_file_write(path, file, &error);
    if (!ok)
        shared_memory_fail(session->shared, &error);
    free(path);
    free(parent);
    return ok;
}

static void unstore(const struct session *session, const char *folder, const char *name)
{
    char *path = path_in(session, folder, name);
    unlink(path);
    free(path);
}

static void set_state(struct session *session, uint64_t signature, enum signature_state state)
{
    struct signature_slot *slot = shared_memory_signature(session->shared, signature);
    if (slot)
        slot->state = state;
}

static void announce(struct session *session, const struct case_file *file, const char *name,
                     enum standing standing, bool is_old)
{
    const struct campaign_observer *observer = &session->settings->observer;
    char *path = path_in(session, standing_folder(standing), name);
    observer->on_finding(observer->context, file, path, standing, is_old);
    free(path);
}

static struct filed *enter(struct session *session, const struct finding *finding, enum standing standing)
{
    const uint64_t signature = finding_signature(finding);
    if (!filing_find(session, signature))
        ARRAY_PUSH(session->filed, (struct filed){.name = finding_name(finding), .signature = signature});
    struct filed *filed = filing_find(session, signature);
    filed->standing = standing;
    set_state(session, signature, filing_wants(session, signature) ? SIGNATURE_WANTED : SIGNATURE_FILED);
    return filed;
}

static struct sighting sighting_now(const struct session *session)
{
    const double start = session->shared->start_time;
    const double now = session->end_time ? session->end_time : clock_seconds();
    return (struct sighting){.hits = 1,
                             .found_after_runs =
                                 session->earlier.runs + shared_memory_total(session->shared, COUNTER_RUNS),
                             .found_after_seconds = session->earlier_seconds + (start ? now - start : 0)};
}

static void note_sighting(struct session *session, const struct finding *finding, struct sighting sighting)
{
    sighting.name = finding_name(finding);
    if (!progress_sighting(&session->progress, sighting.name.text))
        ARRAY_PUSH(session->progress.sightings, sighting);
}

// A failure may come and go, so a quick input gets several runs.
static bool fails_repeatedly(struct session *session, const struct input *input)
{
    const double deadline = clock_seconds() + REPEAT_SECONDS;
    for (int i = 0; i < MOST_REPEATS && (i < 2 || clock_seconds() < deadline); i++) {
        if (session_verify(session, input))
            return true;
        if (session->verdict.outcome != OUTCOME_PASS || session->errand_dropped)
            break;
    }
    return false;
}

// Whether the case fails in a fresh process, with the verdict in the session. Its earlier inputs are dropped
// if it fails without them.
static bool recurs(struct session *session, struct case_file *file)
{
    session->errand = ERRAND_CONFIRM;
    session_restart_verifier(session);
    if (fails_repeatedly(session, &file->input)) {
        file->earlier_count = 0;
        return true;
    }
    if (!file->earlier_count || session->verdict.outcome != OUTCOME_PASS)
        return false;
    session_restart_verifier(session);
    for (size_t i = 0; i < file->earlier_count && !session->errand_dropped; i++)
        session_verify(session, &file->earlier[i]);
    return fails_repeatedly(session, &file->input);
}

static void save_other_finding(void *context, const struct verdict *verdict, const struct platform *platform)
{
    struct session *session = context;
    if (filing_wants(session, finding_signature(&verdict->finding)))
        unconfirmed_save(session->shared, session->shared->job_count, NULL, verdict, platform);
}

static bool should_stop_minimizing(void *context)
{
    struct session *session = context;
    if (!session_keep_waiting(session))
        return true;
    const double now = clock_seconds();
    if (*session->settings->interrupts || session->shared->failed)
        return now > session->end_time + HURRIED_SECONDS;
    const bool is_pressed =
        session_is_over(session) || session->suspects_left > 1 || session_has_new_suspects(session);
    return is_pressed && now > session->minimize_start + PRESSED_SECONDS;
}

// Another node may have got there first.
static bool is_stored(const struct session *session, const char *name)
{
    char *path = path_in(session, standing_folder(STANDING_CONFIRMED), name);
    const bool stored = file_exists(path);
    free(path);
    return stored;
}

static bool is_confirmed(const struct session *session, const struct finding *finding)
{
    const struct filed *known = filing_find(session, finding_signature(finding));
    return (known && known->standing == STANDING_CONFIRMED) || is_stored(session, finding_name(finding).text);
}

// Minimizing may change the signature, as a small input can show a cause that a large one was too slow for.
static bool minimize_and_store(struct session *session, const struct case_file *first_seen,
                               struct case_file *file)
{
    const struct sighting sighting = sighting_now(session);
    session->found_enough = session->settings->stop_on_finding;
    session_tick(session);
    const struct minimize_settings settings = {.seconds = MINIMIZE_SECONDS,
                                               .on_other_finding = save_other_finding,
                                               .should_stop = should_stop_minimizing,
                                               .context = session};
    session->minimize_start = clock_seconds();
    // If it will not fail once more, it is filed as it is.
    struct error ignored;
    minimize_case(session->verifier, file, &settings, &ignored);
    if (is_confirmed(session, &file->finding))
        return true;
    const struct finding_name name = finding_name(&file->finding);
    if (!store(session, "first-seen", name.text, first_seen) ||
        !store(session, standing_folder(STANDING_CONFIRMED), name.text, file))
        return false;
    unstore(session, standing_folder(STANDING_UNCONFIRMED), name.text);
    unstore(session, standing_folder(STANDING_FIXED), name.text);
    note_sighting(session, &file->finding, sighting);
    announce(session, file, name.text, STANDING_CONFIRMED, false);
    return true;
}

// The session's verdict may name a cause of what `first_seen` shows. False if nothing could be stored.
static bool file_confirmed(struct session *session, const struct case_file *first_seen,
                           struct case_file *file)
{
    file->input = session->verdict.drawn;
    file->finding = session->verdict.finding;
    file->platform = session->platform;
    file->has_platform = true;
    const uint64_t confirmed = finding_signature(&file->finding);
    const uint64_t symptom = first_seen->finding.kind ? finding_signature(&first_seen->finding) : confirmed;
    if (!is_confirmed(session, &file->finding) && !minimize_and_store(session, first_seen, file))
        return false;
    note_sighting(session, &file->finding, sighting_now(session)); // if another node has filed it
    struct filed *filed = enter(session, &file->finding, STANDING_CONFIRMED);
    if (confirmed != filed->signature)
        ARRAY_PUSH(session->explained, confirmed);
    if (symptom != filed->signature && !filed->symptom)
        filed->symptom = symptom;
    set_state(session, symptom, SIGNATURE_FILED);
    return true;
}

// These also befall an innocent input: through a kill, a busy machine, or another job on its GPU.
static bool needs_to_recur(const struct session *session, enum finding_kind kind)
{
    return kind == KIND_NONE || kind == KIND_HANG || kind == KIND_DEVICE_FAULT ||
           (kind == KIND_LAUNCH_ERROR && session->mps.keeper);
}

static bool set_aside(struct session *session, const struct case_file *file)
{
    const bool died = file->finding.kind == KIND_NONE;
    const struct finding_name name = died ? (struct finding_name){"died"} : finding_name(&file->finding);
    if (!died && ++session->set_aside_count < MOST_SET_ASIDE)
        set_state(session, finding_signature(&file->finding), SIGNATURE_WANTED);
    char *path = path_in(session, "set-aside", name.text);
    if (!file_exists(path))
        session_note(session, "%s%s, but not again on that input alone, so it is no finding: %s",
                     died ? "a worker died" : "a job reported ",
                     died ? "" : finding_kind_name(file->finding.kind), path);
    free(path);
    return store(session, "set-aside", name.text, file);
}

static bool file_unconfirmed(struct session *session, const struct case_file *file)
{
    struct filed *known = filing_find(session, finding_signature(&file->finding));
    if (known) {
        known->retries++;
        enter(session, &file->finding, known->standing);
        return true;
    }
    const struct finding_name name = finding_name(&file->finding);
    if (!store(session, standing_folder(STANDING_UNCONFIRMED), name.text, file))
        return false;
    note_sighting(session, &file->finding, sighting_now(session));
    enter(session, &file->finding, STANDING_UNCONFIRMED);
    announce(session, file, name.text, STANDING_UNCONFIRMED, false);
    session->found_enough = session->settings->stop_on_finding;
    return true;
}

// False if the suspect has to wait for another session.
static bool examine(struct session *session, const struct case_file *suspect)
{
    const enum finding_kind kind = suspect->finding.kind;
    if (kind && !filing_wants(session, finding_signature(&suspect->finding)))
        return true;
    // MPS does not isolate its clients: the suspect runs alone, and then all jobs start afresh.
    if (session->mps.keeper && (kind == KIND_NONE || kind == KIND_DEVICE_FAULT)) {
        session->jobs_held = true;
        jobs_stop(session->jobs);
    }
    struct case_file *file = memory_allocate(1, sizeof *file);
    *file = *suspect;
    bool settled = false;
    if (recurs(session, file))
        settled = file_confirmed(session, suspect, file);
    else if (!session->errand_dropped && session->verdict.outcome != OUTCOME_ERROR)
        settled =
            needs_to_recur(session, kind) ? set_aside(session, suspect) : file_unconfirmed(session, suspect);
    free(file);
    return settled;
}

static bool read_case(struct session *session, const char *path, struct case_file *file)
{
    struct error error;
    const bool ok = case_file_read(path, file, &error);
    if (!ok && file_exists(path))
        shared_memory_fail(session->shared, &error);
    TEXT_SET(file->target, "%s", session->label.target);
    return ok;
}

void filing_examine_suspects(struct session *session)
{
    session->suspects_seen = session->shared->saved_count;
    name_list names = folder_list(session->shared->suspects, ".case");
    struct case_file *suspect = memory_allocate(1, sizeof *suspect);
    for (size_t i = 0; i < names.count && !session->found_enough && *session->settings->interrupts < 2; i++) {
        char *path = text_format("%s/%s", session->shared->suspects, names.items[i]);
        session->suspects_left = names.count - i;
        if (read_case(session, path, suspect) && examine(session, suspect))
            unlink(path);
        free(path);
    }
    session->jobs_held = false;
    free(suspect);
    name_list_free(&names);
    session_save(session);
}

static void keep_standing(struct session *session, const struct case_file *file, const char *name,
                          enum standing standing)
{
    struct filed *filed = enter(session, &file->finding, standing);
    const struct sighting *sighting = progress_sighting(&session->progress, filed->name.text);
    filed->earlier_hits = sighting ? sighting->hits : 0;
    announce(session, file, name, standing, true);
}

// False if the case could not be judged. One that now fails in another way or place becomes a suspect again.
static bool review(struct session *session, const struct case_file *file, const char *name,
                   enum standing standing)
{
    struct case_file *trial = memory_allocate(1, sizeof *trial);
    *trial = *file;
    const bool fails = recurs(session, trial);
    free(trial);
    const struct verdict *verdict = &session->verdict;
    const bool judged = fails || verdict->outcome == OUTCOME_PASS || verdict->outcome == OUTCOME_DISCARDED;
    if (!judged || (fails && finding_signature(&verdict->finding) == finding_signature(&file->finding))) {
        keep_standing(session, file, name, standing);
        return judged;
    }
    if (fails)
        unconfirmed_save(session->shared, session->shared->job_count, &session->history, verdict,
                         &session->platform);
    const bool is_fixed = !fails && standing == STANDING_CONFIRMED;
    if (!store(session, is_fixed ? standing_folder(STANDING_FIXED) : "set-aside", name, file))
        return false;
    unstore(session, standing_folder(standing), name);
    if (is_fixed)
        announce(session, file, name, STANDING_FIXED, true);
    else
        session_note(session,
                     fails ? "%s now fails in another way or place" : "%s does not fail on this build", name);
    return true;
}

static bool resume_folder(struct session *session, enum standing standing, struct case_file *file)
{
    char *folder = text_format("%s/%s", session->folder.path, standing_folder(standing));
    name_list names = folder_list(folder, ".case");
    bool reviewed = true;
    for (size_t i = 0; i < names.count; i++) {
        char *name = names.items[i], *path = text_format("%s/%s", folder, name);
        name[strlen(name) - strlen(".case")] = '\0';
        const bool has_finding = read_case(session, path, file) && file->finding.kind;
        if (has_finding && session->folder.label.build == session->label.build)
            keep_standing(session, file, name, standing);
        else if (has_finding)
            reviewed &= review(session, file, name, standing);
        free(path);
    }
    name_list_free(&names);
    free(folder);
    return reviewed;
}

void filing_resume(struct session *session)
{
    struct case_file *file = memory_allocate(1, sizeof *file);
    bool reviewed = resume_folder(session, STANDING_UNCONFIRMED, file);
    reviewed &= resume_folder(session, STANDING_CONFIRMED, file);
    free(file);
    struct error error;
    if (reviewed && !folder_write_label(session->folder.path, &session->label, &error))
        shared_memory_fail(session->shared, &error);
}
