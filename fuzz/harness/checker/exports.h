// What lib/lanefuzz/checker.so offers to preload.so, beside the __wrap_ functions and lf_before_foreign_call.
#pragma once

#include <stdbool.h>

// Loads the kernels ahead of a fork server's children. False if the device has started, which no child could
// use.
__attribute__((visibility("default"))) bool lf_prepare_for_forks(void);
// Tells of a file whose device code can be used without a word to lanefuzz.
__attribute__((visibility("default"))) void lf_note_hidden_code(const char *path);
// Tells of a file with a CUDA runtime of its own, whose cudaRuntimeGetVersion still works.
__attribute__((visibility("default"))) void lf_note_runtime(const char *path, void *get_version);
// Ends the process at a call that cannot pass through, unless it is a driver call that the executor models.
__attribute__((visibility("default"))) void lf_require_model(const char *name);
