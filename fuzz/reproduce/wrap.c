#include "reproduce/wrap.h"

#include "base/memory.h"
#include "base/text.h"
#include "case/input_text.h"

#include <math.h>
#include <stdlib.h>

// The cube of anything less fits in 32 bits.
static const double LEAST_BULK = 1024;
static const double TRACE_SECONDS = 3;
// Two results that are this alike count as equally far past the limit.
static const double TIE = 1.25;

bool value_may_be_size(const struct value *value)
{
    return value->range.kind != VALUE_REAL && value->range.kind < VALUE_SURPLUS;
}

double input_bulk(const struct input *input)
{
    double bulk = 1;
    for (const struct value *value = input->values; value < input->values + input->count; value++)
        bulk *= value_may_be_size(value) ? fmax(fabs(value_real(value)), 1) : 1;
    return bulk;
}

void input_scale_down(struct input *input, int64_t divisor)
{
    for (struct value *value = input->values; value < input->values + input->count; value++)
        if (value_may_be_size(value))
            value->number.integer /= divisor;
}

// Runs of the failing input, and of two ever smaller ones.
struct comparison_by_size {
    struct verdict runs[3];
};

static bool has_wrapped(const struct calculation *calculation)
{
    return calculation->kind != CALCULATION_SIZE && calculation_fullness(calculation) >= 1;
}

static bool grows_with_input(const struct comparison_by_size *sizes, const struct calculation *calculation)
{
    const double smaller = calculations_fullness(&sizes->runs[1].calculations, calculation->site);
    const double smallest = calculations_fullness(&sizes->runs[2].calculations, calculation->site);
    return smallest < 1 && smallest <= smaller && smaller < calculation_fullness(calculation) / TIE;
}

// The host's code does not show its signs. So its 2^31 may well be an unsigned number, and a kernel's is not.
static int doubt_of(const struct calculation *calculation)
{
    return !calculation->is_on_host ? 1 : calculation->is_signed ? 2 : 0;
}

// What follows from a wrap, and what was harmless before it, are mostly further past the limit than it is.
static bool is_likelier(const struct calculation *one, const struct calculation *earlier)
{
    const double ratio = calculation_fullness(earlier) / calculation_fullness(one);
    return ratio > TIE || (ratio > 1 / TIE && doubt_of(one) < doubt_of(earlier));
}

static uint64_t find_site(struct verifier *verifier, const struct input *drawn,
                          const struct trace_settings *settings, struct comparison_by_size *sizes)
{
    const struct calculations *calculations = &sizes->runs[0].calculations;
    verifier_trace(verifier, drawn, settings, &sizes->runs[0]);
    const struct calculation *best = NULL, *end = calculations->items + calculations->count;
    bool has_compared = false;
    for (const struct calculation *calculation = calculations->items; calculation < end; calculation++) {
        if (!has_wrapped(calculation))
            continue;
        struct input smaller = *drawn;
        for (size_t i = 1; !has_compared && i < COUNT_OF(sizes->runs); i++) {
            input_scale_down(&smaller, i == 1 ? 4 : 16);
            verifier_trace(verifier, &smaller, settings, &sizes->runs[i]);
        }
        has_compared = true;
        if (grows_with_input(sizes, calculation) && (!best || is_likelier(calculation, best)))
            best = calculation;
    }
    return best ? best->site : 0;
}

struct wrap wrap_find(struct verifier *verifier, const struct input *drawn)
{
    struct wrap wrap = {.settings = {.budget = QUICK_TRACE_BUDGET, .seconds = TRACE_SECONDS}};
    if (input_bulk(drawn) < LEAST_BULK)
        return wrap;
    struct comparison_by_size *sizes = memory_allocate(1, sizeof *sizes);
    wrap.site = find_site(verifier, drawn, &wrap.settings, sizes);
    if (!wrap.site && sizes->runs[0].finding.kind == KIND_HANG) {
        wrap.settings.budget = 0;
        wrap.site = find_site(verifier, drawn, &wrap.settings, sizes);
    }
    free(sizes);
    return wrap;
}

double wrap_fullness(struct verifier *verifier, const struct wrap *wrap, const struct input *input,
                     struct verdict *traced)
{
    verifier_trace(verifier, input, &wrap->settings, traced);
    return calculations_fullness(&traced->calculations, wrap->site);
}

bool input_step_down(const struct input *drawn, size_t index, struct input *smaller)
{
    const struct value *value = &drawn->values[index];
    const int64_t number = value->number.integer;
    if (!value_may_be_size(value) || number <= range_simplest(&value->range).integer)
        return false;
    input_copy(smaller, drawn);
    smaller->values[index].number.integer =
        value->range.kind == VALUE_POW2 ? number / 2 : number - value_step(value);
    return true;
}

// Names the values with one step less of which it does not wrap, unless it does so with less of some other.
static void note_smallest(struct verifier *verifier, const struct wrap *wrap, const struct input *drawn,
                          struct finding *finding)
{
    char values[sizeof finding->headline] = "";
    struct input smaller;
    struct verdict traced;
    for (size_t i = 0; i < drawn->count; i++) {
        const struct value *value = &drawn->values[i];
        if (!input_step_down(drawn, i, &smaller))
            continue;
        const double fullness = wrap_fullness(verifier, wrap, &smaller, &traced);
        if (fullness >= 1 && value->range.kind != VALUE_THREADS)
            return;
        if (fullness < 1 && verdict_is_checked(&traced))
            TEXT_APPEND(values, " %s=%s", value->name, value_text(value).text);
    }
    if (values[0])
        TEXT_APPEND(finding->notes, "\nsmallest%s: with a step less of any, it does not wrap", values);
}

void wrap_explain(struct verifier *verifier, const struct input *drawn, struct finding *finding)
{
    if (finding->other_role[0] || kind_needs_full_checks(finding->kind))
        return;
    struct wrap wrap = wrap_find(verifier, drawn);
    if (!wrap.site)
        return;
    struct verdict traced;
    struct wrap located = wrap;
    located.settings.site_to_locate = wrap.site;
    if (wrap_fullness(verifier, &located, drawn, &traced) < 1)
        return;
    char text[256], notes[sizeof finding->notes];
    calculation_describe(calculations_find(&traced.calculations, wrap.site), text, sizeof text);
    TEXT_SET(notes, "%s", finding->notes);
    TEXT_SET(finding->notes, "%-8s%s", "wrap", text);
    note_smallest(verifier, &wrap, drawn, finding);
    if (notes[0])
        finding_add_note(finding, notes);
    TEXT_SET(finding->other_role, "32-bit arithmetic wraps");
    finding->other = traced.finding.place;
}
