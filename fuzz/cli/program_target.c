#include "cli/program_target.h"

#include "base/files.h"
#include "base/installation.h"
#include "base/process.h"
#include "base/text.h"
#include "case/placeholders.h"
#include "cli/build/words.h"
#include "protocol/program_command.h"
#include "protocol/program_folder.h"
#include "reproduce/worker.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// Both last until the exit.
static struct arena arena;
static const char *scratch;

const char *const *program_target_take_words(struct argp_state *state)
{
    char **dashes = state->argv + 1, **end = state->argv + state->argc;
    while (dashes < end && !text_equal(*dashes, "--"))
        dashes++;
    if (dashes + 1 >= end || *dashes[1] == '-' || text_ends_with(dashes[1], ".case") ||
        folder_exists(dashes[1]))
        return NULL;
    for (char **word = state->argv + 1; word <= dashes + 1; word++)
        if (worker_check_program(*word, &(struct error){0}))
            return NULL;
    state->argc = (int)(dashes - state->argv);
    return (const char *const *)dashes + 1;
}

static void remove_scratch(void)
{
    folder_remove(scratch, &(struct error){0});
}

// Workers get killed, and would leave their folders behind.
static bool make_scratch(struct error *error)
{
    if (scratch)
        return true;
    if (!(scratch = program_folder_create(&arena, NULL, NULL, error)))
        return false;
    atexit(remove_scratch);
    setenv(PROGRAM_SCRATCH_VARIABLE, scratch, true);
    return true;
}

static const char *accept_any(void *context, const struct placeholder *placeholder, struct error *error)
{
    (void)context, (void)error;
    return placeholder->name;
}

static bool describe_program(struct program_command *command, struct error *error)
{
    const char *name = command->words[0];
    command->path = strchr(name, '/') ? name : words_adopt(&arena, process_find(name));
    struct stat status;
    if (!command->path)
        return error_set(error, "cannot run %s: it is not in PATH%s", name,
                         file_exists(name) ? "; put ./ before its name" : "");
    if (access(command->path, X_OK) != 0 || stat(command->path, &status) != 0 ||
        !(command->path = words_adopt(&arena, realpath(command->path, NULL))) ||
        !(command->folder = words_adopt(&arena, getcwd(NULL, 0))))
        return error_set(error, "cannot run %s: %s", name, strerror(errno));
    command->stamp = arena_format(&arena, "%jd %jd.%ld", (intmax_t)status.st_size,
                                  (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    return (command->preload = words_adopt(&arena, installation_find("lib/lanefuzz/preload.so", error)));
}

// With `command` behind it, unless that is NULL.
static bool copy_executable(const char *from, const char *to, const struct program_command *command,
                            struct error *error)
{
    size_t size, whole_size;
    char *bytes = file_read(from, SIZE_MAX - 1, &size, error), *whole;
    if (!bytes)
        return false;
    FILE *stream = memory_require(open_memstream(&whole, &whole_size));
    fwrite(bytes, 1, size, stream);
    if (command)
        program_command_append(stream, command);
    fclose(stream);
    free(bytes);
    // A campaign that is running on the same file would take a new one for a rebuild.
    bytes = file_read(to, whole_size, &size, error);
    const bool ok =
        (bytes && size == whole_size && memcmp(bytes, whole, size) == 0) ||
        (file_write_quickly(to, whole, whole_size, error) &&
         (chmod(to, 0755) == 0 || error_set(error, "cannot make %s executable: %s", to, strerror(errno))));
    free(bytes);
    free(whole);
    return ok;
}

const char *program_target_make(const char *const *words, const char *mismatch_text, struct error *error)
{
    struct program_command command = {.words = words, .mismatch_text = mismatch_text ? mismatch_text : ""};
    if (!describe_program(&command, error) ||
        !placeholders_fill(&arena, words + 1, accept_any, NULL, error) || !make_scratch(error))
        return NULL;
    const char *blank = words_adopt(&arena, installation_find("lib/lanefuzz/program-target", error));
    const char *target = arena_format(&arena, "%s/program-target", scratch);
    return blank && copy_executable(blank, target, &command, error) ? target : NULL;
}

static const char *count_drawn(void *count, const struct placeholder *placeholder, struct error *error)
{
    ++*(size_t *)count;
    if (placeholder->form != PLACEHOLDER_BARE)
        return placeholder->name;
    error_set(error, "a search needs a range or a list, as in {%s:1..4096}", placeholder->name);
    return NULL;
}

const char *program_target_keep(const char *target, const char *folder, struct error *error)
{
    struct program_command command;
    size_t count = 0;
    program_command_read(&arena, target, &command);
    if (!placeholders_fill(&arena, command.words + 1, count_drawn, &count, error))
        return NULL;
    if (count == 0) {
        error_set(error, "no argument has a placeholder such as '{rows:1..4096}'; to check one execution, "
                         "use `lanefuzz run`");
        return NULL;
    }
    const char *kept = arena_format(&arena, "%s/program-target", folder);
    return folder_create(folder, error) && copy_executable(target, kept, NULL, error) ? kept : NULL;
}

bool program_target_prepare(const char *target, struct error *error)
{
    return !program_command_read(&arena, target, &(struct program_command){0}) || make_scratch(error);
}
