#include "harness/checker/own_code.h"

#include "base/text.h"
#include "intercept/host_lines.h"

#include <dlfcn.h>

static bool is_programs(const void *address)
{
    Dl_info object, own;
    return dladdr(address, &object) && dladdr((void *)is_programs, &own) &&
           object.dli_fbase != own.dli_fbase && !text_ends_with(object.dli_fname, "/preload.so") &&
           !text_starts_with(object.dli_fname, "/lib") && !text_starts_with(object.dli_fname, "/usr/lib");
}

void own_code_locate(const struct call_stack *stack, struct place *place)
{
    host_lines_find(stack, is_programs, place);
}
