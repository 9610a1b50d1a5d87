// Memory for shadows.
#include "executor/shadow.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAPPED_BYTES = 256 << 10, KEPT_BYTES = 16 << 20, CACHE_LINE = 64 };

void zeros_release(struct zeros *zeros)
{
    if (zeros->bytes >= MAPPED_BYTES)
        munmap(zeros->memory, zeros->bytes);
    else
        free(zeros->memory);
    *zeros = (struct zeros){0};
}

void zeros_reserve(struct zeros *zeros, size_t bytes)
{
    if (zeros->memory && bytes <= zeros->bytes)
        return;
    zeros_release(zeros);
    zeros->bytes = bytes;
    if (bytes < MAPPED_BYTES) {
        zeros->memory =
            memset(memory_require(aligned_alloc(CACHE_LINE, align_up(bytes + 1, CACHE_LINE))), 0, bytes);
        return;
    }
    void *pages =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    zeros->memory = memory_require(pages == MAP_FAILED ? NULL : pages);
}

void zeros_advise(const struct zeros *zeros, bool is_dense)
{
    if (zeros->bytes < MAPPED_BYTES)
        return;
    madvise(zeros->memory, zeros->bytes, MADV_WIPEONFORK);
    if (is_dense)
        madvise(zeros->memory, zeros->bytes, MADV_HUGEPAGE);
}

void zeros_clear(struct zeros *zeros, size_t bytes)
{
    if (zeros->memory && bytes <= zeros->bytes && bytes <= KEPT_BYTES) {
        memset(zeros->memory, 0, bytes);
        return;
    }
    zeros_release(zeros);
    zeros_reserve(zeros, bytes);
}

void shadow_release(struct shadow *shadow)
{
    zeros_release(&shadow->written.map);
    zeros_release(&shadow->history.planes);
    *shadow = (struct shadow){0};
}

void shadow_trim(struct shadow *shadow)
{
    if (MAX(shadow->written.map.bytes, shadow->history.planes.bytes) > KEPT_BYTES)
        shadow_release(shadow);
}
