// lanefuzz replay TARGET [CASE|DIR]... [--set NAME=VALUE]... [--json] [--junit FILE]
#include "base/clock.h"
#include "base/quote.h"
#include "base/text.h"
#include "case/input_text.h"
#include "cli/finding_text.h"
#include "cli/replay/formats.h"
#include "cli/suppressed_text.h"

#include <stdlib.h>

// An argument of --set or --condition.
struct override {
    char *name, *text;
    bool is_condition;
};

struct replay {
    struct run_options run;
    struct suite suite;
    ARRAY(struct override) overrides;
    bool json;
    const char *junit_path;

    FILE *junit_cases;
    ARRAY(struct finding) warned;
    size_t counts[GRADE_COUNT];
    struct suppressed suppressed;
};

// --set Size=3 means the case's own "size", unless the case also has a "Size".
static void adopt_spelling(struct value *value, const struct input *input)
{
    for (size_t i = 0; i < input->count && !input_find(input, value->name); i++)
        if (strcasecmp(input->values[i].name, value->name) == 0)
            TEXT_SET(value->name, "%s", input->values[i].name);
}

static bool apply_overrides(void *context, struct case_file *file, struct error *error)
{
    const struct replay *replay = context;
    const struct input stored = file->input;
    for (size_t i = 0; i < replay->overrides.count; i++) {
        const struct override *override = &replay->overrides.items[i];
        struct value value;
        file->original.count = 0;
        if (override->is_condition) {
            if (!condition_parse(override->name, override->text, &file->input.conditions, error))
                return false;
            continue;
        }
        if (!value_parse(override->name, override->text, &value, error))
            return false;
        adopt_spelling(&value, &stored);
        if (!input_set(&file->input, &value, error))
            return false;
    }
    return true;
}

static void print_new_warnings(struct replay *replay, const struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->warning_count; i++) {
        size_t seen = 0;
        while (seen < replay->warned.count &&
               !findings_match(&replay->warned.items[seen], &verdict->warnings[i]))
            seen++;
        if (seen == replay->warned.count) {
            ARRAY_PUSH(replay->warned, verdict->warnings[i]);
            print_warning(stdout, &verdict->warnings[i]);
        }
    }
}

static void take_result(void *context, const struct result *result)
{
    struct replay *replay = context;
    replay->counts[result->grade]++;
    suppressed_add(&replay->suppressed, &result->verdict.suppressed);
    struct run_options options = replay->run; // so that the printed command picks the same target
    if (replay->overrides.count > 0 && result->file.target[0] && !options.verifier.target)
        options.verifier.target = result->target;

    char *report;
    size_t size;
    FILE *stream = memory_require(open_memstream(&report, &size));
    result_print(stream, result, &options, replay->overrides.count == 0);
    fclose(stream);
    if (replay->junit_path)
        junit_write_case(replay->junit_cases, result, report);
    if (replay->json) {
        print_json_line(result_to_json(result));
    } else {
        print_new_warnings(replay, &result->verdict);
        printf("%s%s", report, result->grade == GRADE_NEW && replay->suite.paths.count > 1 ? "\n" : "");
        if (replay->suite.paths.count == 1 && result->grade == GRADE_PASS)
            print_harmless(stdout, "pass: %s\n", input_describe(&result->file.input).text);
    }
    if (result->grade >= GRADE_STALE)
        command_fail(&result->verdict.error);
    fflush(stdout);
    free(report);
}

static void print_summary(const struct replay *replay, double seconds)
{
    printf("%zu cases in %.1f s", replay->suite.paths.count, seconds);
    const char *separator = ":";
    for (size_t grade = 0; grade < GRADE_COUNT; grade++)
        if (replay->counts[grade] > 0) {
            printf("%s %zu %s", separator, replay->counts[grade], grade_label(grade));
            separator = ",";
        }
    putchar('\n');
}

static char *without_spaces_around(const char *text, size_t length)
{
    while (length > 0 && *text == ' ')
        text++, length--;
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return text_format("%.*s", (int)length, text);
}

static void add_override(const struct argp_state *state, const char *argument, bool is_condition)
{
    struct replay *replay = state->input;
    const char *equals = strrchr(argument, '=');
    if (!equals) {
        argp_error(state, "%s takes NAME=VALUE, not \"%s\"", is_condition ? "--condition" : "--set",
                   argument);
        return;
    }
    replay->suite.edits_values |= !is_condition;
    ARRAY_PUSH(replay->overrides,
               (struct override){without_spaces_around(argument, (size_t)(equals - argument)),
                                 without_spaces_around(equals + 1, strlen(equals + 1)), is_condition});
}

static void add_argument(const struct argp_state *state, const char *argument)
{
    struct replay *replay = state->input;
    struct error error;
    if (!replay->run.verifier.path)
        replay->run.verifier.path = argument;
    else if (!suite_add(&replay->suite, argument, &error))
        exit(command_fail(&error));
}

static void check_arguments(const struct argp_state *state)
{
    struct replay *replay = state->input;
    struct case_file empty = {0};
    struct error error;
    const bool has_cases = state->arg_num > (replay->run.program ? 0 : 1);
    if (!replay->run.verifier.path || (!has_cases && replay->overrides.count == 0))
        argp_error(state, "name a built target, and then case files, folders or --set NAME=VALUE");
    if (!apply_overrides(replay, &empty, &error))
        exit(command_fail(&error));
    if (!has_cases)
        ARRAY_PUSH(replay->suite.paths, NULL);
}

enum { KEY_SET = FIRST_COMMAND_KEY, KEY_CONDITION, KEY_JSON, KEY_JUNIT, KEY_ISOLATE };

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct replay *replay = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &replay->run;
    else if (key == KEY_SET || key == KEY_CONDITION)
        add_override(state, argument, key == KEY_CONDITION);
    else if (key == KEY_JSON)
        replay->json = true;
    else if (key == KEY_JUNIT)
        replay->junit_path = argument;
    else if (key == KEY_ISOLATE)
        replay->suite.isolate = true;
    else if (key == 'j')
        replay->suite.jobs = (unsigned)option_number(state, "--jobs", argument, 1, 256);
    else if (key == ARGP_KEY_ARG)
        add_argument(state, argument);
    else if (key == ARGP_KEY_END)
        check_arguments(state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static int run_cases(struct replay *replay)
{
    const double start = clock_seconds();
    const size_t *counts = replay->counts;
    struct error error;
    char *cases;
    size_t size;
    replay->junit_cases = memory_require(open_memstream(&cases, &size));
    bool ok = suite_run(&replay->suite, &error);
    fclose(replay->junit_cases);
    const double seconds = clock_seconds() - start;
    if (ok && !replay->json)
        print_suppressed(stdout, &replay->suppressed);
    if (ok && !replay->json && replay->suite.paths.count > 1)
        print_summary(replay, seconds);
    if (ok && replay->junit_path)
        ok = junit_write_file(replay->junit_path, replay->run.verifier.path, cases, counts, seconds, &error);
    free(cases);
    if (!ok)
        return command_fail(&error);
    if (count_unchecked(counts) > 0)
        return EXIT_TROUBLE;
    return count_failures(counts) > 0 ? EXIT_FINDING : EXIT_CLEAN;
}

int command_replay(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"set", KEY_SET, "NAME=VALUE", 0, "Give a value, alone or in place of each case's", 0},
        {"condition", KEY_CONDITION, "NAME=VALUE", 0, "The same for a condition, such as seed or pattern", 0},
        {"json", KEY_JSON, NULL, 0, "Print one JSON object a case", 0},
        {"junit", KEY_JUNIT, "FILE", 0, "Also write JUnit XML", 0},
        {"jobs", 'j', "N", 0, "Cases to run at once (default: by the cores and the cases)", 0},
        {"isolate", KEY_ISOLATE, NULL, 0, "Give every case a process of its own", 0},
        {0},
    };
    static const struct argp parser = {
        options, parse_option, "TARGET [CASE|DIR]...\n[CASE|DIR]... -- PROGRAM [ARGUMENT...]",
        "Runs stored cases, or the one input that --set gives.", .children = run_options_parser};
    struct replay replay = {
        .suite = {
            .options = &replay.run, .context = &replay, .adjust = apply_overrides, .on_result = take_result}};
    argp_parse(&parser, argc, argv, 0, NULL, &replay);
    const int code = run_cases(&replay);

    for (size_t i = 0; i < replay.overrides.count; i++) {
        free(replay.overrides.items[i].name);
        free(replay.overrides.items[i].text);
    }
    free(replay.overrides.items);
    free(replay.warned.items);
    suite_release(&replay.suite);
    return code;
}
