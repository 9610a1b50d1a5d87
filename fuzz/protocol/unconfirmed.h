// Failing inputs that await the verifier, each saved as a case with the inputs that its process ran before
// it.
#pragma once

#include "protocol/shared_memory.h"

// Called before each run.
void history_add(struct history *history, const struct input *input);
void history_clear(struct history *history);
void history_present(const struct history *history, struct input *input);

// Saves the history's present input with its verdict. Without a verdict, the input has killed its process.
// `history` is NULL if unknown, and `source` keeps apart the files of those who save at the same time.
void unconfirmed_save(struct shared_memory *shared, size_t source, const struct history *history,
                      const struct verdict *verdict, const struct platform *platform);
// For a job whose process has ended: saves the input that it was running, if any.
void unconfirmed_save_if_running(struct shared_memory *shared, struct job_memory *job);
