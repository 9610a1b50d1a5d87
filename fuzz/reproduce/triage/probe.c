#include "reproduce/triage/probe.h"

#include "base/clock.h"

#include <math.h>

enum answer probe_ask(const struct probe *probe, const struct input *input, double seconds,
                      struct input *drawn)
{
    struct confirmation result;
    const double deadline = verifier_set_deadline(probe->verifier, INFINITY);
    verifier_set_deadline(probe->verifier, fmin(deadline, clock_seconds() + seconds));
    const bool fails = confirm(probe->verifier, probe->file,
                               &(struct confirm_settings){.input = input, .stage = &probe->stage}, &result);
    verifier_set_deadline(probe->verifier, deadline);
    *drawn = result.verdict.drawn;
    if (!fails)
        return result.verdict.outcome == OUTCOME_PASS ? ANSWER_PASSES : ANSWER_NONE;
    return verdict_shows(&result.verdict, finding_signature(&probe->file->finding)) ? ANSWER_FAILS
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
