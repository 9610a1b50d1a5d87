// Shortcuts for the commonest accesses, on processors with AVX-512. Each gives the result of the general
// code, and leaves to it whatever is unusual or wrong.
#pragma once

#include "executor/gather.h"
#include "executor/operands/decoder.h"

// For a step of run_load or run_store: a faster function that does the same, or else the step's own.
// The step has `count` elements, and the decoder has its operands.
step_function *fastest_access(const struct decoder *decoder, const struct step *step, uint32_t count);

#ifdef __x86_64__
// These two are for native code, which moves single words by itself. After a load it tells the checkers.
bool is_word_access(const struct step *step);
AVX512 const struct step *check_windows(struct warp *warp, const struct step *step, uint32_t lanes,
                                        struct object *object, uint32_t low_start, uint32_t high_start,
                                        words low, words high);
#endif
