// Which source lines each device edge leads to, so that a campaign's reached edges can be shown as lines.
#pragma once

#include "protocol/shared_memory.h"

// Sets the shared count of edges, and writes its `edge_lines`: a JSON object that maps each source file to a
// list of [edge, line].
bool edge_lines_write(struct shared_memory *shared, struct error *error);
