// Reads case files as people type and save them. Only what is ambiguous is refused, by its line.
#include "case/case_syntax.h"

#include "base/arena.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"
#include "case/input_text.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_ENTRIES = 4096 };

// A key with its text; or, with neither, a section's heading.
struct entry {
    const char *section, *key, *text;
    int line;
};

struct parser {
    const char *rest;
    int line;
    char *text; // of that line, from its = on; inih gets only the key, as its buffer is short
    struct arena arena;
    ARRAY(struct entry) entries;
    const char *section;
    int bad_line; // the first, which `error` explains
    struct error error;
};

static void complain(struct parser *parser, int line, const struct error *error)
{
    if (parser->bad_line == 0 || line < parser->bad_line) {
        parser->bad_line = line;
        parser->error = *error;
    }
}

// The next line without its comment and indentation, which inih would take for a continuation.
static char *take_line(struct parser *parser)
{
    parser->line++;
    char *taken = text_take_line(&parser->rest, ";#");
    char *line = arena_text(&parser->arena, taken, strlen(taken));
    free(taken);
    return text_trim(line);
}

// inih reports no section that is empty, and drops what follows a heading.
static void note_heading(struct parser *parser, const char *line)
{
    const size_t length = strcspn(line + 1, "]");
    parser->section = text_trim(arena_text(&parser->arena, line + 1, length));
    ARRAY_PUSH(parser->entries, (struct entry){.section = parser->section, .line = parser->line});
    if (!text_equal(line + 1 + length, "]"))
        complain(parser, parser->line, &(struct error){"a heading stands alone on its line, as in [values]"});
}

static char *read_line(char *buffer, int size, void *context)
{
    struct parser *parser = context;
    struct error error;
    if (!*parser->rest)
        return NULL;
    char *line = take_line(parser);
    if (parser->entries.count >= MAX_ENTRIES || strcspn(line, "=:") >= CASE_MAX_LINE) {
        error_set(&error, "past the limits of %d keys, and %d bytes a line before its =", MAX_ENTRIES,
                  CASE_MAX_LINE);
        complain(parser, parser->line, &error);
        return NULL;
    }
    if (*line == '[')
        note_heading(parser, line);
    parser->text = line + strcspn(line, "=:");
    text_set(buffer, (size_t)size, "%.*s\n", (int)(parser->text - line) + 1, line);
    return buffer;
}

// Drops quotes around the whole, and undoes \n, \\ and \x3b. Any other backslash stands for itself.
static const char *unescape(struct arena *arena, const char *text, size_t length)
{
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0])
        text++, length -= 2;
    char *plain = arena_text(arena, text, length), *to = plain;
    for (const char *from = plain; *from; to++) {
        if (text_starts_with(from, "\\x") && isxdigit((uint8_t)from[2]) && isxdigit((uint8_t)from[3])) {
            *to = (char)strtol((char[]){from[2], from[3], '\0'}, NULL, 16);
            from += 4;
        } else if (text_starts_with(from, "\\n") || text_starts_with(from, "\\\\")) {
            *to = from[1] == 'n' ? '\n' : '\\';
            from += 2;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
    return plain;
}

static int note_entry(void *context, const char *section, const char *key, const char *empty)
{
    (void)section, (void)empty;
    struct parser *parser = context;
    const char *text = text_trim(parser->text + 1);
    const char *plain = unescape(&parser->arena, text, strlen(text));
    if (!text_ends_with(key, "+")) {
        ARRAY_PUSH(
            parser->entries,
            (struct entry){parser->section, unescape(&parser->arena, key, strlen(key)), plain, parser->line});
        return true;
    }
    struct entry *last = parser->entries.count ? &parser->entries.items[parser->entries.count - 1] : NULL;
    if (!last || !last->key ||
        !names_match(last->key, text_trim(arena_text(&parser->arena, key, strlen(key) - 1))) ||
        strlen(last->text) > sizeof(struct field_text))
        return false;
    last->text = arena_format(&parser->arena, "%s%s", last->text, plain);
    return true;
}

// What a section fills: the values of an input, or else the fields of a record.
struct destination {
    struct input *input;
    const struct field *fields;
    void *record;
    bool is_evidence; // no run depends on it, so keys that we don't know do no harm
};

// "values" or "conditions", behind nothing, "original." or "earlier.N.".
static bool find_input_section(struct case_file *file, const char *section, struct destination *destination)
{
    struct input *input = &file->input;
    if (strncasecmp(section, "original.", strlen("original.")) == 0) {
        input = &file->original;
        section += strlen("original.");
    } else if (strncasecmp(section, "earlier.", strlen("earlier.")) == 0) {
        char *end;
        const size_t number = strtoul(section + strlen("earlier."), &end, 10);
        if (*end != '.' || number < 1 || number > MIN(file->earlier_count + 1, CASE_MAX_EARLIER))
            return false;
        file->earlier_count = MAX(file->earlier_count, number);
        input = &file->earlier[number - 1];
        section = end + 1;
    }
    *destination = (struct destination){.fields = condition_fields, .record = &input->conditions};
    if (names_match(section, "values"))
        *destination = (struct destination){.input = input};
    return destination->input || names_match(section, "conditions");
}

static bool find_section(struct case_file *file, const struct entry *entry, struct destination *destination,
                         struct error *error)
{
    if (!entry->section)
        return error_set(error, "\"%s\" comes before any section: put a line such as [values] above it",
                         entry->key);
    if (names_match(entry->section, "case")) {
        *destination = (struct destination){.fields = case_fields, .record = file};
    } else if (names_match(entry->section, "finding") && entry->key && field_find(rate_fields, entry->key)) {
        *destination = (struct destination){.fields = rate_fields, .record = file};
    } else if (names_match(entry->section, "finding")) {
        *destination = (struct destination){NULL, finding_fields, &file->finding, true};
    } else if (names_match(entry->section, "platform")) {
        *destination = (struct destination){NULL, platform_fields, &file->platform, true};
        file->has_platform = true;
    } else if (!find_input_section(file, entry->section, destination)) {
        return error_set(error,
                         "there is no section [%s]: use [case], [values], [conditions], [finding], or "
                         "[earlier.N.values] with N counting from 1 to %d",
                         entry->section, CASE_MAX_EARLIER);
    }
    return true;
}

// A target may draw both n and N, so the names of values keep their letter case.
static bool check_repeats(const struct entry *first, const struct entry *entry, bool exact,
                          struct error *error)
{
    for (const struct entry *other = first; other < entry; other++)
        if (other->key && other->section && (exact ? text_equal : names_match)(other->key, entry->key) &&
            names_match(other->section, entry->section) && strcasecmp(other->text, entry->text) != 0)
            return error_set(error, "%s is %s here, but %s on line %d: remove one", entry->key, entry->text,
                             other->text, other->line);
    return true;
}

static bool is_format(const struct entry *entry)
{
    return entry->section && entry->key && names_match(entry->section, "case") &&
           names_match(entry->key, "format");
}

static bool apply_entry(struct case_file *file, const struct entry *first, const struct entry *entry,
                        struct error *error)
{
    struct destination to = {0};
    if (!find_section(file, entry, &to, error))
        return false;
    if (!entry->key || is_format(entry))
        return true;
    if (!check_repeats(first, entry, to.input, error))
        return false;
    struct value value;
    if (to.input)
        return value_parse(entry->key, entry->text, &value, error) && input_set(to.input, &value, error);
    const struct field *field = field_find(to.fields, entry->key);
    if (field)
        return !*entry->text || field_parse(field, to.record, entry->text, error);
    char known[512];
    fields_list(to.fields, known, sizeof known);
    return to.is_evidence || error_set(error, "[%s] has no key \"%s\": use %s, or move it to [values]",
                                       entry->section, entry->key, known);
}

// Comes first, since another format explains every other fault.
static bool check_format(struct parser *parser)
{
    for (size_t i = 0; i < parser->entries.count; i++) {
        const struct entry *entry = &parser->entries.items[i];
        char *end;
        if (is_format(entry) && (strtod(entry->text, &end) != CASE_FORMAT || *end)) {
            parser->bad_line = entry->line;
            return error_set(&parser->error,
                             "this lanefuzz reads format %d, not \"%s\": use a newer lanefuzz", CASE_FORMAT,
                             entry->text);
        }
    }
    return true;
}

// True if there is a section [values].
static bool apply_entries(struct parser *parser, struct case_file *file)
{
    bool has_values = false;
    for (size_t i = 0; i < parser->entries.count; i++) {
        const struct entry *entry = &parser->entries.items[i];
        struct error error;
        if (!apply_entry(file, parser->entries.items, entry, &error)) {
            complain(parser, entry->line, &error);
            break;
        }
        has_values = has_values || names_match(entry->section, "values");
    }
    return has_values;
}

static bool parse_case(const char *path, const char *text, struct case_file *file, struct error *error)
{
    struct parser parser = {.rest = text_without_byte_order_mark(text)};
    const int bad_syntax = ini_parse_stream(read_line, &parser, note_entry, &parser);
    if (bad_syntax)
        complain(&parser, bad_syntax,
                 &(struct error){"expected NAME = VALUE, a [section], or a comment behind ; or #"});
    const bool has_values = check_format(&parser) && apply_entries(&parser, file);
    free(parser.entries.items);
    arena_release(&parser.arena);
    if (parser.bad_line)
        return error_set(error, "%s, line %d: %s", path, parser.bad_line, parser.error.message);
    return has_values ||
           error_set(error, "%s has no section [values]: add that line, and NAME = VALUE below it", path);
}

bool case_file_read(const char *path, struct case_file *file, struct error *error)
{
    memset(file, 0, sizeof *file);
    size_t size;
    char *text = file_read(path, CASE_MAX_BYTES, &size, error);
    if (!text)
        return false;
    const bool ok =
        strlen(text) == size
            ? parse_case(path, text, file, error)
            : error_set(error, "%s is binary or UTF-16: a case file is text, saved as UTF-8", path);
    free(text);
    return ok;
}
