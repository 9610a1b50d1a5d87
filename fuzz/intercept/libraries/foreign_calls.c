#include "intercept/libraries/foreign_calls.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdatomic.h>

static struct {
    const char *const prefix;
    atomic_bool has_had_call;
} libraries[] = {{.prefix = "cufft"}, {.prefix = "cusparse"}};

void foreign_calls_note(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (text_starts_with(name, libraries[i].prefix) && !strstr(name, "Get"))
            libraries[i].has_had_call = true;
}

bool foreign_calls_may_have_changed(const char *prefix)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (text_equal(prefix, libraries[i].prefix))
            return libraries[i].has_had_call;
    return false;
}
