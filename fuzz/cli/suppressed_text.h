// What each line of the suppression file has silenced, as the user reads it.
#pragma once

#include "case/suppressions.h"

#include <jansson.h>
#include <stdio.h>

// Neither does anything without such a file.
void print_suppressed(FILE *stream, const struct suppressed *suppressed);
// As the key "suppressed".
void add_suppressed_to_json(json_t *object, const struct suppressed *suppressed);
