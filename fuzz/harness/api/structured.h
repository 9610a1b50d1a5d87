// What structured.c needs of a harness. An exported case has a harness of its own.
#pragma once

#include "base/error.h"
#include "oracle/data.h"

// Makes an lf_input from the recipe, which lacks only its seed and pattern.
void *structured_input(const char *type, size_t element_bytes, const char *name, int64_t count,
                       struct recipe recipe);
// Ends the run for a misuse of the API.
_Noreturn void structured_refuse(const struct error *error);
