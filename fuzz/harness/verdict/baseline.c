#include "harness/verdict/baseline.h"

#include "base/text.h"

void baseline_begin(struct baseline *baseline, struct verdict *verdict)
{
    baseline->verdict = verdict;
    baseline->last_launch = attempt_last_launch();
    baseline->latest.may_rerun = baseline->first.may_rerun;
    for (size_t i = 0; i < baseline->first.count; i++) {
        struct comparison *copy = &baseline->first.comparisons[i];
        copy->got = arena_copy(&baseline->arena, copy->got, copy->count, copy->scalar->bytes);
        copy->want = arena_copy(&baseline->arena, copy->want, copy->count, copy->scalar->bytes);
    }
}

void baseline_end(struct baseline *baseline)
{
    arena_release(&baseline->arena);
}

const struct verdict *baseline_rerun(struct baseline *baseline, const struct plan *plan)
{
    struct verdict *verdict = baseline->verdict, *latest = &baseline->latest_verdict;
    if (!baseline->latest.may_rerun)
        return NULL;
    attempt_run(plan, &baseline->latest, latest);
    suppressed_unite(&verdict->suppressed, &latest->suppressed);
    verdict->worker_spent |= latest->worker_spent;
    verdict->may_deadlock |= latest->may_deadlock && verdict->outcome == OUTCOME_FINDING &&
                             plan->perturbation.kind == PERTURB_NOTHING;
    return latest;
}

void baseline_fail(struct baseline *baseline, const struct comparison *comparison)
{
    struct verdict *verdict = baseline->verdict;
    verdict->outcome = OUTCOME_FINDING;
    verdict->finding = baseline->last_launch;
    verdict->finding.kind = KIND_MISMATCH;
    TEXT_SET(verdict->finding.buffer, "%s", comparison->name);
}
