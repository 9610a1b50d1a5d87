// How a worker's death tells whose fault it was.
#pragma once

#include <signal.h>
#include <stdbool.h>

enum {
    EXIT_OWN_FAULT = 2,               // lanefuzz could not go on, nor say why in a verdict
    EXIT_SIGNALED_FROM_OUTSIDE = 128, // plus a signal that would have passed for a crash
};

// Whether a program brings this signal upon itself. Death by any other comes from outside.
static inline bool signal_is_crash(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGTRAP || number == SIGABRT;
}
