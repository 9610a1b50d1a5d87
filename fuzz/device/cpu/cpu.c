// The cpu back end: the PTX executor behind the runtime's calls.
#include "device/cpu/cpu.h"

#include "base/text.h"
#include "device/faults.h"
#include "device/report.h"

#include <stdlib.h>

static struct executor *executor;
static size_t suspicions_reported;

struct executor *cpu_executor(void)
{
    return executor;
}

void cpu_finish_work(void)
{
    if (executor_fault(executor))
        report_fault(executor_fault(executor), NULL);
    host_races_watch();
}

static bool load_program(const struct program *program, struct error *error)
{
    ARRAY(const struct ptx_module *) modules = {0};
    ARRAY(struct numbering) numberings = {0};
    for (size_t i = 0; i < program->units.count; i++) {
        const struct unit *unit = &program->units.items[i];
        if (unit->module) {
            ARRAY_PUSH(modules, unit->module);
            ARRAY_PUSH(numberings, unit->numbering);
        }
    }
    const bool ok =
        modules.count == 0 || executor_load(executor, modules.items, numberings.items, modules.count, error);
    free(modules.items);
    free(numberings.items);
    return ok;
}

static bool prepare(struct error *error)
{
    executor = executor_create();
    for (size_t i = 0; i < registry()->programs.count; i++)
        if (!load_program(registry()->programs.items[i], error))
            return false;
    return true;
}

static bool start(struct platform *platform, struct error *error)
{
    (void)error;
    TEXT_SET(platform->device, "the PTX executor");
    return true;
}

static void begin_run(void)
{
    const struct device_settings *run = run_settings();
    executor_begin_run(executor, &(struct executor_settings){
                                     .budget = run->budget,
                                     .schedule = run->conditions.schedule,
                                     .poison = run_poison(),
                                     .full_checks = run->full_checks,
                                     .noise = run->noise,
                                     .feedback = registry()->feedback,
                                 });
    suspicions_reported = 0;
    cpu_streams_begin_run();
}

static void collect(void)
{
    cpu_synchronize();
    size_t count;
    const struct fault *suspicions = executor_suspicions(executor, &count);
    if (count == suspicions_reported)
        return;
    suspicions_reported = count;
    for (size_t i = 0; i < count; i++) {
        struct finding warning;
        fault_to_finding(&suspicions[i], NULL, &warning);
        report_warning(&warning);
    }
}

static uint64_t address_of(const struct variable *variable)
{
    for (size_t i = 0; i < variable->program->units.count; i++) {
        const struct ptx_module *module = variable->program->units.items[i].module;
        for (size_t k = 0; module && k < module->variable_count; k++)
            if (module->variables[k]->linkage != PTX_EXTERN &&
                text_equal(module->variables[k]->name, variable->name))
                return executor_variable_address(executor, module, module->variables[k]);
    }
    report_unsupported(
        "the cpu back end has no PTX for the variable %s; compile its file with lanefuzz build",
        variable->name);
}

static void *variable_address(const struct variable *variable)
{
    return pointer_to(address_of(variable));
}

static void *host_view(const struct variable *variable)
{
    return executor_resolve(executor, address_of(variable), variable->bytes);
}

static cudaError_t launch(const struct launch *request)
{
    if ((uint64_t)request->cluster[0] * request->cluster[1] * request->cluster[2] > 1)
        report_unsupported(
            "the cpu back end cannot launch %s in clusters; run this target on a GPU, with --backend gpu",
            request->kernel->short_name);
    struct executor_launch work = {
        .kernel = request->kernel->function,
        .shared_bytes = request->geometry.shared_bytes,
        .arguments = request->arguments,
        .cooperative = request->cooperative,
    };
    memcpy(work.grid, request->geometry.grid, sizeof work.grid);
    memcpy(work.block, request->geometry.block, sizeof work.block);
    if (!cpu_stream_enter(request->stream, &work.timeline))
        return cudaErrorInvalidResourceHandle;

    struct error error;
    if (!executor_launch(executor, &work, &error))
        report_unsupported("%s", error.message);
    cpu_finish_work();
    return cudaSuccess;
}

// Work is done when it is issued, so a query always finds it finished, and that orders as a wait does.
const struct backend_calls cpu_backend = {
    .prepare = prepare,
    .start = start,
    .begin_run = begin_run,
    .write = cpu_write,
    .read = cpu_read,
    .collect = collect,
    .allocate = cpu_allocate,
    .prepare_free = cpu_prepare_free,
    .release = cpu_release,
    .variable_address = variable_address,
    .host_view = host_view,
    .may_own = cpu_owns,
    .load_kernel = cpu_load_kernel,
    .launch = launch,
    .transfer = cpu_transfer,
    .synchronize = cpu_synchronize,
    .create_stream = cpu_create_stream,
    .destroy_stream = cpu_destroy_stream,
    .synchronize_stream = cpu_synchronize_stream,
    .query_stream = cpu_synchronize_stream,
    .wait_for_event = cpu_wait_for_event,
    .create_event = cpu_create_event,
    .destroy_event = cpu_destroy_event,
    .record_event = cpu_record_event,
    .synchronize_event = cpu_synchronize_event,
    .query_event = cpu_synchronize_event,
    .time_events = cpu_time_events,
    .get_properties = cpu_get_properties,
    .get_attribute = cpu_get_attribute,
    .get_kernel_attributes = cpu_get_kernel_attributes,
    .set_kernel_attribute = cpu_set_kernel_attribute,
    .count_resident_blocks = cpu_count_resident_blocks,
    .set_limit = cpu_set_limit,
    .get_limit = cpu_get_limit,
};
