// Lets host code stand in for a kernel that the executor cannot run. It is for the cpu back end alone.
#pragma once

#include "device/state.h"
#include "ptx/fault.h"

struct host_access {
    const char *call; // borrowed for good
    CUstream stream;
    enum access_kind kind;
    const void *start;
    size_t bytes;
    bool has_gaps; // which may be another stream's, so a race is only a warning
};

// Counts as work on the stream, and returns where the bytes lie. NULL if the run has its verdict.
void *device_access_from_host(struct device *device, const struct host_access *access);
