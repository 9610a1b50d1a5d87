// What the latest run did, as places in AFL++'s map and as comparisons for the solver.
#pragma once

#include "base/memory.h"
#include "protocol/shared_memory.h"

typedef ARRAY(uint32_t) feature_list;

// Replaces the features, adds them to what all jobs have seen, and says whether any was new there.
enum novelty coverage_collect(struct shared_memory *shared, const struct verdict *verdict, double seconds,
                              feature_list *features);
void coverage_list_comparisons(struct trial *trial);
