// Puts a failed comparison into words: how many elements, the first and the worst, and where they lie.
#pragma once

#include "case/finding.h"
#include "oracle/compare.h"

// Writes the headline and notes of a finding of KIND_INPUT_MODIFIED, KIND_UNWRITTEN or KIND_MISMATCH.
// `errors` is as from compare_errors, and not all zero. The drawn values give names to lengths.
void mismatch_describe(const struct comparison *comparison, const double *errors, const struct input *drawn,
                       struct finding *finding);
// Adds a line with both values of one scalar to the notes.
void mismatch_note_scalar(const struct comparison *comparison, const char *label, size_t index,
                          struct finding *finding);
