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
// Whether the NAME of -lNAME is one of NVIDIA's, or one that never uses the device.
bool library_is_known(const char *name);
