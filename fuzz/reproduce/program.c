#include "reproduce/program.h"

#include "base/process.h"
#include "base/text.h"
#include "protocol/program_command.h"
#include "reproduce/worker.h"

#include <stdlib.h>

static char *runnable_path(const char *path)
{
    return text_format("%s%s", strchr(path, '/') ? "" : "./", path);
}

static void add_file(struct program *program, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        ARRAY_PUSH(program->files, (struct program_file){text_format("%s", path), status});
}

void program_open(struct program *program, const char *path)
{
    char *optimized = runnable_path(path);
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
        char *candidate = variant_path(optimized, variant);
        if (variant == VARIANT_OPTIMIZED || worker_check_program(candidate, &(struct error){0}))
            add_file(program, program->paths[variant] = candidate);
        else
            free(candidate);
    }
    struct arena arena = {0};
    struct program_command command;
    if (program_command_read(&arena, optimized, &command))
        add_file(program, command.path);
    arena_release(&arena);
    free(optimized);
}

void program_close(struct program *program)
{
    for (size_t variant = 0; variant < VARIANT_COUNT; variant++)
        free(program->paths[variant]);
    for (size_t i = 0; i < program->files.count; i++)
        free(program->files.items[i].path);
    free(program->files.items);
}

// An update of the system must not end a long campaign.
void program_add_libraries(struct program *program, pid_t process)
{
    char line[8192];
    TEXT_SET(line, "/proc/%d/maps", (int)process);
    FILE *maps = fopen(line, "re");
    if (!maps)
        return;
    while (fgets(line, sizeof line, maps)) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (path && strstr(line, " r-xp ") && !text_starts_with(path, "/usr/") &&
            !text_starts_with(path, "/lib"))
            add_file(program, path);
    }
    fclose(maps);
}

static bool is_unchanged(const struct program_file *file)
{
    const struct stat *then = &file->status;
    struct stat now;
    return stat(file->path, &now) == 0 && now.st_ino == then->st_ino && now.st_size == then->st_size &&
           now.st_mtim.tv_sec == then->st_mtim.tv_sec && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

bool program_is_unchanged(const struct program *program, struct error *error)
{
    for (size_t i = 0; i < program->files.count; i++)
        if (!is_unchanged(&program->files.items[i]))
            return error_set(
                error,
                "%s was rebuilt or removed while in use; run the command again to go on with the new build",
                program->files.items[i].path);
    return true;
}

bool program_respell_target(const char *path, char *name)
{
    int status;
    char *program = runnable_path(path), *names = NULL, *rest;
    struct arena arena = {0};
    const struct process_settings list = {.arguments = worker_command(&arena, program, "list", NULL, NULL)};
    const char *line =
        process_run(&list, &names, &status, &(struct error){0}) ? strtok_r(names, "\n", &rest) : NULL;
    while (line && strcasecmp(line, name) != 0)
        line = strtok_r(NULL, "\n", &rest);
    const bool found = line != NULL;
    if (found)
        text_set(name, strlen(name) + 1, "%s", line);
    free(names);
    free(program);
    arena_release(&arena);
    return found;
}
