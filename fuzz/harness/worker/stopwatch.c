#include "harness/worker/stopwatch.h"

#include "base/clock.h"
#include "base/memory.h"
#include "harness/api/current.h"
#include "harness/program/target.h"
#include "intercept/intercept.h"

// The processor's clock takes a system call, so it is asked only about a lap that may have been interrupted.
static const double SHORT_LAP_SECONDS = 200e-6;
// An idle GPU answers within some 10 microseconds. Processes that share one take turns of up to 2 ms.
static const double BUSY_ROUND_TRIP_SECONDS = 100e-6;
static const double SECONDS_BETWEEN_ROUND_TRIPS = 0.01;
static const double ROUND_TRIP_SPREAD = 4; // of a long wait in line over a typical one

// A GPU does not tell a long kernel from a long line. A wait for next to no work shows the line alone.
static void time_round_trip(struct stopwatch *watch)
{
    const double start = clock_seconds();
    if (start < watch->next_round_trip)
        return;
    device_synchronize(intercept_device());
    const double seconds = clock_seconds() - start;
    watch->round_trip_seconds += (seconds - watch->round_trip_seconds) / 4;
    watch->next_round_trip = start + MAX(SECONDS_BETWEEN_ROUND_TRIPS, 16 * seconds);
}

void stopwatch_wind(struct stopwatch *watch)
{
    watch->queued_seconds = 0;
    if (watch->is_on_gpu)
        time_round_trip(watch);
    else
        watch->processor_seconds = clock_seconds_of(CLOCK_THREAD_CPUTIME_ID);
}

double stopwatch_compile_seconds(void)
{
    return current.compile_seconds + device_report(intercept_device())->loading_seconds;
}

void stopwatch_begin_lap(struct stopwatch *watch)
{
    watch->waits = device_report(intercept_device())->waits;
    watch->compile_seconds = stopwatch_compile_seconds();
    watch->lap_start = clock_seconds();
}

static double seconds_in_line(const struct stopwatch *watch)
{
    const struct device_waits waits = device_report(intercept_device())->waits;
    if (watch->round_trip_seconds < BUSY_ROUND_TRIP_SECONDS)
        return 0;
    return MIN(waits.seconds - watch->waits.seconds,
               (double)(waits.count - watch->waits.count) * ROUND_TRIP_SPREAD * watch->round_trip_seconds);
}

static double end_lap_on_gpu(struct stopwatch *watch, double seconds)
{
    // The waits of several threads may overlap.
    const double queued = MIN(seconds_in_line(watch), MAX(seconds - SHORT_LAP_SECONDS / 8, 0));
    watch->queued_seconds += queued;
    return seconds - queued;
}

double stopwatch_end_lap(struct stopwatch *watch)
{
    const double seconds = clock_seconds() - watch->lap_start, before = watch->processor_seconds;
    if (program_target_is_present()) // another process has done the work
        return seconds;
    const double compiling = stopwatch_compile_seconds() - watch->compile_seconds;
    if (watch->is_on_gpu)
        return end_lap_on_gpu(watch, compiling ? MAX(seconds - compiling, SHORT_LAP_SECONDS) : seconds);
    watch->processor_seconds += seconds;
    if (seconds < SHORT_LAP_SECONDS)
        return seconds;
    stopwatch_wind(watch);
    return MIN(seconds, MAX(watch->processor_seconds - before - compiling, SHORT_LAP_SECONDS / 8));
}
