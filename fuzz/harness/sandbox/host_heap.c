// Each size class has a stretch of addresses, cut into slots of a power of two. A slot holds one block.
#include "harness/sandbox/host_heap.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "harness/sandbox/redzone.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    LEAST_SLOT_BITS = 7,
    CLASS_BITS = 34,
    CLASS_COUNT = CLASS_BITS - LEAST_SLOT_BITS,
    REDZONE_BYTES = 32,
    CANARY = 0xfb,
    GROWTH_BYTES = 64 << 10,
    MOST_KEPT_BYTES = 16 << 20, // a larger slot goes back to the system when it is freed
    NEWEST_BLOCKS = 64,
};

#define CLASS_BYTES ((size_t)1 << CLASS_BITS)
#define HEAP_BYTES (CLASS_COUNT * CLASS_BYTES)

struct slot {
    struct heap_block block;    // begins nowhere while the slot is free
    struct slot *older, *newer; // among the live ones, or else `older` among the free ones
};

static struct {
    pthread_mutex_t lock; // recursive, as the stack may overflow under it
    uint8_t *memory;      // of the blocks, and as much again of their `struct slot`s
    struct slot *newest;
    struct size_class {
        _Atomic size_t slot_count;
        size_t open_bytes, open_record_bytes;
        struct slot *free;
    } classes[CLASS_COUNT];
} heap = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static void lock(void)
{
    pthread_mutex_lock(&heap.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&heap.lock);
}

static void renew_lock(void)
{
    heap.lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

void host_heap_start(void)
{
    void *memory = mmap(NULL, 2 * HEAP_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED && pthread_atfork(lock, unlock, renew_lock) == 0)
        heap.memory = memory;
}

static size_t slot_bytes(size_t class)
{
    return (size_t)1 << (LEAST_SLOT_BITS + class);
}

static uint8_t *memory_of(size_t class)
{
    return heap.memory + class * CLASS_BYTES;
}

static struct slot *slots_of(size_t class)
{
    return (struct slot *)(memory_of(class) + HEAP_BYTES);
}

static size_t class_at(const void *address)
{
    return ((uintptr_t)address - (uintptr_t)heap.memory) / CLASS_BYTES;
}

bool host_heap_holds(const void *address)
{
    return heap.memory && class_at(address) < CLASS_COUNT;
}

static struct slot *slot_at(const void *address)
{
    if (!host_heap_holds(address))
        return NULL;
    const size_t class = class_at(address);
    const size_t index = (size_t)((const uint8_t *)address - memory_of(class)) >> (LEAST_SLOT_BITS + class);
    return index < heap.classes[class].slot_count ? &slots_of(class)[index] : NULL;
}

static bool open_up(void *start, size_t *open_bytes, size_t needed)
{
    if (needed <= *open_bytes)
        return true;
    needed = align_up(needed, MAX(GROWTH_BYTES, host_page_bytes()));
    if (needed > CLASS_BYTES || mprotect(start, needed, PROT_READ | PROT_WRITE) != 0)
        return false;
    *open_bytes = needed;
    return true;
}

static struct slot *take_slot(size_t class)
{
    struct size_class *own = &heap.classes[class];
    struct slot *slot = own->free;
    const size_t count = own->slot_count + 1;
    if (slot)
        own->free = slot->older;
    else if (open_up(memory_of(class), &own->open_bytes, count * slot_bytes(class)) &&
             open_up(slots_of(class), &own->open_record_bytes, count * sizeof *slot))
        slot = &slots_of(class)[own->slot_count++];
    return slot;
}

static uint8_t *slot_memory(size_t class, const struct slot *slot)
{
    return memory_of(class) + (size_t)(slot - slots_of(class)) * slot_bytes(class);
}

void *host_heap_allocate(size_t bytes, size_t alignment, const char *allocator)
{
    const size_t offset = MAX(alignment, REDZONE_BYTES);
    if (!heap.memory || bytes > CLASS_BYTES / 4 || alignment > host_page_bytes())
        return NULL;
    size_t class = 0;
    while (slot_bytes(class) < offset + bytes + REDZONE_BYTES)
        class += 1;
    uint8_t *begin = NULL;
    lock();
    struct slot *slot = take_slot(class);
    if (slot) {
        begin = slot_memory(class, slot) + offset;
        memset(begin - REDZONE_BYTES, CANARY, REDZONE_BYTES);
        memset(begin + bytes, CANARY, REDZONE_BYTES);
        *slot = (struct slot){{begin, bytes, allocator}, .older = heap.newest};
        if (heap.newest)
            heap.newest->newer = slot;
        heap.newest = slot;
    }
    unlock();
    return begin;
}

bool host_heap_resize(void *pointer, size_t bytes)
{
    const size_t class = class_at(pointer);
    struct slot *slot = slot_at(pointer);
    const size_t offset = (uint8_t *)pointer - slot_memory(class, slot);
    if (bytes > slot_bytes(class) - offset - REDZONE_BYTES)
        return false;
    lock();
    slot->block.bytes = bytes;
    memset((uint8_t *)pointer + bytes, CANARY, REDZONE_BYTES);
    unlock();
    return true;
}

// A large slot comes fresh from the system, and may never be touched.
void *host_heap_clear(void *pointer)
{
    return slot_bytes(class_at(pointer)) > MOST_KEPT_BYTES
               ? pointer
               : memset(pointer, 0, slot_at(pointer)->block.bytes);
}

void host_heap_free(void *pointer)
{
    const size_t class = class_at(pointer);
    struct slot *slot = slot_at(pointer);
    lock();
    // This wipes the redzones, which another thread must not take for an overrun.
    if (slot_bytes(class) > MOST_KEPT_BYTES)
        madvise(slot_memory(class, slot), slot_bytes(class), MADV_DONTNEED);
    *(slot->newer ? &slot->newer->older : &heap.newest) = slot->older;
    if (slot->older)
        slot->older->newer = slot->newer;
    *slot = (struct slot){.older = heap.classes[class].free};
    heap.classes[class].free = slot;
    unlock();
}

bool host_heap_find(const void *address, struct heap_block *block)
{
    const struct slot *slot = slot_at(address);
    *block = slot ? slot->block : (struct heap_block){0};
    return block->begin != NULL;
}

__attribute__((weak)) const char *__asan_locate_address(const void *address, char *name, size_t name_size,
                                                        uintptr_t *begin, size_t *bytes);

bool host_heap_find_extent(const void *address, uintptr_t *begin, size_t *bytes)
{
    if (__asan_locate_address) {
        const char *kind = __asan_locate_address(address, NULL, 0, begin, bytes);
        return kind && text_equal(kind, "heap") && (uintptr_t)address - *begin <= *bytes;
    }
    struct heap_block block;
    const bool found = host_heap_find(address, &block);
    *begin = (uintptr_t)block.begin;
    *bytes = block.bytes;
    return found;
}

const uint8_t *host_heap_find_damage(const struct heap_block *block)
{
    const uint8_t *behind = redzone_find_damage(block->begin + block->bytes, REDZONE_BYTES, CANARY);
    return behind ? behind : redzone_find_damage(block->begin - REDZONE_BYTES, REDZONE_BYTES, CANARY);
}

// A long overrun also damages the blocks above its own, so the lowest is the one to blame.
bool host_heap_find_damaged_block(struct heap_block *block)
{
    *block = (struct heap_block){0};
    lock();
    const struct slot *slot = heap.newest;
    for (int i = 0; slot && i < NEWEST_BLOCKS; i++, slot = slot->older)
        if (host_heap_find_damage(&slot->block) && (!block->begin || slot->block.begin < block->begin))
            *block = slot->block;
    unlock();
    return block->begin != NULL;
}
