// Keeps the sandbox's jumps out of the interpreter's frames.
#pragma once

#include "harness/python/exports.h"
#include "harness/sandbox/sandbox.h"

// Runs the statements, unless the run is over. If they leave the target, they jump only to here.
#define SHIELDED(...)                                              \
    do {                                                           \
        sigjmp_buf way_back;                                       \
        if (!sandbox_is_being_left() && !sigsetjmp(way_back, 0)) { \
            sandbox_set_way_back(&way_back);                       \
            __VA_ARGS__;                                           \
        }                                                          \
        sandbox_set_way_back(NULL);                                \
        lf_python_must_return = sandbox_is_being_left();           \
    } while (0)

// The body of a function that returns the expression's value, or 0.
#define RETURN_SHIELDED(expression)             \
    __typeof__(expression) volatile result = 0; \
    SHIELDED(result = (expression));            \
    return result
