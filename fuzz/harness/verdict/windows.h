// Compares a large buffer part by part. One part, its window, then stands for it: all that follows a
// comparison copies the bytes, and runs the target many more times.
#pragma once

#include "harness/api/buffer.h"

// Fills in the comparison of a whole buffer, but for the device's bytes.
typedef void comparison_maker(const struct buffer *buffer, struct comparison *comparison);

bool window_is_needed(const struct buffer *buffer);
// Sets the buffer's `got`, unless the device has failed. Unless the plan names the window, it is the first
// that is far off, or else the first that misses, or else the last. It uses the device, which voids earlier
// reads.
void window_fetch(struct buffer *buffer, comparison_maker *make);
// Narrows the comparison of the whole buffer to its window.
void window_narrow(struct buffer *buffer, struct comparison *comparison);
