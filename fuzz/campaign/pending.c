#include "campaign/pending.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "case/input_text.h"
#include "protocol/deadlines.h"
#include "reproduce/minimize.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_SET_ASIDE = 64 };

// For minimizing: at leisure, with other failures waiting or the search over, and in overtime.
static const double MINIMIZE_SECONDS = 120, PRESSED_SECONDS = 10, HURRIED_SECONDS = 3;

static void announce(struct supervisor *supervisor, const struct case_file *file, enum standing standing)
{
    const struct campaign_observer *observer = &supervisor->reporter.observer;
    const struct case_path path =
        folder_case_path(&supervisor->folder, standing_folder(standing), finding_name(&file->finding).text);
    observer->on_finding(observer->context, file, path.text, standing);
}

static struct crash *enter(struct supervisor *supervisor, const struct finding *finding,
                           enum standing standing, struct sighting sighting)
{
    sighting.name = finding_name(finding);
    if (!progress_sighting(&supervisor->stats.progress, sighting.name.text))
        ARRAY_PUSH(supervisor->stats.progress.sightings, sighting);
    return crashes_enter(&supervisor->crashes, finding, standing);
}

static void save_other_finding(void *context, const struct verdict *verdict, const struct platform *platform)
{
    checker_save_failure(((struct pending *)context)->checker, NULL, verdict, platform);
}

static bool should_stop_minimizing(void *context)
{
    const struct pending *pending = context;
    const struct supervisor *supervisor = pending->checker->supervisor;
    if (supervisor_must_quit(supervisor) || supervisor->shared->failed ||
        supervisor_overtime(supervisor) > HURRIED_SECONDS)
        return true;
    const bool is_pressed =
        supervisor_is_over(supervisor) || pending->left > 1 || checker_has_news(pending->checker);
    return is_pressed && clock_seconds() > pending->minimize_start + PRESSED_SECONDS;
}

// Another node may have got there first.
static bool is_duplicate(const struct supervisor *supervisor, const struct finding *finding)
{
    const struct crash *known = crashes_find(&supervisor->crashes, finding_signature(finding));
    return (known && known->standing == STANDING_CONFIRMED) ||
           file_exists(folder_case_path(&supervisor->folder, standing_folder(STANDING_CONFIRMED),
                                        finding_name(finding).text)
                           .text);
}

// Minimizing may change the signature, as a small input can show a cause that a large one was too slow for.
static bool minimize_and_store(struct pending *pending, const struct case_file *first_seen,
                               struct case_file *file)
{
    struct checker *checker = pending->checker;
    struct supervisor *supervisor = checker->supervisor;
    supervisor->found_enough = supervisor->settings->stop_on_finding;
    const struct minimize_settings settings = {.seconds = MINIMIZE_SECONDS,
                                               .confirmed = &checker->latest,
                                               .on_other_finding = save_other_finding,
                                               .should_stop = should_stop_minimizing,
                                               .context = pending};
    pending->minimize_start = clock_seconds();
    // If it will not fail once more, it is stored as it is.
    minimize_case(checker->verifier, file, &settings, &(struct error){0});
    if (is_duplicate(supervisor, &file->finding))
        return true;
    const struct finding_name name = finding_name(&file->finding);
    if (!supervisor_store(supervisor, "first-seen", name.text, first_seen) ||
        !supervisor_store(supervisor, standing_folder(STANDING_CONFIRMED), name.text, file))
        return false;
    unlink(folder_case_path(&supervisor->folder, standing_folder(STANDING_UNCONFIRMED), name.text).text);
    unlink(folder_case_path(&supervisor->folder, standing_folder(STANDING_FIXED), name.text).text);
    announce(supervisor, file, STANDING_CONFIRMED);
    return true;
}

// The verifier may have named a cause of what `first_seen` shows. False if nothing could be stored.
static bool keep_confirmed(struct pending *pending, const struct case_file *first_seen)
{
    struct supervisor *supervisor = pending->checker->supervisor;
    struct crashes *crashes = &supervisor->crashes;
    const struct sighting sighting = stats_sighting(&supervisor->stats);
    struct case_file file = *first_seen;
    confirmation_record(&pending->checker->latest, &file);
    const uint64_t confirmed = finding_signature(&file.finding);
    const uint64_t symptom = first_seen->finding.kind ? finding_signature(&first_seen->finding) : confirmed;
    if (!is_duplicate(supervisor, &file.finding) && !minimize_and_store(pending, first_seen, &file))
        return false;
    struct crash *crash = enter(supervisor, &file.finding, STANDING_CONFIRMED, sighting);
    if (confirmed != crash->signature)
        ARRAY_PUSH(crashes->explained, confirmed);
    if (symptom != crash->signature && !crash->symptom)
        crash->symptom = symptom;
    crashes_ask_for(crashes, symptom, false);
    return true;
}

static bool keep_unconfirmed(struct supervisor *supervisor, const struct case_file *file)
{
    struct crash *known = crashes_find(&supervisor->crashes, finding_signature(&file->finding));
    if (known) {
        known->retries++;
        crashes_enter(&supervisor->crashes, &file->finding, known->standing);
        return true;
    }
    if (!supervisor_store(supervisor, standing_folder(STANDING_UNCONFIRMED),
                          finding_name(&file->finding).text, file))
        return false;
    enter(supervisor, &file->finding, STANDING_UNCONFIRMED, stats_sighting(&supervisor->stats));
    announce(supervisor, file, STANDING_UNCONFIRMED);
    supervisor->found_enough = supervisor->settings->stop_on_finding;
    return true;
}

// These also befall an innocent input: through a signal, a busy machine, or another job on its GPU.
static bool needs_to_recur(const struct pending *pending, const struct finding *finding)
{
    const enum finding_kind kind = finding->kind;
    const bool is_bare_death = kind == KIND_ASSERT && !finding->place.line && !finding->place.function[0];
    return pending->from_other_build || kind == KIND_NONE || is_bare_death || kind == KIND_HANG ||
           kind == KIND_DEVICE_FAULT || (kind == KIND_LAUNCH_ERROR && pending->mps->keeper);
}

static bool set_aside(struct pending *pending, const struct case_file *file)
{
    struct supervisor *supervisor = pending->checker->supervisor;
    const bool died = file->finding.kind == KIND_NONE;
    const struct finding_name name = died ? (struct finding_name){"died"} : finding_name(&file->finding);
    if (!died && ++pending->set_aside_count < MOST_SET_ASIDE)
        crashes_ask_for(&supervisor->crashes, finding_signature(&file->finding), true);
    const struct case_path path = folder_case_path(&supervisor->folder, "set-aside", name.text);
    if (!file_exists(path.text))
        reporter_note(&supervisor->reporter,
                      "%s%s, but the input does not fail by itself, so it is no finding: %s",
                      died ? "a worker died, or was stopped in a long run" : "a job reported ",
                      died ? "" : finding_kind_name(file->finding.kind), path.text);
    return supervisor_store(supervisor, "set-aside", name.text, file);
}

static bool is_unanswered(const struct pending *pending, uint64_t hash)
{
    for (size_t i = 0; i < pending->unanswered.count; i++)
        if (pending->unanswered.items[i] == hash)
            return true;
    return false;
}

static bool recurs(struct pending *pending, const struct case_file *file)
{
    struct checker *checker = pending->checker;
    const enum finding_kind kind = file->finding.kind;
    // MPS does not isolate its clients: the input runs alone, and then all jobs start afresh.
    if (pending->mps->keeper && (kind == KIND_NONE || kind == KIND_DEVICE_FAULT)) {
        checker->supervisor->jobs_held = true;
        jobs_stop(checker->supervisor->jobs);
    }
    // An input that has held up a job on the executor would take the full checks far longer.
    const struct stage as_in_job = {.backend = BACKEND_CPU, .fast_checks = true};
    const bool may_be_slow =
        kind == KIND_NONE && verifier_platform(checker->verifier)->backend == BACKEND_CPU;
    return checker_confirm(checker, file,
                           (struct confirm_settings){.stage = may_be_slow ? &as_in_job : NULL,
                                                     .fit = true,
                                                     .fresh = true,
                                                     .alone_first = true,
                                                     .tries = TRIES_MANY});
}

// The failure may go back to an input that the job ran long before.
static bool recurs_after_others(struct pending *pending, struct case_file *file)
{
    struct checker *checker = pending->checker;
    if (checker->latest.verdict.outcome != OUTCOME_PASS || needs_to_recur(pending, &file->finding) ||
        crashes_find(&checker->supervisor->crashes, finding_signature(&file->finding)))
        return false;
    const struct confirmation as_saved = checker->latest;
    struct case_file other = *file;
    if (sequences_find_earlier(pending->sequences, &other) &&
        checker_confirm(checker, &other, (struct confirm_settings){.fit = true}))
        return true;
    checker->latest = as_saved;
    checker->gave_up = false;
    return false;
}

// False if the failure has to wait for another session.
static bool examine(struct pending *pending, struct case_file *file)
{
    struct checker *checker = pending->checker;
    struct supervisor *supervisor = checker->supervisor;
    const struct verdict *verdict = &checker->latest.verdict;
    if (file->finding.kind && !crashes_want(&supervisor->crashes, finding_signature(&file->finding)))
        return true;
    const uint64_t hash = hash_text(input_describe(&file->input).text);
    if (is_unanswered(pending, hash))
        return false;
    const double start = clock_seconds();
    const bool fails = recurs(pending, file) || recurs_after_others(pending, file);
    // As the target drew them, so that the case can be replayed as it is written.
    if (verdict_is_checked(verdict))
        confirmation_record_earlier(&checker->latest, file);
    if (fails)
        return keep_confirmed(pending, file);
    if (checker->gave_up || verdict->outcome == OUTCOME_ERROR)
        return false;
    if (!needs_to_recur(pending, &file->finding))
        return keep_unconfirmed(supervisor, file);
    if (verdict->outcome == OUTCOME_SLOW &&
        clock_seconds() > start + deadline_seconds(DEADLINE_VERDICT, supervisor->shared->budget)) {
        ARRAY_PUSH(pending->unanswered, hash);
        return false;
    }
    const bool was_cut_off = file->finding.kind == KIND_NONE && supervisor->stats.end_time;
    return (was_cut_off && verdict->outcome == OUTCOME_PASS) || set_aside(pending, file);
}

void pending_examine(struct pending *pending)
{
    struct supervisor *supervisor = pending->checker->supervisor;
    const bool were_held = supervisor->jobs_held;
    pending->checker->saves_seen = supervisor->shared->saved_count;
    name_list names = folder_list(supervisor->shared->pending_path, ".case");
    for (size_t i = 0; i < names.count && !supervisor->found_enough && !supervisor_must_quit(supervisor);
         i++) {
        char *path = text_format("%s/%s", supervisor->shared->pending_path, names.items[i]);
        struct case_file file;
        pending->left = names.count - i;
        if (supervisor_load(supervisor, path, &file) && examine(pending, &file))
            unlink(path);
        free(path);
    }
    supervisor->jobs_held = were_held;
    name_list_free(&names);
    supervisor_save(supervisor);
}
