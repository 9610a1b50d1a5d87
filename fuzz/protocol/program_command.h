// How a whole program becomes a target. lib/lanefuzz/program-target is an ordinary built target that draws a
// command's placeholders and runs it. A copy of that file with the command behind it is the program's target.
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdio.h>

// The folder in which workers make theirs, and which the lanefuzz command removes.
#define PROGRAM_SCRATCH_VARIABLE "LANEFUZZ_SCRATCH"

struct program_command {
    const char *folder;        // to run in
    const char *path;          // of the program's file
    const char *stamp;         // changes when that is rebuilt
    const char *preload;       // lib/lanefuzz/preload.so
    const char *mismatch_text; // empty for none
    const char *const *words;  // the program as it was named, and its arguments; ends with NULL
};

void program_command_append(FILE *target, const struct program_command *command);
// False if the file is no program's target.
bool program_command_read(struct arena *arena, const char *target, struct program_command *command);
