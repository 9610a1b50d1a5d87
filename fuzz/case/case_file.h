// Case files: an input as text, with the failure that it showed and where that was seen.
#pragma once

#include "case/verdict.h"

enum { CASE_FORMAT = 1, CASE_MAX_BYTES = 1 << 20, CASE_MAX_EARLIER = 16 };

struct rate {
    uint32_t failures, runs;
};

// All zero is a case with no values.
struct case_file {
    char target[128];         // empty if not given
    enum finding_kind expect; // a known bug; KIND_NONE if the case should pass
    bool keep;                // `corpus prune` must leave it
    char assumption[160];     // what the code relies on, if the target does not accept the case's items
    struct input input;
    struct finding finding; // of KIND_NONE if the case has never failed
    struct rate rate;       // all zero unless the failure comes and goes
    bool has_platform;
    struct platform platform;
    struct input original; // what `input` was minimized from; without values if it was not
    size_t earlier_count;
    struct input earlier[CASE_MAX_EARLIER]; // to run before `input` in the same process, oldest first
};

bool case_file_read(const char *path, struct case_file *file, struct error *error);
// All or nothing.
bool case_file_write(const char *path, const struct case_file *file, struct error *error);
