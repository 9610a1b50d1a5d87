// Writes case files. Text is escaped with backslashes, and goes on in "KEY += MORE" where a line is too
// short.
#include "case/case_syntax.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"
#include "case/input_text.h"

#include <stdio.h>
#include <stdlib.h>

// Where text is broken; an escape and a whole character may follow.
enum { LINE_WIDTH = 140 };

const struct field case_fields[] = {
    {FIELD(case_file, target, "target", TEXT)},
    {FIELD(case_file, expect, "expect", CHOICE), .choices = finding_kind_names},
    {FIELD(case_file, keep, "keep", SWITCH)},
    {FIELD(case_file, assumption, "assumption", TEXT)},
    {0},
};

const struct field rate_fields[] = {
    {FIELD(case_file, rate.failures, "failures", NUMBER)},
    {FIELD(case_file, rate.runs, "runs", NUMBER)},
    {0},
};

// The reader trims spaces and quotes at the edges, and takes a no-break space for a space.
static int write_byte(FILE *stream, const char *text, bool at_edge, const char *special)
{
    const uint8_t byte = (uint8_t)*text;
    if (byte == '\n' || byte == '\\')
        return fprintf(stream, "\\%c", byte == '\n' ? 'n' : '\\');
    const bool escape = byte < ' ' || byte == 0x7f || strchr(special, byte) ||
                        (at_edge && strchr(" \"'", byte)) || text_starts_with(text, "\xc2\xa0");
    return fprintf(stream, escape ? "\\x%02x" : "%c", byte);
}

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

// Returns what is left for the next line.
static const char *write_text_line(FILE *stream, const char *text, int column)
{
    for (bool first = true, last = false; *text && !last; text++, first = false) {
        last = !text[1] || *text == '\n' || column >= LINE_WIDTH + 16 ||
               (column >= LINE_WIDTH && !continues_character(text[1]));
        column += write_byte(stream, text, first || (last && *text == ' '), ";#");
    }
    fputc('\n', stream);
    return text;
}

static void write_fields(FILE *stream, const struct field *fields, const void *record)
{
    for (; fields->name; fields++) {
        if (!field_is_present(fields, record))
            continue;
        const struct field_text whole = field_text(fields, record);
        for (const char *rest = whole.text; *rest;)
            rest = write_text_line(stream, rest,
                                   fprintf(stream, "%s %s ", fields->name, rest == whole.text ? "=" : "+="));
    }
}

// False if a line came out too long.
static bool write_input(FILE *stream, const char *prefix, const struct input *input)
{
    bool fits = true;
    fprintf(stream, "\n[%svalues]\n", prefix);
    for (size_t i = 0; i < input->count; i++) {
        const char *name = input->values[i].name;
        int column = 0;
        for (const char *letter = name; *letter; letter++)
            column += write_byte(stream, letter, letter == name || !letter[1], ";#=:[+");
        column += fprintf(stream, " = %s\n", value_text(&input->values[i]).text);
        fits = fits && column <= CASE_MAX_LINE;
    }
    fprintf(stream, "\n[%sconditions]\n", prefix);
    write_fields(stream, condition_fields, &input->conditions);
    return fits;
}

static bool write_case(FILE *stream, const struct case_file *file)
{
    fprintf(stream, "[case]\nformat = %d\n", CASE_FORMAT);
    write_fields(stream, case_fields, file);
    bool fits = write_input(stream, "", &file->input);
    for (size_t i = 0; i < file->earlier_count; i++) {
        char prefix[32];
        TEXT_SET(prefix, "earlier.%zu.", i + 1);
        fits = write_input(stream, prefix, &file->earlier[i]) && fits;
    }
    if (file->finding.kind != KIND_NONE) {
        fputs("\n[finding]\n", stream);
        write_fields(stream, finding_fields, &file->finding);
        write_fields(stream, rate_fields, file);
    }
    if (file->has_platform) {
        fputs("\n[platform]\n", stream);
        write_fields(stream, platform_fields, &file->platform);
    }
    return (file->original.count == 0 || write_input(stream, "original.", &file->original)) && fits;
}

bool case_file_write(const char *path, const struct case_file *file, struct error *error)
{
    char *text;
    size_t size;
    FILE *stream = memory_require(open_memstream(&text, &size));
    const bool fits = write_case(stream, file);
    fclose(stream);
    const bool ok =
        fits ? file_write(path, text, size, error)
             : error_set(error, "cannot write %s: a value's name is too long once escaped; rename it", path);
    free(text);
    return ok;
}
