// Judges a case as it was written.
#include "reproduce/verifier.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>

enum { MOST_TRIES = 500 };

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

unsigned rate_tries(struct rate rate)
{
    if (rate.failures == 0 || rate.failures >= rate.runs)
        return 1;
    return (unsigned)MIN(MOST_TRIES, ceil(log(1e-3) / log1p(-(double)rate.failures / rate.runs)));
}

static void judge_sequence(struct verifier *verifier, const struct case_file *file, const struct input *input,
                           struct verdict *verdict, struct platform *seen_on)
{
    if (file->earlier_count > 0)
        verifier_restart(verifier);
    for (size_t i = 0; i < file->earlier_count; i++)
        verify_input(verifier, &file->earlier[i], true, verdict, NULL);
    verify_input(verifier, input, false, verdict, seen_on);
    if (file->earlier_count > 0)
        verifier_restart(verifier);
}

void verify_case(struct verifier *verifier, const struct case_file *file, struct verdict *verdict,
                 struct platform *seen_on)
{
    struct input input = file->input;
    judge_sequence(verifier, file, &input, verdict, seen_on);
    for (size_t round = 0; round < input.count && respell(&input, verdict); round++) {
        verifier_restart(verifier);
        judge_sequence(verifier, file, &input, verdict, seen_on);
    }
    for (unsigned tries = rate_tries(file->rate); tries > 1 && verdict->outcome == OUTCOME_PASS; tries--)
        judge_sequence(verifier, file, &input, verdict, seen_on);
}
