#include "harness/checker/leaks.h"

#include "base/text.h"
#include "device/faults.h"
#include "harness/checker/reporter.h"

#include <stdlib.h>

struct leak {
    struct finding warning;
    size_t count, bytes;
};

void leaks_report(struct device *device)
{
    ARRAY(struct leak) leaks = {0};
    const struct allocation *allocation;
    TAILQ_FOREACH (allocation, &device->allocations.live, among_live) {
        // Without stacks this is a run of a search, which the full checks will repeat.
        if (!allocation->made_at || allocation->kind == MEMORY_REGISTERED)
            continue;
        struct leak leak = {.warning.kind = KIND_LEAK};
        TEXT_SET(leak.warning.buffer, "%s", allocation->maker);
        place_at_stack(device, allocation->made_at, &leak.warning.place);
        size_t at = 0;
        while (at < leaks.count && !findings_match(&leaks.items[at].warning, &leak.warning))
            at++;
        if (at == leaks.count)
            ARRAY_PUSH(leaks, leak);
        leaks.items[at].count++;
        leaks.items[at].bytes += allocation->bytes;
    }
    for (size_t i = 0; i < leaks.count; i++) {
        struct leak *leak = &leaks.items[i];
        TEXT_SET(leak->warning.headline, "%zu allocation%s from %s, of %zu bytes in all, %s never freed",
                 leak->count, text_plural(leak->count), leak->warning.buffer, leak->bytes,
                 leak->count == 1 ? "was" : "were");
        if (!report_suppress(&device->report, &leak->warning))
            reporter_warn(&leak->warning);
    }
    free(leaks.items);
}
