#include "campaign/stats.h"

#include "base/clock.h"

void stats_begin(struct stats *stats, struct shared_memory *shared)
{
    const struct progress *progress = &stats->progress;
    stats->shared = shared;
    stats->earlier = progress->tally;
    stats->earlier_seconds = progress->seconds;
    for (size_t i = 0; i < progress->reached.count; i++)
        shared->reached[progress->reached.items[i] % SHARED_EDGES] = true;
}

double stats_seconds(const struct stats *stats)
{
    const double start = stats->shared->start_time, now = stats->end_time ? stats->end_time : clock_seconds();
    return start ? MAX(now - start, 0) : 0;
}

static void update_suppressed(struct stats *stats)
{
    const struct suppressions *suppressions = suppressions_in_force();
    for (size_t i = 0; suppressions && i < suppressions->list.count; i++) {
        const uint64_t more = stats->shared->suppressed[i] - stats->suppressed.counts[i];
        if (!more)
            continue;
        suppressed_count(&stats->suppressed, i, more);
        progress_count_suppressed(&stats->progress, suppressions->list.items[i].text, more);
    }
}

void stats_update(struct stats *stats, size_t queue_count)
{
    const struct shared_memory *shared = stats->shared;
    struct progress *progress = &stats->progress;
    stats->own.runs = shared_memory_total(shared, COUNTER_RUNS);
    stats->own.gpu_runs = shared_memory_total(shared, COUNTER_GPU_RUNS);
    stats->own.executor_runs = shared_memory_total(shared, COUNTER_EXECUTOR_RUNS);
    stats->own.race_checked =
        shared_memory_total(shared, COUNTER_FULLY_CHECKED_RUNS) + stats->verifier_race_checked;
    stats->own.discarded = shared_memory_total(shared, COUNTER_DISCARDED);
    stats->own.slow = shared_memory_total(shared, COUNTER_SLOW) + stats->verifier_slow;
    stats->own.unsupported = shared_memory_total(shared, COUNTER_UNSUPPORTED);
    progress->tally = stats->earlier;
    tally_add(&progress->tally, &stats->own);
    progress->tally.queued = queue_count; // which has the earlier ones already
    progress->seconds = stats->earlier_seconds + stats_seconds(stats);
    progress->edge_count = shared->edge_count ? shared->edge_count : progress->edge_count;
    progress->reached.count = shared->edge_end ? 0 : progress->reached.count;
    for (uint32_t edge = 0; edge < MIN(shared->edge_end, SHARED_EDGES); edge++)
        if (shared->reached[edge])
            ARRAY_PUSH(progress->reached, edge);
    update_suppressed(stats);
    progress_mark(progress);
}

struct sighting stats_sighting(const struct stats *stats)
{
    return (struct sighting){.hits = 1,
                             .found_after_runs =
                                 stats->earlier.runs + shared_memory_total(stats->shared, COUNTER_RUNS),
                             .found_after_seconds = stats->earlier_seconds + stats_seconds(stats)};
}
