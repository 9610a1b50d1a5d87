#include "campaign/resume.h"

#include "base/files.h"
#include "base/text.h"
#include "protocol/unconfirmed.h"

#include <stdlib.h>
#include <unistd.h>

struct old_finding {
    const char *name;
    enum standing standing;
    struct case_file file;
};

struct resumption {
    struct checker *checker;
    size_t stale;
    bool has_doubts; // some case could not be checked, so the next session has to try again
};

static void keep(struct resumption *resumption, const struct old_finding *old, const char *reason)
{
    struct supervisor *supervisor = resumption->checker->supervisor;
    const struct campaign_observer *observer = &supervisor->reporter.observer;
    if (old->standing == STANDING_CONFIRMED || old->standing == STANDING_UNCONFIRMED) {
        struct crash *crash = crashes_enter(&supervisor->crashes, &old->file.finding, old->standing);
        const struct sighting *sighting = progress_sighting(&supervisor->stats.progress, crash->name.text);
        crash->other_hits = sighting ? sighting->hits : 0;
    }
    resumption->stale += old->standing == STANDING_STALE;
    observer->on_old_finding(
        observer->context,
        folder_case_path(&supervisor->folder, standing_folder(old->standing), old->name).text, old->standing,
        reason);
}

static bool move(struct supervisor *supervisor, const struct old_finding *old, const char *folder)
{
    if (text_equal(folder, standing_folder(old->standing)))
        return true;
    if (!supervisor_store(supervisor, folder, old->name, &old->file))
        return false;
    unlink(folder_case_path(&supervisor->folder, standing_folder(old->standing), old->name).text);
    return true;
}

// NULL if the latest run has settled what became of the failure.
static const char *find_doubt(const struct checker *checker, const struct case_file *file)
{
    const struct confirmation *result = &checker->latest;
    const enum outcome outcome = result->verdict.outcome;
    if (outcome == OUTCOME_SLOW || outcome == OUTCOME_ERROR || outcome == OUTCOME_UNSUPPORTED)
        return result->verdict.error.message;
    const bool lacks_gpu =
        file->platform.backend != BACKEND_CPU && verifier_platform(checker->verifier)->backend == BACKEND_CPU;
    if (outcome == OUTCOME_PASS && (result->lacks_checks || lacks_gpu || checker->gave_up))
        return "it passes here, but without the GPU, build variant or checks that found it";
    return NULL;
}

// It is confirmed and minimized like any new failure.
static void start_over(struct checker *checker)
{
    const struct confirmation *result = &checker->latest;
    for (size_t i = 0; i < result->earlier_count; i++)
        history_add(&checker->history, &result->earlier[i]);
    history_add(&checker->history, &result->verdict.drawn);
    checker_save_failure(checker, &checker->history, &result->verdict, &result->platform);
}

static void review(struct resumption *resumption, struct old_finding *old)
{
    struct checker *checker = resumption->checker;
    struct supervisor *supervisor = checker->supervisor;
    const struct verdict *verdict = &checker->latest.verdict;
    const bool fails =
        checker_confirm(checker, &old->file,
                        (struct confirm_settings){.fresh = true, .alone_first = true, .tries = TRIES_MANY});
    const char *doubt = find_doubt(checker, &old->file);
    resumption->has_doubts |= doubt != NULL;
    if (doubt ||
        (old->standing != STANDING_STALE && verdict_shows(verdict, finding_signature(&old->file.finding)))) {
        keep(resumption, old, doubt);
    } else if (fails || old->standing == STANDING_UNCONFIRMED) {
        if (fails)
            start_over(checker);
        if (move(supervisor, old, "set-aside"))
            reporter_note(&supervisor->reporter,
                          fails ? "%s fails on this build, and is confirmed afresh"
                                : "%s does not fail on this build",
                          old->name);
    } else {
        const enum standing standing = verdict->outcome == OUTCOME_PASS ? STANDING_FIXED : STANDING_STALE;
        if (move(supervisor, old, standing_folder(standing))) {
            old->standing = standing;
            keep(resumption, old, standing == STANDING_STALE ? verdict->error.message : NULL);
        }
    }
}

static void resume_folder(struct resumption *resumption, enum standing standing)
{
    struct supervisor *supervisor = resumption->checker->supervisor;
    char *folder = text_format("%s/%s", supervisor->folder.path, standing_folder(standing));
    name_list names = folder_list(folder, ".case");
    for (size_t i = 0; i < names.count; i++) {
        char *name = names.items[i], *path = text_format("%s/%s", folder, name);
        name[strlen(name) - strlen(".case")] = '\0';
        struct old_finding old = {.name = name, .standing = standing};
        const bool has_finding = supervisor_load(supervisor, path, &old.file) && old.file.finding.kind;
        const struct suppression *suppression =
            has_finding ? suppressions_match(suppressions_in_force(), &old.file.finding) : NULL;
        if (suppression && move(supervisor, &old, "set-aside"))
            reporter_note(&supervisor->reporter, "%s is suppressed by %s, and has been set aside", name,
                          suppression->text);
        else if (has_finding && supervisor->folder.label.build == supervisor->label.build)
            keep(resumption, &old, NULL);
        else if (has_finding)
            review(resumption, &old);
        free(path);
    }
    name_list_free(&names);
    free(folder);
}

size_t resume_findings(struct checker *checker)
{
    struct supervisor *supervisor = checker->supervisor;
    struct resumption resumption = {.checker = checker};
    resume_folder(&resumption, STANDING_STALE);
    resume_folder(&resumption, STANDING_UNCONFIRMED);
    resume_folder(&resumption, STANDING_CONFIRMED);
    struct error error;
    if (!resumption.has_doubts && !supervisor->shared->failed &&
        !folder_write_label(supervisor->folder.path, &supervisor->label, &error))
        shared_memory_fail(supervisor->shared, &error);
    return resumption.stale;
}
