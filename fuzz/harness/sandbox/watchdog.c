#include "harness/sandbox/watchdog.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "harness/sandbox/limits.h"
#include "intercept/intercept.h"
#include "protocol/deadlines.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { LAUNCHES_OF_A_LOOP = 32 }; // in one tick

static const double TICK_SECONDS = 0.05;

static struct {
    void (*stop_target)(void);
    atomic_bool *is_idle; // NULL outside a campaign
    bool hang_is_known;
    atomic_uint launches;
    atomic_bool is_excused;
    atomic_int pauses;
    _Atomic enum lateness lateness;

    pthread_mutex_t lock; // of `run`, which cannot end while the watchdog looks at it
    struct watched_run {
        struct allowance allowance;
        bool is_running, was_seen;
        double processor_seconds; // of the process, at the last tick
        size_t work;
        double idle_seconds, measured_at; // since the work last grew
    } run;
} watchdog = {.lock = PTHREAD_MUTEX_INITIALIZER};

// A thread's stat file reads "ID (NAME) STATE ...". Waiting for a core is R, and for the disk D.
static bool is_awake(int threads, const char *id)
{
    char path[32], text[64] = "";
    TEXT_SET(path, "%s/stat", id);
    const int file = openat(threads, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const char *name_end = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    return name_end && (name_end[2] == 'R' || name_end[2] == 'D');
}

// It takes no heap memory, as the target may be stuck inside the allocator.
static bool others_are_asleep(void)
{
    const int threads = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[2048];
    bool asleep = true;
    for (ssize_t size; asleep && (size = getdents64(threads, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; asleep && at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            const long id = strtol(entry->d_name, NULL, 10);
            asleep = id == 0 || id == gettid() || !is_awake(threads, entry->d_name);
            at += entry->d_reclen;
        }
    }
    close(threads);
    return asleep;
}

static double processor_seconds_of_others(void)
{
    return clock_seconds_of(CLOCK_PROCESS_CPUTIME_ID) - clock_seconds_of(CLOCK_THREAD_CPUTIME_ID);
}

static void start_again(struct watched_run *run)
{
    run->idle_seconds = run->measured_at = 0;
    watchdog.lateness = ON_TIME;
}

// Measuring reads every buffer, so it is done at doubling intervals.
static void charge(struct watched_run *run, double seconds)
{
    const double quick = deadline_seconds(DEADLINE_HOST_QUICK, run->allowance.budget);
    const double final = deadline_seconds(DEADLINE_HOST, run->allowance.budget);
    run->idle_seconds += seconds;
    if (watchdog.lateness == PAST_DEADLINE ||
        run->idle_seconds < MIN(MAX(2 * run->measured_at, quick), final))
        return;
    const size_t work = run->allowance.measure_work();
    run->measured_at = run->idle_seconds;
    if (work > run->work) {
        run->work = work;
        start_again(run);
    } else if (run->idle_seconds >= final || (run->allowance.is_quick && watchdog.hang_is_known)) {
        watchdog.lateness = PAST_DEADLINE;
    } else if (run->allowance.is_quick) {
        watchdog.lateness = PAST_QUICK_DEADLINE;
    }
}

// Ticks are counted and not timed, so that a process that was suspended is not late.
static void tick(struct watched_run *run)
{
    const bool is_looping = atomic_exchange(&watchdog.launches, 0) >= LAUNCHES_OF_A_LOOP;
    const double before = run->processor_seconds;
    const bool was_seen = run->was_seen;
    run->processor_seconds = processor_seconds_of_others();
    run->was_seen = true;
    if (atomic_exchange(&watchdog.is_excused, false) || watchdog.pauses)
        start_again(run);
    if (!was_seen || (intercept_is_busy() && !is_looping))
        return;
    const bool asleep = others_are_asleep();
    charge(run, asleep ? TICK_SECONDS : MIN(run->processor_seconds - before, TICK_SECONDS));
    // Stopping takes a signal, which would cut a sleep short.
    if (watchdog.lateness == PAST_DEADLINE || (watchdog.lateness == PAST_QUICK_DEADLINE && !asleep))
        watchdog.stop_target();
}

static void *watch(void *unused)
{
    for (;;) {
        clock_sleep(TICK_SECONDS);
        limits_check();
        pthread_mutex_lock(&watchdog.lock);
        if (watchdog.run.is_running)
            tick(&watchdog.run);
        if (watchdog.is_idle)
            *watchdog.is_idle = watchdog.run.measured_at > 0;
        pthread_mutex_unlock(&watchdog.lock);
    }
    return unused;
}

// The thread starts with all signals blocked, so that it takes none of the target's.
bool watchdog_start(void (*stop_target)(void), struct error *error)
{
    watchdog.stop_target = stop_target;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    const int failure = pthread_create(&thread, NULL, watch, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !failure || error_set(error, "cannot start the watchdog's thread: %s", strerror(failure));
}

void watchdog_join_campaign(atomic_bool *is_idle, bool hang_is_known)
{
    watchdog.is_idle = is_idle;
    watchdog.hang_is_known = hang_is_known;
}

static void replace_run(struct watched_run run)
{
    pthread_mutex_lock(&watchdog.lock);
    watchdog.run = run;
    atomic_store_explicit(&watchdog.lateness, ON_TIME, memory_order_relaxed);
    pthread_mutex_unlock(&watchdog.lock);
}

void watchdog_begin_run(const struct allowance *allowance)
{
    replace_run((struct watched_run){.allowance = *allowance, .is_running = true});
}

void watchdog_end_run(void)
{
    replace_run((struct watched_run){0});
}

void watchdog_note_launch(void)
{
    watchdog.launches++;
}

enum lateness watchdog_lateness(void)
{
    return watchdog.is_excused ? ON_TIME : watchdog.lateness;
}

void watchdog_pause(bool is_paused)
{
    watchdog.pauses += is_paused ? 1 : -1;
    watchdog_excuse();
}

void watchdog_excuse(void)
{
    watchdog.is_excused = true;
}
