// Makes a target from the user's files.
#pragma once

#include "cli/build/words.h"

struct build_request {
    const char *output;
    struct words files, nvcc_flags;
    bool variants, checks_shared_libraries;
    // Each may be NULL.
    const char *objects_folder, *depfile, *nvcc;
};

bool build_target(struct arena *arena, const struct build_request *request, struct error *error);
