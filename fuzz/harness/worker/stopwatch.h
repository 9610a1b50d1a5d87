// What a run costs, without the time for which other processes had its core or its GPU.
#pragma once

#include "device/report.h"

// All zero but `is_on_gpu` is a fresh one.
struct stopwatch {
    bool is_on_gpu;
    double lap_start;
    double processor_seconds; // of this thread, as last read and with the short laps since

    double compile_seconds;    // as the lap began
    struct device_waits waits; // likewise
    double round_trip_seconds; // of a wait for next to no work, lately
    double next_round_trip;    // on the clock
    double queued_seconds;     // for which the laps since the last winding waited for others' work
};

// Of compiling and loading code so far. That is paid only once, so no lap counts it.
double stopwatch_compile_seconds(void);
// Call it after each pause, and stopwatch_begin_lap before each run.
void stopwatch_wind(struct stopwatch *watch);
void stopwatch_begin_lap(struct stopwatch *watch);
double stopwatch_end_lap(struct stopwatch *watch);
