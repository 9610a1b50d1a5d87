#include "cli/finding_text.h"

#include "base/files.h"
#include "base/quote.h"
#include "base/text.h"
#include "case/fields.h"
#include "case/input_text.h"
#include "case/items.h"
#include "cli/build/words.h"
#include "protocol/program_command.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { SOURCE_MAX_BYTES = 1 << 24, QUOTED_LINE_BYTES = 200 };

char *source_read(const char *path)
{
    struct stat status;
    struct error unused;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? file_read(path, SOURCE_MAX_BYTES, NULL, &unused)
               : NULL;
}

static void print_source_line(FILE *stream, const struct place *place)
{
    char *source = place->line ? source_read(place->file) : NULL;
    const char *line = source;
    for (uint32_t number = 1; line && number < place->line; number++) {
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    if (line && *line) {
        char quoted[QUOTED_LINE_BYTES];
        TEXT_SET(quoted, "%.*s", (int)strcspn(line, "\r\n"), line);
        print_harmless(stream, "%7u | %s\n", place->line, quoted);
    }
    free(source);
}

static void print_place(FILE *stream, const char *role, const struct place *place)
{
    char text[1024] = "";
    if (place->function[0])
        TEXT_APPEND(text, ", %s", place->function);
    if (place->line)
        TEXT_APPEND(text, ", %s:%u", basename(place->file), place->line);
    if (place->has_thread)
        TEXT_APPEND(text, ", thread (%u,%u,%u) of block (%u,%u,%u)", place->thread[0], place->thread[1],
                    place->thread[2], place->block[0], place->block[1], place->block[2]);
    if (text[0])
        print_harmless(stream, "  %s%sin %s\n", role, *role ? " " : "", text + strlen(", "));
}

static void print_finding(FILE *stream, const char *prefix, const struct finding *finding)
{
    print_harmless(stream, "%s%s: %s\n", prefix, finding_kind_name(finding->kind), finding->headline);
    print_place(stream, "", &finding->place);
    print_source_line(stream, &finding->place);
    if (finding->other_role[0])
        print_place(stream, finding->other_role, &finding->other);
    // A race is easier to see with both of its sides, even on one line.
    const bool is_same_line =
        finding->other.line == finding->place.line && text_equal(finding->other.file, finding->place.file);
    if (finding->other_role[0] && (!is_same_line || finding->other.has_thread))
        print_source_line(stream, &finding->other);
    for (const char *note = finding->notes; *note;) {
        const size_t length = strcspn(note, "\n");
        print_harmless(stream, "  %.*s\n", (int)length, note);
        note += length + (note[length] != '\0');
    }
}

void print_warning(FILE *stream, const struct finding *warning)
{
    print_finding(stream, "warning: ", warning);
}

static void print_launch(FILE *stream, const struct case_file *file)
{
    const struct geometry *launch = &file->finding.launch;
    char text[512] = "";
    if (file->finding.has_launch) {
        TEXT_SET(text, "<<<(%u,%u,%u), (%u,%u,%u)", launch->grid[0], launch->grid[1], launch->grid[2],
                 launch->block[0], launch->block[1], launch->block[2]);
        if (launch->shared_bytes)
            TEXT_APPEND(text, ", %u", launch->shared_bytes);
        TEXT_APPEND(text, ">>> ");
    }
    if (file->has_platform && file->platform.device[0])
        TEXT_APPEND(text, "on %s%s", file->platform.device,
                    file->platform.backend == BACKEND_UNMODIFIED ? ", in the unmodified build" : "");
    if (text[0])
        print_harmless(stream, "  %-7s %s\n", file->finding.has_launch ? "launch" : "seen", text);
}

// A grid without surplus blocks goes without saying.
static struct input_text describe_briefly(const struct input *input)
{
    struct input shown = {0};
    for (const struct value *value = input->values; value < input->values + input->count; value++)
        if (value->number.integer != 0 || !strstr(value->name, ".extra_"))
            shown.values[shown.count++] = *value;
    return input_describe(&shown);
}

static void print_inputs(FILE *stream, const struct case_file *file)
{
    const struct input_text values = describe_briefly(&file->input),
                            original = describe_briefly(&file->original);
    if (file->original.count > 0 && !text_equal(values.text, original.text))
        print_harmless(stream, "  values  %s   (minimized from %s)\n", values.text, original.text);
    else if (file->input.count > 0)
        print_harmless(stream, "  values  %s\n", values.text);
    const struct input_text conditions = conditions_describe(&file->input.conditions);
    if (conditions.text[0])
        print_harmless(stream, "  under   %s\n", conditions.text);
    for (size_t i = 0; i < file->earlier_count; i++)
        print_harmless(stream, "  after   %s\n", describe_briefly(&file->earlier[i]).text);
    if (file->rate.runs > 0)
        fprintf(stream, "  rate    failed %u of %u runs\n", file->rate.failures, file->rate.runs);
}

// So that it cannot be taken for an option.
static const char *path_argument(struct arena *arena, const char *path)
{
    return *path == '-' ? arena_format(arena, "./%s", path) : path;
}

static void add_input(struct arena *arena, struct words *command, const struct input *input)
{
    for (const struct value *value = input->values; value < input->values + input->count; value++)
        WORDS_ADD(arena, command, "--set", arena_format(arena, "%s=%s", value->name, value_text(value).text));
    for (const struct field *field = condition_fields; field->name; field++)
        if (!field_is_zero(field, &input->conditions) || (input->count == 0 && field == condition_fields))
            WORDS_ADD(arena, command, "--condition",
                      arena_format(arena, "%s=%s", field->name, field_text(field, &input->conditions).text));
}

static void print_command(FILE *stream, const struct case_file *file, const char *case_path,
                          const struct verifier_settings *settings)
{
    struct arena arena = {0};
    struct words command = {0};
    struct program_command program;
    const bool is_program = program_command_read(&arena, settings->path, &program);
    WORDS_ADD(&arena, &command, "lanefuzz", "replay");
    if (!is_program)
        WORDS_ADD(&arena, &command, path_argument(&arena, settings->path));
    if (case_path)
        WORDS_ADD(&arena, &command, path_argument(&arena, case_path));
    else
        add_input(&arena, &command, &file->input);
    if (settings->target && !(case_path && text_equal(file->target, settings->target)))
        WORDS_ADD(&arena, &command, "--target", settings->target);
    if (settings->budget && settings->budget != DEFAULT_BUDGET)
        WORDS_ADD(&arena, &command, "--budget", arena_format(&arena, "%" PRIu64, settings->budget));
    if (getenv(ARCHITECTURE_VARIABLE))
        WORDS_ADD(&arena, &command, "--arch", getenv(ARCHITECTURE_VARIABLE));
    if (getenv(DEVICE_COUNT_VARIABLE))
        WORDS_ADD(&arena, &command, "--device-count", getenv(DEVICE_COUNT_VARIABLE));
    if (suppressions_in_force())
        WORDS_ADD(&arena, &command, "--suppressions", suppressions_in_force()->path);
    if (settings->exit_discards)
        WORDS_ADD(&arena, &command, "--exit-discards");
    if (is_program && *program.mismatch_text)
        WORDS_ADD(&arena, &command, arena_format(&arena, "--mismatch-if=%s", program.mismatch_text));
    if (is_program) {
        WORDS_ADD(&arena, &command, "--");
        words_add_all(&arena, &command, program.words);
    }
    fprintf(stream, "  replay  %s\n", words_adopt(&arena, quote_command(command.items)));
    arena_release(&arena);
}

void print_report(FILE *stream, const struct case_file *file, const char *case_path,
                  const struct run_options *options)
{
    print_finding(stream, "", &file->finding);
    if (text_equal(file->finding.place.file, "<ptx>"))
        fputs("  to see the line of the source, compile with -lineinfo\n", stream);
    print_launch(stream, file);
    print_inputs(stream, file);
    if (options)
        print_command(stream, file, case_path, &options->verifier);
}

void print_assumptions(FILE *stream, const struct summary *summary, const struct run_options *options)
{
    if (summary->assumptions.count)
        fputs("assumptions: the code relies on these; they are no findings until their item is accepted\n",
              stream);
    for (size_t i = 0; i < summary->assumptions.count; i++) {
        const struct stored_assumption *stored = &summary->assumptions.items[i];
        const struct finding *finding = &stored->file->finding;
        print_harmless(stream, "- %s (%s)\n", stored->file->assumption,
                       items_text(items_in_use(&stored->file->input.conditions)).text);
        print_harmless(stream, "  else    %s: %s\n", finding_kind_name(finding->kind), finding->headline);
        if (options)
            print_command(stream, stored->file, stored->path, &options->verifier);
        else
            print_harmless(stream, "  case    %s\n", stored->path);
    }
}
