#include "base/clock.h"

#include <math.h>

double clock_seconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_seconds(void)
{
    return clock_seconds_of(CLOCK_MONOTONIC);
}

void clock_sleep(double seconds)
{
    const struct timespec span = {.tv_sec = (time_t)seconds, .tv_nsec = (long)(fmod(seconds, 1) * 1e9)};
    nanosleep(&span, NULL);
}
