#include "cli/run_result.h"

#include "base/text.h"
#include "case/fields.h"
#include "cli/campaign_text.h"
#include "cli/finding_text.h"
#include "cli/replay/formats.h"
#include "cli/suppressed_text.h"

#include <inttypes.h>
#include <stdlib.h>

static bool holds(const struct finding *findings, size_t count, const struct finding *finding)
{
    for (size_t i = 0; i < count; i++)
        if (findings_match(&findings[i], finding))
            return true;
    return false;
}

static void add_warning(struct run_result *result, const struct finding *warning)
{
    if (!holds(result->warnings.items, result->warnings.count, warning))
        ARRAY_PUSH(result->warnings, *warning);
}

// A GPU's last kernels are seen only at a later call or at the exit, and leaks only there.
static void warn_of_early_end(struct run_result *result, const char *name)
{
    struct finding warning = {.kind = KIND_UNCHECKED};
    TEXT_SET(warning.headline, "%s did not exit in the ordinary way, so its last work may be unchecked",
             name);
    add_warning(result, &warning);
}

static void take_report(void *context, const struct process_report *report)
{
    struct run_result *result = context;
    struct verdict last = report->verdict, *verdict = &last;
    verdict_suppress(verdict, suppressions_in_force(), report->greeting.platform.backend);
    suppressed_add(&result->suppressed, &verdict->suppressed);
    for (size_t i = 0; i < report->warnings.count; i++)
        add_warning(result, &report->warnings.items[i]);
    if (report->greeting.ready) {
        result->process_count++;
        result->launch_count += verdict->launch_count;
        result->patched_launch_count += verdict->patched_launch_count;
        result->repeated_launch_count += verdict->repeated_launch_count;
        result->partly_repeated_launch_count += verdict->partly_repeated_launch_count;
        result->platform = report->greeting.platform;
        if (!verdict->worker_spent)
            warn_of_early_end(result, report->greeting.target);
    }
    if (verdict->outcome == OUTCOME_FINDING &&
        !holds(result->findings.items, result->findings.count, &verdict->finding)) {
        struct finding finding = verdict->finding;
        if (!text_equal(report->greeting.target, result->program)) {
            finding_add_note(&finding, "in the child process ");
            TEXT_APPEND(finding.notes, "%s", report->greeting.target);
        }
        ARRAY_PUSH(result->findings, finding);
    } else if (!verdict_is_checked(verdict) && !*result->error.message) {
        error_set(&result->error, "%s: %s", report->greeting.target, verdict->error.message);
    }
}

void run_result_gather(struct run_result *result, const char *folder, const char *program)
{
    result->program = basename(program);
    program_take_reports(folder, take_report, result);
    if (result->process_count == 0 && !*result->error.message)
        error_set(
            &result->error,
            "%s made no CUDA call that lanefuzz could see, so nothing was checked; its exit code was %d",
            program, result->exit_code);
}

static void print_checks_on_gpu(const struct run_result *result)
{
    const uint64_t partly = result->partly_repeated_launch_count,
                   repeated = result->repeated_launch_count + partly;
    char part[64] = "";
    if (partly)
        TEXT_SET(part, " (%s only in part)", figure_count(partly).text);
    if (result->patched_launch_count)
        command_note("kernels without PTX were checked for the bounds of global memory, in %s launch%s",
                     figure_count(result->patched_launch_count).text,
                     result->patched_launch_count == 1 ? "" : "es");
    command_note(
        "races and uninitialized reads were checked in the first launch of %s kernel%s%s; --backend cpu "
        "checks all launches, and the order of streams",
        figure_count(repeated).text, text_plural(repeated), part);
}

static void print_summary(const struct run_result *result)
{
    char processes[64] = "";
    if (result->process_count > 1)
        TEXT_SET(processes, " of %zu processes", result->process_count);
    const bool is_on_executor = result->platform.backend == BACKEND_CPU;
    command_note("%zu finding%s and %zu warning%s in %s launch%s%s on %s%s", result->findings.count,
                 text_plural(result->findings.count), result->warnings.count,
                 text_plural(result->warnings.count), figure_count(result->launch_count).text,
                 result->launch_count == 1 ? "" : "es", processes, result->platform.device,
                 is_on_executor ? "; the checks included races and uninitialized reads" : "");
    if (!is_on_executor)
        print_checks_on_gpu(result);
}

void run_result_print(const struct run_result *result)
{
    for (size_t i = 0; i < result->warnings.count; i++)
        print_warning(stderr, &result->warnings.items[i]);
    struct case_file *file = memory_allocate(1, sizeof *file);
    file->has_platform = true;
    file->platform = result->platform;
    for (size_t i = 0; i < result->findings.count; i++) {
        file->finding = result->findings.items[i];
        print_report(stderr, file, NULL, NULL);
    }
    free(file);
    print_suppressed(stderr, &result->suppressed);
    if (*result->error.message)
        command_fail(&result->error);
    else
        print_summary(result);
}

static json_t *finding_to_json(const struct finding *finding)
{
    json_t *object = fields_to_json(finding_fields, finding);
    json_object_set_new(object, "signature", json_sprintf("%016" PRIx64, finding_signature(finding)));
    return object;
}

static json_t *list_to_json(const struct finding *findings, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, finding_to_json(&findings[i]));
    return list;
}

// As replay's for one input, with the first finding's keys at the top.
void run_result_print_json(const struct run_result *result)
{
    const bool has_error = *result->error.message;
    const size_t count = result->findings.count;
    json_t *object = count ? finding_to_json(result->findings.items)
                           : json_pack("{ss}", "kind", has_error ? "error" : "pass");
    json_object_update_new(
        object, json_pack("{sb si sI sI sb so so so}", "ok", !count && !has_error, "exit_code",
                          result->exit_code, "processes", (json_int_t)result->process_count, "launches",
                          (json_int_t)result->launch_count, "full_checks",
                          result->process_count && result->platform.backend == BACKEND_CPU, "platform",
                          fields_to_json(platform_fields, &result->platform), "further_findings",
                          count ? list_to_json(result->findings.items + 1, count - 1) : json_array(),
                          "warnings", list_to_json(result->warnings.items, result->warnings.count)));
    if (result->process_count && result->platform.backend != BACKEND_CPU)
        json_object_update_new(
            object, json_pack("{sI sI sI}", "machine_code_launches", (json_int_t)result->patched_launch_count,
                              "repeated_launches", (json_int_t)result->repeated_launch_count,
                              "partly_repeated_launches", (json_int_t)result->partly_repeated_launch_count));
    add_suppressed_to_json(object, &result->suppressed);
    if (has_error) {
        json_object_set_new(object, "error", text_to_json(result->error.message));
        command_fail(&result->error);
    }
    print_json_line(object);
}

void run_result_release(struct run_result *result)
{
    free(result->findings.items);
    free(result->warnings.items);
}
