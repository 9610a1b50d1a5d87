// Tells lanefuzz of the pieces that your own allocator hands out of one block of device memory.
//
//     void *pool_allocate(size_t bytes) { return lf_carve(find_room(bytes), bytes); }
//     void pool_free(void *piece) { give_back(lf_uncarve(piece)); }
//
// Copy this file into your project. It needs no library, and without lanefuzz both calls return their
// pointer.
#ifndef LANEFUZZ_POOL_H
#define LANEFUZZ_POOL_H

#include <dlfcn.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Returns the pointer to hand out: another address of the same bytes, at which only these can be reached.
// Pieces that they overlap are uncarved.
__attribute__((visibility("default"), warn_unused_result)) void *lf_carve(void *p, size_t bytes);
// Takes what lf_carve has returned, which must not be used again, and returns what lf_carve was given.
__attribute__((visibility("default"))) void *lf_uncarve(void *piece);

// A built target is linked with the real ones. A whole program finds them in the library that lanefuzz
// preloads; a weak reference would not do, as the linker settles that unless the program is
// position-independent. NOLINTBEGIN(misc-definitions-in-headers)
static inline void *lf_impl_find(void **known, const char *name)
{
    void *function = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (!function) {
        function = dlsym(dlopen(NULL, RTLD_LAZY), name);
        __atomic_store_n(known, function = function ? function : (void *)known, __ATOMIC_RELAXED);
    }
    return function == (void *)known ? NULL : function;
}

__attribute__((weak)) void *lf_carve(void *p, size_t bytes)
{
    static void *known;
    void *function = lf_impl_find(&known, "lf_impl_carve");
    return function ? (__extension__(void *(*)(void *, size_t)) function)(p, bytes) : p;
}

__attribute__((weak)) void *lf_uncarve(void *piece)
{
    static void *known;
    void *function = lf_impl_find(&known, "lf_impl_uncarve");
    return function ? (__extension__(void *(*)(void *)) function)(piece) : piece;
}
// NOLINTEND(misc-definitions-in-headers)

#ifdef __cplusplus
}
#endif

#endif
