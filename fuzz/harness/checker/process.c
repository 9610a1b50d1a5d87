// Checks one process of a whole program, from its first CUDA call to its exit.
#include "base/text.h"
#include "device/decoding.h"
#include "device/faults.h"
#include "harness/checker/executor_checks.h"
#include "harness/checker/exports.h"
#include "harness/checker/leaks.h"
#include "harness/checker/own_code.h"
#include "harness/checker/page_faults.h"
#include "harness/checker/poison.h"
#include "harness/checker/reporter.h"
#include "harness/checker/runtimes.h"
#include "intercept/driver/table.h"
#include "intercept/foreign.h"
#include "intercept/intercept.h"
#include "intercept/runtime/registration.h"
#include "protocol/program_folder.h"

#include <execinfo.h>
#include <stdlib.h>
#include <unistd.h>

const bool lf_has_foreign_libraries = false;

static struct {
    struct device *device; // once it has started
    struct device *prepared;
    pid_t starter;
    bool has_hidden_code, is_exiting;
    struct error refusal; // of memory; empty if there was none
} process;

// A program may well ask for more memory than there is, and go on without it. But if it then fails, that may
// be only because lanefuzz has less to give than its GPU would.
static void excuse_lack_of_memory(struct device_report *report)
{
    if (report->too_large) {
        process.refusal = report->error;
        report_unchecked(report, "memory", "the program was refused memory: %s", report->error.message);
        report->too_large = report->must_stop = false;
    } else if (*process.refusal.message && report->finding.kind != KIND_NONE) {
        report->finding.kind = KIND_NONE;
        report_stop(report, STOP_TOO_LARGE, "it failed after it had been refused memory: %s",
                    process.refusal.message);
    }
}

static void before_launch(const struct kernel *kernel)
{
    executor_checks_before_launch(intercept_device(), kernel);
    poison_before_launch(intercept_device(), kernel);
}

static void after_call(void)
{
    struct device *device = intercept_device();
    device_lock(device);
    device->settings.has_unseen_code = process.has_hidden_code;
    device_notice_fault(device);
    poison_after_call(device);
    executor_checks_after_call(device);
    excuse_lack_of_memory(&device->report);
    if (report_is_decided(&device->report))
        reporter_stop(&device->report);
    // Once the exit has begun, CUDA's own teardown makes calls fail.
    if (process.is_exiting)
        device->report.warning_count = 0;
    reporter_take_warnings(&device->report);
    page_faults_watch(device);
    device_unlock(device);
}

// Exit handlers run in reverse, so this one comes before the driver's.
static void finish_work(void)
{
    if (getpid() != process.starter)
        return;
    device_synchronize(process.device);
    executor_checks_finish(process.device);
    after_call();
    reporter_send_feedback(&process.device->report);
    process.is_exiting = true;
}

// After the program's own destructors.
__attribute__((destructor)) static void finish_process(void)
{
    if (getpid() != process.starter)
        return;
    device_lock(process.device);
    leaks_report(process.device);
    reporter_conclude(&process.device->report);
    device_unlock(process.device);
}

static bool is_chosen(enum backend *backend)
{
    const char *chosen = getenv(PROGRAM_BACKEND_VARIABLE);
    return chosen && backend_parse(chosen, backend);
}

static struct device *start_on(enum backend backend, struct platform *platform, struct error *error)
{
    struct device *device = process.prepared ? process.prepared : device_create(backend);
    // The executor answers as the GPU that the kernels were built for, so it has to know them from the start.
    if (backend == BACKEND_CPU)
        registration_load(device, &(struct error){0});
    if (device_start(device, platform, error))
        return device;
    device_destroy(device);
    return NULL;
}

static struct device *start_device(struct platform *platform, struct error *error)
{
    enum backend backend;
    if (is_chosen(&backend))
        return start_on(backend, platform, error);
    struct device *device = start_on(BACKEND_GPU, platform, error);
    return device ? device : start_on(BACKEND_CPU, platform, error);
}

static void start(void)
{
    static const struct intercept_hooks hooks = {before_launch, after_call, .owns_device = true};
    static struct request request;
    static struct platform platform;
    struct error error;
    reporter_read_request(&request);
    const bool is_first = !process.device;
    if (!runtimes_check(&error) || (is_first && !(process.device = start_device(&platform, &error))))
        reporter_give_up(&error);
    reporter_begin(&platform, request.want_coverage ? device_feedback(process.device) : NULL);
    intercept_set_device(process.device);
    intercept_begin_run(
        &(struct device_settings){.conditions = request.input.conditions,
                                  .budget = request.budget,
                                  .full_checks = request.full_checks && platform.backend == BACKEND_CPU,
                                  .marks_unwritten = request.full_checks && platform.backend == BACKEND_GPU,
                                  .warns_at_once = true,
                                  .skips_repeats = true, // programs time their kernels in loops
                                  .limits = request.limits,
                                  .keeps_stacks = request.full_checks,
                                  .has_unseen_code = process.has_hidden_code,
                                  .locate = own_code_locate},
        &hooks);
    process.starter = getpid();
    if (is_first)
        atexit(finish_work);
}

bool lf_end_execution(void)
{
    static size_t module_count;
    struct device *device = process.device;
    if (!process.starter) // it has made no CUDA call
        return true;
    device_synchronize(device);
    after_call();
    // Code that the program loads for itself would pile up, and get new numbers each time.
    if (device->report.spent || (module_count && module_count != device->modules.loaded.count))
        return false;
    module_count = device->modules.loaded.count;
    reporter_send_feedback(&device->report);
    reporter_conclude(&device->report);
    device_reset(device);
    process.starter = 0;
    *process.refusal.message = '\0';
    intercept_start_on_demand(start);
    return true;
}

__attribute__((constructor)) static void await_first_call(void)
{
    // The program may clear its environment before its first call.
    suppressions_inherit();
    chosen_device_count();
    intercept_start_on_demand(start);
}

bool lf_prepare_for_forks(void)
{
    enum backend backend;
    if (process.device || !is_chosen(&backend))
        return false;
    process.prepared = device_create(backend);
    // If a file cannot be loaded, its first launch says so.
    registration_load(process.prepared, &(struct error){0});
    if (backend == BACKEND_CPU)
        device_decode_ahead(process.prepared);
    reporter_describe_edges(process.prepared);
    backtrace(&(void *){NULL}, 1); // loads the unwinder
    return true;
}

void lf_note_hidden_code(const char *path)
{
    struct finding warning = {.kind = KIND_UNCHECKED};
    TEXT_SET(warning.buffer, "%s", basename(path));
    TEXT_SET(warning.headline, "the kernels of %s are hidden from lanefuzz, and are not checked",
             basename(path));
    finding_add_note(&warning,
                     "if that file is yours, do not strip it, or link it with `nvcc -cudart shared`");
    process.has_hidden_code = true;
    reporter_warn(&warning);
}

void *lf_require_model(const char *name)
{
    void *modelled = driver_find_function(name);
    if (modelled)
        return modelled;
    struct device *device = intercept_device();
    device_lock(device);
    report_stop(&device->report, STOP_UNSUPPORTED, "lanefuzz cannot run %s in a whole program", name);
    reporter_stop(&device->report);
}
