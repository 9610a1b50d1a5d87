#include "protocol/program_folder.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char REPORT_SUFFIX[] = ".report";

// LD_PRELOAD and LD_LIBRARY_PATH cannot hold a path with a space or a colon, which an installation may well
// have.
static bool link_preload(struct arena *arena, const char *folder, const char *preload, struct error *error)
{
    if (strpbrk(folder, " :"))
        return error_set(
            error, "LD_PRELOAD cannot name a file in %s; set TMPDIR to a path without spaces and colons",
            folder);
    const char *driver = arena_format(arena, "%.*sdriver", (int)(basename(preload) - preload), preload);
    return (symlink(preload, arena_format(arena, "%s/preload.so", folder)) == 0 &&
            symlink(driver, arena_format(arena, "%s/driver", folder)) == 0) ||
           error_set(error, "cannot write in %s: %s", folder, strerror(errno));
}

const char *program_folder_create(struct arena *arena, const char *parent, const char *preload,
                                  struct error *error)
{
    parent = parent ? parent : getenv("TMPDIR");
    char *pattern = arena_format(arena, "%s/lanefuzz-XXXXXX", parent && *parent ? parent : "/tmp");
    char *folder = arena_allocate(arena, PATH_MAX, 1);
    // The path is absolute, as the program may change its own folder.
    if (!mkdtemp(pattern) || !realpath(pattern, folder)) {
        error_set(error, "cannot make the folder %s: %s", pattern, strerror(errno));
        return NULL;
    }
    if (!preload || link_preload(arena, folder, preload, error))
        return folder;
    folder_remove(folder, &(struct error){0});
    return NULL;
}

static const char *appended(struct arena *arena, const char *variable, const char *more)
{
    const char *given = getenv(variable);
    return arena_format(arena, "%s=%s%s%s", variable, given ? given : "", given && *given ? ":" : "", more);
}

// On the executor, the stand-in for the driver comes before NVIDIA's.
static const char *library_path(struct arena *arena, const char *folder, const char *backend)
{
    const char *given = getenv("LD_LIBRARY_PATH");
    if (!backend || !text_equal(backend, backend_name(BACKEND_CPU)))
        return given ? arena_format(arena, "LD_LIBRARY_PATH=%s", given) : "LD_LIBRARY_PATH";
    return arena_format(arena, "LD_LIBRARY_PATH=%s/driver%s%s", folder, given && *given ? ":" : "",
                        given ? given : "");
}

const char *const *program_environment(struct arena *arena, const char *folder, const char *backend,
                                       const char *more)
{
    const char *changes[] = {
        arena_format(arena, PROGRAM_FOLDER_VARIABLE "=%s", folder),
        backend ? arena_format(arena, PROGRAM_BACKEND_VARIABLE "=%s", backend) : PROGRAM_BACKEND_VARIABLE,
        appended(arena, "LD_PRELOAD", arena_format(arena, "%s/preload.so", folder)),
        library_path(arena, folder, backend),
        // AddressSanitizer wants to be the first library, lest one before it define malloc.
        appended(arena, "ASAN_OPTIONS", "verify_asan_link_order=0"),
        more,
        NULL,
    };
    return arena_copy(arena, (const void *)changes, COUNT_OF(changes), sizeof *changes);
}

static FILE *open_in(const char *folder, const char *name, const char *mode, struct error *error)
{
    char path[PATH_MAX];
    TEXT_SET(path, "%s/%s", folder, name);
    FILE *file = fopen(path, mode);
    if (!file)
        error_set(error, "cannot open %s: %s", path, strerror(errno));
    return file;
}

FILE *program_overwrite(const char *folder, const char *name, struct error *error)
{
    FILE *file = open_in(folder, name, "r+e", error);
    return file ? file : open_in(folder, name, "w+e", error);
}

bool program_write_request(const char *folder, const struct request *request, struct error *error)
{
    FILE *file = program_overwrite(folder, "request", error);
    if (!file)
        return false;
    const bool ok = wire_send_request(file, request) ||
                    error_set(error, "cannot write in %s: %s", folder, strerror(errno));
    fclose(file);
    return ok;
}

bool program_read_request(const char *folder, struct request *request, struct error *error)
{
    FILE *file = open_in(folder, "request", "re", error);
    if (!file)
        return false;
    const bool ok = wire_receive_request(file, request, error);
    fclose(file);
    return ok;
}

char *program_begin_report(const char *folder, const struct greeting *greeting)
{
    char *path = text_format("%s/%020.9f-%d%s", folder, clock_seconds(), (int)getpid(), REPORT_SUFFIX);
    // A program that has spoilt its heap may die in here, and must not leave half a report.
    char *bytes = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&bytes, &size);
    bool ok = file && wire_send_greeting(file, greeting);
    if (file)
        fclose(file);
    ok = ok && file_write_quickly(path, bytes, size, &(struct error){0});
    free(bytes);
    if (ok)
        return path;
    free(path);
    return NULL;
}

// The file is not kept open, as a program may close any descriptor.
bool program_add_verdict(const char *path, const struct verdict *verdict)
{
    FILE *file = fopen(path, "ae");
    const bool ok = file && wire_send_verdict(file, verdict);
    if (file)
        fclose(file);
    return ok;
}

static void read_report(FILE *file, struct process_report *report)
{
    struct error error;
    if (!wire_receive_greeting(file, &report->greeting, &error)) {
        report->verdict.outcome = OUTCOME_ERROR;
        error_set(&report->verdict.error, "a process left a report that cannot be read");
        return;
    }
    struct verdict *next = memory_allocate(1, sizeof *next);
    while (wire_receive_verdict(file, next, &error)) {
        report->verdict = *next;
        for (size_t i = 0; i < next->warning_count; i++)
            ARRAY_PUSH(report->warnings, next->warnings[i]);
    }
    free(next);
}

void program_take_reports(const char *folder,
                          void (*take)(void *context, const struct process_report *report), void *context)
{
    name_list names = folder_list(folder, REPORT_SUFFIX);
    for (size_t i = 0; i < names.count; i++) {
        struct process_report *report = memory_allocate(1, sizeof *report);
        char *path = text_format("%s/%s", folder, names.items[i]);
        FILE *file = fopen(path, "re");
        if (file) {
            read_report(file, report);
            fclose(file);
        } else {
            report->verdict.outcome = OUTCOME_ERROR;
            error_set(&report->verdict.error, "cannot open %s: %s", path, strerror(errno));
        }
        unlink(path);
        take(context, report);
        free(path);
        free(report->warnings.items);
        free(report);
    }
    name_list_free(&names);
}
