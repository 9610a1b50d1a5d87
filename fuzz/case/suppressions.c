#include "case/suppressions.h"

#include "base/files.h"
#include "base/text.h"
#include "case/fields.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_FILE_BYTES = 1 << 20 };

static struct suppressions in_force;

// What says that something was not checked must never go unsaid.
static bool can_be_suppressed(enum finding_kind kind)
{
    return kind != KIND_NONE && kind != KIND_UNCHECKED && kind != KIND_UNUSED_VALUE;
}

static bool parse_kind(const char *name, enum finding_kind *kind, struct error *error)
{
    error_set(error,
              "\"%s\" is no kind of finding that can be suppressed; write * for any, or one of:", name);
    for (*kind = 0; *kind < KIND_COUNT; ++*kind) {
        if (!can_be_suppressed(*kind))
            continue;
        if (names_match(name, finding_kind_name(*kind)))
            return true;
        TEXT_APPEND(error->message, " %s", finding_kind_name(*kind));
    }
    *kind = KIND_NONE;
    return text_equal(name, "*");
}

static bool parse_line(char *line, struct suppression *suppression, struct error *error)
{
    if (strlen(line) >= sizeof suppression->text)
        return error_set(error, "the line is longer than %zu bytes", sizeof suppression->text - 1);
    char *colon = strchr(line, ':');
    if (!colon || !colon[1])
        return error_set(error, "\"%s\" is not KIND:PATTERN, as in race:legacy_*", line);
    *colon = '\0';
    const char *kind = text_trim(line), *pattern = text_trim(colon + 1);
    const bool at_start = *pattern == '^', at_end = text_ends_with(pattern, "$");
    TEXT_SET(suppression->glob, "%s%.*s%s", at_start ? "" : "*", (int)strlen(pattern) - at_start - at_end,
             pattern + at_start, at_end ? "" : "*");
    if (!parse_kind(kind, &suppression->kind, error))
        return false;
    TEXT_SET(suppression->text, "%s:%s", suppression->kind ? finding_kind_name(suppression->kind) : "*",
             pattern);
    return true;
}

static bool parse(const char *text, const char *name, struct error *error)
{
    bool ok = true;
    for (uint32_t number = 1; ok && *text; number++) {
        char *whole = text_take_line(&text, "#"), *line = text_trim(whole);
        struct suppression suppression = {.line = number};
        if (*line && in_force.list.count == MOST_SUPPRESSIONS)
            ok = error_set(error, "there are more than %d suppressions", MOST_SUPPRESSIONS);
        else if (*line && (ok = parse_line(line, &suppression, error)))
            ARRAY_PUSH(in_force.list, suppression);
        if (!ok)
            error_prefix(error, "%s:%u", name, number);
        free(whole);
    }
    return ok;
}

// Each stays on its line, without the comments.
static bool pass_on(struct error *error)
{
    enum { MOST_VARIABLE_BYTES = 120 << 10 }; // Linux takes 128 KiB
    char *text;
    size_t size;
    FILE *stream = memory_require(open_memstream(&text, &size));
    for (size_t i = 0, line = 1; i < in_force.list.count; i++) {
        for (; line < in_force.list.items[i].line; line++)
            fputc('\n', stream);
        fputs(in_force.list.items[i].text, stream);
    }
    fclose(stream);
    const bool ok = size < MOST_VARIABLE_BYTES && setenv(SUPPRESSIONS_VARIABLE, text, true) == 0;
    free(text);
    return ok || error_set(error, "%s is too long to be passed on in the environment", in_force.path);
}

bool suppressions_enforce(const char *path, struct error *error)
{
    free(in_force.path);
    free(in_force.contents);
    free(in_force.list.items);
    in_force = (struct suppressions){0};
    unsetenv(SUPPRESSIONS_VARIABLE);
    if (!path)
        return true;
    size_t size;
    in_force.path = text_format("%s", path);
    if (!(in_force.contents = file_read(path, MOST_FILE_BYTES, &size, error)))
        return false;
    if (strlen(in_force.contents) != size)
        return error_set(error, "%s holds zero bytes, as UTF-16 does; save it as UTF-8", path);
    return parse(text_without_byte_order_mark(in_force.contents), path, error) && pass_on(error);
}

void suppressions_inherit(void)
{
    const char *text = getenv(SUPPRESSIONS_VARIABLE);
    struct error error;
    if (text && !in_force.list.count && !parse(text, SUPPRESSIONS_VARIABLE, &error))
        error_exit(error.message);
}

const struct suppressions *suppressions_in_force(void)
{
    return in_force.path || in_force.list.count ? &in_force : NULL;
}

static bool fits_place(const struct suppression *suppression, const struct place *place)
{
    return fnmatch(suppression->glob, place->function, 0) == 0 ||
           fnmatch(suppression->glob, place->file, 0) == 0;
}

const struct suppression *suppressions_match(const struct suppressions *suppressions,
                                             const struct finding *finding)
{
    for (size_t i = 0; suppressions && can_be_suppressed(finding->kind) && i < suppressions->list.count;
         i++) {
        const struct suppression *suppression = &suppressions->list.items[i];
        if ((!suppression->kind || suppression->kind == finding->kind) &&
            (fits_place(suppression, &finding->place) || fits_place(suppression, &finding->other)))
            return suppression;
    }
    return NULL;
}

void suppressed_clear(struct suppressed *suppressed)
{
    while (suppressed->end)
        suppressed->counts[--suppressed->end] = 0;
}

void suppressed_count(struct suppressed *suppressed, size_t index, uint64_t count)
{
    suppressed->counts[index] += count;
    suppressed->end = MAX(suppressed->end, (uint32_t)index + 1);
}

void suppressed_add(struct suppressed *sum, const struct suppressed *more)
{
    for (size_t i = 0; i < more->end; i++)
        suppressed_count(sum, i, more->counts[i]);
}

void suppressed_unite(struct suppressed *united, const struct suppressed *other)
{
    for (size_t i = 0; i < other->end; i++)
        if (other->counts[i] > united->counts[i])
            suppressed_count(united, i, other->counts[i] - united->counts[i]);
}
