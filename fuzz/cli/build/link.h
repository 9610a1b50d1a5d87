// Joins the user's objects with lanefuzz's runtime, AFL++'s and CUDA's.
#pragma once

#include "cli/build/linker.h"

// nvcc with the flags of every step.
struct words link_nvcc_command(const struct linker *linker);

// Replaces `output` only once the new target is whole. `variant` is empty for the optimized build.
bool link_target(const struct linker *linker, const struct words *objects, const char *variant,
                 const char *output, struct error *error);
