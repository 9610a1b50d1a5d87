#include "campaign/full_checks.h"

#include "base/clock.h"

static const double SAMPLE_SHARE = 0.1;      // of the jobs' time
static const double MOST_SAMPLE_SHARE = 0.5; // of the verifier's, which has the queue to see to as well
static const double SLOWDOWN = 10;           // of the verifier over a job, roughly

// What an input adds to the tally. Each includes the one before.
enum credit { CREDIT_NONE, CREDIT_VERIFIED, CREDIT_RACE_CHECKED };

// True if it passed.
static bool check(struct checker *checker, const struct stage *stage, const struct input *input,
                  enum credit credit)
{
    struct supervisor *supervisor = checker->supervisor;
    const struct verdict *verdict = &checker->latest.verdict;
    const bool fails = checker_try(checker, stage, input);
    if (!fails && (checker->gave_up || verdict->outcome != OUTCOME_PASS))
        return false;
    supervisor->stats.own.verified += credit != CREDIT_NONE;
    supervisor->stats.verifier_race_checked +=
        credit == CREDIT_RACE_CHECKED && (stage || verdict->had_full_checks);
    if (!fails)
        return true;
    struct crash *crash = crashes_find(&supervisor->crashes, finding_signature(&verdict->finding));
    if (crash)
        crash->other_hits++;
    checker_save_failure(checker, &checker->history, verdict, &checker->latest.platform);
    return false;
}

// One that is too dear for the credit is dropped, or it would use up the share of many others.
static bool take_sample(struct supervisor *supervisor, double spent, struct input *input)
{
    struct shared_memory *shared = supervisor->shared;
    const double share = MIN(SAMPLE_SHARE * (double)shared->job_count, MOST_SAMPLE_SHARE);
    const double earned = share * stats_seconds(&supervisor->stats);
    if (spent >= earned || supervisor->stats.end_time)
        return false;
    struct costed_input sample;
    for (size_t i = 0; i < shared->job_count; i++) {
        while (ring_pop(&shared->jobs[(supervisor->stats.own.verified + i) % shared->job_count].samples,
                        &sample)) {
            if (sample.seconds * SLOWDOWN < earned / 20) {
                input_unpack(sample.packed.bytes, sample.packed.size, input);
                return true;
            }
        }
    }
    return false;
}

// The executor alone while it stands in for a busy GPU, which would hold up the search for races too. Else
// NULL.
static const struct stage *quickest_stage(const struct checker *checker)
{
    static const struct stage executor = {.backend = BACKEND_CPU};
    const struct tally *tally = &checker->supervisor->stats.own;
    return verifier_platform(checker->verifier)->backend == BACKEND_GPU &&
                   tally->executor_runs > tally->gpu_runs
               ? &executor
               : NULL;
}

bool full_checks_next(struct checker *checker, struct assumptions *assumptions, double *sample_seconds)
{
    struct queue *queue = &checker->supervisor->queue;
    struct input input;
    const double start = clock_seconds();
    const struct stage *stage = quickest_stage(checker);
    if (take_sample(checker->supervisor, *sample_seconds, &input)) {
        check(checker, stage, &input, CREDIT_RACE_CHECKED);
        *sample_seconds += clock_seconds() - start;
        return true;
    }
    bool awaited_gpu;
    if (!queue_take(queue, &input, &awaited_gpu))
        return false;
    stage = awaited_gpu ? NULL : stage;
    // A job that makes the full checks may have counted this run already.
    const enum credit credit =
        checker->supervisor->shared->full_checks_percent ? CREDIT_VERIFIED : CREDIT_RACE_CHECKED;
    if (check(checker, stage, &input, awaited_gpu ? CREDIT_NONE : credit) && !awaited_gpu)
        assumptions_offer(assumptions, &checker->latest.verdict, clock_seconds() - start);
    if (checker->gave_up || stage)
        queue_line_up(queue, &input, clock_seconds() - start, checker->gave_up ? awaited_gpu : true);
    return true;
}
