// The order among launches and copies, by vector clocks over streams and events.
#include "executor/checkers/state.h"

#include <string.h>

void timelines_reset(struct checkers *checkers)
{
    const size_t bytes = checkers->timeline_count * sizeof(uint32_t);
    for (uint32_t timeline = 0; timeline < checkers->timeline_count; timeline++)
        memset(checkers->clocks[timeline], 0, bytes);
    memset(checkers->latest_ticks, 0, bytes);
    checkers->timeline_count = checkers->tick = 0;
    checkers->launches.count = checkers->finished_launches = checkers->transfers.count = 0;
}

void checkers_wait(struct checkers *checkers, uint32_t waiter, uint32_t signaller)
{
    checkers->timeline_count = MAX(checkers->timeline_count, MAX(waiter, signaller) + 1);
    for (uint32_t i = 0; i < checkers->timeline_count; i++)
        checkers->clocks[waiter][i] = MAX(checkers->clocks[waiter][i], checkers->clocks[signaller][i]);
}

void checkers_record(struct checkers *checkers, uint32_t event, uint32_t stream)
{
    memset(checkers->clocks[event], 0, checkers->timeline_count * sizeof(uint32_t));
    checkers_wait(checkers, event, stream);
}

// The host's own tick grows with each of its accesses, and everything follows those.
bool checkers_has_waited(const struct checkers *checkers, uint32_t waiter, uint32_t signaller)
{
    for (uint32_t i = HOST_TIMELINE + 1; i < checkers->timeline_count; i++)
        if (checkers->clocks[waiter][i] < checkers->clocks[signaller][i])
            return false;
    return true;
}

bool timelines_follow(const struct checkers *checkers, struct work earlier)
{
    return earlier.tick <= checkers->clocks[checkers->timeline][earlier.timeline];
}

static bool is_finished(const struct checkers *checkers, struct work work)
{
    return work.tick <= checkers->clocks[HOST_TIMELINE][work.timeline];
}

// All later work follows what the host has waited for, so a long program need not be searched again and
// again.
void timelines_drop_finished(struct checkers *checkers)
{
    while (checkers->finished_launches < checkers->launches.count &&
           is_finished(checkers, checkers->launches.items[checkers->finished_launches].work))
        checkers->finished_launches++;
    size_t left = 0;
    for (size_t i = 0; i < checkers->transfers.count; i++)
        if (!is_finished(checkers, checkers->transfers.items[i].work))
            checkers->transfers.items[left++] = checkers->transfers.items[i];
    checkers->transfers.count = left;
}

static void find_concurrent_work(struct checkers *checkers)
{
    timelines_drop_finished(checkers);
    size_t first = checkers->finished_launches;
    while (first < checkers->launches.count &&
           timelines_follow(checkers, checkers->launches.items[first].work))
        first++;
    if (first < checkers->launches.count)
        checkers->horizon = checkers->launches.items[first].first_thread;
    for (size_t i = 0; i < checkers->transfers.count; i++)
        if (!timelines_follow(checkers, checkers->transfers.items[i].work))
            ARRAY_PUSH(checkers->concurrent_transfers, checkers->transfers.items[i]);
}

bool checkers_follows(const struct checkers *checkers, uint32_t timeline, uint32_t earlier, uint32_t tick)
{
    return tick <= MAX(checkers->clocks[timeline][earlier], checkers->clocks[HOST_TIMELINE][earlier]);
}

bool checkers_follows_all(struct checkers *checkers, uint32_t timeline)
{
    checkers_wait(checkers, timeline, HOST_TIMELINE);
    return memcmp(checkers->clocks[timeline], checkers->latest_ticks,
                  checkers->timeline_count * sizeof(uint32_t)) == 0;
}

uint32_t checkers_take_tick(struct checkers *checkers, uint32_t timeline)
{
    return checkers->clocks[timeline][timeline] = checkers->latest_ticks[timeline] = ++checkers->tick;
}

struct work timelines_begin_work(struct checkers *checkers, uint32_t timeline)
{
    checkers->timeline = timeline;
    checkers->horizon = checkers->next_thread;
    checkers->concurrent_transfers.count = 0;
    if (checkers->late_tick)
        return (struct work){timeline, checkers->late_tick};
    if (!checkers_follows_all(checkers, timeline))
        find_concurrent_work(checkers);
    return (struct work){timeline, checkers_take_tick(checkers, timeline)};
}

static bool is_unfinished_on(const struct checkers *checkers, const struct past_launch *past,
                             uint32_t timeline)
{
    return past->work.timeline == timeline && !is_finished(checkers, past->work);
}

// A dependent launch overlaps the kernel right before it, and all that this has let it start without waiting
// for.
static uint32_t find_first_overlapped(const struct checkers *checkers, uint32_t timeline)
{
    for (size_t i = checkers->launches.count; i-- > 0;) {
        const struct past_launch *past = &checkers->launches.items[i];
        if (past->work.tick == checkers->latest_ticks[timeline] && is_unfinished_on(checkers, past, timeline))
            return past->triggers_early ? past->first_overlapped : past->first_thread;
        if (past->work.timeline == timeline)
            break;
    }
    return checkers->next_thread;
}

void timelines_begin_launch(struct checkers *checkers, const struct launch *launch)
{
    checkers->first_overlapped =
        launch->is_dependent ? find_first_overlapped(checkers, launch->timeline) : checkers->next_thread;
    const struct work work = timelines_begin_work(checkers, launch->timeline);
    timelines_drop_finished(checkers);
    checkers->horizon = MIN(checkers->horizon, checkers->first_overlapped);
    ARRAY_PUSH(checkers->launches, (struct past_launch){work, checkers->next_thread,
                                                        checkers->first_overlapped, .launch = *launch});
}

bool timelines_overlap(const struct checkers *checkers, const struct past_launch *past)
{
    return past->first_thread >= checkers->first_overlapped && past->first_thread < checkers->first_thread &&
           is_unfinished_on(checkers, past, checkers->timeline);
}

bool timelines_follow_launch(const struct checkers *checkers, const struct past_launch *past)
{
    return timelines_follow(checkers, past->work) && !timelines_overlap(checkers, past);
}

const struct past_launch *launch_of(const struct checkers *checkers, uint32_t thread)
{
    size_t low = 0, high = checkers->launches.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(checkers->launches.items[middle].first_thread <= thread ? &low : &high) = middle;
    }
    return &checkers->launches.items[low];
}
