#include "harness/sandbox/limits.h"

#include "base/clock.h"
#include "base/host.h"
#include "base/lazy.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/text.h"

#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    MEBIBYTE_BITS = 20,
    BYTES_BETWEEN_CHECKS = 8 << 20,
    SMALL_BYTES = 64 << 20,
    LEAST_SPARE_BYTES = 128 << 20
};

// Of the machine's memory: what all parts may use, and what must stay spare.
static const double USABLE_SHARE = 0.8, SPARE_SHARE = 0.05;

// One in a process, like its memory.
static struct {
    void (*stop)(const char *reason, bool is_for_memory);
    uint64_t first_bytes, machine_bytes;
    const struct limits *_Atomic limits; // NULL between inputs, and while a thread is checking them
    _Atomic double large_since;
    atomic_size_t unchecked_bytes;
} usage;

void limits_start(void (*stop)(const char *reason, bool is_for_memory))
{
    usage.stop = stop;
    usage.first_bytes = machine_private_bytes();
    usage.machine_bytes = machine_memory("").total_bytes;
    lazy_enable(limits_note_growth);
}

void limits_begin_input(const struct limits *limits)
{
    atomic_store_explicit(&usage.large_since, 0, memory_order_relaxed);
    atomic_store_explicit(&usage.limits, limits, memory_order_release);
}

// A check that is under way may yet give the input's last verdict, and then this must not give another.
void limits_end_input(void)
{
    while (!atomic_exchange(&usage.limits, NULL))
        sched_yield();
}

void limits_note_large(void)
{
    const uint32_t targets_rounding = host_begin_rounding(FE_TONEAREST);
    if (!usage.large_since)
        usage.large_since = clock_seconds();
    host_end_rounding(targets_rounding);
}

static double seconds_left(const struct limits *limits)
{
    return limits && limits->large_milliseconds && usage.large_since
               ? usage.large_since + limits->large_milliseconds / 1e3 - clock_seconds()
               : INFINITY;
}

double limits_seconds_left(void)
{
    return seconds_left(usage.limits);
}

static void check_memory(const struct limits *limits)
{
    const uint64_t held = machine_private_bytes() + lazy_resident_bytes(),
                   used = held - MIN(held, usage.first_bytes);
    const uint64_t usable = (uint64_t)(USABLE_SHARE * (double)usage.machine_bytes);
    const bool is_given = limits->memory_bytes && limits->memory_bytes < usable;
    const uint64_t most = (is_given ? limits->memory_bytes : usable) / MAX(limits->parts, 1);
    char reason[160];
    if (used > most) {
        TEXT_SET(reason, "the run needs more than its %" PRIu64 " MiB of %s", most >> MEBIBYTE_BITS,
                 is_given ? "the memory that --memory allows" : "the machine's memory");
        usage.stop(reason, true);
    }
    if (used > SMALL_BYTES && (double)machine_memory("").spare_bytes <
                                  fmax(SPARE_SHARE * (double)usage.machine_bytes, LEAST_SPARE_BYTES)) {
        TEXT_SET(reason, "the machine's memory ran low when the run had %" PRIu64 " MiB of it",
                 used >> MEBIBYTE_BITS);
        usage.stop(reason, true);
    }
}

void limits_check(void)
{
    const struct limits *limits = atomic_exchange(&usage.limits, NULL);
    if (!limits)
        return;
    // The thread's inexact flag is to tell whether the target itself has rounded.
    const uint32_t targets_rounding = host_begin_rounding(FE_TONEAREST);
    check_memory(limits);
    if (seconds_left(limits) < 0)
        usage.stop("the input is too large for the time that the search has had so far", false);
    host_end_rounding(targets_rounding);
    usage.limits = limits;
}

void limits_note_growth(size_t bytes)
{
    // The buffers of small runs use the same memory again and again.
    if (bytes < BYTES_BETWEEN_CHECKS / 512 ||
        atomic_fetch_add(&usage.unchecked_bytes, bytes) + bytes < BYTES_BETWEEN_CHECKS)
        return;
    usage.unchecked_bytes = 0;
    limits_check();
}
