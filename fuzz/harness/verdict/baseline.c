#include "harness/verdict/baseline.h"

#include "base/text.h"
#include "harness/api/buffers.h"

void baseline_begin(struct baseline *baseline, bool is_deterministic)
{
    baseline->plan = attempt.plan;
    baseline->verdict = attempt.verdict;
    baseline->is_deterministic = is_deterministic;
    baseline->may_rerun = attempt.may_rerun;
    baseline->has_no_reference = attempt.has_no_reference;
    baseline->was_compared = attempt.was_compared;
    baseline->arena = (struct arena){0};
    const struct comparison *comparisons = buffers_comparisons(&baseline->count);
    if (!baseline->was_compared)
        baseline->count = 0;
    for (size_t i = 0; i < baseline->count; i++) {
        struct comparison *copy = &baseline->comparisons[i];
        *copy = comparisons[i];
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
    static struct verdict verdict;
    if (!baseline->may_rerun)
        return NULL;
    attempt_run(plan, &verdict);
    baseline->may_rerun = attempt.may_rerun;
    baseline->verdict->worker_spent |= verdict.worker_spent;
    baseline->verdict->may_deadlock |= verdict.may_deadlock && baseline->verdict->outcome == OUTCOME_FINDING;
    return &verdict;
}

const struct comparison *baseline_counterpart(const struct comparison *comparison)
{
    size_t count;
    const struct comparison *others = buffers_comparisons(&count);
    for (size_t i = 0; attempt.was_compared && i < count; i++)
        if (text_equal(others[i].name, comparison->name))
            return others[i].count == comparison->count && others[i].scalar == comparison->scalar ? &others[i]
                                                                                                  : NULL;
    return NULL;
}
