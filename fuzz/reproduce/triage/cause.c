#include "reproduce/triage/cause.h"

#include "base/memory.h"
#include "base/text.h"

// The first row that fits is the cause. It fits if the factor changes the verdict, or if the finding is of
// the kind.
static const struct cause {
    const char *name;
    enum factor factor;
    enum finding_kind kind;
    const char *explanation;
} causes[] = {
    {"earlier-input", FACTOR_HISTORY,
     .explanation =
         "state that outlives a call. The verdict depends on the inputs that ran before it in the process: "
         "look for a static buffer, plan or device variable that is reused without being reset"},
    {"stream-order", FACTOR_STREAMS,
     .explanation =
         "the order of streams. The verdict changes when streams run one after another: look for a "
         "missing cudaStreamWaitEvent or synchronisation"},
    {"cufft-plan", FACTOR_PLAN,
     .explanation = "a cuFFT plan. The verdict depends on whether one was made beforehand"},
    {"overrun", .kind = KIND_OUT_OF_BOUNDS,
     .explanation =
         "an overrun, not a race. Without the checks, its effect depends on its neighbours: whatever "
         "happens to lie beside the buffer"},
    {"use-after-free", .kind = KIND_USE_AFTER_FREE,
     .explanation =
         "freed memory. Without the checks, the effect depends on whether it has been given out again"},
    {"race", .kind = KIND_RACE,
     .explanation = "a race. Nothing orders the two accesses, so the result depends on which comes first"},
    {"barrier-divergence", .kind = KIND_BARRIER_DIVERGENCE,
     .explanation =
         "threads that do not meet at one barrier, so the result depends on how they are scheduled"},
    {"uninitialized", .kind = KIND_UNINITIALIZED,
     .explanation = "uninitialized memory. The result depends on what earlier work has left there"},
    {"race", FACTOR_SCHEDULE, .explanation = "a race, since the verdict depends on the schedule"},
    {"uninitialized", FACTOR_POISON,
     .explanation = "uninitialized memory, since the verdict depends on the poison"},
    {"overrun", FACTOR_NEIGHBOURS,
     .explanation = "an overrun, since the verdict depends on what lies beside the buffers"},
    {"build-variant", FACTOR_VARIANT,
     .explanation = "the build variant. The verdict depends on how the kernel is compiled"},
    {"data", FACTOR_DATA,
     .explanation = "the data. The same values fail with some contents of the buffers and not with others"},
    {"back-end", FACTOR_BACKEND,
     .explanation =
         "something that only one back end does, such as the code that ptxas generates, a closed library or "
         "the hardware's timing"},
};

const char *factor_name(enum factor factor)
{
    static const char *const names[] = {
#define X(id, name) name,
        TRIAGE_FACTORS(X)
#undef X
    };
    return names[factor];
}

bool triage_factor_matters(const struct triage *triage, enum factor factor, enum view view)
{
    for (size_t i = 0; i < triage->row_count; i++)
        if (triage->rows[i].factor == factor && triage->rows[i].matters[view])
            return true;
    return false;
}

static bool fits(const struct triage *triage, const struct cause *cause)
{
    return cause->factor ? triage_factor_matters(triage, cause->factor, VIEW_VERDICT)
                         : cause->kind == triage->file.finding.kind;
}

static void conclude(struct triage *triage, const char *cause, const char *explanation)
{
    triage->cause = cause;
    TEXT_SET(triage->explanation, "%s", explanation);
}

static void conclude_from_table(struct triage *triage)
{
    const struct cause *cause = causes;
    while (cause < causes + COUNT_OF(causes) && !fits(triage, cause))
        cause++;
    if (cause < causes + COUNT_OF(causes))
        conclude(triage, cause->name, cause->explanation);
    else if (triage->was_cut_short)
        conclude(triage, "unknown",
                 "cannot tell. Time ran out before every condition was tried; give it more --time");
    else if (triage->file.rate.runs == 0)
        conclude(triage, "values", "the values alone. It fails on every run, under every condition tried");
    else
        conclude(triage, "unknown",
                 "cannot tell. It comes and goes, and no condition clearly changes how often; more "
                 "--runs may show one");
}

void triage_conclude(struct triage *triage)
{
    const struct finding *finding = &triage->file.finding;
    if (finding->kind == KIND_NONE) {
        conclude(triage, "unknown", "cannot tell. The case did not fail under any condition tried");
    } else if (triage->stage.variant != VARIANT_OPTIMIZED) {
        conclude(triage, "build-variant", "the build variant. ");
        TEXT_APPEND(
            triage->explanation,
            "The %s shows in %s and is absent from the optimized code: the bug is in the source, and the "
            "optimizer hides it",
            finding_kind_name(finding->kind), variants[triage->stage.variant].description);
    } else {
        conclude_from_table(triage);
        if (finding->kind == KIND_UNINITIALIZED && text_equal(triage->cause, "uninitialized"))
            TEXT_APPEND(triage->explanation, " (%s)", finding->headline);
    }
}
