#include "intercept/process.h"

#include "device/graphs/capture.h"

#include <stdatomic.h>

static struct {
    struct device *device;
    const struct intercept_hooks *hooks; // NULL before the first run
    atomic_uint run_number;
} process;

void intercept_set_device(struct device *device)
{
    process.device = device;
}

struct device *intercept_device(void)
{
    if (!process.device)
        error_exit("a global constructor uses CUDA before the device is chosen; make that object a static "
                   "inside a function");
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
    process.run_number++;
}

unsigned intercept_run_number(void)
{
    return process.run_number;
}

void intercept_before_launch(void)
{
    if (process.hooks)
        process.hooks->before_launch();
}

void intercept_after_call(void)
{
    if (process.hooks)
        process.hooks->after_call();
    if (process.device)
        device_lend_captures(process.device);
}
