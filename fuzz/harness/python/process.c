// Makes a Python interpreter a built target.
#include "base/text.h"
#include "device/state.h"
#include "harness/api/current.h"
#include "harness/checker/runtimes.h"
#include "harness/python/forks.h"
#include "harness/python/shield.h"
#include "harness/sandbox/code_owner.h"
#include "harness/verdict/executor_process.h"
#include "harness/verdict/run.h"
#include "intercept/foreign.h"
#include "intercept/intercept.h"
#include "protocol/signals.h"
#include "protocol/wire.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

// `lanefuzz build` gives other targets these.
const bool lf_has_foreign_libraries = false;
LF_API const char lf_build_flags[] = "", lf_build_variant[] = "";

int __wrap_main(int count, char **arguments);

static struct python_hooks hooks;
static bool is_target_chosen; // before the file has been imported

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
    device->settings.is_outside_test = true;
    cudaStream_t stream = lf_stream();
    sandbox_set_way_back(NULL);
    lf_python_must_return = false;
    hooks.call_target(current.plan.target->name, stream);
}

void lf_python_register(const char *name)
{
    if (!is_target_chosen)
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

static bool load_file(struct error *error)
{
    const char *failure = runtimes_check(error) ? hooks.load() : error->message;
    device_synchronize(intercept_device());
    const struct device_report *report = device_report(intercept_device());
    if (report_is_decided(report))
        return error_set(error, "while the file was imported: %s",
                         report->finding.kind == KIND_NONE ? report->error.message
                                                           : report->finding.headline);
    if (failure)
        return failure != error->message && error_set(error, "%s", failure);
    return runtimes_check(error);
}

// PyTorch has registered thousands of kernels by now, which are read only if they are launched.
static void create_device(enum backend backend)
{
    suppressions_inherit();
    intercept_set_device(device_create(backend));
}

static bool start_and_load(enum backend backend, struct error *error)
{
    create_device(backend);
    if (!intercept_start(&(struct platform){0}, error) || !load_file(error))
        return false;
    share_numbering_with_forks();
    return true;
}

// AFL++ forks the workers of a job, and each imports the file for itself.
static void prepare_job_on_gpu(enum backend backend, const char *target)
{
    lf_python_register(target);
    is_target_chosen = true;
    run_load_after_fork(load_file);
    create_device(backend);
    share_numbering_with_forks();
}

// The file may use CUDA as it is imported. The executor outlives a fork, so there that comes first.
void lf_python_main(const struct python_hooks *given, int count, char **words, const char *failure)
{
    enum { MODE = 2, BACKEND, TARGET };
    static struct error error;
    static struct fork_request request;
    hooks = *given;
    code_owner_set_interpreter(dlsym(RTLD_DEFAULT, "PyEval_EvalCode"));
    executor_process_use_launcher(words[0], words[1]);
    char **arguments = words + 1,
         *served[] = {arguments[0], "--lanefuzz", request.mode, request.backend, NULL, NULL};
    count--;
    enum backend backend = BACKEND_CPU;
    if (count > BACKEND)
        backend_parse(arguments[BACKEND], &backend);
    bool ok = failure ? error_set(&error, "%s", failure)
                      : backend != BACKEND_CPU || start_and_load(backend, &error);
    if (count > MODE && text_equal(arguments[MODE], "forks")) {
        forks_serve(&request);
        served[TARGET] = *request.target ? request.target : NULL;
        arguments = served;
        count = served[TARGET] ? TARGET + 1 : TARGET;
        backend_parse(request.backend, &backend);
    }
    if (ok && backend != BACKEND_CPU && count > TARGET && text_equal(arguments[MODE], "fuzz"))
        prepare_job_on_gpu(backend, arguments[TARGET]);
    else if (ok && backend != BACKEND_CPU)
        ok = start_and_load(backend, &error);
    if (!ok)
        report_failure(count > MODE ? arguments[MODE] : "", error.message);
    _exit(ok ? __wrap_main(count, arguments) : EXIT_OWN_FAULT);
}
