#include "harness/api/current.h"

#include "harness/sandbox/sandbox.h"
#include "intercept/intercept.h"

#include <fenv.h>
#include <stdarg.h>

struct current_run current;

void current_require_running(void)
{
    if (!sandbox_is_calling())
        error_exit("an lf_ function was called outside LF_TARGET; move the call into the target");
}

void current_stop(enum outcome outcome, const char *format, ...)
{
    current_require_running();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current.verdict->error.message, sizeof current.verdict->error.message, format, arguments);
    va_end(arguments);
    current.verdict->outcome = outcome;
    sandbox_leave();
}

void current_check_name(const char *name, const char *suffix)
{
    current_require_running();
    if (!name || !*name)
        current_stop(OUTCOME_ERROR, "a value or a buffer has no name; give it one");
    if (strlen(name) + strlen(suffix) >= VALUE_NAME_SIZE)
        current_stop(OUTCOME_ERROR, "the name \"%s%s\" is longer than %d bytes; shorten it", name, suffix,
                     VALUE_NAME_SIZE - 1);
}

void current_leave_if_stopped(void)
{
    const struct device_report *report = device_report(intercept_device());
    sandbox_checkpoint(report->must_stop || (current.is_large && report->finding.kind != KIND_NONE));
}

void current_watch_host_rounding(void)
{
    if (current.plan.perturbation.kind == PERTURB_NOTHING || current.uploads != current.plan.uploads)
        return;
    fesetround(perturbation_host_mode(&current.plan.perturbation));
    feclearexcept(FE_INEXACT);
}
