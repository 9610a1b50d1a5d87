// What harness/preload/redirect.c needs, to send the CUDA calls of Python's modules to this very library.
#include "base/text.h"
#include "harness/checker/exports.h"
#include "harness/preload/loader.h"
#include "harness/preload/redirect.h"
#include "harness/python/exports.h"

#include <dlfcn.h>

void *checker_function(const char *prefix, const char *name)
{
    static void *library;
    Dl_info own;
    if (!library && dladdr((void *)checker_function, &own))
        library = dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    char symbol[256];
    TEXT_SET(symbol, "%s%s", prefix, name);
    return dlsym(library, symbol);
}

static bool is_open;

void lf_python_redirect_libraries(const void *in_ctypes)
{
    is_open = true;
    redirect_object_at(in_ctypes);
}

bool checker_is_being_opened(void)
{
    return !is_open;
}

// PyTorch loads several such libraries. If one is used, the stand-in for the driver refuses it,
// and a GPU patches its kernels.
void lf_note_hidden_code(const char *path)
{
    (void)path;
}
