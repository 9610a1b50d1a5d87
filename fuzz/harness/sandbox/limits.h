// Holds the runs of an input to their limits, whoever takes the memory: buffers, checkers or the target's own
// code. Past one, the process ends and the input has no verdict.
#pragma once

#include "case/verdict.h"

// `stop` does not return, and is called on any thread, also in a signal handler.
void limits_start(void (*stop)(const char *reason, bool is_for_memory));

// Around all the runs of one input. The limits are borrowed.
void limits_begin_input(const struct limits *limits);
void limits_end_input(void);

// The input is large, and its time counts from the first such call.
void limits_note_large(void);
// Of a large input. Infinite if it has no such limit.
double limits_seconds_left(void);
// Comes before, or soon after, so many more bytes are used. Every few megabytes it calls limits_check.
void limits_note_growth(size_t bytes);
// The watchdog calls it too.
void limits_check(void);
