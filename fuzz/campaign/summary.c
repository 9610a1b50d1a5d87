#include "campaign/summary.h"

#include "base/files.h"
#include "base/text.h"
#include "campaign/queue.h"
#include "ptx/module.h"

#include <jansson.h>
#include <stdlib.h>

static name_list list_nodes(const struct summary *summary)
{
    char *path = text_format("%s/nodes", summary->path);
    const name_list nodes = folder_list(path, "");
    free(path);
    return nodes;
}

static int compare_edges(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void unite_edges(struct progress *sum, const struct progress *node)
{
    for (size_t i = 0; i < node->reached.count; i++)
        ARRAY_PUSH(sum->reached, node->reached.items[i]);
    if (sum->reached.count)
        qsort(sum->reached.items, sum->reached.count, sizeof *sum->reached.items, compare_edges);
    size_t unique = 0;
    for (size_t i = 0; i < sum->reached.count; i++)
        if (!unique || sum->reached.items[unique - 1] != sum->reached.items[i])
            sum->reached.items[unique++] = sum->reached.items[i];
    sum->reached.count = unique;
    sum->edge_count = MAX(sum->edge_count, node->edge_count);
}

static void add_node(struct summary *summary, const struct progress *node)
{
    struct progress *sum = &summary->progress;
    sum->jobs += node->jobs;
    tally_add(&sum->tally, &node->tally);
    summary->runs_per_second += node->seconds > 0 ? (double)node->tally.runs / node->seconds : 0;
    for (size_t i = 0; i < node->reasons.count; i++)
        progress_add_reason(sum, node->reasons.items[i].message);
    for (size_t i = 0; i < node->suppressed.count; i++)
        progress_count_suppressed(sum, node->suppressed.items[i].text, node->suppressed.items[i].count);
    if (node->problem.message[0])
        sum->problem = node->problem;
    for (size_t i = 0; i < node->sightings.count; i++) {
        struct sighting *sighting = progress_sighting(sum, node->sightings.items[i].name.text);
        if (sighting)
            sighting->hits += node->sightings.items[i].hits;
        else
            ARRAY_PUSH(sum->sightings, node->sightings.items[i]);
    }
    if (node->seconds > sum->seconds) {
        sum->seconds = node->seconds;
        sum->timeline.count = 0;
        for (size_t i = 0; i < node->timeline.count; i++)
            ARRAY_PUSH(sum->timeline, node->timeline.items[i]);
    }
}

static bool read_node(struct summary *summary, const char *name, struct error *error)
{
    const char *path = arena_format(&summary->arena, "%s/nodes/%s", summary->path, name);
    struct progress node;
    const bool ok = progress_read(path, &node, error);
    summary->node_count++;
    summary->running_nodes += folder_node_is_running(path);
    add_node(summary, &node);
    if (node.build == summary->label.build) {
        unite_edges(&summary->progress, &node);
        summary->lines_path = arena_format(&summary->arena, "%s/edge-lines.json", path);
    }
    progress_release(&node);
    return ok;
}

static bool read_finding(struct summary *summary, enum standing standing, const char *name,
                         struct error *error)
{
    struct case_file *file = arena_allocate(&summary->arena, 1, sizeof *file);
    struct stored_finding finding = {.standing = standing, .file = file};
    finding.path = arena_format(&summary->arena, "%s/%s/%s", summary->path, standing_folder(standing), name);
    // A running campaign may have moved it meanwhile.
    if (!case_file_read(finding.path, file, error))
        return !file_exists(finding.path);
    TEXT_SET(finding.sighting.name.text, "%.*s", (int)(strlen(name) - strlen(".case")), name);
    const struct sighting *sighting = progress_sighting(&summary->progress, finding.sighting.name.text);
    if (sighting)
        finding.sighting = *sighting;
    summary->open_findings += standing == STANDING_CONFIRMED || standing == STANDING_UNCONFIRMED;
    ARRAY_PUSH(summary->findings, finding);
    return true;
}

// They decide nothing, so one that cannot be read is left out.
static void read_assumptions(struct summary *summary)
{
    const char *folder = arena_format(&summary->arena, "%s/%s", summary->path, ASSUMPTIONS_FOLDER);
    name_list names = folder_list(folder, ".case");
    for (size_t i = 0; i < names.count; i++) {
        const char *path = arena_format(&summary->arena, "%s/%s", folder, names.items[i]);
        struct case_file *file = arena_allocate(&summary->arena, 1, sizeof *file);
        if (case_file_read(path, file, &(struct error){0}))
            ARRAY_PUSH(summary->assumptions, (struct stored_assumption){path, file});
    }
    name_list_free(&names);
}

bool summary_read(const char *path, struct summary *summary, struct error *error)
{
    *summary = (struct summary){.path = path};
    bool ok = folder_read_label(path, &summary->label, error);
    name_list nodes = list_nodes(summary);
    for (size_t i = 0; ok && i < nodes.count; i++)
        ok = read_node(summary, nodes.items[i], error);
    name_list_free(&nodes);
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        name_list names =
            folder_list(arena_format(&summary->arena, "%s/%s", path, standing_folder(standing)), ".case");
        for (size_t i = 0; ok && i < names.count; i++)
            ok = read_finding(summary, standing, names.items[i], error);
        name_list_free(&names);
    }
    read_assumptions(summary);
    return ok;
}

void summary_release(struct summary *summary)
{
    free(summary->findings.items);
    free(summary->assumptions.items);
    progress_release(&summary->progress);
    arena_release(&summary->arena);
}

// Of one line's entries, one that was reached comes first.
static int compare_lines(const void *first, const void *second)
{
    const struct source_line *a = first, *b = second;
    const int order = strcmp(a->file, b->file);
    return order ? order : a->line != b->line ? (a->line > b->line ? 1 : -1) : b->reached - a->reached;
}

static bool is_reached(const struct progress *progress, uint32_t edge)
{
    return progress->reached.count &&
           bsearch(&edge, progress->reached.items, progress->reached.count, sizeof edge, compare_edges);
}

const struct source_line *summary_lines(struct summary *summary, size_t *count)
{
    json_t *files = summary->lines_path ? json_load_file(summary->lines_path, 0, NULL) : NULL, *pairs;
    const char *name;
    size_t total = 0;
    json_object_foreach(files, name, pairs)
    {
        if (ptx_is_toolkit_header(name))
            json_array_clear(pairs);
        total += json_array_size(pairs);
    }
    struct source_line *lines = arena_allocate(&summary->arena, total, sizeof *lines), *line = lines;
    json_object_foreach(files, name, pairs)
    {
        const char *file = arena_text(&summary->arena, name, strlen(name));
        for (size_t i = 0; i < json_array_size(pairs); i++) {
            const json_t *pair = json_array_get(pairs, i);
            *line++ = (struct source_line){
                file, json_integer_value(json_array_get(pair, 1)),
                is_reached(&summary->progress, json_integer_value(json_array_get(pair, 0)))};
        }
    }
    json_decref(files);
    qsort(lines, total, sizeof *lines, compare_lines);
    *count = 0;
    for (size_t i = 0; i < total; i++)
        if (!*count || lines[*count - 1].file != lines[i].file || lines[*count - 1].line != lines[i].line)
            lines[(*count)++] = lines[i];
    return lines;
}

bool summary_visit_queue(const struct summary *summary,
                         bool (*visit)(void *context, const struct input *input), void *context)
{
    name_list nodes = list_nodes(summary);
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < nodes.count; i++) {
        char *queue = text_format("%s/afl/%s/queue", summary->path, nodes.items[i]);
        struct input input;
        for (size_t number = 0; goes_on && queue_read(queue, number, &input); number++)
            goes_on = visit(context, &input);
        free(queue);
    }
    name_list_free(&nodes);
    return goes_on;
}
