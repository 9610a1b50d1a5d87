// The conversation with a whole program, which may be many processes and keeps its own descriptors.
//
// It runs with lib/lanefuzz/preload.so, and the environment names a folder. That holds the request. Each
// process that uses CUDA adds a file with a greeting, and then verdicts: every one has the warnings that are
// new, and the last says that the process is spent.
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "protocol/wire.h"

#include <stdlib.h>
#include <string.h>

#define PROGRAM_FOLDER_VARIABLE "LANEFUZZ_FOLDER"
// "gpu" or "cpu". Without it, a process tries one and then the other.
#define PROGRAM_BACKEND_VARIABLE "LANEFUZZ_BACKEND"

// In a process of the program: whether the command has settled on the executor.
static inline bool program_is_on_executor(void)
{
    const char *backend = getenv(PROGRAM_BACKEND_VARIABLE);
    return backend && strcmp(backend, "cpu") == 0;
}

// Makes a temporary one, in TMPDIR unless a parent is given; NULL on failure. `preload` is that library's
// path.
const char *program_folder_create(struct arena *arena, const char *parent, const char *preload,
                                  struct error *error);
// For process_settings. `backend` is NULL to leave the choice to each process. `more` may be NULL.
const char *const *program_environment(struct arena *arena, const char *folder, const char *backend,
                                       const char *more);

// Opens or makes a file that is written anew for each input, and whose reader knows where it ends. It is not
// truncated, which makes ext4 wait for the disk.
FILE *program_overwrite(const char *folder, const char *name, struct error *error);

bool program_write_request(const char *folder, const struct request *request, struct error *error);
bool program_read_request(const char *folder, struct request *request, struct error *error);

// Returns the path of a new file, to be freed; NULL on failure.
char *program_begin_report(const char *folder, const struct greeting *greeting);
bool program_add_verdict(const char *path, const struct verdict *verdict);

struct process_report {
    struct greeting greeting; // its target is the program's name; not ready if it has started no device
    struct verdict verdict;   // the latest
    ARRAY(struct finding) warnings;
};

// Removes the files. Their reports are passed on in the order in which the processes began to use CUDA.
void program_take_reports(const char *folder,
                          void (*take)(void *context, const struct process_report *report), void *context);
