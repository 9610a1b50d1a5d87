// Records how near a kernel's 32-bit arithmetic comes to wrapping.
#pragma once

#include "executor/program.h"

// From now on the program needs a run with `calculations`.
void trace_arithmetic(struct program *program);
