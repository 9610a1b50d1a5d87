#include "harness/sandbox/host_place.h"

#include "base/memory.h"
#include "harness/sandbox/code_owner.h"
#include "intercept/host_lines.h"

#include <execinfo.h>

void call_stack_take(struct call_stack *stack, const char *innermost, bool was_interrupted)
{
    stack->depth = 0;
    stack->addresses[stack->depth++] = was_interrupted ? innermost : innermost - 1;
    void *frames[COUNT_OF(stack->addresses)];
    const int count = backtrace(frames, COUNT_OF(frames));
    int i = 0;
    while (i < count && frames[i] != innermost)
        i++;
    while (++i < count)
        stack->addresses[stack->depth++] = (const char *)frames[i] - 1;
}

void host_place_find(const struct call_stack *stack, struct place *place)
{
    host_lines_find(stack, code_may_have_users_line, place);
}
