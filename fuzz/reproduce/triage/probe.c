#include "reproduce/triage/probe.h"

#include "base/clock.h"

#include <math.h>

void probe_run(const struct probe *probe, const struct input *input, bool fresh, struct verdict *verdict)
{
    const struct case_file *file = probe->file;
    if (fresh || file->earlier_count > 0)
        verifier_restart_stage(probe->verifier, probe->stage);
    for (size_t i = 0; i < file->earlier_count; i++)
        verify_stage(probe->verifier, probe->stage, &file->earlier[i], verdict);
    verify_stage(probe->verifier, probe->stage, input, verdict);
    if (file->earlier_count > 0)
        verifier_restart_stage(probe->verifier, probe->stage);
}

static bool is_before(void *deadline)
{
    return clock_seconds() < *(const double *)deadline;
}

enum answer probe_ask(const struct probe *probe, const struct input *input, double seconds,
                      struct input *drawn)
{
    struct verdict verdict;
    double deadline = clock_seconds() + seconds;
    verifier_watch(probe->verifier, is_before, &deadline);
    unsigned tries = rate_tries(probe->file->rate);
    do
        probe_run(probe, input, false, &verdict);
    while (--tries > 0 && verdict.outcome == OUTCOME_PASS);
    verifier_watch(probe->verifier, NULL, NULL);
    *drawn = verdict.drawn;
    if (verdict.outcome != OUTCOME_FINDING)
        return verdict.outcome == OUTCOME_PASS ? ANSWER_PASSES : ANSWER_NONE;
    return verdict_shows(&verdict, finding_signature(&probe->file->finding)) ? ANSWER_FAILS
                                                                             : ANSWER_FAILS_OTHERWISE;
}

struct interval rate_interval(struct rate rate)
{
    if (rate.runs == 0)
        return (struct interval){0, 1};
    const double z = 1.959964, runs = rate.runs, failures = rate.failures;
    const double middle = (failures + z * z / 2) / (runs + z * z);
    const double reach = z * sqrt(failures * (runs - failures) / runs + z * z / 4) / (runs + z * z);
    return (struct interval){rate.failures == 0 ? 0 : middle - reach,
                             rate.failures == rate.runs ? 1 : middle + reach};
}
