// The video instructions: arithmetic on chosen bytes or halves of registers.
#pragma once

#include "executor/arithmetic/arithmetic.h"

// False if this is no such instruction, or a malformed one.
bool video_decode(const struct ptx_instruction *instruction, struct operation *operation);
