#include "harness/sandbox/host_copies.h"

#include "base/host.h"
#include "base/lazy.h"
#include "base/memory.h"
#include "harness/sandbox/redzone.h"

#include <string.h>
#include <sys/mman.h>

// A guard is as far as a 32-bit index reaches into floats.
#define GUARD_BYTES ((size_t)16 << 30)
#define WINDOW_LIMIT ((size_t)33 << 30)
#define REGION_BYTES (GUARD_BYTES + WINDOW_LIMIT + GUARD_BYTES)

enum { CANARY = 0x7e, CANARY_BYTES = 64, WINDOW_STEP = 64 << 10, WINDOW_KEPT = 64 << 20 };

static struct window {
    uint8_t *region;
    uint8_t *start, *end; // of the accessible pages; they grow downwards
    uint8_t *host_copy, *host_copy_end;
} windows[MAX_BUFFERS];

// With MAP_FIXED, this also drops what was there.
static void *reserve(void *at, size_t bytes)
{
    return mmap(at, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1,
                0);
}

static bool widen(struct window *window, size_t bytes)
{
    if (!window->region) {
        uint8_t *region = reserve(NULL, REGION_BYTES);
        if (region == MAP_FAILED)
            return false;
        window->region = region;
        window->start = window->end = region + GUARD_BYTES + WINDOW_LIMIT;
    }
    if (bytes <= (size_t)(window->end - window->start))
        return true;
    bytes = align_up(bytes, MAX(WINDOW_STEP, host_page_bytes()));
    if (bytes > WINDOW_LIMIT || mprotect(window->end - bytes, bytes, PROT_READ | PROT_WRITE) != 0)
        return false;
    window->start = window->end - bytes;
    return true;
}

static size_t canary_before(const struct window *window)
{
    return MIN((size_t)(window->host_copy - window->start), CANARY_BYTES);
}

static size_t canary_behind(const struct window *window)
{
    return MIN((size_t)(window->end - window->host_copy_end), CANARY_BYTES);
}

uint8_t *host_copy_create(size_t index, size_t bytes, enum placement placement)
{
    struct window *window = &windows[index];
    if (!widen(window, bytes + 2 * CANARY_BYTES))
        return NULL;
    window->host_copy = placement == PLACE_AT_START
                            ? window->start
                            : window->end - align_up(bytes, placement == PLACE_ALIGNED ? CANARY_BYTES : 1);
    window->host_copy_end = window->host_copy + bytes;
    lazy_adopt(window->host_copy, bytes);
    memset(window->host_copy - canary_before(window), CANARY, canary_before(window));
    memset(window->host_copy_end, CANARY, canary_behind(window));
    return window->host_copy;
}

void host_copy_release(size_t index)
{
    struct window *window = &windows[index];
    const size_t bytes = window->end - window->start;
    lazy_release(window->host_copy);
    if (bytes > WINDOW_KEPT && reserve(window->start, bytes) != MAP_FAILED)
        window->start = window->end;
}

bool host_copy_find(const void *address, size_t *index)
{
    for (*index = 0; *index < MAX_BUFFERS && windows[*index].region; ++*index)
        if ((uintptr_t)address - (uintptr_t)windows[*index].region < REGION_BYTES)
            return true;
    return false;
}

const uint8_t *host_copy_find_damage(size_t index)
{
    const struct window *window = &windows[index];
    const uint8_t *behind = redzone_find_damage(window->host_copy_end, canary_behind(window), CANARY);
    const size_t before = canary_before(window);
    return behind ? behind : redzone_find_damage(window->host_copy - before, before, CANARY);
}
