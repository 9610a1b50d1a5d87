// The stream that lf_stream gives under the item side-stream. These are called only once a run is on it.
#pragma once

#include "harness/api/buffer.h"

// Makes the data that the device has been given arrive on the stream, so that other streams cannot count on
// it.
void side_stream_deliver(void);
// Reads a buffer with its lead on the stream, which waits for no other. `to` has room for both.
void side_stream_fetch(const struct buffer *buffer, void *to);
