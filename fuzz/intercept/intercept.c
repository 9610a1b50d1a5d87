#include "intercept/intercept.h"

#include "intercept/cufft/plans.h"
#include "intercept/foreign.h"
#include "intercept/libraries/foreign_calls.h"
#include "intercept/runtime/registration.h"

bool intercept_prepare(enum backend backend, struct error *error)
{
    struct device *device = device_create(backend);
    intercept_set_device(device);
    return registration_load(device, error);
}

bool intercept_start(struct platform *platform, struct error *error)
{
    return device_start(intercept_device(), platform, error);
}

void intercept_begin_run(const struct device_settings *settings, const struct intercept_hooks *hooks)
{
    struct device_settings complete = *settings;
    complete.has_unseen_code |= lf_has_foreign_libraries;
    complete.host_block = hooks->host_block;
    intercept_set_hooks(hooks);
    device_begin_run(intercept_device(), &complete);
    plans_begin_run(intercept_device());
}

void lf_add_ptx(const char *text)
{
    registration_add_ptx(text);
}

static int refused_call(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

void *lf_before_foreign_call(const char *name)
{
    const bool is_admitted = device_admit_closed_code(intercept_device(), name);
    if (is_admitted)
        foreign_calls_note(name);
    intercept_after_call();
    return is_admitted ? NULL : (void *)refused_call;
}

bool lf_passes_through(const char *name)
{
    return intercept_has_gpu() && !lf_before_foreign_call(name);
}
