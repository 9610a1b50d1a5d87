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
    checkers->launches.count = checkers->transfers.count = 0;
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

static void find_concurrent_work(struct checkers *checkers)
{
    for (size_t i = checkers->launches.count; i-- > 0;)
        if (!timelines_follow(checkers, checkers->launches.items[i].work))
            checkers->horizon = checkers->launches.items[i].first_thread;
    for (size_t i = 0; i < checkers->transfers.count; i++)
        if (!timelines_follow(checkers, checkers->transfers.items[i].work))
            ARRAY_PUSH(checkers->concurrent_transfers, checkers->transfers.items[i]);
}

struct work timelines_begin_work(struct checkers *checkers, uint32_t timeline)
{
    checkers_wait(checkers, timeline, HOST_TIMELINE);
    checkers->timeline = timeline;
    checkers->horizon = checkers->next_thread;
    checkers->concurrent_transfers.count = 0;
    if (memcmp(checkers->clocks[timeline], checkers->latest_ticks,
               checkers->timeline_count * sizeof(uint32_t)) != 0)
        find_concurrent_work(checkers);
    checkers->clocks[timeline][timeline] = checkers->latest_ticks[timeline] = ++checkers->tick;
    return (struct work){timeline, checkers->tick};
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
