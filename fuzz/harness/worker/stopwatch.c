#include "harness/worker/stopwatch.h"

#include "base/clock.h"
#include "base/memory.h"

// The processor's clock takes a system call, so it is asked only about a lap that may have been interrupted.
static const double SHORT_LAP_SECONDS = 200e-6;

void stopwatch_wind(struct stopwatch *watch)
{
    watch->processor_seconds = watch->waits_count ? 0 : clock_seconds_of(CLOCK_THREAD_CPUTIME_ID);
}

void stopwatch_begin_lap(struct stopwatch *watch)
{
    watch->lap_start = clock_seconds();
}

double stopwatch_end_lap(struct stopwatch *watch)
{
    const double seconds = clock_seconds() - watch->lap_start, before = watch->processor_seconds;
    watch->processor_seconds += seconds;
    if (watch->waits_count || seconds < SHORT_LAP_SECONDS)
        return seconds;
    stopwatch_wind(watch);
    return MIN(seconds, MAX(watch->processor_seconds - before, SHORT_LAP_SECONDS / 8));
}
