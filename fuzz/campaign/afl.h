// Whether the installed AFL++ can run a campaign. Each error names the remedy.
#pragma once

#include "base/error.h"

// Where PATH has an afl-fuzz that is recent enough, to be freed; NULL if nowhere.
char *afl_find(struct error *error);
// Also checks that it can talk to the fork server that the built target has.
bool afl_check(const char *target, struct error *error);
