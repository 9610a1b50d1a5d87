// lib/lanefuzz/driver/libcuda.so.1, which stands in for NVIDIA's driver on the executor. Each function asks
// the process's lanefuzz where its call is to go.
#include "base/detour.h"
#include "base/memory.h"
#include "base/text.h"

#include <dlfcn.h>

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

// NVIDIA's runtime looks for a driver even to name an error, and so do its compilers and NVML. They find
// none.
static bool is_toolkits_probe(const char *name, const void *caller)
{
    static const char *const libraries[] = {"libcudart", "libnvrtc", "libnvJitLink", "libnvidia-ml"};
    Dl_info object;
    if ((!text_starts_with(name, "cuGet") && !text_equal(name, "cuInit") &&
         !text_equal(name, "cuDriverGetVersion")) ||
        !dladdr(caller, &object))
        return false;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (text_starts_with(basename(object.dli_fname), libraries[i]))
            return true;
    return false;
}

static void *destination(const char *name, const void *caller)
{
    void *function =
        lf_before_foreign_call && !is_toolkits_probe(name, caller) ? lf_before_foreign_call(name) : NULL;
    return function ? function : (void *)find_no_device;
}

#define DRIVER_FUNCTION(symbol, name, release, is_per_thread)                                            \
    __attribute__((used)) static void *find_##symbol(const void *caller)                                 \
    {                                                                                                    \
        return destination(#symbol, caller);                                                             \
    }                                                                                                    \
    __asm__(".pushsection .text; .balign 16; .globl " #symbol "; .type " #symbol ", %function; " #symbol \
            ": " HOST_DETOUR_CALL " find_" #symbol "; " HOST_DETOUR_JUMP "; .popsection");
#include <driver_functions.inc>
