#include "reproduce/confirm.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "case/input_text.h"
#include "case/items.h"
#include "case/labels.h"
#include "reproduce/wrap.h"

#include <math.h>

enum { MOST_TRIES_BY_RATE = 500, MANY_TRIES = 200, MANY_TRIES_SECONDS = 1 };

// The inputs that one process runs in a row. The last is the one that counts.
struct sequence {
    struct verifier *verifier;
    const struct confirm_settings *settings;
    size_t count;
    struct input inputs[CASE_MAX_EARLIER + 1];
    bool was_respelled;
    struct error change; // the first way in which the latest run departed from the inputs, if any
};

static bool is_as_written(const struct confirm_settings *settings)
{
    return !settings->fit && !settings->stage;
}

// The name, among `names`, that differs from the value's only in letter case.
static const struct value *other_spelling(const struct value *value, const struct input *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcasecmp(names->values[i].name, value->name) == 0 &&
            !text_equal(names->values[i].name, value->name))
            return &names->values[i];
    return NULL;
}

// A target may draw both n and N, so only its run can tell that "Size" means "size". True if a name changed.
static bool respell(struct input *input, struct verdict *verdict)
{
    bool changed = false;
    for (size_t i = 0; i < input->count; i++) {
        struct value *value = &input->values[i];
        const struct value *drawn = other_spelling(value, &verdict->drawn);
        if (!drawn || input_find(&verdict->drawn, value->name))
            continue;
        if (input_find(input, drawn->name)) {
            verdict->outcome = OUTCOME_ERROR;
            return error_set(&verdict->error, "both %s and %s are given: remove one", value->name,
                             drawn->name);
        }
        TEXT_SET(value->name, "%s", drawn->name);
        changed = true;
    }
    return changed;
}

static bool is_same_number(const struct value *a, const struct value *b)
{
    if (b->range.kind == VALUE_CHOICE && (a->range.kind != VALUE_CHOICE || a->number.integer == NO_POSITION))
        return label_is_spelled_by(value_text(b).text, a);
    const bool has_real = a->range.kind == VALUE_REAL || b->range.kind == VALUE_REAL;
    return has_real ? value_real(a) == value_real(b) : a->number.integer == b->number.integer;
}

// A run that fails may stop before it has drawn everything.
static bool ran_as_given(const struct input *given, const struct verdict *verdict, bool may_ignore,
                         struct error *change)
{
    if (!verdict_is_checked(verdict))
        return error_set(change, "%s", verdict->error.message);
    for (const struct value *value = given->values; value < given->values + given->count; value++) {
        const struct value *drawn = input_find(&verdict->drawn, value->name);
        if (drawn && !is_same_number(value, drawn))
            return error_set(change, "%s = %s is out of range", value->name, value_text(value).text);
        if (!drawn && !may_ignore && verdict->outcome == OUTCOME_PASS)
            return error_set(change, "the target never draws \"%s\"; it draws %s", value->name,
                             verdict->drawn.count ? input_describe(&verdict->drawn).text : "nothing");
    }
    for (enum item item = 0;
         verdict->outcome == OUTCOME_PASS && !given->conditions.if_accepted && item < ITEM_COUNT; item++)
        if (given->conditions.items[item].amount && !verdict->drawn.conditions.items[item].amount)
            return error_set(change, "the case says that %s, but the target %s",
                             item_describe(item, &given->conditions.items[item]).text,
                             item == ITEM_SIDE_STREAM ? "never calls it"
                                                      : "makes no such buffer that this suits");
    return true;
}

// Earlier inputs are moved into range, as a failure counts however it was reached.
static void run_input(struct sequence *sequence, size_t index, struct confirmation *result)
{
    const struct confirm_settings *settings = sequence->settings;
    struct input *input = &sequence->inputs[index];
    const bool is_last = index + 1 == sequence->count;
    if (settings->stage) {
        verify_stage(sequence->verifier, *settings->stage, input, &result->verdict);
        result->stage = *settings->stage;
        result->platform = *verifier_stage_platform(sequence->verifier, result->stage);
    } else {
        result->stage = verify_input(sequence->verifier, input, settings->fit || !is_last, &result->verdict,
                                     &result->platform);
    }
    if (!is_as_written(settings))
        return;
    sequence->was_respelled |= respell(input, &result->verdict);
    if (!sequence->change.message[0] &&
        !ran_as_given(input, &result->verdict, is_last && settings->is_edited, &sequence->change) && !is_last)
        error_prefix(&sequence->change, "[earlier.%zu]", index + 1);
}

static void restart(const struct sequence *sequence)
{
    if (sequence->settings->stage)
        verifier_restart_stage(sequence->verifier, *sequence->settings->stage);
    else
        verifier_restart(sequence->verifier);
}

static void drop_unchecked_earlier(struct confirmation *result, const bool *was_checked)
{
    size_t count = 0;
    for (size_t i = 0; i < result->earlier_count; i++)
        if (was_checked[i])
            input_copy(&result->earlier[count++], &result->earlier[i]);
    result->earlier_count = count;
}

// What earlier inputs leave in a process must reach no other case, nor the next try.
static void run_sequence(struct sequence *sequence, bool fresh, struct confirmation *result)
{
    bool was_checked[CASE_MAX_EARLIER] = {0};
    sequence->was_respelled = false;
    sequence->change.message[0] = '\0';
    result->earlier_count = 0;
    if (fresh || sequence->count > 1)
        restart(sequence);
    run_input(sequence, 0, result);
    for (size_t i = 1; i < sequence->count && result->verdict.outcome != OUTCOME_ERROR; i++) {
        was_checked[i - 1] = verdict_is_checked(&result->verdict);
        input_copy(&result->earlier[result->earlier_count++], &result->verdict.drawn);
        run_input(sequence, i, result);
    }
    if (sequence->count > 1)
        restart(sequence);
    if (result->verdict.outcome == OUTCOME_PASS)
        drop_unchecked_earlier(result, was_checked);
}

static void try_once(struct sequence *sequence, bool fresh, struct confirmation *result)
{
    run_sequence(sequence, fresh, result);
    // The worker may have been killed, or have lost its GPU through another's fault.
    if (result->verdict.outcome == OUTCOME_ERROR && result->verdict.worker_spent)
        run_sequence(sequence, true, result);
    for (size_t round = 0; round < INPUT_MAX_VALUES && sequence->was_respelled; round++)
        run_sequence(sequence, true, result);
    result->runs++;
    if (result->verdict.outcome == OUTCOME_PASS && sequence->change.message[0]) {
        result->verdict.outcome = OUTCOME_STALE;
        result->verdict.error = sequence->change;
    }
}

static bool wants_another_try(enum tries tries, struct rate rate, unsigned runs, double seconds)
{
    if (tries == TRIES_MANY && runs < MANY_TRIES && (runs < 2 || seconds < MANY_TRIES_SECONDS))
        return true;
    if (tries == TRIES_ONE || rate.failures == 0 || rate.failures >= rate.runs)
        return false;
    return runs < MIN(MOST_TRIES_BY_RATE, log(1e-3) / log1p(-(double)rate.failures / rate.runs));
}

static void try_until_failure(struct sequence *sequence, const struct case_file *file, size_t earlier_count,
                              struct confirmation *result)
{
    const struct confirm_settings *settings = sequence->settings;
    for (size_t i = 0; i < earlier_count; i++)
        input_copy(&sequence->inputs[i], &file->earlier[i]);
    input_copy(&sequence->inputs[earlier_count], settings->input ? settings->input : &file->input);
    sequence->count = earlier_count + 1;
    result->runs = 0;
    try_once(sequence, settings->fresh, result);
    const double start = clock_seconds();
    while (result->verdict.outcome == OUTCOME_PASS &&
           wants_another_try(settings->tries, file->rate, result->runs, clock_seconds() - start))
        try_once(sequence, false, result);
}

static bool lacks_checks(const struct verifier *verifier, const struct case_file *file,
                         const struct verdict *verdict)
{
    const bool needs_full_checks =
        kind_needs_full_checks(file->finding.kind) || kind_needs_full_checks(file->expect);
    return !verifier_can_repeat(verifier, &file->platform) ||
           (needs_full_checks && !verdict->had_full_checks);
}

// A target that returns at once has turned the input down, as lf_assume would.
static bool meets_its_target(const struct verifier *verifier, const struct case_file *file,
                             const struct confirm_settings *settings, struct verdict *verdict)
{
    if (!verifier_stands_for(verifier, file->target))
        return error_set(&verdict->error,
                         "there is no target \"%s\"; if it is now \"%s\", say so with --target", file->target,
                         verifier_target_name(verifier));
    const bool was_busy = file->finding.has_launch || file->finding.buffer[0];
    return !verdict->was_idle || !was_busy || settings->is_edited ||
           error_set(&verdict->error, "the target now returns before it makes a buffer or launches a kernel");
}

bool confirm(struct verifier *verifier, const struct case_file *file, const struct confirm_settings *settings,
             struct confirmation *result)
{
    struct sequence sequence;
    sequence.verifier = verifier;
    sequence.settings = settings;
    struct verdict *verdict = &result->verdict;
    try_until_failure(&sequence, file, settings->alone_first ? 0 : file->earlier_count, result);
    if (verdict->outcome == OUTCOME_PASS && settings->alone_first && file->earlier_count > 0)
        try_until_failure(&sequence, file, file->earlier_count, result);
    if (verdict->outcome == OUTCOME_PASS && is_as_written(settings) &&
        !meets_its_target(verifier, file, settings, verdict))
        verdict->outcome = OUTCOME_STALE;
    if (verdict->outcome == OUTCOME_FINDING && is_as_written(settings))
        wrap_explain(verifier, &verdict->drawn, &verdict->finding);
    result->lacks_checks = verdict->outcome == OUTCOME_PASS && lacks_checks(verifier, file, verdict);
    return verdict->outcome == OUTCOME_FINDING;
}

void confirmation_record_earlier(const struct confirmation *result, struct case_file *file)
{
    file->earlier_count = result->earlier_count;
    for (size_t i = 0; i < result->earlier_count; i++)
        input_copy(&file->earlier[i], &result->earlier[i]);
}

void confirmation_record(const struct confirmation *result, struct case_file *file)
{
    confirmation_record_earlier(result, file);
    file->input = result->verdict.drawn;
    file->finding = result->verdict.finding;
    file->platform = result->platform;
    file->has_platform = true;
}
