// The draw that the C API has no call for.
#pragma once

#include <stddef.h>

// Returns a position among the items that have these names. A name may be empty.
size_t values_choose(const char *name, const char *const *names, size_t count);
