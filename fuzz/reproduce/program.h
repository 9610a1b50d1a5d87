// The files of a built target: its variants and its libraries, as they were when first seen.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "reproduce/variant.h"

#include <sys/stat.h>
#include <sys/types.h>

struct program {
    char *paths[VARIANT_COUNT]; // NULL where not built
    ARRAY(struct program_file {
        char *path;
        struct stat status;
    })
    files;
};

void program_open(struct program *program, const char *path);
void program_close(struct program *program);
// Adds the libraries that a process of the program has loaded, but for the system's.
void program_add_libraries(struct program *program, pid_t process);
// False if a file has changed.
bool program_is_unchanged(const struct program *program, struct error *error);

// Replaces the name by the program's own spelling of it. False if it has no such target in any letter case.
bool program_respell_target(const char *path, char *name);
