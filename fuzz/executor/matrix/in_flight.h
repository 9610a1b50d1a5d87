// Finds instructions that touch the registers of a wgmma before the wait that covers it.
#pragma once

#include "executor/machine.h"
#include "executor/operands/decoder.h"

// Chooses the registers of the current function that have to be watched. Most functions have none.
void choose_watched_registers(struct decoder *decoder);
// Emits the check that precedes the current instruction, if it names such a register.
void emit_register_check(struct decoder *decoder);

void in_flight_fence(struct warp *warp);
void in_flight_commit(struct warp *warp);
// All but so many of the latest groups are complete.
void in_flight_wait(struct warp *warp, uint32_t pending);
