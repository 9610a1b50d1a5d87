// Opens lib/lanefuzz/checker.so in a process that turns out to use CUDA. Shells and build tools are spared
// it.
#pragma once

#include <stdbool.h>

// NULL if neither it nor the CUDA runtime that it is linked with has such a function.
void *checker_function(const char *prefix, const char *name);
bool checker_is_open(void);
// Whether this thread is opening it, so that what is being loaded is lanefuzz's own.
bool checker_is_being_opened(void);

#define CHECKER(name) ((__typeof__(name) *)checker_function("", #name))
