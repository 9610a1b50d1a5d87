// Writes a case as a program that builds with nvcc alone.
#pragma once

#include "reproduce/verifier.h"

// False unless the folder is new or empty.
bool export_check_folder(const char *folder, struct error *error);
// The values of `file` are as the target at `target_path` draws them.
bool export_case(const char *target_path, enum variant variant, const struct case_file *file,
                 const char *folder, struct error *error);
