#include "cli/campaign_text.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct figure figure_count(uint64_t count)
{
    struct figure figure = count >= 1000 ? figure_count(count / 1000) : (struct figure){""};
    TEXT_APPEND(figure.text, count >= 1000 ? ",%03" PRIu64 : "%" PRIu64, count % 1000);
    return figure;
}

struct figure figure_time(double seconds)
{
    enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
    const uint64_t whole = (uint64_t)fmin(seconds, 0x1p62);
    struct figure figure;
    if (whole < MINUTE)
        TEXT_SET(figure.text, "%.1fs", seconds);
    else if (whole < HOUR)
        TEXT_SET(figure.text, "%" PRIu64 "m %02" PRIu64 "s", whole / MINUTE, whole % MINUTE);
    else if (whole < DAY)
        TEXT_SET(figure.text, "%" PRIu64 "h %02" PRIu64 "m", whole / HOUR, whole % HOUR / MINUTE);
    else
        TEXT_SET(figure.text, "%" PRIu64 "d %02" PRIu64 "h", whole / DAY, whole % DAY / HOUR);
    return figure;
}

struct checked_text checked_text(const struct tally *tally)
{
    const struct {
        uint64_t count;
        const char *reason;
    } left_out[] = {{tally->discarded, "discarded by the target"},
                    {tally->slow, "too large or slow"},
                    {tally->unsupported, "unsupported on this back end"}};
    struct checked_text result;
    TEXT_SET(result.text, "%s run%s", figure_count(tally->runs).text, text_plural(tally->runs));
    if (tally->gpu_runs && tally->executor_runs)
        TEXT_APPEND(result.text, " (%s on a GPU, %s on the executor)", figure_count(tally->gpu_runs).text,
                    figure_count(tally->executor_runs).text);
    TEXT_APPEND(result.text, ", %s (%.3g%%) also for races",
                figure_count(MIN(tally->race_checked, tally->runs)).text, 100 * tally_race_share(tally));
    size_t listed = 0;
    for (size_t i = 0; i < COUNT_OF(left_out); i++)
        if (left_out[i].count)
            TEXT_APPEND(result.text, "%s %s %s",
                        listed++ ? "," : "; left out:", figure_count(left_out[i].count).text,
                        left_out[i].reason);
    if (!listed)
        TEXT_APPEND(result.text, "; no input was left out");
    return result;
}

// 0 if a line cannot be redrawn.
static int terminal_columns(void)
{
    const char *terminal = getenv("TERM");
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (terminal && text_equal(terminal, "dumb")))
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

static void measure_rate(struct status_line *line, uint64_t runs, double now)
{
    const double latest = (double)(runs - line->last_runs) / (now - line->last_time);
    const double weight = line->runs_per_second > 0 ? fmin(now - line->last_time, 1) : 1;
    line->runs_per_second += (latest - line->runs_per_second) * weight;
    line->last_runs = runs;
    line->last_time = now;
}

void status_line_update(struct status_line *line, const struct progress *progress, size_t findings,
                        double seconds_left)
{
    const double now = clock_seconds();
    if (now < line->next_time)
        return;
    const int columns = terminal_columns();
    if (!line->first_time) {
        *line = (struct status_line){.first_time = now, .last_time = now, .last_runs = progress->tally.runs};
        line->next_time = now + (columns ? 0.2 : 1);
        return;
    }
    line->next_time = now + (columns ? 0.2 : fmin(fmax((now - line->first_time) / 2, 2), 600));
    measure_rate(line, progress->tally.runs, now);

    char text[256];
    TEXT_SET(text, "%s %s | %s runs/s | %zu/%" PRIu64 " edges | %zu finding%s | %s runs",
             figure_time(isinf(seconds_left) ? now - line->first_time : seconds_left).text,
             isinf(seconds_left) ? "so far" : "left", figure_count((uint64_t)line->runs_per_second).text,
             progress->reached.count, progress->edge_count, findings, text_plural(findings),
             figure_count(progress->tally.runs).text);
    if (progress->tally.discarded > progress->tally.runs)
        TEXT_APPEND(text, ", %s discarded", figure_count(progress->tally.discarded).text);
    if (columns)
        fprintf(stderr, "\r%.*s\x1b[K", columns - 1, text);
    else
        fprintf(stderr, "%s\n", text);
    line->is_drawn = columns;
}

void status_line_clear(struct status_line *line)
{
    if (line->is_drawn)
        fputs("\r\x1b[K", stderr);
    line->is_drawn = false;
}
