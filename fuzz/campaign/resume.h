// Takes over the findings of a campaign's earlier sessions.
#pragma once

#include "campaign/checker.h"

// After a rebuild, it runs each to see which are fixed. Returns how many are stale.
size_t resume_findings(struct checker *checker);
