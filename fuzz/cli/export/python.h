// Writes a case of a Python target as a script that needs only PyTorch and the user's code.
#pragma once

#include "reproduce/verifier.h"

// Comes before Python is started, which a command does only once.
bool export_python_prepare(const char *folder, struct error *error);
// It runs the case once more, to record its tensors.
bool export_python_case(const struct verifier_settings *settings, const struct case_file *file,
                        const char *folder, struct error *error);
