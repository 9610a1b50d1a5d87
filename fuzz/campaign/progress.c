#include "campaign/progress.h"

#include "base/files.h"
#include "base/text.h"
#include "case/fields.h"

#include <stdlib.h>

enum { MOST_REASONS = 32 };

// Jansson's integers are signed, and any 64 bits survive the trip.
#define NUMBER(field) ((json_int_t)(field))
#define NUMBER_AT(field) ((json_int_t *)&(field))

static const char PROGRESS_SHAPE[] = "{sI sI sf sf sI sI sI sI sI sI so so so}";
#define PROGRESS_FIELDS(progress, number, real)                                                    \
    "build", number((progress)->build), "jobs", number((progress)->jobs), "seconds",               \
        real((progress)->seconds), "seconds_at_start", real((progress)->seconds_at_start), "runs", \
        number((progress)->tally.runs), "discarded", number((progress)->tally.discarded), "slow",  \
        number((progress)->tally.slow), "kept", number((progress)->tally.queued), "judged",        \
        number((progress)->tally.verified), "edges", number((progress)->edge_count)

static bool read_lists(struct progress *progress, json_t *reached, json_t *sightings, json_t *timeline)
{
    size_t i;
    json_t *item;
    json_array_foreach(reached, i, item) ARRAY_PUSH(progress->reached, json_integer_value(item));
    json_array_foreach(sightings, i, item)
    {
        struct sighting sighting;
        const char *name;
        if (json_unpack(item, "[sIIf]", &name, NUMBER_AT(sighting.hits), NUMBER_AT(sighting.found_after_runs),
                        &sighting.found_after_seconds) != 0)
            return false;
        TEXT_SET(sighting.name.text, "%s", name);
        ARRAY_PUSH(progress->sightings, sighting);
    }
    json_array_foreach(timeline, i, item)
    {
        struct coverage_point point;
        if (json_unpack(item, "[fII]", &point.seconds, NUMBER_AT(point.edges), NUMBER_AT(point.queued)) != 0)
            return false;
        ARRAY_PUSH(progress->timeline, point);
    }
    return true;
}

// Folders of version 0.1.0 lack these keys.
static void read_optional(struct progress *progress, const json_t *json)
{
    progress->tally.unsupported = json_integer_value(json_object_get(json, "unsupported"));
    progress->tally.race_checked = json_integer_value(json_object_get(json, "race_checked"));
    progress->tally.gpu_runs = json_integer_value(json_object_get(json, "gpu_runs"));
    progress->tally.executor_runs = json_integer_value(json_object_get(json, "executor_runs"));
    const json_t *problem = json_object_get(json, "problem"), *reasons = json_object_get(json, "reasons");
    if (json_is_string(problem))
        error_set(&progress->problem, "%s", json_string_value(problem));
    for (size_t i = 0; json_is_string(json_array_get(reasons, i)); i++)
        progress_add_reason(progress, json_string_value(json_array_get(reasons, i)));
    const json_t *suppressed = json_object_get(json, "suppressed");
    const char *text;
    json_int_t count;
    for (size_t i = 0;
         json_unpack(json_array_get(suppressed, i), "{ss sI}", "suppression", &text, "count", &count) == 0;
         i++)
        progress_count_suppressed(progress, text, (uint64_t)count);
}

bool progress_read(const char *node_path, struct progress *progress, struct error *error)
{
    *progress = (struct progress){0};
    char *path = text_format("%s/progress.json", node_path);
    json_t *json = json_load_file(path, 0, NULL), *reached, *sightings, *timeline;
    const bool ok =
        json ? json_unpack(json, PROGRESS_SHAPE, PROGRESS_FIELDS(progress, NUMBER_AT, &), "reached", &reached,
                           "sightings", &sightings, "timeline", &timeline) == 0 &&
                   read_lists(progress, reached, sightings, timeline)
             : !file_exists(path);
    read_optional(progress, json);
    if (!ok)
        error_set(error, "%s is damaged; remove it, which loses only counters", path);
    json_decref(json);
    free(path);
    return ok;
}

json_t *progress_reasons_to_json(const struct progress *progress)
{
    json_t *reasons = json_array();
    for (size_t i = 0; i < progress->reasons.count; i++)
        json_array_append_new(reasons, text_to_json(progress->reasons.items[i].message));
    return reasons;
}

json_t *progress_suppressed_to_json(const struct progress *progress)
{
    json_t *list = json_array();
    for (size_t i = 0; i < progress->suppressed.count; i++)
        json_array_append_new(list, json_pack("{so sI}", "suppression",
                                              text_to_json(progress->suppressed.items[i].text), "count",
                                              NUMBER(progress->suppressed.items[i].count)));
    return list;
}

static json_t *progress_to_json(const struct progress *progress)
{
    json_t *reached = json_array(), *sightings = json_array(), *timeline = json_array();
    for (size_t i = 0; i < progress->reached.count; i++)
        json_array_append_new(reached, json_integer(progress->reached.items[i]));
    for (size_t i = 0; i < progress->sightings.count; i++) {
        const struct sighting *sighting = &progress->sightings.items[i];
        json_array_append_new(sightings,
                              json_pack("[sIIf]", sighting->name.text, NUMBER(sighting->hits),
                                        NUMBER(sighting->found_after_runs), sighting->found_after_seconds));
    }
    for (size_t i = 0; i < progress->timeline.count; i++) {
        const struct coverage_point *point = &progress->timeline.items[i];
        json_array_append_new(
            timeline, json_pack("[fII]", point->seconds, NUMBER(point->edges), NUMBER(point->queued)));
    }
    json_t *json = json_pack(PROGRESS_SHAPE, PROGRESS_FIELDS(progress, NUMBER, (double)), "reached", reached,
                             "sightings", sightings, "timeline", timeline);
    json_object_update_new(
        json,
        json_pack("{sI sI sI sI so so}", "gpu_runs", NUMBER(progress->tally.gpu_runs), "executor_runs",
                  NUMBER(progress->tally.executor_runs), "unsupported", NUMBER(progress->tally.unsupported),
                  "race_checked", NUMBER(progress->tally.race_checked), "reasons",
                  progress_reasons_to_json(progress), "problem", text_to_json(progress->problem.message)));
    json_object_set_new(json, "suppressed", progress_suppressed_to_json(progress));
    return json;
}

bool progress_write(const char *node_path, const struct progress *progress, struct error *error)
{
    json_t *json = progress_to_json(progress);
    char *text = memory_require(json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(9)));
    char *path = text_format("%s/progress.json", node_path);
    const bool ok = file_write(path, text, strlen(text), error);
    free(path);
    free(text);
    json_decref(json);
    return ok;
}

void progress_release(struct progress *progress)
{
    free(progress->reached.items);
    free(progress->sightings.items);
    free(progress->timeline.items);
    free(progress->reasons.items);
    free(progress->suppressed.items);
    *progress = (struct progress){0};
}

void tally_add(struct tally *sum, const struct tally *tally)
{
    sum->runs += tally->runs;
    sum->gpu_runs += tally->gpu_runs;
    sum->executor_runs += tally->executor_runs;
    sum->discarded += tally->discarded;
    sum->slow += tally->slow;
    sum->unsupported += tally->unsupported;
    sum->race_checked += tally->race_checked;
    sum->queued += tally->queued;
    sum->verified += tally->verified;
}

// A resumed campaign checks its queue again, so the count may pass the runs.
double tally_race_share(const struct tally *tally)
{
    return tally->runs ? (double)MIN(tally->race_checked, tally->runs) / (double)tally->runs : 0;
}

void progress_add_reason(struct progress *progress, const char *reason)
{
    for (size_t i = 0; i < progress->reasons.count; i++)
        if (text_equal(progress->reasons.items[i].message, reason))
            return;
    struct error entry;
    error_set(&entry, "%s", reason);
    if (progress->reasons.count < MOST_REASONS)
        ARRAY_PUSH(progress->reasons, entry);
}

void progress_count_suppressed(struct progress *progress, const char *text, uint64_t count)
{
    size_t at = 0;
    while (at < progress->suppressed.count && !text_equal(progress->suppressed.items[at].text, text))
        at++;
    if (at == progress->suppressed.count) {
        ARRAY_PUSH(progress->suppressed, (struct suppression_count){0});
        TEXT_SET(progress->suppressed.items[at].text, "%s", text);
    }
    progress->suppressed.items[at].count += count;
}

struct sighting *progress_sighting(const struct progress *progress, const char *name)
{
    for (size_t i = 0; i < progress->sightings.count; i++)
        if (text_equal(progress->sightings.items[i].name.text, name))
            return &progress->sightings.items[i];
    return NULL;
}

// Points lie 5% of the time apart, so a year takes some 400. The last one moves along with the present.
void progress_mark(struct progress *progress)
{
    const struct coverage_point *points = progress->timeline.items;
    const size_t count = progress->timeline.count;
    if (count >= 2 && points[count - 1].seconds < points[count - 2].seconds * 1.05 + 0.01)
        progress->timeline.count--;
    ARRAY_PUSH(progress->timeline,
               (struct coverage_point){progress->seconds, progress->reached.count, progress->tally.queued});
}
