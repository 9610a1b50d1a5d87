// The builds of one target that `lanefuzz build --variants` makes.
#pragma once

#include <stdbool.h>

enum variant { VARIANT_OPTIMIZED, VARIANT_DEBUG, VARIANT_PTXAS_O0, VARIANT_COUNT };

extern const struct variant_facts {
    const char *name; // in case files; empty for the optimized build
    const char *description;
    const char *ptxas_flag; // or NULL
    bool has_own_ptx;       // else the executor would only repeat the optimized build
} variants[VARIANT_COUNT];

// Where the variant of the target at `path` lies. Free the result.
char *variant_path(const char *path, enum variant variant);
