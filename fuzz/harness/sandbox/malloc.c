// The process's malloc and its kin. They give the target blocks of the sandbox's heap, and pass anyone else's
// request on to the allocator that the process would have had.
#include "harness/sandbox/malloc.h"

#include "base/memory.h"
#include "base/text.h"
#include "harness/sandbox/sandbox.h"
#include "intercept/intercept.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/sysinfo.h>

static _Thread_local const char *announced_caller;

void malloc_announce(const char *caller)
{
    announced_caller = caller;
}

// A sanitized lanefuzz could not run before AddressSanitizer has started, which allocates.
#ifndef __SANITIZE_ADDRESS__

// A definition of the user's takes the place of ours.
#define REPLACES(name) \
    extern __typeof__(own_##name) name __attribute__((visibility("default"), weak, alias("own_" #name)))
#define CALLER ((const char *)__builtin_return_address(0))

void *__libc_malloc(size_t bytes);
static void own_free(void *pointer);

static struct {
    void *(*malloc)(size_t bytes);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *pointer, size_t bytes);
    void *(*memalign)(size_t alignment, size_t bytes);
    void (*free)(void *pointer);
    size_t (*malloc_usable_size)(void *pointer);
    bool may_divert; // another allocator, or a sanitizer, would not hand our blocks back to us
} next;

// The first call comes before any second thread.
static void find_next(void)
{
    next.calloc = dlsym(RTLD_NEXT, "calloc");
    next.realloc = dlsym(RTLD_NEXT, "realloc");
    next.memalign = dlsym(RTLD_NEXT, "memalign");
    next.free = dlsym(RTLD_NEXT, "free");
    next.malloc_usable_size = dlsym(RTLD_NEXT, "malloc_usable_size");
    next.malloc = dlsym(RTLD_NEXT, "malloc");
    next.may_divert = next.malloc == __libc_malloc && dlsym(RTLD_DEFAULT, "free") == own_free;
}

// If not, requests go on by a tail call, which keeps our frames out of a sanitizer's reports.
static bool may_divert(void)
{
    if (!next.malloc)
        find_next();
    return next.may_divert;
}

static bool is_targets_call(const char *caller)
{
    return code_acts_for_target(caller) && sandbox_is_calling() && !intercept_is_busy();
}

// A request that the machine could never meet is the target's mistake.
static void *noting_failure(void *block, size_t bytes)
{
    struct sysinfo machine;
    if (!block && bytes && sysinfo(&machine) == 0 && bytes / machine.mem_unit < machine.totalram)
        sandbox_note_lack_of_memory();
    return block;
}

// While the last ending is reported, the C library's heap may be damaged or locked.
static void *divert(size_t bytes, size_t alignment, const char *caller)
{
    const char *allocator = announced_caller ? announced_caller : caller;
    announced_caller = NULL;
    return is_targets_call(caller) || sandbox_is_reporting() ? host_heap_allocate(bytes, alignment, allocator)
                                                             : NULL;
}

static void *allocate(size_t bytes, const char *caller)
{
    if (!may_divert())
        return next.malloc(bytes);
    void *block = divert(bytes, 1, caller);
    return block ? block : noting_failure(next.malloc(bytes), bytes);
}

// The live and undamaged block that begins there.
static struct heap_block checked_block(void *pointer, const char *caller)
{
    struct heap_block block;
    const bool is_live = host_heap_find(pointer, &block) && block.begin == pointer;
    if (is_live && (!host_heap_find_damage(&block) || sandbox_is_reporting()))
        return block;
    struct ending ending = {.kind = ENDED_BY_CHECK, .deed = "freed a heap block twice, or not at its start"};
    struct heap_block lowest;
    if (is_live)
        ending = ending_of_overrun(host_heap_find_damaged_block(&lowest) ? &lowest : &block);
    sandbox_end_process(&ending, caller);
    abort();
}

static void release(void *pointer, const char *caller)
{
    if (host_heap_holds(pointer)) {
        checked_block(pointer, caller);
        host_heap_free(pointer);
    } else if (!may_divert() || !sandbox_is_reporting()) {
        next.free(pointer);
    }
}

static void *own_malloc(size_t bytes)
{
    return allocate(bytes, CALLER);
}

static void own_free(void *pointer)
{
    release(pointer, CALLER);
}

static void *own_calloc(size_t count, size_t size)
{
    if (!may_divert())
        return next.calloc(count, size);
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    void *block = divert(bytes, 1, CALLER);
    return block ? host_heap_clear(block) : noting_failure(next.calloc(count, size), bytes);
}

static size_t own_malloc_usable_size(void *pointer)
{
    struct heap_block block;
    return may_divert() && host_heap_find(pointer, &block) ? block.bytes : next.malloc_usable_size(pointer);
}

static void *own_realloc(void *pointer, size_t bytes)
{
    if (!may_divert())
        return next.realloc(pointer, bytes);
    if (!pointer)
        return allocate(bytes, CALLER);
    if (!host_heap_holds(pointer) && !sandbox_is_reporting())
        return noting_failure(next.realloc(pointer, bytes), bytes);
    const size_t old_bytes =
        host_heap_holds(pointer) ? checked_block(pointer, CALLER).bytes : next.malloc_usable_size(pointer);
    if (bytes && host_heap_holds(pointer) && host_heap_resize(pointer, bytes))
        return pointer;
    void *block = bytes ? allocate(bytes, CALLER) : NULL;
    if (block)
        memcpy(block, pointer, MIN(bytes, old_bytes));
    if (block || !bytes)
        release(pointer, CALLER);
    return block;
}

static void *allocate_aligned(size_t alignment, size_t bytes, const char *caller)
{
    if (!may_divert())
        return next.memalign(alignment, bytes);
    void *block = is_power_of_two(alignment) ? divert(bytes, alignment, caller) : NULL;
    return block ? block : noting_failure(next.memalign(alignment, bytes), bytes);
}

static void *own_aligned_alloc(size_t alignment, size_t bytes)
{
    return allocate_aligned(alignment, bytes, CALLER);
}

static int own_posix_memalign(void **result, size_t alignment, size_t bytes)
{
    if (!is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    void *block = allocate_aligned(alignment, bytes, CALLER);
    if (block)
        *result = block;
    return block ? 0 : ENOMEM;
}

REPLACES(malloc);
REPLACES(free);
REPLACES(calloc);
REPLACES(realloc);
REPLACES(malloc_usable_size);
REPLACES(aligned_alloc);
REPLACES(posix_memalign);

#endif
