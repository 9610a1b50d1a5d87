#include "protocol/wire.h"

#include "base/memory.h"
#include "case/fields.h"

#include <stdlib.h>

// Raised whenever either side could misread the other.
enum { WIRE_VERSION = 1 };

static const char *const outcomes[] = {"pass",  "finding",     "discarded", "slow",
                                       "error", "unsupported", "stale",     NULL};

static const struct field greeting_fields[] = {
    {FIELD(greeting, ready, "ready", SWITCH)},
    {FIELD(greeting, error.message, "error", TEXT)},
    {FIELD(greeting, target, "target", TEXT)},
    {0},
};

static const struct field request_fields[] = {
    {FIELD(request, fit, "fit", SWITCH)},
    {FIELD(request, full_checks, "thorough", SWITCH)},
    {FIELD(request, full_budget, "full_budget", SWITCH)},
    {FIELD(request, exit_discards, "exit_discards", SWITCH)},
    {FIELD(request, want_coverage, "want_coverage", SWITCH)},
    {FIELD(request, quick_compare, "quick_compare", SWITCH)},
    {FIELD(request, limits.memory_bytes, "memory_bytes", NUMBER)},
    {FIELD(request, limits.parts, "parts", NUMBER)},
    {FIELD(request, limits.large_milliseconds, "large_milliseconds", NUMBER)},
    {FIELD(request, is_traced, "is_traced", SWITCH)},
    {FIELD(request, site_to_locate, "site_to_locate", NUMBER)},
    {FIELD(request, budget, "budget", NUMBER)},
    {FIELD(request, accepted, "accepted", NUMBER)},
    {0},
};

static const struct field verdict_fields[] = {
    {FIELD(verdict, outcome, "outcome", CHOICE), .choices = outcomes},
    {FIELD(verdict, error.message, "error", TEXT)},
    {FIELD(verdict, launch_count, "launch_count", NUMBER)},
    {FIELD(verdict, patched_launch_count, "patched_launch_count", NUMBER)},
    {FIELD(verdict, repeated_launch_count, "repeated_launch_count", NUMBER)},
    {FIELD(verdict, partly_repeated_launch_count, "partly_repeated_launch_count", NUMBER)},
    {FIELD(verdict, accepted, "accepted", NUMBER)},
    {FIELD(verdict, applicable, "applicable", NUMBER)},
    {FIELD(verdict, offset_bytes, "offset_bytes", NUMBER)},
    {FIELD(verdict, was_idle, "was_idle", SWITCH)},
    {FIELD(verdict, lacked_memory, "lacked_memory", SWITCH)},
    {FIELD(verdict, holds_memory, "holds_memory", SWITCH)},
    {FIELD(verdict, worker_spent, "worker_spent", SWITCH)},
    {FIELD(verdict, needs_full_budget, "needs_full_budget", SWITCH)},
    {FIELD(verdict, may_deadlock, "may_deadlock", SWITCH)},
    {0},
};

// Reals travel as their bits.
static const struct field value_fields[] = {
    {FIELD(value, name, "name", TEXT)},
    {FIELD(value, number, "number", NUMBER)},
    {FIELD(value, range.kind, "kind", NUMBER)},
    {FIELD(value, range.lo, "lo", NUMBER)},
    {FIELD(value, range.hi, "hi", NUMBER)},
    {FIELD(value, range.step, "step", NUMBER)},
    {FIELD(value, label, "label", TEXT)},
    {FIELD(value, labelled_position, "labelled", NUMBER)},
    {0},
};

static const struct field calculation_fields[] = {
    {FIELD(calculation, site, "site", NUMBER)},        {FIELD(calculation, kind, "kind", NUMBER)},
    {FIELD(calculation, is_signed, "signed", SWITCH)}, {FIELD(calculation, is_on_host, "on_host", SWITCH)},
    {FIELD(calculation, left, "left", NUMBER)},        {FIELD(calculation, right, "right", NUMBER)},
    {FIELD(calculation, addend, "addend", NUMBER)},    {0},
};

static json_t *list_to_json(const struct field *fields, const void *records, size_t count, size_t size)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, fields_to_json(fields, (const char *)records + i * size));
    return list;
}

static bool list_from_json(const struct field *fields, void *records, size_t most, size_t size, size_t *count,
                           const json_t *list)
{
    for (*count = 0; *count < json_array_size(list); ++*count)
        if (*count == most ||
            !fields_from_json(fields, (char *)records + *count * size, json_array_get(list, *count)))
            return false;
    return true;
}

static void put_input(json_t *message, const struct input *input)
{
    json_object_set_new(message, "conditions", fields_to_json(condition_fields, &input->conditions));
    json_object_set_new(message, "values",
                        list_to_json(value_fields, input->values, input->count, sizeof(struct value)));
}

static bool get_input(const json_t *message, struct input *input)
{
    return fields_from_json(condition_fields, &input->conditions, json_object_get(message, "conditions")) &&
           list_from_json(value_fields, input->values, INPUT_MAX_VALUES, sizeof(struct value), &input->count,
                          json_object_get(message, "values"));
}

// Takes over the message.
static bool send_message(FILE *stream, json_t *message)
{
    json_object_set_new(message, "wire", json_integer(WIRE_VERSION));
    char *line = memory_require(json_dumps(message, JSON_COMPACT));
    const bool sent = fprintf(stream, "%s\n", line) > 0 && fflush(stream) == 0;
    free(line);
    json_decref(message);
    return sent;
}

// Releases the message.
static bool finish_reading(json_t *message, bool understood, struct error *error)
{
    json_decref(message);
    return understood ||
           error_set(error,
                     "the target was built by another version of lanefuzz: run `lanefuzz build` again");
}

static json_t *receive_message(FILE *stream, struct error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    const ssize_t length = getline(&line, &capacity, stream);
    const bool whole = length > 0 && line[length - 1] == '\n';
    json_t *message = whole ? json_loads(line, 0, NULL) : NULL;
    free(line);
    if (json_integer_value(json_object_get(message, "wire")) == WIRE_VERSION)
        return message;
    if (whole)
        finish_reading(message, false, error);
    else
        error_set(error, "the other side has gone");
    return NULL;
}

bool wire_send_greeting(FILE *stream, const struct greeting *greeting)
{
    json_t *message = fields_to_json(greeting_fields, greeting);
    json_object_set_new(message, "platform", fields_to_json(platform_fields, &greeting->platform));
    return send_message(stream, message);
}

bool wire_receive_greeting(FILE *stream, struct greeting *greeting, struct error *error)
{
    *greeting = (struct greeting){0};
    json_t *message = receive_message(stream, error);
    if (!message)
        return false;
    const bool understood =
        fields_from_json(greeting_fields, greeting, message) &&
        fields_from_json(platform_fields, &greeting->platform, json_object_get(message, "platform"));
    return finish_reading(message, understood, error);
}

bool wire_send_request(FILE *stream, const struct request *request)
{
    json_t *message = fields_to_json(request_fields, request);
    put_input(message, &request->input);
    return send_message(stream, message);
}

bool wire_receive_request(FILE *stream, struct request *request, struct error *error)
{
    *request = (struct request){0};
    json_t *message = receive_message(stream, error);
    if (!message)
        return false;
    const bool understood =
        fields_from_json(request_fields, request, message) && get_input(message, &request->input);
    return finish_reading(message, understood, error);
}

// The words that are not zero, each behind its index.
static json_t *coverage_to_json(const struct verdict *verdict)
{
    json_t *list = json_array();
    for (size_t i = 0; i < VERDICT_COVERAGE_WORDS; i++)
        if (verdict->coverage[i]) {
            json_array_append_new(list, json_integer((json_int_t)i));
            json_array_append_new(list, json_integer((json_int_t)verdict->coverage[i]));
        }
    return list;
}

static void coverage_from_json(struct verdict *verdict, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i += 2) {
        const size_t word = (size_t)json_integer_value(json_array_get(list, i)) % VERDICT_COVERAGE_WORDS;
        verdict->coverage[word] = (uint64_t)json_integer_value(json_array_get(list, i + 1));
    }
}

static json_t *suppressed_to_json(const struct suppressed *suppressed)
{
    json_t *counts = json_array();
    for (size_t i = 0; i < suppressed->end; i++)
        json_array_append_new(counts, json_integer((json_int_t)suppressed->counts[i]));
    return counts;
}

static void suppressed_from_json(struct suppressed *suppressed, const json_t *counts)
{
    for (size_t i = 0; i < MIN(json_array_size(counts), MOST_SUPPRESSIONS); i++)
        suppressed_count(suppressed, i, (uint64_t)json_integer_value(json_array_get(counts, i)));
}

bool wire_send_verdict(FILE *stream, const struct verdict *verdict)
{
    json_t *message = fields_to_json(verdict_fields, verdict);
    put_input(message, &verdict->drawn);
    if (verdict->calculations.count)
        json_object_set_new(message, "calculations",
                            list_to_json(calculation_fields, verdict->calculations.items,
                                         verdict->calculations.count, sizeof(struct calculation)));
    if (verdict->outcome == OUTCOME_FINDING || verdict->calculations.count)
        json_object_set_new(message, "finding", fields_to_json(finding_fields, &verdict->finding));
    json_object_set_new(
        message, "warnings",
        list_to_json(finding_fields, verdict->warnings, verdict->warning_count, sizeof(struct finding)));
    if (verdict->suppressed.end)
        json_object_set_new(message, "suppressed", suppressed_to_json(&verdict->suppressed));
    json_object_set_new(message, "coverage", coverage_to_json(verdict));
    return send_message(stream, message);
}

bool wire_receive_verdict(FILE *stream, struct verdict *verdict, struct error *error)
{
    *verdict = (struct verdict){0};
    json_t *message = receive_message(stream, error);
    if (!message)
        return false;
    coverage_from_json(verdict, json_object_get(message, "coverage"));
    suppressed_from_json(&verdict->suppressed, json_object_get(message, "suppressed"));
    const bool understood =
        fields_from_json(verdict_fields, verdict, message) && get_input(message, &verdict->drawn) &&
        fields_from_json(finding_fields, &verdict->finding, json_object_get(message, "finding")) &&
        list_from_json(calculation_fields, verdict->calculations.items, MOST_CALCULATIONS,
                       sizeof(struct calculation), &verdict->calculations.count,
                       json_object_get(message, "calculations")) &&
        list_from_json(finding_fields, verdict->warnings, VERDICT_MAX_WARNINGS, sizeof(struct finding),
                       &verdict->warning_count, json_object_get(message, "warnings"));
    return finish_reading(message, understood, error);
}
