// On a GPU, each context that a program creates is the primary one, where lanefuzz has its memory and
// kernels.
#pragma once

#include <cuda.h>

CUcontext gpu_context(void);
// As context_owner. They cannot be told apart, so what is made while any of them lives goes with the last.
unsigned gpu_context_owner(void);
