// Sorts the user's nvcc flags by the step that they are for.
#pragma once

#include "cli/build/words.h"

struct flags {
    struct words host;          // that choose the host compiler, for every step
    struct words compile;       // without those for architecture and compression, which lanefuzz must settle
    struct words link;          // with any objects and libraries
    struct words libraries;     // the NAME of each -lNAME, and each prebuilt file
    char architecture[16];      // the one whose PTX is embedded: "80", or "90a"
    bool relocatable;           // -rdc=true
    bool device_debug;          // -G
    bool architecture_is_local; // the GPU's, as no flag names one
    bool architecture_given, optimization_given;
};

// `local_architecture` is as from toolchain_local_architecture.
bool flags_sort(struct arena *arena, const struct words *given, int local_architecture, struct flags *flags,
                struct error *error);

// Whether the file is an object or a library.
bool flags_is_prebuilt(const char *path);
