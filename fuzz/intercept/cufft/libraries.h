// cuFFT and FFTW.
#pragma once

#include "device/state.h"
#include "intercept/libraries/shared_object.h"
#include "intercept/process.h"

#include <cufftXt.h>

extern struct shared_object cufft_object, fftw_object;

#define CUFFT(name) ((__typeof__(name) *)shared_object_function(&cufft_object, #name))
#define FFTW(name) ((__typeof__(name) *)shared_object_function(&fftw_object, #name))

// The status of the real call on a GPU, and else `stand_in`.
#define CUFFT_OR(stand_in, name, ...) (intercept_has_gpu() ? CUFFT(name)(__VA_ARGS__) : (stand_in))
