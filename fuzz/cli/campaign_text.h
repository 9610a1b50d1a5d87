// A campaign's figures as the user reads them.
#pragma once

#include "campaign/progress.h"

struct figure {
    char text[32];
};

// "1,234,567"
struct figure figure_count(uint64_t count);
// "4.2s", "3m 07s", "2h 05m" or "6d 03h"
struct figure figure_time(double seconds);

// "52,000 runs, 1,200 (2.3%) also for races; left out: 30 discarded by the target"
struct checked_text {
    char text[384];
};
struct checked_text checked_text(const struct tally *tally);

// The line that follows a campaign: redrawn in place on a terminal, and else printed ever less often. All
// zero is one that has not been shown.
struct status_line {
    bool is_drawn;
    double first_time, next_time, last_time;
    uint64_t last_runs;
    double runs_per_second;
};

void status_line_update(struct status_line *line, const struct progress *progress, size_t findings,
                        double seconds_left);
// Makes way for other output.
void status_line_clear(struct status_line *line);
