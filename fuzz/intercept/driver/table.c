#include "intercept/driver/table.h"

#include "base/text.h"
#include "intercept/driver/call.h"

// A program that links none of the calls has no table.
__attribute__((weak, visibility("hidden"))) extern const struct driver_call __start_lanefuzz_driver_calls[],
    __stop_lanefuzz_driver_calls[];

static const struct driver_call *find_row(const char *name, unsigned unwanted)
{
    const size_t length = strcspn(name, "_");
    const char *suffix = name + length;
    unsigned version = V1;
    if (text_starts_with(suffix, "_v") && suffix[2] >= '2' && suffix[2] <= '9') {
        version = 1U << (suffix[2] - '0');
        suffix += strlen("_v2");
    }
    const bool is_per_thread = text_equal(suffix, "_ptsz") || text_equal(suffix, "_ptds");
    if (*suffix && !is_per_thread)
        return NULL;
    for (const struct driver_call *call = __start_lanefuzz_driver_calls; call < __stop_lanefuzz_driver_calls;
         call++)
        if (call->length == length && call->versions & version && !(call->versions & unwanted) &&
            call->is_per_thread == is_per_thread && memcmp(call->name, name, length) == 0)
            return call;
    return NULL;
}

void *driver_find_function(const char *name)
{
    const struct driver_call *row = find_row(name, intercept_has_gpu() ? ONLY_ON_EXECUTOR : ONLY_ON_GPU);
    return row ? row->function : NULL;
}

bool driver_call_is_harmless(const char *name)
{
    const struct driver_call *row = find_row(name, ONLY_ON_GPU);
    return row && row->versions & ONLY_ON_EXECUTOR;
}
