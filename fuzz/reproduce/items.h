// Finds what a failure needs of the items that its input has.
#pragma once

#include "reproduce/confirm.h"

// Gives the finding a note for each item without which the case passes on that stage.
void items_explain(struct verifier *verifier, struct stage stage, struct case_file *file);
// The least alignment in bytes at which a case with one offset view passes; 0 if none was found.
uint64_t items_find_alignment(struct verifier *verifier, struct stage stage, const struct case_file *file);
