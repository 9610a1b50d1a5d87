#include "harness/preload/nvrtc.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "harness/preload/loader.h"
#include "intercept/foreign.h"

#include <dlfcn.h>
#include <elf.h>

enum { MAX_LIBRARIES = 8 }; // a process may load several versions

// The loader's lock is held while one is added.
static struct library {
    struct host_detour_record detour;
    struct lf_nvrtc calls;
} libraries[MAX_LIBRARIES];
static size_t library_count;

static _Thread_local const struct library *called;

static int get_cubin(void *program, char *cubin)
{
    return CHECKER(lf_get_nvrtc_cubin)(&called->calls, program, cubin);
}

static void *note_called(void *library)
{
    called = library;
    return (void *)get_cubin;
}

void nvrtc_intercept(const struct loaded_object *object)
{
    if (!text_starts_with(basename(object->path), "libnvrtc") || library_count == MAX_LIBRARIES)
        return;
    // It stays open, as the record points into it.
    void *handle = dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD);
    void *own = handle ? dlsym(handle, "nvrtcGetCUBIN") : NULL;
    Elf64_Sym *symbol = NULL;
    if (!own || nvrtc_is_replacement(own) || !dladdr1(own, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT) ||
        !symbol)
        return;
    struct library *library = &libraries[library_count++];
    library->calls = (struct lf_nvrtc){own, dlsym(handle, "nvrtcGetCUBINSize"), dlsym(handle, "nvrtcGetPTX"),
                                       dlsym(handle, "nvrtcGetPTXSize")};
    loaded_object_make_writable(object, library, sizeof *library, true);
    loaded_object_make_writable(object, symbol, sizeof *symbol, true);
    symbol->st_value =
        (uintptr_t)host_make_detour(&library->detour, note_called, library) - (uintptr_t)object->base;
}

bool nvrtc_is_replacement(const void *function)
{
    return (uintptr_t)function - (uintptr_t)libraries < sizeof libraries;
}
