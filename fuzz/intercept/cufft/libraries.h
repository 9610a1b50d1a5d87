// cuFFT and FFTW, opened on first use: a target that makes no plan pays for neither. The device is locked.
#pragma once

#include "device/state.h"
#include "intercept/process.h"

#include <cufftXt.h>

// cuFFT's function by its name. If it cannot be had, the run stops, and this is one that only fails.
#define CUFFT(name) ((__typeof__(name) *)cufft_function(#name))
void *cufft_function(const char *name);
bool cufft_open(struct error *error);

// False once it has stopped the run. Only after that may FFTW be used.
bool fftw_open(void);
#define FFTW(name) ((__typeof__(name) *)fftw_function(#name))
void *fftw_function(const char *name);

// Warns that the run went without the real library.
void cufft_note_absence(void);

static inline bool cufft_is_real(void)
{
    return device_backend(intercept_device()) != BACKEND_CPU;
}

// The status of the real call on a GPU, and else `stand_in`.
#define CUFFT_OR(stand_in, name, ...) (cufft_is_real() ? CUFFT(name)(__VA_ARGS__) : (stand_in))
