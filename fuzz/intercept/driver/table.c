#include "intercept/driver/table.h"

#include "base/text.h"
#include "intercept/driver/call.h"

// A program that links none of the calls has no table.
__attribute__((weak, visibility("hidden"))) extern const struct driver_call __start_lanefuzz_driver_calls[],
    __stop_lanefuzz_driver_calls[];

void *driver_find_function(const char *name)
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
        if (call->versions & version && call->is_per_thread == is_per_thread &&
            strncmp(call->name, name, length) == 0 && !call->name[length])
            return call->function;
    return NULL;
}
