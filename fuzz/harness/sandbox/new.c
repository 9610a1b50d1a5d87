// C++'s `new` calls malloc from its own library. The build wraps it, so that a block knows the target's line.
#include "harness/sandbox/code_owner.h"
#include "harness/sandbox/malloc.h"

#include <stddef.h>

#define WRAP(name)                                                                            \
    void *__real_##name(size_t bytes);                                                        \
    COUNTS_AS_TARGET __attribute__((visibility("default"))) void *__wrap_##name(size_t bytes) \
    {                                                                                         \
        malloc_announce(__builtin_return_address(0));                                         \
        return __real_##name(bytes);                                                          \
    }

WRAP(_Znwm)
WRAP(_Znam)
