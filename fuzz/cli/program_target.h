// Lets a whole program, named behind `--`, stand where a command takes a built target.
#pragma once

#include "base/error.h"

#include <argp.h>

// For ARGP_KEY_INIT. Takes the program and its arguments off the command line; NULL if there is none.
const char *const *program_target_take_words(struct argp_state *state);
// Returns the path of its target, which lasts as long as this process; NULL on failure.
const char *program_target_make(const char *const *words, const char *mismatch_text, struct error *error);
// Checks that there is something to draw, and returns the path of a copy in the campaign's folder.
const char *program_target_keep(const char *target, const char *folder, struct error *error);
// Comes before the workers of any target start.
bool program_target_prepare(const char *target, struct error *error);
