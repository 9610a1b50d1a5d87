// The items of the current run: items.c also serves lf_accept.
#pragma once

#include "harness/api/buffer.h"

// Whether the run's conditions have the item, and it may be used.
bool items_give(enum item item);
// Sets `suiting`, `items` and `lead_bytes` of the buffer that is being made.
void items_choose(struct buffer *buffer);
// Once the target has ended: leaves in the verdict exactly the items that took effect.
void items_record(void);
