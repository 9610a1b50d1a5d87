// The functions that LF_TARGET has registered.
#pragma once

#include "base/error.h"

#include <stddef.h>

struct target {
    const char *name;
    void (*function)(void);
};

// In the order of their names.
const struct target *targets_list(size_t *count);
// `name` may be NULL if there is only one.
const struct target *targets_choose(const char *name, struct error *error);
