#include "intercept/cufft/libraries.h"

struct shared_object cufft_object = {
    .file = VERSIONED("libcufft.so", CUFFT_VER_MAJOR),
    .remedy = "install the CUDA toolkit's cuFFT, or add its folder to LD_LIBRARY_PATH"};
struct shared_object fftw_object = {.file = "libfftw3.so.3",
                                    .remedy = "FFTW stands in for cuFFT without a GPU; install libfftw3-dev"};
