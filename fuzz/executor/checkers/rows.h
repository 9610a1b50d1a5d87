// The race checker's shortcut for a row: an access in which each lane has one cell, right behind that of the
// lane before it.
#pragma once

#include "executor/checkers/cells.h"

// Records the access of each lane whose cell holds only stamps that plainly come before it, and returns the
// other lanes. Those are all of them if the access is no row, or the processor has no shortcut. `stamp` is
// that of lane 0. No lane may be a read of a settled cell.
uint32_t rows_record_plain(const struct access *access, const struct plain_order *order,
                           const struct stamp *stamp, uint32_t lanes, uint32_t writing);
