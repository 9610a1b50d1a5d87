// Pinned host memory that the device reaches at the same address, handed out in order.
#pragma once

#include "base/memory.h"
#include "device/gpu/driver.h"

// All zero is empty. Only the newest chunk is taken from; older ones may be in use until the next recycling.
struct staging {
    ARRAY(char *) chunks;
    size_t capacity, used;
    bool is_recycled;
};

// Aligned for the widest access. NULL, and the run stops, if there is none left.
void *staging_take(struct staging *staging, struct driver *driver, size_t bytes);
// Says that the device is done with all that was taken. It stays readable until the next staging_take.
void staging_recycle(struct staging *staging);
void staging_release(struct staging *staging, struct driver *driver);
