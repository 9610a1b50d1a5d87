// lib/lanefuzz/driver/libcuda.so.1, which stands in for NVIDIA's driver on the executor. Each function asks
// the process's lanefuzz where its call is to go.
#include "base/detour.h"

#include <stdbool.h>
#include <stddef.h>

// As a driver answers on a machine that has no GPU.
static int find_no_device(void)
{
    enum { CUDA_ERROR_NO_DEVICE = 100 };
    return CUDA_ERROR_NO_DEVICE;
}

// lanefuzz's own search for a GPU looks for this, and goes no further.
__attribute__((visibility("default"))) const bool lf_is_stand_in_driver = true;

// A built target exports it, and so does preload.so in a whole program.
__attribute__((weak, visibility("default"))) void *lf_before_foreign_call(const char *name);

static void *destination(const char *name)
{
    void *function = lf_before_foreign_call ? lf_before_foreign_call(name) : NULL;
    return function ? function : (void *)find_no_device;
}

#define DRIVER_FUNCTION(symbol, name, release, is_per_thread)                                            \
    __attribute__((used)) static void *find_##symbol(void)                                               \
    {                                                                                                    \
        return destination(#symbol);                                                                     \
    }                                                                                                    \
    __asm__(".pushsection .text; .balign 16; .globl " #symbol "; .type " #symbol ", %function; " #symbol \
            ": " HOST_DETOUR_CALL " find_" #symbol "; " HOST_DETOUR_JUMP "; .popsection");
#include <driver_functions.inc>
