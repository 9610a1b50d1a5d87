// The passes before and after instructions are decoded.
#pragma once

#include "executor/program.h"

// The function's instructions in the order in which to lay them out. Free the result.
uint32_t *order_instructions(const struct ptx_function *function);
// Moves what is the same for all threads to the prologue, and packs the registers.
void optimize_program(struct program *program);
void find_unset_registers(struct program *program, const struct routine *routine);
// Sets `uses` in each step, before registers share places.
void find_uses(struct program *program);
