// Finds what a target is made with. Each error names the remedy.
#pragma once

#include "cli/build/flags.h"

struct nvcc {
    const char *path;
    const char *version;   // "13.0.88"
    const char *libraries; // the toolkit's folder of them; NULL if unknown
};

// `given` is the user's choice, or NULL for the one in PATH.
bool toolchain_find_nvcc(struct arena *arena, const char *given, struct nvcc *nvcc, struct error *error);
// nvcc hands paths to a shell in double quotes, and splits some at commas. This refuses such a path.
bool toolchain_check_path(const char *path, struct error *error);

// NULL on failure.
const char *toolchain_find_afl_runtime(struct arena *arena, struct error *error);

// The lowest compute capability among this machine's GPUs, as 90 for 9.0; 0 if there is none.
int toolchain_local_architecture(void);
// Where the architecture is the local GPU's and nvcc does not know it, takes the newest before it.
bool toolchain_fit_architecture(struct arena *arena, const struct nvcc *nvcc, struct flags *flags,
                                struct error *error);
