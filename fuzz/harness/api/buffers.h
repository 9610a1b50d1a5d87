// The current run's buffers: buffers.c also serves the API's calls on them.
#pragma once

#include "harness/api/buffer.h"

// With its first contents. `rules` is NULL, or borrowed until the input has its verdict.
struct buffer *buffers_add(enum lf_role role, const struct scalar *scalar, const char *type,
                           size_t element_bytes, const char *name, int64_t count,
                           const struct tensor_rules *rules);
struct buffer *buffers_list(size_t *count);
void buffers_before_launch(void);
void buffers_release(void);
// As device_read does. The buffer's lead lies before the result.
const uint8_t *buffers_read(struct buffer *buffer);

// What the host copy of an output starts as. It is no poison of the device's.
uint8_t buffers_host_poison(void);

// Whether the target took a host copy since its last launch, or has yet to finish that of an output. Launcher
// and reference are both just host code, and this is what tells which of them was running.
bool buffers_reference_is_at_work(void);
// Grows as buffers are made and their host copies are written. Called on the watchdog's thread.
size_t buffers_measure_work(void);
