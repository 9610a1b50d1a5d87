// Which source lines each edge of the kernels leads to, for a campaign's report.
#pragma once

#include "device/device.h"
#include "protocol/shared_memory.h"

// Counts the edges, and writes a JSON object that maps each source file to a list of [edge, line].
bool edge_lines_write(struct device *device, const char *path, uint32_t *count, struct error *error);
// Adds to the campaign's file and counts the modules that no job has added yet.
bool edge_lines_add(struct device *device, struct shared_memory *shared, struct error *error);
