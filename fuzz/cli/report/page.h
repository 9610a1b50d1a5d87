// The parts of the HTML report. The page has no script and loads nothing.
#pragma once

#include "campaign/summary.h"
#include "reproduce/triage/region.h"

#include <stdio.h>

extern const char page_style[];

// Edges reached over time.
void page_write_timeline(FILE *page, const struct progress *progress);
void page_write_map(FILE *page, const struct map *map);
// Each file that has device code, with its lines marked as reached, never reached or at fault.
void page_write_sources(FILE *page, struct summary *summary);
