// Sends inputs through the checks that are too slow for the jobs: all that AFL++ keeps, and a sample.
#include "campaign/session.h"

#include "base/clock.h"
#include "protocol/unconfirmed.h"

static const double SAMPLE_SHARE = 0.1;      // of the jobs' time
static const double MOST_SAMPLE_SHARE = 0.5; // of the judge's, who has the kept inputs to see to as well
static const double SLOWDOWN = 10;           // of the judge over a job, roughly

static void vet(struct session *session, const struct input *input)
{
    session->errand = ERRAND_VET;
    const bool fails = session_verify(session, input);
    session->judged += fails || (session->verdict.outcome == OUTCOME_PASS && !session->errand_dropped);
    struct filed *filed = fails ? filing_find(session, finding_signature(&session->verdict.finding)) : NULL;
    if (filed)
        filed->earlier_hits++;
    if (fails && filing_wants(session, finding_signature(&session->verdict.finding)))
        unconfirmed_save(session->shared, session->shared->job_count, &session->history, &session->verdict,
                         &session->platform);
}

// One that is too dear for the credit is dropped, or it would use up the share of many others.
static bool take_sample(struct session *session, struct input *input)
{
    struct shared_memory *shared = session->shared;
    const double share = MIN(SAMPLE_SHARE * (double)shared->job_count, MOST_SAMPLE_SHARE);
    const double earned = share * (session->progress.seconds - session->earlier_seconds);
    if (session->sample_seconds >= earned)
        return false;
    struct costed_input sample;
    for (size_t i = 0; i < shared->job_count; i++) {
        while (ring_pop(&shared->jobs[(session->judged + i) % shared->job_count].samples, &sample)) {
            if (sample.seconds * SLOWDOWN < earned / 20) {
                input_unpack(sample.packed.bytes, sample.packed.size, input);
                return true;
            }
        }
    }
    return false;
}

bool vet_next(struct session *session)
{
    struct input input;
    const double start = clock_seconds();
    if (!session->end_time && take_sample(session, &input)) {
        vet(session, &input);
        session->sample_seconds += clock_seconds() - start;
        return true;
    }
    if (!queue_take(&session->kept, &input))
        return false;
    vet(session, &input);
    if (session->errand_dropped)
        queue_line_up(&session->kept, &input, clock_seconds() - start);
    return true;
}
