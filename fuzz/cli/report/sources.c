// The kernels' source, line by line.
#include "cli/report/page.h"

#include "base/quote.h"
#include "base/text.h"
#include "cli/finding_text.h"

#include <stdlib.h>

enum { CONTEXT_LINES = 4 };

static bool is_at(const struct place *place, const struct source_line *line)
{
    return place->line == line->line && text_equal(basename(place->file), basename(line->file));
}

static const char *class_of(const struct summary *summary, const struct source_line *line)
{
    for (size_t i = 0; i < summary->findings.count; i++) {
        const struct stored_finding *stored = &summary->findings.items[i];
        const struct finding *finding = &stored->file->finding;
        if (stored->standing != STANDING_FIXED &&
            (is_at(&finding->place, line) || is_at(&finding->other, line)))
            return "fault";
    }
    return line->reached ? "reached" : "missed";
}

// Only the lines near device code, with a mark for each stretch that is left out.
static void write_listing(FILE *page, const struct summary *summary, const char *text,
                          const struct source_line *lines, size_t count)
{
    fputs("<pre class=source>", page);
    size_t next = 0;
    bool skipping = false;
    for (uint32_t number = 1; *text; number++) {
        const bool has_code = next < count && lines[next].line == number;
        const bool shown = (next < count && lines[next].line <= number + CONTEXT_LINES) ||
                           (next > 0 && number <= lines[next - 1].line + CONTEXT_LINES);
        if (shown) {
            fprintf(page, "<span class='%s'><i>%u</i>", has_code ? class_of(summary, &lines[next]) : "",
                    number);
            print_markup(page, "%.*s", (int)strcspn(text, "\r\n"), text);
            fputs("</span>", page);
        } else if (!skipping) {
            fputs("<span><i>&#8942;</i></span>", page);
        }
        skipping = !shown;
        next += has_code;
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    fputs("</pre>\n", page);
}

static void write_file(FILE *page, const struct summary *summary, const struct source_line *lines,
                       size_t count)
{
    size_t missed = 0;
    for (size_t i = 0; i < count; i++)
        missed += !lines[i].reached;
    fputs("<details open><summary>", page);
    print_markup(page, "%s: %zu of %zu line%s never reached", lines->file, missed, count, text_plural(count));
    fputs("</summary>\n", page);
    char *text = source_read(lines->file);
    if (text) {
        write_listing(page, summary, text, lines, count);
    } else {
        fputs("<p>The file cannot be read.", page);
        for (size_t i = 0, listed = 0; i < count; i++)
            if (!lines[i].reached)
                fprintf(page, "%s%u", listed++ ? ", " : " Never reached: ", lines[i].line);
        fputs("</p>\n", page);
    }
    fputs("</details>\n", page);
    free(text);
}

void page_write_sources(FILE *page, struct summary *summary)
{
    size_t count;
    const struct source_line *lines = summary_lines(summary, &count);
    fputs(count ? "<p class='faint key'><b style='background:var(--line)'></b>reached<b "
                  "class=other></b>never reached"
                  "<b class=fails></b>has a finding. Unmarked lines have no device code of their own.</p>\n"
                : "<p>The campaign knows no source lines of the kernels.</p>\n",
          page);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && text_equal(lines[end].file, lines[first].file))
            end++;
        write_file(page, summary, lines + first, end - first);
    }
}
