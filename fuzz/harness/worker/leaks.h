// Notices a process that has piled up memory or open files over its runs, so that it can be replaced in time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// All zero is a fresh one.
struct leak_check {
    uint64_t runs;
    double next_time;
    uint64_t first_bytes, last_bytes; // resident after the first run, and at the last check
    uint64_t code_bytes;              // of the growth, what came with compiling and loading code
    double compile_seconds;           // at the last check
};

// Call it after each run, with the time that compiling and loading have taken so far. It mostly returns at
// once.
bool leaks_are_too_large(struct leak_check *check, double compile_seconds);
