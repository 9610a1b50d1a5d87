// Traces the 32-bit arithmetic of the target's host code by stepping through it, so that it needs no
// instrumentation and other runs pay nothing. Libraries and other threads run unwatched.
#pragma once

#include "case/calculations.h"

// On the thread that is about to call `function`. `on_tedium` is called, in a signal handler and in the
// target's own code, when a stretch of the code has gone on too long to follow. It need not return.
void host_arithmetic_begin(void (*function)(void), struct calculations *calculations,
                           void (*on_tedium)(void));
// Begins a new stretch there.
void host_arithmetic_resume(void *return_address);
void host_arithmetic_end(void);
