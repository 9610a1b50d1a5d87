#include "harness/api/targets.h"

#include "base/memory.h"
#include "base/text.h"
#include "include/lanefuzz.h"

static ARRAY(struct target) targets;

static int order_by_name(const void *a, const void *b)
{
    return strcmp(((const struct target *)a)->name, ((const struct target *)b)->name);
}

void lf_impl_register(const char *name, void (*function)(void))
{
    ARRAY_PUSH(targets, (struct target){name, function});
    qsort(targets.items, targets.count, sizeof *targets.items, order_by_name);
}

const struct target *targets_list(size_t *count)
{
    *count = targets.count;
    return targets.items;
}

const struct target *targets_choose(const char *name, struct error *error)
{
    const struct target *chosen = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < targets.count; i++)
        if (!name || text_equal(targets.items[i].name, name)) {
            chosen = &targets.items[i];
            matches++;
        }
    if (matches == 1)
        return chosen;
    if (targets.count == 0) {
        error_set(error,
                  "the program holds no target: include <lanefuzz.h> and write LF_TARGET(name) { ... }");
    } else if (name && matches > 1) {
        error_set(error, "%zu targets are named \"%s\": rename all but one", matches, name);
    } else {
        if (name)
            error_set(error, "there is no target \"%s\"; choose with --target among: ", name);
        else
            error_set(error, "the program holds %zu targets; choose with --target among: ", targets.count);
        for (size_t i = 0; i < targets.count; i++)
            TEXT_APPEND(error->message, "%s%s", i ? ", " : "", targets.items[i].name);
    }
    return NULL;
}
