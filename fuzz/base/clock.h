#pragma once

#include <time.h>

// Seconds from an arbitrary start, the same in every process. It never runs backwards.
double clock_seconds(void);
double clock_seconds_of(clockid_t clock);
void clock_sleep(double seconds);
