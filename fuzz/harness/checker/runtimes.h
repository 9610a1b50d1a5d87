// The CUDA runtimes that a process has loaded. Their structures differ between major versions.
#pragma once

#include "base/error.h"

// Of those that lf_note_runtime has been told of since the last time. They must have been initialized.
bool runtimes_check(struct error *error);
