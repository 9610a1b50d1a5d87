// A kernel's arguments, given one by one or packed into one buffer. For a kernel of closed code, the device
// must be locked.
#pragma once

#include "device/state.h"

struct parameter {
    size_t number;        // from 1
    size_t offset, bytes; // among packed arguments
};

struct packed_arguments {
    const char *values;
    size_t bytes;
    bool are_named; // even as NULL
};

// `extra` is a launch's list of keys, each followed by its value, or NULL. False for an unknown entry.
bool arguments_read_extra(void *const *extra, struct packed_arguments *packed);
// Goes on to the next parameter. False behind the last.
bool arguments_next_parameter(struct device *device, const struct kernel *kernel,
                              struct parameter *parameter);
// Whether the buffer, which may be NULL, holds all of them.
bool arguments_are_packed(struct device *device, const struct kernel *kernel, const char *packed,
                          size_t bytes);
// From `packed` unless that is NULL. In one block, to be freed: the pointers, and then what they point to.
void **arguments_copy(struct device *device, const struct kernel *kernel, void **given, const char *packed);
