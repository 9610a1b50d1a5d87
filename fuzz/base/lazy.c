// The pages of a region are those of a file in memory. A fault writes them through the file and only then
// opens them, so no thread sees one half made. They open for reading first, which tells the written ones
// apart: the others can be dropped and made again.
#include "base/lazy.h"

#include "base/host.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_REGIONS = 256,
    MARGIN_BYTES = 8 << 10,
    LEAST_UNIT_BYTES = 16 << 10,
    MOST_AHEAD_BYTES = 4 << 20,
    PIECE_BYTES = 64 << 10,
    CACHE_BYTES = 64 << 20,
    MOST_OPENINGS = 12000, // each may split a mapping in three, and Linux allows a process 65,530
};

// A unit's state. Without MADE, nothing is stored for it. One that is written is lost only if it has gone
// STALE.
enum { MADE = 1, WRITTEN = 2, OPEN = 4, WAS_DROPPED = 8, STALE = 16, WAS_LOST = 32 };
// Of a sampled region: both ends are kept, and the start of each stretch.
enum { SAMPLE_END_BYTES = 16 << 20, SAMPLE_BYTES = 1 << 20, STRETCH_BYTES = 128 << 20 };

struct region {
    uint8_t *start; // as adopted; NULL if this one is free
    size_t bytes;
    uint8_t *pages; // the whole units, which leave an ordinary margin at either end
    size_t unit_count;
    uint8_t *states;
    size_t first_made, end_made; // no unit outside these has a state
    int file;
    bool is_sampled, has_lost;
    struct lazy_source source;
    const uint8_t *origin; // the source's offset 0
    size_t source_bytes;
};

// One in a process, like the signal handler.
static struct {
    void (*on_growth)(size_t bytes);
    size_t unit;
    atomic_flag lock;
    atomic_size_t region_end, resident_bytes, progress;
    size_t cached_bytes, cache_limit, openings, sampled_bytes;
    _Atomic enum lazy_loss loss;
    bool has_remade; // since the cache was last emptied
    struct region regions[MOST_REGIONS];
} lazy;

#define FOR_REGIONS(region) \
    for (struct region *region = lazy.regions; (region) < lazy.regions + lazy.region_end; (region)++)

static void lock(void)
{
    while (atomic_flag_test_and_set(&lazy.lock))
        sched_yield();
}

static void unlock(void)
{
    atomic_flag_clear(&lazy.lock);
}

static size_t page_bytes(const struct region *region)
{
    return region->unit_count * lazy.unit;
}

static struct region *region_around(const void *address)
{
    FOR_REGIONS (region)
        if ((uintptr_t)address - (uintptr_t)region->start < region->bytes)
            return region;
    return NULL;
}

// The region all of whose pages lie in the range, or NULL.
static struct region *region_covered(const void *start, size_t bytes)
{
    struct region *region = bytes >= LAZY_LEAST_BYTES / 2 ? region_around(start) : NULL;
    const uint8_t *from = start;
    return region && from <= region->pages && from + bytes >= region->pages + page_bytes(region) ? region
                                                                                                 : NULL;
}

// The region that was last filled as exactly this range, or NULL.
static const struct region *region_filled_as(const void *start, size_t bytes)
{
    const struct region *region = region_covered(start, bytes);
    return region && region->origin == start && region->source_bytes == bytes ? region : NULL;
}

// The end of the units from `first` on that are alike in the bits of `mask`.
static size_t end_of_run(const struct region *region, size_t first, size_t end, uint8_t mask)
{
    const uint8_t wanted = first < region->end_made ? region->states[first] & mask : 0;
    size_t unit = wanted ? first : MAX(first, MIN(region->first_made, end));
    while (unit < MIN(end, region->end_made) && (region->states[unit] & mask) == wanted)
        unit++;
    return unit >= region->end_made && !wanted ? end : unit;
}

static void change_states(struct region *region, size_t first, size_t end, uint8_t added, uint8_t removed)
{
    for (size_t unit = first; unit < end; unit++)
        if (added || region->states[unit] & removed)
            region->states[unit] = (region->states[unit] & ~removed) | added;
}

static void protect(const struct region *region, size_t first, size_t end, int protection)
{
    if (mprotect(region->pages + first * lazy.unit, (end - first) * lazy.unit, protection) != 0)
        memory_require(NULL);
}

// Drops the units whose state, in MADE, WRITTEN and STALE, is `state`.
static void drop_units(struct region *region, uint8_t state)
{
    const uint8_t mask = MADE | WRITTEN | STALE;
    for (size_t first = region->first_made, end; first < region->end_made; first = end) {
        end = end_of_run(region, first, region->end_made, mask);
        if ((region->states[first] & mask) != state)
            continue;
        const size_t bytes = (end - first) * lazy.unit;
        fallocate(region->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)(first * lazy.unit),
                  (off_t)bytes);
        change_states(region, first, end, state & WRITTEN ? WAS_LOST : WAS_DROPPED, mask);
        region->has_lost |= state & STALE;
        lazy.resident_bytes -= bytes;
        lazy.cached_bytes -= state & WRITTEN ? 0 : bytes;
    }
}

static void close_units(struct region *region)
{
    protect(region, 0, region->unit_count, PROT_NONE);
    change_states(region, region->first_made, region->end_made, 0, OPEN);
}

static bool is_in_sample(const struct region *region, size_t offset)
{
    return offset < SAMPLE_END_BYTES || offset + SAMPLE_END_BYTES >= page_bytes(region) ||
           offset % STRETCH_BYTES < SAMPLE_BYTES;
}

// Loses what has not been touched since the last time.
static void thin_out(struct region *region)
{
    close_units(region);
    drop_units(region, MADE | WRITTEN | STALE);
    lazy.loss = MAX(lazy.loss, region->has_lost ? LAZY_LOST : LAZY_KEPT_ALL);
    for (size_t unit = region->first_made; unit < region->end_made; unit++)
        if (region->states[unit] & WRITTEN && !is_in_sample(region, unit * lazy.unit))
            region->states[unit] |= STALE;
}

static void thin_out_all(void)
{
    if (lazy.sampled_bytes < CACHE_BYTES || lazy.loss == LAZY_MISSED)
        return;
    lazy.sampled_bytes = 0;
    FOR_REGIONS (region)
        if (region->is_sampled)
            thin_out(region);
}

// The cache of unwritten units grows for code that keeps coming back to them.
static void make_room(void)
{
    const bool is_full = lazy.cached_bytes > lazy.cache_limit, drops = is_full && !lazy.has_remade;
    if (is_full && lazy.has_remade)
        lazy.cache_limit *= 2;
    lazy.has_remade &= !is_full;
    if (!drops && lazy.openings < MOST_OPENINGS)
        return;
    lazy.openings = 0;
    FOR_REGIONS (region) {
        if (region->start)
            close_units(region);
        if (region->start && drops)
            drop_units(region, MADE);
    }
}

static void make_units(struct region *region, size_t first, size_t end)
{
    static _Alignas(64) uint8_t piece[PIECE_BYTES];
    for (size_t at = first * lazy.unit; at < end * lazy.unit; at += sizeof piece) {
        const size_t bytes = MIN(end * lazy.unit - at, sizeof piece);
        region->source.make(region->source.context, region->pages + at - region->origin, piece, bytes);
        if (pwrite(region->file, piece, bytes, (off_t)at) != (ssize_t)bytes)
            memory_require(NULL);
    }
    lazy.has_remade |= region->states[first] & WAS_DROPPED;
    lazy.resident_bytes += (end - first) * lazy.unit;
    lazy.cached_bytes += (end - first) * lazy.unit;
    region->first_made = region->end_made ? MIN(region->first_made, first) : first;
    region->end_made = MAX(region->end_made, end);
}

// Code that has come this far in a straight line will go as far again.
static size_t units_ahead(const struct region *region, size_t unit, uint8_t behind)
{
    size_t count = 1;
    while (count < MIN(unit, MOST_AHEAD_BYTES / lazy.unit) &&
           (region->states[unit - count] & behind) == behind)
        count++;
    return count;
}

// An open unit faults only for a write. Returns how many bytes have been made or written for the first time.
static size_t open_units(struct region *region, size_t first)
{
    const uint8_t state = region->states[first];
    const bool writes = state & (OPEN | WRITTEN), is_new = writes ? !(state & WRITTEN) : !(state & MADE);
    const size_t most = MIN(first + units_ahead(region, first, writes ? WRITTEN : OPEN), region->unit_count);
    const size_t end = end_of_run(region, first, most, MADE | WRITTEN | WAS_LOST),
                 bytes = (end - first) * lazy.unit;
    if (state & WAS_LOST)
        lazy.loss = LAZY_MISSED;
    lazy.sampled_bytes += is_new && writes && region->is_sampled ? bytes : 0;
    if (is_new && writes)
        lazy.cached_bytes -= bytes;
    else if (is_new)
        make_units(region, first, end);
    lazy.openings +=
        first == 0 || (region->states[first - 1] & (OPEN | WRITTEN)) != (writes ? OPEN | WRITTEN : OPEN);
    change_states(region, first, end, MADE | OPEN | (writes ? WRITTEN : 0), WAS_DROPPED | STALE);
    protect(region, first, end, writes ? PROT_READ | PROT_WRITE : PROT_READ);
#ifdef MADV_POPULATE_WRITE
    // One call costs less than a fault for each page.
    if (writes && end > first + 1)
        madvise(region->pages + first * lazy.unit, bytes, MADV_POPULATE_WRITE);
#endif
    return is_new ? bytes : 0;
}

void lazy_enable(void (*on_growth)(size_t bytes))
{
    lazy.on_growth = on_growth;
    lazy.unit = MAX(LEAST_UNIT_BYTES, host_page_bytes());
}

bool lazy_absorb_fault(const void *address)
{
    struct region *region = region_around(address);
    if (!region || (uintptr_t)address - (uintptr_t)region->pages >= page_bytes(region))
        return false;
    const int callers_errno = errno;
    const size_t unit = ((const uint8_t *)address - region->pages) / lazy.unit;
    lock();
    if (!(region->states[unit] & OPEN)) {
        make_room();
        thin_out_all();
    }
    const size_t bytes = open_units(region, unit);
    unlock();
    lazy.progress += bytes;
    lazy.on_growth(bytes);
    errno = callers_errno;
    return true;
}

size_t lazy_resident_bytes(void)
{
    return lazy.resident_bytes;
}

size_t lazy_progress(void)
{
    return lazy.progress;
}

static void make_bytes(const void *context, size_t offset, void *to, size_t bytes)
{
    (void)offset;
    memset(to, *(const uint8_t *)context, bytes);
}

void lazy_adopt(void *start, size_t bytes)
{
    struct region *region = lazy.regions;
    if (bytes < LAZY_LEAST_BYTES || !lazy.on_growth)
        return;
    while (region < lazy.regions + MOST_REGIONS && region->start)
        region++;
    if (region == lazy.regions + MOST_REGIONS)
        return;
    const size_t before = align_up((uintptr_t)start + MARGIN_BYTES, lazy.unit) - (uintptr_t)start;
    const size_t unit_count = (bytes - before - MARGIN_BYTES) / lazy.unit;
    uint8_t *pages = (uint8_t *)start + before;
    const int file = memfd_create("lanefuzz-buffer", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)bytes) != 0 ||
        mmap(pages, unit_count * lazy.unit, PROT_NONE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)
        memory_require(NULL);
    uint8_t *states = memory_allocate(unit_count, 1);
    lock();
    *region = (struct region){
        start, bytes, pages, unit_count, states, .file = file, .source.make = make_bytes, .origin = start};
    lazy.cache_limit = lazy.resident_bytes ? lazy.cache_limit : CACHE_BYTES;
    lazy.region_end = MAX(lazy.region_end, (size_t)(region - lazy.regions) + 1);
    unlock();
}

static void forget_contents(struct region *region)
{
    if (!region->end_made)
        return;
    close_units(region);
    change_states(region, region->first_made, region->end_made, 0, STALE);
    drop_units(region, MADE);
    drop_units(region, MADE | WRITTEN);
    change_states(region, region->first_made, region->end_made, 0, WAS_DROPPED | WAS_LOST);
    region->has_lost = false;
    region->first_made = region->end_made = 0;
}

void lazy_release(void *start)
{
    struct region *region = region_around(start);
    if (!region)
        return;
    lock();
    forget_contents(region);
    const struct region gone = *region;
    *region = (struct region){0};
    while (lazy.region_end && !lazy.regions[lazy.region_end - 1].start)
        lazy.region_end--;
    unlock();
    if (mmap(gone.pages, page_bytes(&gone), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED)
        memory_require(NULL);
    close(gone.file);
    free(gone.states);
}

bool lazy_holds(const void *start, size_t bytes)
{
    return region_covered(start, bytes);
}

void lazy_fill(void *to, size_t bytes, const struct lazy_source *source)
{
    struct region *region = region_covered(to, bytes);
    if (!region) {
        source->make(source->context, 0, to, bytes);
        return;
    }
    lock();
    forget_contents(region);
    region->source = *source;
    region->origin = to;
    region->source_bytes = bytes;
    unlock();
    const size_t head = region->pages - (uint8_t *)to, tail = head + page_bytes(region);
    source->make(source->context, 0, to, head);
    source->make(source->context, tail, (uint8_t *)to + tail, bytes - tail);
}

void *lazy_set(void *to, uint8_t byte, size_t bytes)
{
    if (!region_covered(to, bytes))
        return memset(to, byte, bytes);
    lazy_fill(to, bytes, &(struct lazy_source){make_bytes, {byte}});
    return to;
}

// The length of the range's first part, all of which is written or none. Ordinary memory counts as written.
static size_t first_part(const uint8_t *start, size_t bytes, bool *is_written)
{
    const struct region *region = region_around(start);
    *is_written = true;
    if (!region || start >= region->pages + page_bytes(region))
        return bytes;
    if (start < region->pages)
        return MIN(bytes, (size_t)(region->pages - start));
    const size_t offset = start - region->pages, first = offset / lazy.unit;
    const size_t most = MIN((offset + bytes - 1) / lazy.unit + 1, region->unit_count);
    *is_written = region->states[first] & (WRITTEN | WAS_LOST);
    return MIN(bytes, end_of_run(region, first, most, WRITTEN | WAS_LOST) * lazy.unit - offset);
}

void lazy_visit_written(const void *start, size_t bytes,
                        void (*visit)(void *context, size_t offset, size_t bytes), void *context)
{
    for (size_t at = 0, length; at < bytes; at += length) {
        bool is_written;
        length = first_part((const uint8_t *)start + at, bytes - at, &is_written);
        if (is_written)
            visit(context, at, length);
    }
}

bool lazy_is_written(const void *start, size_t bytes)
{
    bool is_written;
    return bytes && (first_part(start, bytes, &is_written) < bytes || is_written);
}

void *lazy_read(void *to, const void *from, size_t bytes)
{
    for (size_t at = 0, length; at < bytes; at += length) {
        const uint8_t *part = (const uint8_t *)from + at;
        bool is_written;
        length = first_part(part, bytes - at, &is_written);
        const struct region *region = is_written ? NULL : region_around(part);
        // A source makes whole numbers of up to 8 bytes.
        if (region &&
            ((uintptr_t)(part - region->origin) | ((uintptr_t)to + at) | length) % sizeof(uint64_t) == 0)
            region->source.make(region->source.context, part - region->origin, (uint8_t *)to + at, length);
        else
            memcpy((uint8_t *)to + at, part, length);
    }
    return to;
}

struct pair {
    uint8_t *to;
    const uint8_t *from;
    bool differs;
};

static void copy_part(void *context, size_t offset, size_t bytes)
{
    const struct pair *pair = context;
    memcpy(pair->to + offset, pair->from + offset, bytes);
}

void *lazy_copy(void *to, const void *from, size_t bytes)
{
    const struct region *original = region_filled_as(from, bytes);
    if (!original || !region_covered(to, bytes) || to == from)
        return memmove(to, from, bytes);
    lazy_fill(to, bytes, &original->source);
    lazy_visit_written(from, bytes, copy_part, &(struct pair){.to = to, .from = from});
    return to;
}

bool lazy_share_source(const void *a, const void *b, size_t bytes)
{
    const struct region *one = region_filled_as(a, bytes), *other = region_filled_as(b, bytes);
    return one && other && one->source.make == other->source.make &&
           memcmp(one->source.context, other->source.context, sizeof one->source.context) == 0;
}

bool lazy_was_set(const void *start, uint8_t byte, size_t bytes)
{
    const struct region *region = region_covered(start, bytes);
    return region && region->source.make == make_bytes && region->source.context[0] == byte;
}

static void compare_part(void *context, size_t offset, size_t bytes)
{
    struct pair *pair = context;
    pair->differs = pair->differs || memcmp(pair->to + offset, pair->from + offset, bytes) != 0;
}

bool lazy_equal(const void *a, const void *b, size_t bytes)
{
    if (!lazy_share_source(a, b, bytes))
        return memcmp(a, b, bytes) == 0;
    struct pair pair = {.to = (uint8_t *)a, .from = b};
    lazy_visit_written(a, bytes, compare_part, &pair);
    lazy_visit_written(b, bytes, compare_part, &pair);
    return !pair.differs;
}

void lazy_keep_only_sample(void *start)
{
    struct region *region = region_around(start);
    if (region)
        region->is_sampled = true;
}

bool lazy_may_have_lost(const void *start, size_t bytes)
{
    const struct region *region = region_around(start);
    if (!region || !region->has_lost)
        return false;
    const size_t offset = (const uint8_t *)start - MIN(region->pages, (const uint8_t *)start);
    return bytes > SAMPLE_BYTES || !is_in_sample(region, offset) || !is_in_sample(region, offset + bytes);
}

enum lazy_loss lazy_take_loss(void)
{
    return lazy.loss == LAZY_KEPT_ALL ? LAZY_KEPT_ALL : atomic_exchange(&lazy.loss, LAZY_KEPT_ALL);
}
