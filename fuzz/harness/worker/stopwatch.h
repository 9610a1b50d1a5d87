// What a run costs, without the time for which other processes had its core.
#pragma once

#include <stdbool.h>

// All zero but `waits_count` is a fresh one.
struct stopwatch {
    bool waits_count; // as they must where the work is a GPU's
    double lap_start;
    double processor_seconds; // of this thread, as last read and with the short laps since
};

// Call it after each pause, and stopwatch_begin_lap before each run.
void stopwatch_wind(struct stopwatch *watch);
void stopwatch_begin_lap(struct stopwatch *watch);
double stopwatch_end_lap(struct stopwatch *watch);
