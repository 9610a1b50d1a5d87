// lanefuzz report DIR -o FILE.html
#include "base/clock.h"
#include "base/files.h"
#include "base/quote.h"
#include "base/text.h"
#include "case/items.h"
#include "cli/campaign_text.h"
#include "cli/finding_text.h"
#include "cli/report/page.h"

#include <stdlib.h>

enum { DEFAULT_SECONDS = 6 };

struct report {
    struct run_options run;
    const char *folder, *output;
    double seconds; // for each finding's map
    struct summary summary;
    struct verifier *verifier; // NULL if the target cannot be run, and then
    struct error why_no_maps;
};

static void write_figure(FILE *page, const char *figure, const char *label)
{
    fprintf(page, "<div><b>%s</b>%s</div>", figure, label);
}

static void write_heading(FILE *page, const struct summary *summary)
{
    const struct progress *progress = &summary->progress;
    fputs("<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
          "<meta name=viewport content='width=device-width,initial-scale=1'>\n<title>",
          page);
    print_markup(page, "lanefuzz: %s", summary->label.target);
    fprintf(page, "</title>\n<style>\n%s</style>\n<h1>", page_style);
    print_markup(page, "lanefuzz: %s", summary->label.target);
    fputs("</h1>\n<p class=faint>", page);
    print_markup(page, "%s, in %s%s", summary->label.program, summary->path,
                 summary->running_nodes ? " (still running)" : "");
    fputs("</p>\n<div class=figures>", page);
    write_figure(page, figure_count(summary->open_findings).text,
                 summary->open_findings == 1 ? "finding" : "findings");
    write_figure(page, figure_count(progress->tally.runs).text, "runs");
    write_figure(page, figure_time(progress->seconds).text, "of fuzzing");
    write_figure(page, figure_count((uint64_t)summary->runs_per_second).text, "runs a second");
    fprintf(page, "<div><b>%zu of %zu</b>edges reached</div></div>\n", progress->reached.count,
            (size_t)progress->edge_count);
}

static void write_checked(FILE *page, const struct progress *progress)
{
    if (progress->problem.message[0]) {
        fputs("<p><b>The latest session could not do its job:</b> ", page);
        print_markup(page, "%s", progress->problem.message);
        fputs("</p>\n", page);
    }
    fprintf(page, "<p>Checked %s.</p>\n", checked_text(&progress->tally).text);
    for (size_t i = 0; i < progress->reasons.count; i++) {
        fputs("<p class=faint>", page);
        print_markup(page, "Unsupported: %s", progress->reasons.items[i].message);
        fputs("</p>\n", page);
    }
}

static void write_region(FILE *page, const struct report *report, const struct case_file *stored)
{
    struct case_file file = *stored;
    struct confirmation result;
    struct map map;
    verifier_set_deadline(report->verifier, clock_seconds() + report->seconds + OVERTIME_SECONDS);
    if (!confirm(report->verifier, &file, &(struct confirm_settings){.fresh = true}, &result) ||
        result.verdict.finding.kind != file.finding.kind) {
        fputs("<p class=faint>No map: the case does not fail in this way on this build and back end.</p>\n",
              page);
        return;
    }
    confirmation_record(&result, &file);
    const struct probe probe = {report->verifier, result.stage, &file};
    const struct region region = region_find(&probe, report->seconds / 2);
    map_draw(&probe, &region, report->seconds / 2, &map);
    fputs("<p><b>Where:</b> ", page);
    print_markup(page, "%s", region_describe(&region, &file.input).text);
    fputs("</p>\n", page);
    page_write_map(page, &map);
}

static void write_case(FILE *page, const struct report *report, const struct case_file *file,
                       const char *path)
{
    char *text;
    size_t size;
    FILE *stream = memory_require(open_memstream(&text, &size));
    print_report(stream, file, path, &report->run);
    fclose(stream);
    fputs("<pre>", page);
    print_markup(page, "%s", text);
    fputs("</pre>\n", page);
    free(text);
}

static void write_finding(FILE *page, const struct report *report, const struct stored_finding *stored)
{
    static const char *const standings[STANDING_COUNT] = {
        [STANDING_CONFIRMED] = "",
        [STANDING_UNCONFIRMED] = " (unconfirmed)",
        [STANDING_FIXED] = " (fixed)",
        [STANDING_STALE] = " (stale: the target no longer takes this case)"};
    const struct sighting *sighting = &stored->sighting;
    fputs("<h3>", page);
    print_markup(page, "%s%s", finding_name(&stored->file->finding).text, standings[stored->standing]);
    fputs("</h3>\n", page);
    if (sighting->hits > 0)
        fprintf(page, "<p class=faint>First seen after %s. Hits: %s.</p>\n",
                figure_time(sighting->found_after_seconds).text, figure_count(sighting->hits).text);

    write_case(page, report, stored->file, stored->path);
    if (report->verifier && stored->standing < STANDING_FIXED)
        write_region(page, report, stored->file);
}

static void write_assumptions(FILE *page, const struct report *report)
{
    const struct summary *summary = &report->summary;
    if (summary->assumptions.count)
        fputs("<h2>Assumptions</h2>\n<p class=faint>The code relies on these. They are no findings until "
              "their item "
              "is accepted.</p>\n",
              page);
    for (size_t i = 0; i < summary->assumptions.count; i++) {
        const struct stored_assumption *stored = &summary->assumptions.items[i];
        fputs("<h3>", page);
        print_markup(page, "%s (%s)", stored->file->assumption,
                     items_text(items_in_use(&stored->file->input.conditions)).text);
        fputs("</h3>\n", page);
        write_case(page, report, stored->file, stored->path);
    }
}

static void write_page(FILE *page, struct report *report)
{
    struct summary *summary = &report->summary;
    write_heading(page, summary);
    write_checked(page, &summary->progress);
    fputs("<h2>Findings</h2>\n", page);
    if (summary->findings.count == 0)
        fputs("<p>None.</p>\n", page);
    if (summary->open_findings > 0 && !report->verifier) {
        fputs("<p class=faint>", page);
        print_markup(page, "There are no maps, since the target cannot be run: %s",
                     report->why_no_maps.message);
        fputs("</p>\n", page);
    }
    for (size_t i = 0; i < summary->findings.count; i++)
        write_finding(page, report, &summary->findings.items[i]);
    write_assumptions(page, report);
    fputs("<h2>Coverage over time</h2>\n", page);
    page_write_timeline(page, &summary->progress);
    fputs("<h2>Source</h2>\n", page);
    page_write_sources(page, summary);
    fputs("</html>\n", page);
}

static bool make_report(struct report *report, struct error *error)
{
    report->run.verifier.path = report->summary.label.program;
    report->run.verifier.target = report->summary.label.target;
    if (report->summary.open_findings > 0) {
        report->verifier = run_options_open(&report->run, &report->why_no_maps);
        if (!report->verifier)
            command_note("the report will have no maps: %s", report->why_no_maps.message);
    }
    char *text;
    size_t size;
    FILE *page = memory_require(open_memstream(&text, &size));
    write_page(page, report);
    fclose(page);
    verifier_destroy(report->verifier);
    const bool ok = file_write(report->output, text, size, error);
    free(text);
    return ok;
}

enum { KEY_TIME = FIRST_COMMAND_KEY };

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct report *report = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &report->run;
    else if (key == 'o')
        report->output = argument;
    else if (key == KEY_TIME)
        report->seconds = option_duration(state, "--time", argument);
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        report->folder = argument;
    else if (key == ARGP_KEY_SUCCESS && (!report->folder || !report->output))
        argp_error(state, "name a campaign's folder, and the page to write with -o FILE.html");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int command_report(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "FILE.html", 0, "The page to write", 0},
        {"time", KEY_TIME, "TIME", 0, "The most to spend on each finding's map (default 6s)", 0},
        {0},
    };
    static const struct argp parser = {options, parse_option, "DIR -o FILE.html",
                                       "Writes a campaign's findings and coverage as one HTML page.\v"
                                       "It runs the campaign's target, to map where each finding fails.",
                                       .children = run_options_parser};
    struct report report = {.run.verifier.quiet = true, .seconds = DEFAULT_SECONDS};
    argp_parse(&parser, argc, argv, 0, NULL, &report);
    struct error error;
    const bool ok = summary_read(report.folder, &report.summary, &error) &&
                    folder_recall_suppressions(report.folder, &error) && make_report(&report, &error);
    summary_release(&report.summary);
    if (!ok)
        return command_fail(&error);
    print_harmless(stdout, "wrote %s\n", report.output);
    return EXIT_CLEAN;
}
