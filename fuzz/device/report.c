#include "device/report.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

// The report is kilobytes long and this runs for every input, so only what says "empty" is cleared.
void report_clear(struct device_report *report)
{
    report->finding.kind = KIND_NONE;
    report->out_of_budget = report->may_deadlock = false;
    report->too_large = report->failed = report->unsupported = report->must_stop = false;
    report->warning_count = 0;
    report->launches.count = report->skipped_count = report->patched_launch_count = 0;
    report->launches.last_kernel = NULL;
    if (report->suppressed.end) {
        suppressed_clear(&report->suppressed);
        report->suppressed_signatures.count = 0;
        report->suppressed_read.kind = KIND_NONE;
        report->excused_thread = 0;
    }
}

bool report_is_decided(const struct device_report *report)
{
    return report->finding.kind != KIND_NONE || report->must_stop;
}

// A launcher may loop until a kernel says stop, which a skipped one never does.
bool report_skips_work(struct device_report *report)
{
    enum { MAX_SKIPPED = 10000 };
    if (!report_is_decided(report))
        return false;
    report->must_stop |= ++report->skipped_count > MAX_SKIPPED;
    return true;
}

bool report_suppress(struct device_report *report, const struct finding *finding)
{
    const struct suppression *suppression = suppressions_match(report->suppressions, finding);
    if (!suppression)
        return false;
    const size_t index = (size_t)(suppression - report->suppressions->list.items);
    const uint64_t signature = finding_signature(finding) + index;
    for (size_t i = 0; i < report->suppressed_signatures.count; i++)
        if (report->suppressed_signatures.items[i] == signature)
            return true;
    ARRAY_PUSH(report->suppressed_signatures, signature);
    if (!report->repeats_gpu || kind_needs_full_checks(finding->kind))
        suppressed_count(&report->suppressed, index, 1);
    if (finding->kind == KIND_UNINITIALIZED && report->suppressed_read.kind == KIND_NONE)
        report->suppressed_read = *finding;
    return true;
}

bool report_explains_failure(const struct device_report *report)
{
    return report_is_decided(report) || pthread_equal(report->excused_thread, pthread_self());
}

void report_finding(struct device_report *report, const struct finding *finding)
{
    if (!report_is_decided(report))
        report->finding = *finding;
}

void report_warning(struct device_report *report, const struct finding *warning)
{
    if (report_suppress(report, warning))
        return;
    const uint64_t signature = finding_signature(warning);
    for (size_t i = 0; i < report->warning_count; i++)
        if (finding_signature(&report->warnings[i]) == signature)
            return;
    if (report->warning_count < VERDICT_MAX_WARNINGS)
        report->warnings[report->warning_count++] = *warning;
}

void report_unchecked(struct device_report *report, const char *function, const char *format, ...)
{
    struct finding warning = {.kind = KIND_UNCHECKED};
    TEXT_SET(warning.place.function, "%s", function);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.headline, sizeof warning.headline, format, arguments);
    va_end(arguments);
    report_warning(report, &warning);
}

void report_stand_in(struct device_report *report, const char *library, const char *stand_in)
{
    report_unchecked(report, library, "%s" STAND_IN_WORDS "%s stands in for it", library, stand_in);
}

void report_launch(struct device_report *report, const char *kernel, const struct geometry *geometry)
{
    if (report->launches.count < DEVICE_LAUNCHES_KEPT)
        report->launches.first[report->launches.count] = *geometry;
    report->launches.count++;
    report->work_count++;
    report->launches.last_kernel = kernel;
}

bool report_stop(struct device_report *report, enum stop_reason reason, const char *format, ...)
{
    // After a finding the launcher works on garbage, so what stops it then is only an effect.
    if (!report_is_decided(report)) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(report->error.message, sizeof report->error.message, format, arguments);
        va_end(arguments);
        report->failed = reason == STOP_FAILED;
        report->unsupported = reason == STOP_UNSUPPORTED;
        report->too_large = reason == STOP_TOO_LARGE;
    }
    report->must_stop = true;
    return false;
}
