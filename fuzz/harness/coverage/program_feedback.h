// What a whole program's kernels tell the search, as a file in its folder.
#pragma once

#include "case/finding.h"
#include "ptx/feedback.h"

// All zero is empty. Release it with program_feedback_release.
struct program_feedback {
    struct feedback feedback;
    uint32_t edges_in_use; // of the numbers up to feedback.edge_count
    struct geometry launches[8];
};

// In the same folder: the file that edge_lines_write makes.
#define PROGRAM_EDGE_LINES "edge-lines.json"

void program_write_feedback(const char *folder, const struct program_feedback *feedback);
// It is empty unless some has been written since the last was taken.
void program_take_feedback(const char *folder, struct program_feedback *feedback);
void program_feedback_release(struct program_feedback *feedback);
