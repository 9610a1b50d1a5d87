// Makes a Python interpreter a built target.
#include "base/text.h"
#include "device/state.h"
#include "harness/api/current.h"
#include "harness/python/forks.h"
#include "harness/python/shield.h"
#include "intercept/foreign.h"
#include "intercept/intercept.h"
#include "protocol/signals.h"
#include "protocol/wire.h"

#include <sys/mman.h>
#include <unistd.h>

// `lanefuzz build` gives other targets these.
const bool lf_has_foreign_libraries = false;
LF_API const char lf_build_flags[] = "", lf_build_variant[] = "";

int __wrap_main(int count, char **arguments);

static struct python_hooks hooks;

const char *lf_python_start(const struct python_hooks *given)
{
    static struct error error;
    hooks = *given;
    return intercept_prepare(BACKEND_CPU, &error) && intercept_start(&(struct platform){0}, &error)
               ? NULL
               : error.message;
}

static void take_stack(struct call_stack *stack)
{
    stack->addresses[0] = (const char *)hooks.current_line();
    stack->depth = stack->addresses[0] ? -1 : 0;
}

// Stacks of machine code have a depth above 0, and no line of Python's.
static void locate(const struct call_stack *stack, struct place *place)
{
    if (stack->depth >= 0)
        return;
    const struct python_line *line = (const struct python_line *)stack->addresses[0];
    TEXT_SET(place->function, "%s", line->function);
    TEXT_SET(place->file, "%s", line->file);
    place->line = line->line;
}

static void call_target(void)
{
    struct device *device = intercept_device();
    device->settings.take_stack = take_stack;
    device->settings.locate = locate;
    device->settings.warns_at_once = true; // before the tensor is freed, and another has its slot
    sandbox_set_way_back(NULL);
    lf_python_must_return = false;
    hooks.call_target(current.plan.target->name);
}

void lf_python_register(const char *name)
{
    lf_impl_register(text_format("%s", name), call_target);
}

// With a target's name in it, the greeting is not taken for a wrong choice of target.
static void report_failure(const char *mode, const char *failure)
{
    static struct greeting greeting = {.target = "python"};
    FILE *answers = text_equal(mode, "serve") ? fdopen(WIRE_ANSWERS, "w") : NULL;
    error_set(&greeting.error, "%s", failure);
    if (!answers || !wire_send_greeting(answers, &greeting))
        fprintf(stderr, "lanefuzz: %s\n", failure);
}

static void share_numbering_with_forks(void)
{
    void *table =
        mmap(NULL, sizeof(struct numbering_table), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    modules_share_numbering(&intercept_device()->modules, memory_require(table == MAP_FAILED ? NULL : table));
}

void lf_python_main(int count, char **arguments, const char *failure)
{
    const struct device_report *report = intercept_has_device() ? device_report(intercept_device()) : NULL;
    if (report && report_is_decided(report))
        failure =
            text_format("while the file was imported: %s",
                        report->finding.kind == KIND_NONE ? report->error.message : report->finding.headline);
    if (intercept_has_device())
        share_numbering_with_forks();
    static struct fork_request request;
    char *served[] = {arguments[0], arguments[1], "serve", request.backend, NULL, NULL};
    if (count > 2 && text_equal(arguments[2], "forks")) {
        forks_serve(&request);
        served[4] = *request.target ? request.target : NULL;
        arguments = served;
        count = served[4] ? 5 : 4;
    }
    if (failure)
        report_failure(count > 2 ? arguments[2] : "", failure);
    _exit(failure ? EXIT_OWN_FAULT : __wrap_main(count, arguments));
}
