#include "oracle/mismatch.h"

#include "base/memory.h"
#include "base/text.h"

// The elements that miss, seen as runs of neighbours.
struct survey {
    size_t count, first, last;
    size_t first_scalar, worst_scalar;
    size_t runs, run_length, period; // the length of the first run, and how far on the second starts
    bool is_regular;                 // that pattern repeats up to the last miss
};

struct phrase {
    char text[192];
};

static bool element_misses(const struct comparison *comparison, const double *errors, size_t element)
{
    for (size_t lane = 0; lane < comparison->lanes; lane++)
        if (errors[element * comparison->lanes + lane] > 0)
            return true;
    return false;
}

static void survey_runs(const struct comparison *comparison, const double *errors, struct survey *survey)
{
    for (size_t element = survey->first; element < comparison->count / comparison->lanes; element++) {
        if (!element_misses(comparison, errors, element))
            continue;
        if ((survey->count == 0 || element != survey->last + 1) && ++survey->runs == 2)
            survey->period = element - survey->first;
        survey->run_length += survey->runs == 1;
        survey->last = element;
        survey->count++;
    }
    survey->is_regular = survey->runs >= 3;
    for (size_t i = 0; survey->is_regular && survey->first + i <= survey->last; i++)
        survey->is_regular = element_misses(comparison, errors, survey->first + i) ==
                             (i % survey->period < survey->run_length);
}

static struct survey take_survey(const struct comparison *comparison, const double *errors)
{
    struct survey survey = {0};
    while (errors[survey.first_scalar] == 0)
        survey.first_scalar++;
    for (size_t i = survey.first_scalar; i < comparison->count; i++)
        if (errors[i] > errors[survey.worst_scalar])
            survey.worst_scalar = i;
    survey.first = survey.first_scalar / comparison->lanes;
    survey_runs(comparison, errors, &survey);
    return survey;
}

static const char *ordinal_suffix(size_t number)
{
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return number % 10 > 3 || number / 10 % 10 == 1 ? "th" : suffixes[number % 10];
}

// A drawn value that equals the length, or NULL.
static const char *name_length(const struct input *drawn, size_t length)
{
    for (size_t i = 0; i < drawn->count; i++) {
        const struct value *value = &drawn->values[i];
        const bool is_length = value->range.kind != VALUE_REAL && value->range.kind < VALUE_SURPLUS;
        if (is_length && value->number.integer == (int64_t)length)
            return value->name;
    }
    return NULL;
}

static struct phrase locate_one_run(const struct survey *survey, size_t elements, const struct input *drawn)
{
    struct phrase phrase;
    if (survey->last + 1 == elements)
        TEXT_SET(phrase.text, "the tail, from element %zu on", survey->first);
    else if (survey->first == 0)
        TEXT_SET(phrase.text, "the head, up to element %zu", survey->last);
    else
        TEXT_SET(phrase.text, "elements %zu to %zu", survey->first, survey->last);
    const char *row = name_length(drawn, survey->count);
    if (row && survey->count > 1 && survey->first % survey->count == 0 && elements % survey->count == 0)
        TEXT_APPEND(phrase.text, ": row %zu, in rows of %s=%zu", survey->first / survey->count, row,
                    survey->count);
    return phrase;
}

static struct phrase locate_many_runs(const struct survey *survey, const struct input *drawn)
{
    struct phrase phrase;
    if (survey->count == 2) {
        TEXT_SET(phrase.text, "elements %zu and %zu", survey->first, survey->last);
        return phrase;
    }
    if (!survey->is_regular)
        TEXT_SET(phrase.text, "scattered");
    else if (survey->run_length == 1)
        TEXT_SET(phrase.text, "every %zu%s element", survey->period, ordinal_suffix(survey->period));
    else
        TEXT_SET(phrase.text, "%zu neighbours in every %zu", survey->run_length, survey->period);
    TEXT_APPEND(phrase.text, ", from %zu to %zu", survey->first, survey->last);
    const char *row = survey->is_regular ? name_length(drawn, survey->period) : NULL;
    if (row)
        TEXT_APPEND(phrase.text, ": %scolumn %zu, in rows of %s=%zu", survey->run_length > 1 ? "from " : "",
                    survey->first % survey->period, row, survey->period);
    return phrase;
}

static struct phrase index_text(const struct shape *shape, size_t element)
{
    size_t indices[MOST_DIMENSIONS];
    const size_t rank = shape ? MAX(shape->rank, 1) : 1;
    for (size_t axis = rank - 1; axis > 0; axis--) {
        const size_t size = MAX(shape->sizes[axis], 1);
        indices[axis] = element % size;
        element /= size;
    }
    struct phrase phrase;
    TEXT_SET(phrase.text, "%zu", element);
    for (size_t axis = 1; axis < rank; axis++)
        TEXT_APPEND(phrase.text, ", %zu", indices[axis]);
    return phrase;
}

static struct phrase name_scalar(const struct comparison *comparison, size_t index)
{
    struct phrase phrase;
    const size_t lane = index % comparison->lanes;
    TEXT_SET(phrase.text, "%s[%s]", comparison->name,
             index_text(comparison->shape, (comparison->first + index) / comparison->lanes).text);
    if (comparison->lanes > 1 && comparison->scalar->id == LF_BYTES)
        TEXT_APPEND(phrase.text, ", byte %zu,", lane);
    else if (comparison->lanes > 1)
        TEXT_APPEND(phrase.text, ".%c", "xyzw"[lane]);
    return phrase;
}

void mismatch_note_scalar(const struct comparison *comparison, const char *label, size_t index,
                          struct finding *finding)
{
    const size_t offset = index * comparison->scalar->bytes;
    const struct scalar_text got = scalar_text(comparison->scalar, comparison->got + offset);
    const struct scalar_text want = scalar_text(comparison->scalar, comparison->want + offset);
    TEXT_APPEND(finding->notes, "%s%-8s%s is %s", *finding->notes ? "\n" : "", label,
                name_scalar(comparison, index).text,
                finding->kind == KIND_UNWRITTEN ? "unwritten" : got.text);
    if (comparison->is_input)
        TEXT_APPEND(finding->notes, ", and was %s", want.text);
    else if (compare_wants_poison(comparison, index))
        TEXT_APPEND(finding->notes, ", and the reference left it unwritten");
    else
        TEXT_APPEND(finding->notes, ", and should be %s", want.text);
    if (finding->kind == KIND_MISMATCH && !comparison->is_exact && comparison->bound != BOUND_EXACT &&
        !compare_wants_poison(comparison, index))
        TEXT_APPEND(finding->notes, " within %.2g", compare_tolerance_at(comparison, index));
}

static const char *predicate(enum finding_kind kind, size_t count)
{
    if (kind == KIND_INPUT_MODIFIED)
        return "changed on the device";
    if (kind == KIND_UNWRITTEN)
        return count == 1 ? "was never written on the device" : "were never written on the device";
    return count == 1 ? "differs from " : "differ from ";
}

void mismatch_describe(const struct comparison *comparison, const double *errors, const struct input *drawn,
                       struct finding *finding)
{
    const struct survey survey = take_survey(comparison, errors);
    const size_t elements = comparison->count / comparison->lanes;
    TEXT_SET(finding->headline, "%zu of %zu element%s of \"%s\" (%s) %s", survey.count, elements,
             text_plural(elements), comparison->name, comparison->type,
             predicate(finding->kind, survey.count));
    if (finding->kind == KIND_MISMATCH)
        TEXT_APPEND(finding->headline, "%s", comparison->oracle);
    finding->notes[0] = '\0';
    mismatch_note_scalar(comparison, "first", survey.first_scalar, finding);
    if (survey.worst_scalar != survey.first_scalar && finding->kind == KIND_MISMATCH)
        mismatch_note_scalar(comparison, "worst", survey.worst_scalar, finding);
    if (comparison->whole_count)
        TEXT_APPEND(finding->notes, "\n%-8sthese counts are of a part of \"%s\", which has %zu elements",
                    "where", comparison->name, comparison->whole_count / comparison->lanes);
    else if (survey.count < elements && (survey.count > 1 || survey.last + 1 == elements))
        TEXT_APPEND(finding->notes, "\n%-8s%s", "where",
                    survey.runs == 1 ? locate_one_run(&survey, elements, drawn).text
                                     : locate_many_runs(&survey, drawn).text);
    static const char *const bounds[] = {
        [BOUND_EXACT] = "neither side rounded, so the results should be equal",
        [BOUND_MEASURED] = "the bound already allows for rounding, as measured on both sides",
        [BOUND_ESTIMATED] =
            "the bound allows for an estimate of rounding, as the executor could not measure it",
    };
    if (finding->kind == KIND_MISMATCH && comparison->bound != BOUND_DEFAULT)
        finding_add_note(finding, bounds[comparison->bound]);
}
