// lanefuzz triage TARGET CASE [--json] [-o CASE] [--export DIR]
#include "base/quote.h"
#include "base/text.h"
#include "case/fields.h"
#include "case/input_text.h"
#include "cli/export/export.h"
#include "cli/export/python.h"
#include "cli/finding_text.h"
#include "cli/replay/formats.h"
#include "protocol/python_file.h"
#include "reproduce/triage/triage.h"

struct arguments {
    struct run_options run;
    struct triage_settings settings;
    const char *path, *output, *export_folder;
    bool json;
};

static const char *const view_names[VIEW_COUNT] = {"verdict", "symptom"};

static bool factor_matters(const struct triage *triage, enum factor factor)
{
    return triage_factor_matters(triage, factor, VIEW_VERDICT) ||
           triage_factor_matters(triage, factor, VIEW_SYMPTOM);
}

static void print_rate(const char *label, struct rate rate, const char *meaning)
{
    const struct interval interval = rate_interval(rate);
    if (rate.runs > 0)
        printf("%-8s fails %u of %u runs (95%% interval: %.0f%% to %.0f%%), %s\n", label, rate.failures,
               rate.runs, 100 * interval.lo, 100 * interval.hi, meaning);
}

static void print_rows(const struct triage *triage)
{
    printf("\n  %-15s %-25s %9s   %9s\n", "condition", "changed to", view_names[0], view_names[1]);
    for (const struct trial_row *row = triage->rows; row < triage->rows + triage->row_count; row++) {
        printf("  %-15s %-25s", factor_name(row->factor), row->setting);
        for (enum view view = 0; view < VIEW_COUNT; view++) {
            char cell[32] = "-";
            if (row->rates[view].runs > 0)
                TEXT_SET(cell, "%u/%u", row->rates[view].failures, row->rates[view].runs);
            printf(" %9s%s", cell, row->matters[view] ? " *" : view + 1 < VIEW_COUNT ? "  " : "");
        }
        puts(row->has_other_results ? " other wrong values" : "");
    }
    putchar('\n');
}

static void print_factors(const struct triage *triage, bool on_gpu)
{
    char list[256] = "";
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        if (factor_matters(triage, factor))
            TEXT_APPEND(list, "%s%s", list[0] ? ", " : "", factor_name(factor));
    printf("matters  %s\n", list[0] ? list : "none of these conditions");
    if (!on_gpu)
        puts("untried  neighbours, cufft-plan and back-end, which need a GPU");
}

static void print_conclusions(const struct triage *triage, const char *steady_path)
{
    print_harmless(stdout, "cause    %s\n", triage->explanation);
    if (triage->file.finding.kind == KIND_NONE)
        return;
    print_harmless(stdout, "where    %s\n", region_describe(&triage->region, &triage->file.input).text);
    const uint32_t runs = triage->steady_rate.runs;
    if (steady_path)
        print_harmless(stdout, "steady   wrote %s, which failed %u of %u runs\n", steady_path, runs, runs);
    else
        puts(triage->has_steady ? "steady   the case already fails every time"
                                : "steady   found no case that fails every time");
}

static void print_triage(const struct triage *triage, const struct arguments *arguments,
                         const char *steady_path)
{
    const bool on_gpu = arguments->run.verifier.backend == BACKEND_GPU;
    if (triage->file.finding.kind != KIND_NONE) {
        const bool needs_change = triage->has_steady && triage->rows[0].rates[VIEW_VERDICT].failures == 0;
        print_report(stdout, needs_change ? &triage->steady : &triage->file, NULL, NULL);
        putchar('\n');
    }
    print_rate("verdict", triage->rows[0].rates[VIEW_VERDICT], "with lanefuzz's checks");
    print_rate("symptom", triage->rows[0].rates[VIEW_SYMPTOM],
               on_gpu ? "in the unmodified build" : "by its results alone");
    print_rows(triage);
    print_factors(triage, on_gpu);
    print_conclusions(triage, steady_path);
}

static json_t *rate_to_json(struct rate rate)
{
    const struct interval interval = rate_interval(rate);
    return rate.runs == 0 ? json_null()
                          : json_pack("{si si s[ff]}", "failures", (int)rate.failures, "runs", (int)rate.runs,
                                      "interval", interval.lo, interval.hi);
}

static json_t *region_to_json(const struct triage *triage)
{
    const struct region *region = &triage->region;
    json_t *rule = region_is_clear(region)
                       ? text_to_json(rule_describe(&region->rule, &triage->file.input).text)
                       : json_null();
    return json_pack("{so si si si sb}", "rule", rule, "tested", (int)region->tested, "agreed",
                     (int)region->agreed, "failed", (int)region->failed, "approximate",
                     region->is_approximate);
}

static json_t *triage_to_json(const struct triage *triage, const char *steady_path)
{
    json_t *rows = json_array(), *matters = json_array();
    for (const struct trial_row *row = triage->rows + 1; row < triage->rows + triage->row_count; row++)
        json_array_append_new(
            rows, json_pack("{ss ss so so sb}", "condition", factor_name(row->factor), "setting",
                            row->setting, view_names[0], rate_to_json(row->rates[0]), view_names[1],
                            rate_to_json(row->rates[1]), "matters", row->matters[0] || row->matters[1]));
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        if (factor_matters(triage, factor))
            json_array_append_new(matters, json_string(factor_name(factor)));
    json_t *object = fields_to_json(finding_fields, &triage->file.finding);
    json_object_update_new(
        object, json_pack("{so so so so so ss so so so}", "values", values_to_json(&triage->file.input),
                          view_names[0], rate_to_json(triage->rows[0].rates[0]), view_names[1],
                          rate_to_json(triage->rows[0].rates[1]), "changes", rows, "matters", matters,
                          "cause", triage->cause, "explanation", text_to_json(triage->explanation), "where",
                          region_to_json(triage), "steady_case",
                          steady_path ? text_to_json(steady_path) : json_null()));
    return object;
}

enum { KEY_JSON = FIRST_COMMAND_KEY, KEY_RUNS, KEY_TIME, KEY_EXPORT };

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == 'o')
        arguments->output = argument;
    else if (key == KEY_JSON)
        arguments->json = true;
    else if (key == KEY_EXPORT)
        arguments->export_folder = argument;
    else if (key == KEY_RUNS)
        arguments->settings.runs = (unsigned)option_number(state, "--runs", argument, 5, 1000000);
    else if (key == KEY_TIME)
        arguments->settings.seconds = option_duration(state, "--time", argument);
    else
        return parse_target_and_case(key, argument, state, &arguments->run, &arguments->path);
    return 0;
}

static bool export(const struct triage *triage, const struct arguments *arguments, struct error *error)
{
    const struct case_file *file = triage->has_steady ? &triage->steady : &triage->file;
    if (arguments->run.program)
        return error_set(error, "a whole program needs no export: run it with the case's values");
    if (is_python_file(arguments->run.verifier.path)) {
        if (!export_python_case(&arguments->run.verifier, file, arguments->export_folder, error))
            return error_prefix(error, "cannot export the case");
        command_note("exported the case: %s/reproduce.py says how to run it", arguments->export_folder);
        return true;
    }
    if (!export_case(arguments->run.verifier.path, triage->stage.variant, file, arguments->export_folder,
                     error))
        return error_prefix(error, "cannot export the case");
    command_note("exported the case: %s/build.sh makes %s/program", arguments->export_folder,
                 arguments->export_folder);
    return true;
}

static int present(const struct triage *triage, const struct arguments *arguments)
{
    char default_path[sizeof(struct finding_name) + 16];
    TEXT_SET(default_path, "%s.steady.case", finding_name(&triage->steady.finding).text);
    const bool is_flaky = triage->file.rate.runs > 0;
    const char *steady_path = !triage->has_steady ? NULL
                              : arguments->output ? arguments->output
                              : is_flaky          ? default_path
                                                  : NULL;
    struct error error;
    const bool written = !steady_path || case_file_write(steady_path, &triage->steady, &error);
    if (arguments->json)
        print_json_line(triage_to_json(triage, written ? steady_path : NULL));
    else
        print_triage(triage, arguments, written ? steady_path : NULL);
    if (!written || (arguments->export_folder && !export(triage, arguments, &error)))
        return command_fail(&error);
    return triage->file.finding.kind == KIND_NONE ? EXIT_CLEAN : EXIT_FINDING;
}

int command_triage(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"json", KEY_JSON, NULL, 0, "Print one JSON object", 0},
        {"output", 'o', "CASE", 0, "Where to write a case that fails every time (default: NAME.steady.case)",
         0},
        {"export", KEY_EXPORT, "DIR", 0,
         "Also write the case as a program that builds with nvcc alone, or as a PyTorch script", 0},
        {"runs", KEY_RUNS, "N", 0, "Runs under each condition, at most (default 100)", 0},
        {"time", KEY_TIME, "TIME", 0, "Roughly how long it may take (default 20s)", 0},
        {0},
    };
    static const struct argp parser = {options, parse_option, "TARGET CASE",
                                       "Tells why a case fails only sometimes, and for which values.",
                                       .children = run_options_parser};
    struct arguments arguments = {.run.verifier.quiet = true};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);

    struct case_file file;
    struct triage triage;
    struct error error;
    if (arguments.export_folder && !export_check_folder(arguments.export_folder, &error))
        return command_fail(&error);
    if (arguments.export_folder && is_python_file(arguments.run.verifier.path) &&
        !export_python_prepare(arguments.export_folder, &error))
        return command_fail(&error);
    struct verifier *verifier = run_options_open_case(&arguments.run, arguments.path, &file, &error);
    const bool ok = verifier && triage_case(verifier, &file, &arguments.settings, &triage, &error);
    verifier_destroy(verifier);
    return ok ? present(&triage, &arguments) : command_fail(&error);
}
