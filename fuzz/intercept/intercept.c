#include "intercept/intercept.h"

bool intercept_prepare(enum backend backend, struct error *error)
{
    return device_prepare(backend, error);
}

bool intercept_start(struct platform *platform, struct error *error)
{
    return device_start(platform, error);
}

struct device *intercept_device(void)
{
    return NULL;
}

void intercept_begin_run(const struct device_settings *settings, const struct intercept_hooks *hooks)
{
    struct device_settings hooked = *settings;
    hooked.abandon = hooks->after_call;
    hooked.before_launch = hooks->before_launch;
    device_begin_run(&hooked);
}
