#include "device/gpu/staging.h"

#include <stdlib.h>

enum { ALIGNMENT = 128, FIRST_CHUNK_BYTES = 2 << 20 };

static void keep_newest(struct staging *staging, struct driver *driver, size_t count)
{
    for (char **chunks = staging->chunks.items; staging->chunks.count > count;) {
        driver->cuMemFreeHost(chunks[0]);
        for (size_t i = 1; i < staging->chunks.count; i++)
            chunks[i - 1] = chunks[i];
        staging->chunks.count--;
    }
}

static bool add_chunk(struct staging *staging, struct driver *driver, size_t least_bytes)
{
    const size_t bytes = align_up(2 * MAX(least_bytes, staging->capacity) + 1, FIRST_CHUNK_BYTES);
    void *chunk;
    if (driver_watch(driver, driver->cuMemHostAlloc(&chunk, bytes, CU_MEMHOSTALLOC_DEVICEMAP)) !=
        CUDA_SUCCESS)
        return report_stop(driver->report, STOP_TOO_LARGE, "there is no pinned host memory for %zu bytes",
                           bytes);
    ARRAY_PUSH(staging->chunks, chunk);
    staging->capacity = bytes;
    staging->used = 0;
    return true;
}

void *staging_take(struct staging *staging, struct driver *driver, size_t bytes)
{
    if (staging->is_recycled) {
        keep_newest(staging, driver, 1);
        staging->used = 0;
        staging->is_recycled = false;
    }
    bytes = align_up(bytes, ALIGNMENT);
    if ((staging->chunks.count == 0 || bytes > staging->capacity - staging->used) &&
        !add_chunk(staging, driver, bytes))
        return NULL;
    staging->used += bytes;
    return staging->chunks.items[staging->chunks.count - 1] + staging->used - bytes;
}

void staging_recycle(struct staging *staging)
{
    staging->is_recycled = true;
}

void staging_release(struct staging *staging, struct driver *driver)
{
    keep_newest(staging, driver, 0);
    free(staging->chunks.items);
}
