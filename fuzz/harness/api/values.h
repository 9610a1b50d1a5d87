// The draw that the C API has no call for.
#pragma once

#include <stddef.h>

// Returns a position among the labels. Each must read back as itself from a case file, or be empty.
size_t values_choose(const char *name, const char *const *labels, size_t count);
