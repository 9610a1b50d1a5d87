#include "harness/api/store.h"

#include "base/lazy.h"
#include "base/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

static bool is_large(const struct store *store)
{
    return store->capacity >= LAZY_LEAST_BYTES;
}

static void release(struct store *store)
{
    if (is_large(store)) {
        lazy_release(store->bytes);
        munmap(store->bytes, store->capacity);
    } else {
        free(store->bytes);
    }
    free(store->memo);
    store->bytes = NULL;
    store->memo = NULL;
    store->capacity = 0;
}

static void reserve(struct store *store, size_t bytes)
{
    release(store);
    store->capacity =
        bytes >= LAZY_LEAST_BYTES ? bytes : MIN(align_up(bytes + 1, 4096), LAZY_LEAST_BYTES - 1);
    if (!is_large(store)) {
        store->bytes = memory_require(malloc(store->capacity));
        return;
    }
    void *pages =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    store->bytes = memory_require(pages == MAP_FAILED ? NULL : pages);
}

static void make_room(struct store *store, size_t bytes)
{
    if (!store->bytes || store->capacity < bytes)
        reserve(store, bytes);
}

uint8_t *store_provide(struct store *store, size_t bytes)
{
    make_room(store, bytes);
    if (store->memo)
        store->memo->count = 0;
    return store->bytes;
}

void store_fill(struct store *store, const struct recipe *recipe, void *to, size_t count)
{
    make_room(store, count * recipe->scalar->bytes);
    if (!store->memo)
        store->memo = memory_allocate(1, sizeof *store->memo);
    data_fill_both(recipe, to, store->bytes, count, store->memo);
}

uint8_t *store_copy(struct store *store, const void *from, size_t bytes)
{
    if (bytes >= LAZY_LEAST_BYTES && !lazy_holds(store->bytes, bytes)) {
        reserve(store, bytes);
        lazy_adopt(store->bytes, bytes);
    }
    return lazy_copy(store_provide(store, bytes), from, bytes);
}

void store_trim(struct store *store)
{
    if (is_large(store))
        release(store);
}
