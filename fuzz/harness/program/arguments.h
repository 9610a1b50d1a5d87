// Draws the values of a whole program's placeholders.
#pragma once

#include "base/arena.h"

// Returns the arguments, up to a NULL. Like the API's draws, it leaves the target if it cannot.
const char *const *arguments_draw(struct arena *arena, const char *const *words);
