#include "intercept/process.h"

#include "device/graphs/capture.h"

#include <pthread.h>
#include <stdatomic.h>

static struct {
    struct device *device;
    const struct intercept_hooks *hooks; // NULL before the first run
    atomic_uint run_number;
    void (*start)(void);
    pthread_once_t started;
} process = {.started = PTHREAD_ONCE_INIT};

static _Thread_local bool is_starting;

void intercept_set_device(struct device *device)
{
    process.device = device;
}

void intercept_start_on_demand(void (*start)(void))
{
    process.start = start;
    process.started = (pthread_once_t)PTHREAD_ONCE_INIT;
}

// Apart, as a built target asks for its device dozens of times in each run.
__attribute__((noinline)) static struct device *start_on_demand(void)
{
    if (process.start && !is_starting) {
        is_starting = true;
        pthread_once(&process.started, process.start);
        is_starting = false;
    }
    if (!process.device)
        error_exit("a global constructor uses CUDA before the device is chosen; make that object a static "
                   "inside a function");
    return process.device;
}

struct device *intercept_device(void)
{
    return !process.start && process.device ? process.device : start_on_demand();
}

bool intercept_has_device(void)
{
    return process.device;
}

bool intercept_has_gpu(void)
{
    return device_backend(intercept_device()) != BACKEND_CPU;
}

bool intercept_is_busy(void)
{
    return process.device && device_is_busy(process.device);
}

void intercept_set_hooks(const struct intercept_hooks *hooks)
{
    process.hooks = hooks;
    // Only one thread begins runs.
    atomic_store_explicit(&process.run_number, process.run_number + 1, memory_order_release);
}

unsigned intercept_run_number(void)
{
    return process.run_number;
}

bool intercept_owns_device(void)
{
    return process.hooks && process.hooks->owns_device;
}

void intercept_before_launch(const struct kernel *kernel)
{
    if (process.hooks)
        process.hooks->before_launch(kernel);
}

void intercept_after_call(void)
{
    if (process.hooks)
        process.hooks->after_call();
    if (process.device) {
        report_end_call(&process.device->report);
        device_lend_captures(process.device);
    }
}
