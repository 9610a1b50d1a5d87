#include "cli/replay/formats.h"

#include "base/files.h"
#include "base/quote.h"
#include "base/text.h"
#include "case/fields.h"
#include "case/input_text.h"
#include "cli/finding_text.h"
#include "cli/suppressed_text.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct {
    const char *outcome; // in JSON
    const char *label;   // behind a count
    const char *element; // of JUnit
} grades[GRADE_COUNT] = {
    [GRADE_PASS] = {"passed", "passed", NULL},
    [GRADE_SKIPPED] = {"skipped", "skipped", "skipped"},
    [GRADE_KNOWN] = {"expected-failure", "failed as expected", NULL},
    [GRADE_NEW] = {"failed", "failed", "failure"},
    [GRADE_FIXED] = {"unexpected-pass", "passed unexpectedly", "failure"},
    [GRADE_WARNED] = {"warned", "had warnings", "failure"},
    [GRADE_STALE] = {"stale", "stale", "error"},
    [GRADE_UNSUPPORTED] = {"unsupported", "unsupported on this back end", "error"},
    [GRADE_TROUBLE] = {"error", "could not be checked", "error"},
};

const char *grade_label(enum grade grade)
{
    return grades[grade].label;
}

static const char *name_of(const struct result *result)
{
    return result->path ? result->path : "the given values";
}

void result_print(FILE *stream, const struct result *result, const struct run_options *options, bool by_path)
{
    const struct case_file *file = &result->file;
    const char *expected = finding_kind_name(file->expect);
    if (result->grade == GRADE_NEW) {
        print_report(stream, file, by_path ? result->path : NULL, options);
        if (file->expect != KIND_NONE)
            fprintf(stream, "  the case expects %s, so this known bug has changed\n", expected);
    } else if (result->grade == GRADE_KNOWN) {
        print_harmless(stream, "known %s, as expected: %s\n", expected, name_of(result));
    } else if (result->grade == GRADE_FIXED) {
        print_harmless(stream, "%s passes, but expects %s: if the bug is fixed, remove its `expect` line\n",
                       name_of(result), expected);
    } else if (result->grade == GRADE_SKIPPED) {
        print_harmless(stream, "skipped, as its failure cannot show here: %s\n", name_of(result));
    } else if (result->grade == GRADE_WARNED) {
        print_harmless(stream, "a warning counts as an error: %s\n", name_of(result));
    }
}

static const char *kind_of(const struct result *result)
{
    const enum outcome outcome = result->verdict.outcome;
    if (verdict_is_checked(&result->verdict))
        return finding_kind_name(result->file.finding.kind);
    return outcome == OUTCOME_DISCARDED ? "discarded" : outcome == OUTCOME_SLOW ? "slow" : "error";
}

static void add_input(json_t *object, const struct result *result)
{
    const struct case_file *file = &result->file;
    json_object_set_new(object, "values", values_to_json(&file->input));
    json_object_set_new(object, "conditions", fields_to_json(condition_fields, &file->input.conditions));
    json_object_set_new(object, "target", text_to_json(result->target));
    json_object_set_new(object, "platform", fields_to_json(platform_fields, &file->platform));
}

json_t *result_to_json(const struct result *result)
{
    const struct case_file *file = &result->file;
    json_t *object = json_pack("{ss so sb}", "kind", kind_of(result), "case",
                               result->path ? text_to_json(result->path) : json_null(), "ok",
                               result->grade <= GRADE_KNOWN);
    add_suppressed_to_json(object, &result->verdict.suppressed);
    if (file->expect != KIND_NONE)
        json_object_set_new(object, "expect", json_string(finding_kind_name(file->expect)));
    if (result->grade >= GRADE_STALE) {
        json_object_set_new(object, "error", text_to_json(result->verdict.error.message));
        json_object_set_new(object, "outcome", json_string(grades[result->grade].outcome));
        return object;
    }
    if (file->finding.kind != KIND_NONE) {
        json_object_update_new(object, fields_to_json(finding_fields, &file->finding));
        json_object_set_new(object, "signature",
                            json_sprintf("%016" PRIx64, finding_signature(&file->finding)));
    }
    add_input(object, result);
    json_t *warnings = json_array();
    for (size_t i = 0; i < result->verdict.warning_count; i++)
        json_array_append_new(warnings, fields_to_json(finding_fields, &result->verdict.warnings[i]));
    json_object_set_new(object, "warnings", warnings);
    json_object_set_new(object, "outcome", json_string(grades[result->grade].outcome));
    return object;
}

void print_json_line(json_t *object)
{
    json_dumpf(object, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(object);
}

void junit_write_case(FILE *stream, const struct result *result, const char *report)
{
    const char *element = grades[result->grade].element;
    const char *text = result->grade >= GRADE_STALE ? result->verdict.error.message : report;
    const char *type = text_equal(kind_of(result), "error") ? grades[result->grade].outcome : kind_of(result);
    fputs("    <testcase classname=\"", stream);
    print_markup(stream, "%s", result->target[0] ? result->target : "lanefuzz");
    fputs("\" name=\"", stream);
    print_markup(stream, "%s", name_of(result));
    fprintf(stream, "\" time=\"%.3f\">", result->seconds);
    if (element) {
        fprintf(stream, "<%s", element);
        if (result->grade != GRADE_SKIPPED)
            fprintf(stream, " type=\"%s\"", type);
        fputs(" message=\"", stream);
        print_markup(stream, "%.*s", (int)strcspn(text, "\n"), text);
        fputs("\">", stream);
    } else if (*text) {
        element = "system-out";
        fprintf(stream, "<%s>", element);
    }
    print_markup(stream, "%s", text);
    if (element)
        fprintf(stream, "</%s>", element);
    fputs("</testcase>\n", stream);
}

size_t count_failures(const size_t counts[GRADE_COUNT])
{
    return counts[GRADE_NEW] + counts[GRADE_FIXED] + counts[GRADE_WARNED];
}

size_t count_unchecked(const size_t counts[GRADE_COUNT])
{
    return counts[GRADE_STALE] + counts[GRADE_UNSUPPORTED] + counts[GRADE_TROUBLE];
}

bool junit_write_file(const char *path, const char *name, const char *cases, const size_t counts[GRADE_COUNT],
                      double seconds, struct error *error)
{
    size_t tests = 0;
    for (size_t grade = 0; grade < GRADE_COUNT; grade++)
        tests += counts[grade];
    char *text;
    size_t size;
    FILE *stream = memory_require(open_memstream(&text, &size));
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"", stream);
    print_markup(stream, "%s", name);
    fprintf(stream, "\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
            tests, count_failures(counts), count_unchecked(counts), counts[GRADE_SKIPPED], seconds);
    fprintf(stream, "%s  </testsuite>\n</testsuites>\n", cases);
    fclose(stream);
    const bool ok = file_write(path, text, size, error);
    free(text);
    return ok;
}
