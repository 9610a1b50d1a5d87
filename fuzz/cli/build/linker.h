// What all variants of a target are linked with.
#pragma once

#include "cli/build/flags.h"
#include "cli/build/provenance.h"
#include "cli/build/toolchain.h"

struct linker {
    struct arena *arena;
    struct nvcc nvcc;
    struct flags flags;
    const char *gencode;    // the value of nvcc's -gencode
    const char *flags_text; // as the user gave them
    struct provenance provenance;
    struct words ptx_files;
    bool checks_shared_libraries;
    const char *runtime, *glue_header, *afl_runtime;
    const char *drafts; // a folder for files that need not last
};
