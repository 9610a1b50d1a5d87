// FFTW in place of cuFFT on the executor, so that the kernels around a transform can be fuzzed without a GPU.
#pragma once

#include "device/library_call.h"

// The operands of a transform. A C2R transform has its input a second time, to be overwritten.
enum { FFT_INPUT, FFT_SPOILED_INPUT, FFT_OUTPUT, FFT_WORK_AREA };
// Its options, of which the last is the first of three.
enum { FFT_RANK, FFT_DIRECTION, FFT_SIZES };

library_compute fft_compute;
