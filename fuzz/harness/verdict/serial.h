// Runs an input in order on the executor. A process has one back end, so this takes a second process of the
// same program, in the mode "serial".
#pragma once

#include "base/arena.h"
#include "harness/api/attempt.h"
#include "oracle/compare.h"

// What the device holds after the serial run, for each of the comparisons; the bytes belong to `arena`. False
// if that run was not clean, made other buffers or took too long.
bool serial_fetch(const struct plan *plan, const struct comparison *comparisons, size_t count,
                  struct arena *arena, const uint8_t **results);

// The second process: answers until the requests end.
void serial_serve(const struct target *target, FILE *requests, FILE *answers);
