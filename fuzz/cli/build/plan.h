// Decides where each CUDA call of the user's goes. The runtime defines __wrap_NAME for the calls that it
// models. Any other is foreign, and goes through generated glue.
#pragma once

#include "cli/build/libraries.h"
#include "cli/build/linker.h"

struct plan {
    struct words wrapped;   // NAME of each __wrap_NAME
    struct words foreign;   // that the user's code calls
    struct words refused;   // the foreign ones that would be given lanefuzz's handles
    struct words libraries; // flags
    struct libraries users;
    struct words checked, unchecked; // of the user's shared libraries; the latter have kernels
    struct words library_calls;      // what the checked ones call of NVIDIA's
    struct words lookalikes;         // what they call of the user's, under such a name
    bool has_target, has_relocatable_code;
    bool may_have_streams; // beside the default one
};

bool plan_make(const struct linker *linker, const struct words *objects, struct plan *plan,
               struct error *error);
