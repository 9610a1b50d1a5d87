#include "harness/verdict/no_reference.h"

#include "base/text.h"
#include "protocol/deadlines.h"

static void tell(struct verdict *verdict, const char *subject, const char *words)
{
    struct finding warning = {.kind = KIND_UNCHECKED};
    TEXT_SET(warning.buffer, "%s", subject);
    TEXT_SET(warning.headline, "no reference: %s", words);
    verdict_warn(verdict, &warning);
}

static bool inputs_are_the_same(const struct baseline *baseline, const struct sample *results)
{
    for (size_t i = 0; i < baseline->first.count; i++) {
        const struct comparison *comparison = &baseline->first.comparisons[i];
        if (comparison->is_input &&
            memcmp(comparison->got, results[i].got, comparison->count * comparison->scalar->bytes) != 0)
            return false;
    }
    return true;
}

// What only the other run left unwritten is its fault, and is found when its input has its turn.
static void want_results(struct baseline *baseline, struct comparison *comparison, const uint8_t *results)
{
    const size_t bytes = comparison->scalar->bytes;
    uint8_t *want = arena_copy(&baseline->arena, results, comparison->count, bytes);
    comparison->want = want;
    for (size_t i = 0; i < comparison->count; i++)
        if (compare_wants_poison(comparison, i))
            memcpy(want + i * bytes, comparison->got + i * bytes, bytes);
}

static void compare_with(struct baseline *baseline, const struct sample *results)
{
    for (size_t i = 0; i < baseline->first.count; i++) {
        struct comparison *comparison = &baseline->first.comparisons[i];
        if (comparison->is_input)
            continue;
        want_results(baseline, comparison, results[i].got);
        comparison->oracle = baseline->other_name;
        if (baseline->verdict->outcome == OUTCOME_PASS && !compare_passes(comparison))
            baseline_fail(baseline, comparison);
    }
}

static bool is_geometry(const struct value *value)
{
    return value->range.kind == VALUE_THREADS || value->range.kind == VALUE_SURPLUS;
}

// Towards the blocks that kernels are usually tested with. False if the target draws no geometry.
static bool change_geometry(struct input *input)
{
    bool has_geometry = false;
    for (struct value *value = input->values; value < input->values + input->count; value++) {
        if (!is_geometry(value))
            continue;
        const int64_t usual = value->range.kind == VALUE_SURPLUS  ? 0
                              : text_ends_with(value->name, ".x") ? MIN(64, value->range.hi.integer)
                                                                  : 2;
        value->number.integer = value->number.integer != usual ? usual : usual ? usual / 2 : 1;
        has_geometry = true;
    }
    return has_geometry;
}

static bool only_geometry_differs(const struct input *first, const struct input *other)
{
    for (const struct value *value = first->values; value < first->values + first->count; value++) {
        const struct value *again = input_find(other, value->name);
        if (!is_geometry(value) && (!again || again->number.integer != value->number.integer))
            return false;
    }
    return true;
}

static bool compare_with_other_geometry(struct baseline *baseline)
{
    struct request *request = &baseline->other_request;
    *request = *baseline->first.plan.request;
    request->fit = true;
    input_copy(&request->input, &baseline->verdict->drawn);
    struct plan plan = baseline->first.plan;
    plan.request = request;
    plan.full_checks = false;
    const struct verdict *rerun = change_geometry(&request->input) ? baseline_rerun(baseline, &plan) : NULL;
    if (!rerun || rerun->outcome != OUTCOME_PASS ||
        !only_geometry_differs(&baseline->verdict->drawn, &rerun->drawn))
        return false;
    struct sample results[MAX_BUFFERS] = {0};
    for (size_t i = 0; i < baseline->first.count; i++) {
        const struct comparison *other =
            attempt_counterpart(&baseline->latest, &baseline->first.comparisons[i]);
        if (!other)
            return false;
        results[i].got = other->got;
    }
    if (!inputs_are_the_same(baseline, results))
        return false;
    TEXT_SET(baseline->other_name, "the run with");
    for (const struct value *value = rerun->drawn.values; value < rerun->drawn.values + rerun->drawn.count;
         value++)
        if (is_geometry(value))
            TEXT_APPEND(baseline->other_name, " %s=%d", value->name, (int)value->number.integer);
    compare_with(baseline, results);
    return true;
}

static bool compare_with_serial_run(struct baseline *baseline)
{
    struct sample results[MAX_BUFFERS] = {0};
    baseline->other_request = *baseline->first.plan.request;
    baseline->other_request.input.conditions.schedule = 0;
    struct plan plan = baseline->first.plan;
    plan.request = &baseline->other_request;
    plan.full_checks = false;
    plan.full_budget = true;
    if (!executor_process_run(&baseline->executor, &plan, deadline_seconds(DEADLINE_SERIAL_RUN, 0),
                              baseline->first.comparisons, baseline->first.count, &baseline->arena,
                              results) ||
        !inputs_are_the_same(baseline, results))
        return false;
    TEXT_SET(baseline->other_name, "the executor's serial run");
    compare_with(baseline, results);
    return true;
}

void no_reference_compare(struct baseline *baseline, bool with_serial_run)
{
    struct verdict *verdict = baseline->verdict;
    tell(verdict, "lf_no_reference",
         "memory and races are checked, but a kernel that always gives the same wrong values passes");
    if (compare_with_other_geometry(baseline))
        tell(verdict, "another geometry",
             "outputs were compared with the same kernels under another launch geometry");
    const bool is_serial_run = baseline_is_on_executor(baseline) && verdict->drawn.conditions.schedule == 0;
    if (with_serial_run && !is_serial_run && verdict->outcome == OUTCOME_PASS &&
        compare_with_serial_run(baseline))
        tell(verdict, "the serial run",
             "outputs were compared with the same kernels run serially on the executor");
}
