#include "search/runners.h"

static const double MEMORY_SECONDS = 4;
static const double LEAST_SECONDS = 0.1; // of the GPU's, so that one long wait does not make it busy
// The stand-in's seconds for each of the GPU's: if it is the faster, and else to see whether that changes.
static const double FASTER_RATIO = 2, SLOWER_RATIO = 0.05;

void runners_learn(struct runners *runners, const struct batch *batch)
{
    runners->seconds[batch->runner] += batch->seconds;
    runners->queued_seconds += batch->queued_seconds;
    for (const struct trial *trial = batch->trials; trial < batch->trials + batch->done; trial++)
        runners->runs[batch->runner] +=
            trial->has_launched && (trial->outcome == OUTCOME_PASS || trial->outcome == OUTCOME_FINDING);
    if (runners->seconds[RUNNER_WORKER] < MEMORY_SECONDS)
        return;
    runners->queued_seconds /= 2;
    for (enum runner runner = 0; runner < RUNNER_COUNT; runner++) {
        runners->seconds[runner] /= 2;
        runners->runs[runner] /= 2;
    }
}

enum runner runners_choose(const struct runners *runners)
{
    const double gpu = runners->seconds[RUNNER_WORKER], stand_in = runners->seconds[RUNNER_STAND_IN];
    const bool is_busy = gpu > LEAST_SECONDS && runners->queued_seconds > gpu / 2;
    const bool is_faster = runners->runs[RUNNER_STAND_IN] * gpu > runners->runs[RUNNER_WORKER] * stand_in;
    return is_busy && stand_in < (is_faster ? FASTER_RATIO : SLOWER_RATIO) * gpu ? RUNNER_STAND_IN
                                                                                 : RUNNER_WORKER;
}
