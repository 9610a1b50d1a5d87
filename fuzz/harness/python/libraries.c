// What harness/preload/redirect.c needs, to send the CUDA calls of Python's modules to this very library.
#include "base/text.h"
#include "device/state.h"
#include "harness/checker/exports.h"
#include "harness/preload/loader.h"
#include "intercept/intercept.h"

#include <cuda_runtime_api.h>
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

bool checker_is_being_opened(void)
{
    return !intercept_has_device();
}

// PyTorch loads several such libraries. If one is used, the stand-in for the driver refuses it.
void lf_note_hidden_code(const char *path)
{
    (void)path;
}

// The structures of the runtime differ between major versions.
void lf_note_runtime(const char *path, void *get_version)
{
    int version = CUDART_VERSION;
    if (get_version)
        ((__typeof__(cudaRuntimeGetVersion) *)get_version)(&version);
    struct device *device = intercept_device();
    if (version / 1000 != CUDART_VERSION / 1000)
        LOCKED(
            device,
            report_stop(&device->report, STOP_FAILED,
                        "%s uses CUDA %d, but lanefuzz was built for CUDA %d; install both for one version",
                        path, version / 1000, CUDART_VERSION / 1000));
}
