#include "protocol/deadlines.h"

#include "base/memory.h"
#include "case/verdict.h"

static const struct {
    double least_seconds;
    double seconds_by_budget; // at the default budget, and in proportion at any other
} deadlines[DEADLINE_COUNT] = {
    [DEADLINE_HOST_QUICK] = {.least_seconds = 0.1, .seconds_by_budget = 0.2},
    [DEADLINE_HOST] = {.least_seconds = 1, .seconds_by_budget = 10},
    [DEADLINE_LONG_RUN] = {.least_seconds = 1},
    [DEADLINE_SECOND_OPINION] = {.least_seconds = 2},
    [DEADLINE_SERIAL_RUN] = {.least_seconds = 5},
    [DEADLINE_ROUNDING] = {.least_seconds = 20},
    [DEADLINE_SPOT_CHECK] = {.least_seconds = 0.25},
    [DEADLINE_CHECKS] = {.least_seconds = 30},
    [DEADLINE_UNMODIFIED] = {.least_seconds = 10},
    [DEADLINE_VERDICT] = {.least_seconds = 120, .seconds_by_budget = 120},
    [DEADLINE_NEXT_RUN] = {.least_seconds = 5},
    [DEADLINE_START] = {.least_seconds = 300},
    [DEADLINE_LAST_RUN] = {.least_seconds = 5},
    [DEADLINE_EXIT] = {.least_seconds = 2},
};

double deadline_seconds(enum deadline deadline, uint64_t budget)
{
    const double scale = budget ? (double)budget / DEFAULT_BUDGET : 1;
    return MAX(deadlines[deadline].least_seconds, deadlines[deadline].seconds_by_budget * scale);
}
