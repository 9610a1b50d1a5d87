// The thread that notices when the target's host code does not end, be it looping or blocked.
//
// It counts the time in which the target computes or all its threads sleep. Time spent waiting for a core is
// left out, so a loaded machine makes no hang. So is time in CUDA calls, except in a loop of launches.
#pragma once

#include "base/error.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum lateness {
    ON_TIME,
    PAST_QUICK_DEADLINE, // stop the target if that leaves the process fit to run it again
    PAST_DEADLINE,       // stop it in any case
};

// What a run is allowed.
struct allowance {
    uint64_t budget; // which the deadlines depend on
    bool is_quick;
    size_t (*measure_work)(
        void); // the time starts again as long as this grows; called on the watchdog's thread
};

// `stop_target` is called on the watchdog's thread, again and again while a run is late.
bool watchdog_start(void (*stop_target)(void), struct error *error);

// For a job of a campaign, before its first run. The watchdog keeps `is_idle` up to date. If a hang is known
// already, another is not waited for beyond the quick deadline.
void watchdog_join_campaign(atomic_bool *is_idle, bool hang_is_known);

void watchdog_begin_run(const struct allowance *allowance);
void watchdog_end_run(void);

// For host code that may take long and is no launcher, such as a compiler. Pauses nest.
void watchdog_pause(bool is_paused);

// These are safe in a signal handler.
void watchdog_note_launch(void);
enum lateness watchdog_lateness(void);
// Starts the time again, as it turns out to have gone to CUDA.
void watchdog_excuse(void);
