// Sorts the libraries that a target is linked with by whose they are.
#pragma once

#include "cli/build/flags.h"

// The files of the user's own.
struct libraries {
    struct words archives; // and objects among the flags
    struct words shared;
};

// Of those named by -l, it finds the ones that lie in a folder of -L.
struct libraries libraries_find(struct arena *arena, const struct flags *flags);
// Adds the shared libraries that the loader brings in with this one, but for NVIDIA's and the system's.
void libraries_add_needed(struct arena *arena, const char *path, struct words *shared);
// One of the flags as nvcc takes it. It does not know a shared library by a name that ends with a version.
const char *libraries_spell_flag(struct arena *arena, const struct flags *flags, const char *word);
// Adds the flags by which the linked program finds its shared libraries.
void libraries_add_search_path(struct arena *arena, const struct libraries *libraries, struct words *command);
// Whether the NAME of -lNAME is one of NVIDIA's, or one that never uses the device.
bool library_is_known(const char *name);
