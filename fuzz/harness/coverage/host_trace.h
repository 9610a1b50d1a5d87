// The comparisons that the user's host code makes, as -fsanitize-coverage=trace-cmp announces them.
//
// A comparison's outcome says which way its branch went, so this is also the host's coverage.
#pragma once

#include "base/memory.h"
#include "protocol/ordering.h"

#include <stddef.h>

struct host_site {
    uint32_t id;
    uint32_t hits;
    int64_t left, right; // the latest; of real numbers, the whole parts
    enum ordering ordering;
};

// Starts afresh. A process that never calls this traces nothing, and pays next to nothing.
void host_trace_begin(void);
// The sites that ran since, without those in hot loops. Valid until the next host_trace_begin.
const struct host_site *const *host_trace_sites(size_t *count);

// For a run in flight: takes a copy of the trace, and makes that the latest again.
typedef ARRAY(struct host_site) host_site_list;
void host_trace_save(host_site_list *copy);
void host_trace_restore(const host_site_list *copy);
