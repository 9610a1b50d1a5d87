#include "campaign/checker.h"

#include "base/clock.h"
#include "protocol/unconfirmed.h"

#include <math.h>
#include <string.h>

static const double YIELD_SECONDS = 0.25;
static const struct case_file no_case;

bool checker_has_news(const struct checker *checker)
{
    return checker->supervisor->shared->saved_count != checker->saves_seen;
}

void checker_tick(struct checker *checker)
{
    struct error error;
    if (clock_seconds() >= checker->supervisor->next_tick && !verifier_check_build(checker->verifier, &error))
        shared_memory_fail(checker->supervisor->shared, &error);
    supervisor_tick(checker->supervisor);
}

bool checker_is_wanted_elsewhere(const struct checker *checker)
{
    return supervisor_is_over(checker->supervisor) || checker_has_news(checker);
}

static bool keep_waiting(void *context)
{
    struct checker *checker = context;
    checker_tick(checker);
    checker->gave_up |= supervisor_must_quit(checker->supervisor) ||
                        (checker_is_wanted_elsewhere(checker) && clock_seconds() > checker->yield_time);
    return !checker->gave_up;
}

void checker_open(struct checker *checker, struct supervisor *supervisor, struct verifier *verifier)
{
    checker->supervisor = supervisor;
    checker->verifier = verifier;
    checker->yield_time = INFINITY;
    history_clear(&checker->history);
    verifier_watch(verifier, keep_waiting, checker);
}

bool checker_change_backend(struct checker *checker, enum backend backend, struct error *error)
{
    struct verifier_settings settings = checker->supervisor->settings->verifier;
    settings.backend = backend;
    struct verifier *verifier =
        verifier_check_build(checker->verifier, error) ? verifier_create(&settings, error) : NULL;
    if (!verifier)
        return false;
    verifier_destroy(checker->verifier);
    checker_open(checker, checker->supervisor, verifier);
    return true;
}

static bool run(struct checker *checker, const struct case_file *file,
                const struct confirm_settings *settings)
{
    const struct verdict *verdict = &checker->latest.verdict;
    checker->gave_up = false;
    const bool fails = confirm(checker->verifier, file, settings, &checker->latest);
    if (checker->gave_up)
        return fails;
    shared_memory_count_suppressed(checker->supervisor->shared, verdict);
    if (verdict->outcome == OUTCOME_ERROR)
        shared_memory_fail(checker->supervisor->shared, &verdict->error);
    // A value that is not drawn makes its case stale, which is told in another way. Jobs on a GPU use no
    // stand-in.
    const bool has_gpu = verifier_platform(checker->verifier)->backend != BACKEND_CPU;
    for (size_t i = 0; i < verdict->warning_count; i++)
        if (verdict->warnings[i].kind != KIND_UNUSED_VALUE &&
            !(has_gpu && strstr(verdict->warnings[i].headline, STAND_IN_WORDS)))
            reporter_warn(&checker->supervisor->reporter, &verdict->warnings[i]);
    return fails;
}

bool checker_confirm(struct checker *checker, const struct case_file *file, struct confirm_settings settings)
{
    if (settings.fresh)
        history_clear(&checker->history);
    return run(checker, file, &settings);
}

bool checker_try(struct checker *checker, const struct stage *stage, const struct input *input)
{
    history_add(&checker->history, input);
    checker->yield_time = clock_seconds() + YIELD_SECONDS;
    const bool fails =
        run(checker, &no_case, &(struct confirm_settings){.input = input, .stage = stage, .fit = true});
    checker->yield_time = INFINITY;
    return fails;
}

bool checker_explore(struct checker *checker, struct stage stage, const struct input *input)
{
    checker->gave_up = false;
    checker->yield_time = clock_seconds() + YIELD_SECONDS;
    const bool fails = confirm(checker->verifier, &no_case,
                               &(struct confirm_settings){.input = input, .stage = &stage}, &checker->latest);
    checker->yield_time = INFINITY;
    return fails;
}

void checker_save_failure(struct checker *checker, const struct history *history,
                          const struct verdict *verdict, const struct platform *platform)
{
    struct shared_memory *shared = checker->supervisor->shared;
    if (crashes_want(&checker->supervisor->crashes, finding_signature(&verdict->finding)))
        unconfirmed_save(shared, shared->job_count, history, verdict, platform);
}
