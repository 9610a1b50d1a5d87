// The first run of an input, kept so that further runs can be held against it.
#pragma once

#include "base/arena.h"
#include "harness/api/attempt.h"
#include "oracle/compare.h"

struct baseline {
    struct plan plan;        // of the first run
    struct verdict *verdict; // the first run's, and in the end the answer
    bool is_deterministic;   // the device gives the same bits every time
    bool may_rerun;

    bool has_no_reference;
    bool was_compared;
    size_t count;
    struct comparison comparisons[MAX_BUFFERS];
    struct arena arena; // holds their bytes
};

// Takes a copy of the attempt that has just ended.
void baseline_begin(struct baseline *baseline, bool is_deterministic);
void baseline_end(struct baseline *baseline);

// Valid until the next rerun. NULL if the process can run nothing more.
const struct verdict *baseline_rerun(struct baseline *baseline, const struct plan *plan);
// The latest rerun's comparison of the same buffer, or NULL if it has none of that shape.
const struct comparison *baseline_counterpart(const struct comparison *comparison);

// ---- The questions, each in a file of its name. Each may change the verdict. ----

// For a target without a reference: compares its outputs with those of other runs, and says with which.
void ask_stand_ins(struct baseline *baseline, bool with_serial_run);
// Widens the tolerances by what rounding explains, and passes the input if that is all.
void ask_about_rounding(struct baseline *baseline);
// Finds a result that depends on unwritten memory, and outputs that are never written. True if it has settled
// the verdict.
bool ask_about_poison(struct baseline *baseline);
