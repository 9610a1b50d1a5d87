#include "harness/preload/loader.h"

#include "base/error.h"
#include "base/text.h"
#include "harness/checker/exports.h"
#include "intercept/families.h"
#include "intercept/foreign.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

// The loader's lock is held, or the library is open already.
static void *library;
static _Thread_local bool is_opening;

static void open_library(void)
{
    Dl_info own;
    dladdr((void *)open_library, &own);
    char installed[PATH_MAX] = "", path[PATH_MAX];
    if (!realpath(own.dli_fname, installed))
        error_exit("this process has outlived the lanefuzz command that started it");
    TEXT_SET(path, "%.*schecker.so", (int)(basename(installed) - installed), installed);
    is_opening = true;
    library = dlopen(path, RTLD_NOW);
    is_opening = false;
    if (!library)
        error_exit(dlerror());
}

void *checker_function(const char *prefix, const char *name)
{
    if (!library)
        open_library();
    char symbol[256];
    TEXT_SET(symbol, "%s%s", prefix, name);
    return dlsym(library, symbol);
}

bool checker_is_open(void)
{
    return library;
}

bool checker_is_being_opened(void)
{
    return is_opening;
}

// The stand-in for the driver calls it too, as a program may open that by itself.
void *lf_before_foreign_call(const char *name)
{
    return family_own_handles(name) == HANDLES_NONE ? CHECKER(lf_before_foreign_call)(name)
                                                    : CHECKER(lf_require_model)(name);
}
