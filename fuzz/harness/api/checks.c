// What a target says about its own input and results.
#include "base/text.h"
#include "harness/api/current.h"
#include "harness/sandbox/sandbox.h"

#include <stdarg.h>

void lf_impl_discard(const char *condition)
{
    current_stop(OUTCOME_DISCARDED, "lf_assume(%s) does not hold", condition);
}

// Threads that check many elements each should not fight over the flag's cache line.
void lf_impl_pass(void)
{
    if (!current.has_checked)
        current.has_checked = true;
}

void lf_impl_fail(const char *file, int line, const char *format, ...)
{
    current_require_running();
    struct finding *finding = &current.verdict->finding;
    *finding = (struct finding){.kind = KIND_MISMATCH, .place.line = line};
    TEXT_SET(finding->place.function, "%s", current.plan.target->name);
    TEXT_SET(finding->place.file, "%s", file);
    char message[sizeof finding->notes];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    TEXT_SET(finding->headline, "lf_check failed: %.*s", (int)strcspn(message, "\n"), message);
    current.verdict->outcome = OUTCOME_FINDING;
    sandbox_leave();
}

void lf_no_reference(void)
{
    current_require_running();
    current.has_no_reference = true;
}
