#include "cli/suppressed_text.h"

#include "base/quote.h"
#include "base/text.h"
#include "case/fields.h"
#include "cli/campaign_text.h"

void print_suppressed(FILE *stream, const struct suppressed *suppressed)
{
    const struct suppressions *suppressions = suppressions_in_force();
    size_t unused = 0;
    for (size_t i = 0; suppressions && i < suppressions->list.count; i++) {
        const struct suppression *suppression = &suppressions->list.items[i];
        const uint64_t count = suppressed->counts[i];
        unused += count == 0;
        if (count)
            print_harmless(stream, "suppressed: %s finding%s by %s (%s:%u)\n", figure_count(count).text,
                           text_plural(count), suppression->text, suppressions->path, suppression->line);
    }
    if (unused)
        print_harmless(stream, "suppressed: nothing by %zu line%s of %s\n", unused, text_plural(unused),
                       suppressions->path);
}

void add_suppressed_to_json(json_t *object, const struct suppressed *suppressed)
{
    const struct suppressions *suppressions = suppressions_in_force();
    if (!suppressions)
        return;
    json_t *list = json_array();
    for (size_t i = 0; i < suppressions->list.count; i++)
        json_array_append_new(list, json_pack("{so si sI}", "suppression",
                                              text_to_json(suppressions->list.items[i].text), "line",
                                              (int)suppressions->list.items[i].line, "count",
                                              (json_int_t)suppressed->counts[i]));
    json_object_set_new(object, "suppressed", list);
}
