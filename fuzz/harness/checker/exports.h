// What lib/lanefuzz/checker.so offers to preload.so, beside the __wrap_ functions and lf_before_foreign_call.
#pragma once

#include <stdbool.h>

// Loads the kernels ahead of a fork server's children. False if the device has started, which no child could
// use.
__attribute__((visibility("default"))) bool lf_prepare_for_forks(void);
// In a persistent process: reports on the execution, and readies the device for the next. If it cannot, it
// returns false, and the exit makes the report.
__attribute__((visibility("default"))) bool lf_end_execution(void);
// Tells of a file whose device code can be used without a word to lanefuzz.
__attribute__((visibility("default"))) void lf_note_hidden_code(const char *path);
// Tells of a file with a CUDA runtime of its own, whose cudaRuntimeGetVersion still works.
__attribute__((visibility("default"))) void lf_note_runtime(const char *path, void *get_version);
// For a call that cannot pass through: returns its model, or ends the process if there is none.
__attribute__((visibility("default"))) void *lf_require_model(const char *name);
