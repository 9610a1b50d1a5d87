#include "intercept/cufft/libraries.h"

#include <dlfcn.h>

#define QUOTE(text) #text
#define CUFFT_FILE(major) "libcufft.so." QUOTE(major)

static struct library {
    const char *file, *remedy;
    void *handle;
} cufft = {CUFFT_FILE(CUFFT_VER_MAJOR),
           "install the CUDA toolkit's cuFFT, or add its folder to LD_LIBRARY_PATH", NULL},
  fftw = {"libfftw3.so.3", "FFTW stands in for cuFFT without a GPU; install libfftw3-dev", NULL};

static bool open_library(struct library *library, struct error *error)
{
    if (!library->handle)
        library->handle = dlopen(library->file, RTLD_LAZY);
    return library->handle || error_set(error, "%s; %s", dlerror(), library->remedy);
}

static bool require_library(struct library *library)
{
    struct error error;
    return open_library(library, &error) ||
           report_stop(&intercept_device()->report, STOP_FAILED, "%s", error.message);
}

static cufftResult missing_function(void)
{
    return CUFFT_SETUP_FAILED;
}

void *cufft_function(const char *name)
{
    void *function = require_library(&cufft) ? dlsym(cufft.handle, name) : NULL;
    if (!function)
        report_stop(&intercept_device()->report, STOP_FAILED, "%s lacks %s; install a newer version",
                    cufft.file, name);
    return function ? function : (void *)missing_function;
}

bool cufft_open(struct error *error)
{
    return open_library(&cufft, error);
}

bool fftw_open(void)
{
    return require_library(&fftw);
}

void *fftw_function(const char *name)
{
    return dlsym(fftw.handle, name);
}

void cufft_note_absence(void)
{
    report_unchecked(&intercept_device()->report, FFT_STAND_IN_PLACE,
                     "cuFFT itself was not tested: without a GPU, FFTW stands in for it");
}
