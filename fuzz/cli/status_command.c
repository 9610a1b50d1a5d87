// lanefuzz status
#include "base/quote.h"
#include "base/text.h"
#include "campaign/summary.h"
#include "case/fields.h"
#include "case/items.h"
#include "cli/campaign_text.h"
#include "cli/finding_text.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

enum { KEY_JSON = FIRST_COMMAND_KEY };

static const char *const standing_names[STANDING_COUNT] = {"confirmed", "unconfirmed", "fixed", "stale"};

struct status {
    const char *path;
    bool json;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct status *status = state->input;
    if (key == KEY_JSON)
        status->json = true;
    else if (key == ARGP_KEY_ARG && !status->path)
        status->path = argument;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "give a campaign's folder");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options = (const struct argp_option[]){{"json", KEY_JSON, NULL, 0, "Print one JSON object", 0}, {0}},
    .parser = parse_option,
    .args_doc = "DIR",
    .doc = "Show how far a campaign has come, and what it has found. It may still be running.",
};

static json_t *finding_to_json(const struct stored_finding *finding)
{
    const struct sighting *sighting = &finding->sighting;
    char *name = quote_stray_bytes(sighting->name.text), *path = quote_stray_bytes(finding->path);
    json_t *json = json_pack(
        "{ss ss ss ss sI sI sf}", "name", name, "kind", finding_kind_name(finding->file->finding.kind),
        "state", standing_names[finding->standing], "path", path, "hits", (json_int_t)sighting->hits,
        "found_after_runs", (json_int_t)sighting->found_after_runs, "found_after_seconds",
        sighting->found_after_seconds);
    free(path);
    free(name);
    return json;
}

static json_t *assumptions_to_json(const struct summary *summary)
{
    json_t *list = json_array();
    for (size_t i = 0; i < summary->assumptions.count; i++) {
        const struct case_file *file = summary->assumptions.items[i].file;
        json_array_append_new(list,
                              json_pack("{so ss ss so so}", "assumption", text_to_json(file->assumption),
                                        "item", items_text(items_in_use(&file->input.conditions)).text,
                                        "kind", finding_kind_name(file->finding.kind), "headline",
                                        text_to_json(file->finding.headline), "path",
                                        text_to_json(summary->assumptions.items[i].path)));
    }
    return list;
}

static void print_json(const struct summary *summary)
{
    const struct progress *progress = &summary->progress;
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {
        {"nodes", summary->node_count},
        {"jobs", progress->jobs},
        {"runs", progress->tally.runs},
        {"gpu_runs", progress->tally.gpu_runs},
        {"executor_runs", progress->tally.executor_runs},
        {"discarded", progress->tally.discarded},
        {"slow", progress->tally.slow},
        {"kept", progress->tally.queued},
        {"judged", progress->tally.verified},
        {"edges_reached", progress->reached.count},
        {"edges", progress->edge_count},
        {"findings", summary->open_findings},
        {"unsupported", progress->tally.unsupported},
        {"race_checked", progress->tally.race_checked},
    };
    json_t *json =
        json_pack("{ss sb sf sf}", "target", summary->label.target, "running", summary->running_nodes > 0,
                  "seconds", progress->seconds, "runs_per_second", summary->runs_per_second);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(json, counts[i].key, json_integer((json_int_t)counts[i].count));
    json_t *crashes = json_array(), *fixed = json_array(), *stale = json_array();
    for (size_t i = 0; i < summary->findings.count; i++) {
        const struct stored_finding *finding = &summary->findings.items[i];
        json_array_append_new(finding->standing == STANDING_FIXED   ? fixed
                              : finding->standing == STANDING_STALE ? stale
                                                                    : crashes,
                              finding_to_json(finding));
    }
    json_object_set_new(json, "crashes", crashes);
    json_object_set_new(json, "fixed", fixed);
    json_object_set_new(json, "stale", stale);
    json_object_set_new(json, "assumptions", assumptions_to_json(summary));
    json_object_set_new(json, "race_checked_share", json_real(tally_race_share(&progress->tally)));
    json_object_set_new(json, "unsupported_reasons", progress_reasons_to_json(progress));
    json_object_set_new(json, "suppressed", progress_suppressed_to_json(progress));
    json_object_set_new(json, "problem",
                        progress->problem.message[0] ? text_to_json(progress->problem.message) : json_null());
    json_dumpf(json, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(json);
}

static void print_finding(const struct stored_finding *finding)
{
    const struct finding *what = &finding->file->finding;
    print_harmless(stdout, "\n%s: %s\n  %s, %s hit%s: %s\n", finding_kind_name(what->kind), what->headline,
                   standing_names[finding->standing], figure_count(finding->sighting.hits).text,
                   text_plural(finding->sighting.hits), finding->path);
}

static void print_text(const struct summary *summary)
{
    const struct progress *progress = &summary->progress;
    const struct tally *tally = &progress->tally;
    print_harmless(stdout, "target    %s (%s)\n", summary->label.target, summary->label.program);
    printf("state     %s, %" PRIu64 " job%s", summary->running_nodes ? "running" : "stopped", progress->jobs,
           text_plural(progress->jobs));
    if (summary->node_count > 1)
        printf(" on %zu nodes, of which %zu run now", summary->node_count, summary->running_nodes);
    if (progress->problem.message[0])
        print_harmless(stdout, "\nproblem   %s", progress->problem.message);
    printf("\nruns      %s in %s (%s runs/s)\n", figure_count(tally->runs).text,
           figure_time(progress->seconds).text, figure_count((uint64_t)summary->runs_per_second).text);
    printf("checked   %s\n", checked_text(tally).text);
    for (size_t i = 0; i < progress->reasons.count; i++)
        print_harmless(stdout, "          %s\n", progress->reasons.items[i].message);
    printf("queue     %s inputs\n", figure_count(tally->queued).text);
    printf("coverage  %zu of %" PRIu64 " device edges\n", progress->reached.count, progress->edge_count);
    printf("findings  %zu\n", summary->open_findings);
    for (size_t i = 0; i < progress->suppressed.count; i++)
        print_harmless(stdout, "          %s suppressed by %s\n",
                       figure_count(progress->suppressed.items[i].count).text,
                       progress->suppressed.items[i].text);
    for (size_t i = 0; i < summary->findings.count; i++)
        print_finding(&summary->findings.items[i]);
    if (summary->assumptions.count)
        putchar('\n');
    print_assumptions(stdout, summary, NULL);
}

int command_status(int argc, char **argv)
{
    struct status status = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &status);
    struct summary summary;
    struct error error;
    const bool ok = summary_read(status.path, &summary, &error);
    if (ok)
        (status.json ? print_json : print_text)(&summary);
    const size_t findings = summary.open_findings;
    summary_release(&summary);
    return !ok ? command_fail(&error) : findings ? EXIT_FINDING : EXIT_CLEAN;
}
