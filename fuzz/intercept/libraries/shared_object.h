// A library that is opened on first use, so that only the targets which need it pay for it. The device is
// locked.
#pragma once

#include "base/error.h"
#include "base/text.h"

struct shared_object {
    const char *file, *remedy;
    void *handle;
};

#define VERSIONED(file, major) file "." TEXT_OF(major)

bool shared_object_open(struct shared_object *object, struct error *error);
// The same, but a failure stops the run.
bool shared_object_require(struct shared_object *object);
// If it cannot be had, the run stops, and this is a function that only returns 1, which each library takes
// for a failure.
void *shared_object_function(struct shared_object *object, const char *name);
