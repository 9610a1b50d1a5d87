#include "device/report.h"

#include "base/text.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static struct device_settings settings;
static struct device_report report;
static volatile sig_atomic_t busy;

// The report is kilobytes long and this runs for every input, so only what says "empty" is cleared.
void report_begin(const struct device_settings *run)
{
    settings = *run;
    busy = 0;
    report.finding.kind = KIND_NONE;
    report.unsupported = false;
    report.out_of_budget = report.may_deadlock = report.too_large = report.failed = report.must_stop = false;
    report.warning_count = 0;
    report.launch_count = 0;
    report.last_kernel = NULL;
}

const struct device_report *device_report(__attribute__((unused)) struct device *device)
{
    return &report;
}

const struct device_settings *run_settings(void)
{
    return &settings;
}

uint8_t run_poison(void)
{
    return poison_byte(settings.conditions.poison);
}

bool run_is_decided(void)
{
    return report.finding.kind != KIND_NONE || report.failed || report.too_large;
}

void run_add_busy(int change)
{
    busy += change;
}

bool device_is_busy(void)
{
    return busy > 0;
}

void report_finding(const struct finding *finding)
{
    if (!run_is_decided())
        report.finding = *finding;
}

void report_finding_of_call(const struct finding *finding)
{
    if (run_is_decided())
        return;
    struct place caller = finding->place;
    if (!caller.line)
        settings.locate_caller(&caller);
    report_finding(finding);
    TEXT_SET(report.finding.place.file, "%s", caller.file);
    report.finding.place.line = caller.line;
}

void report_out_of_budget(const struct finding *finding)
{
    if (!run_is_decided()) {
        report.finding = *finding;
        report.out_of_budget = true;
    }
}

void report_deadlock(const struct finding *finding)
{
    report_finding(finding);
    report.may_deadlock = true;
}

void report_blame(const char *call, const char *note)
{
    TEXT_SET(report.finding.place.function, "%s", call);
    finding_add_note(&report.finding, note);
}

void report_warning(const struct finding *warning)
{
    const uint64_t signature = finding_signature(warning);
    for (size_t i = 0; i < report.warning_count; i++)
        if (finding_signature(&report.warnings[i]) == signature)
            return;
    if (report.warning_count < VERDICT_MAX_WARNINGS)
        report.warnings[report.warning_count++] = *warning;
}

void report_unchecked(const char *function, const char *format, ...)
{
    struct finding warning = {.kind = KIND_UNCHECKED};
    TEXT_SET(warning.place.function, "%s", function);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.headline, sizeof warning.headline, format, arguments);
    va_end(arguments);
    report_warning(&warning);
}

void report_launch(const char *kernel, const struct geometry *geometry)
{
    if (report.launch_count < DEVICE_LAUNCHES_KEPT)
        report.launches[report.launch_count] = *geometry;
    report.launch_count++;
    report.last_kernel = kernel;
}

void report_spent(void)
{
    report.spent = true;
}

// After a finding the launcher works on garbage, so what stops it then is only an effect.
__attribute__((format(printf, 2, 0))) static void give_reason(bool *reason, const char *format,
                                                              va_list arguments)
{
    if (!run_is_decided()) {
        vsnprintf(report.error.message, sizeof report.error.message, format, arguments);
        *reason = true;
    }
}

void report_failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    give_reason(&report.failed, format, arguments);
    va_end(arguments);
    run_abandon();
}

void report_unsupported(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    give_reason(&report.unsupported, format, arguments);
    va_end(arguments);
    run_abandon();
}

void report_too_large(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    give_reason(&report.too_large, format, arguments);
    va_end(arguments);
    run_abandon();
}

void run_abandon(void)
{
    busy = 0;
    report.must_stop = true;
    if (settings.abandon)
        settings.abandon();
    fprintf(stderr, "lanefuzz: %s\n", report.error.message);
    _exit(2);
}
