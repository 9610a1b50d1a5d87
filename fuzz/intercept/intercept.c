#include "intercept/intercept.h"

#include "intercept/cufft/plans.h"
#include "intercept/driver/table.h"
#include "intercept/families.h"
#include "intercept/foreign.h"
#include "intercept/libraries/foreign_calls.h"
#include "intercept/runtime/peers.h"
#include "intercept/runtime/registration.h"

#include <string.h>

struct library_warning {
    const char *library, *reason;
};

static ARRAY(struct library_warning) library_warnings;

bool intercept_prepare(enum backend backend, struct error *error)
{
    if (intercept_has_device())
        return true;
    suppressions_inherit();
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
    complete.suppressions = suppressions_in_force();
    complete.host_block = hooks->host_block;
    intercept_set_hooks(hooks);
    struct device *device = intercept_device();
    device_lock(device);
    device_begin_run(device, &complete);
    plans_begin_run(device);
    for (size_t i = 0; i < library_warnings.count; i++)
        report_unchecked(&device->report, library_warnings.items[i].library,
                         "its kernels are not checked: %s", library_warnings.items[i].reason);
    device_unlock(device);
}

void lf_add_unchecked_library(const char *library, const char *reason)
{
    ARRAY_PUSH(library_warnings, (struct library_warning){library, reason});
}

void lf_add_ptx(const char *text)
{
    registration_add_ptx(text);
}

static int refused_call(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

static void *refuse(const char *name, const char *circumstance)
{
    struct device *device = intercept_device();
    LOCKED(device,
           report_stop(&device->report, STOP_UNSUPPORTED, "lanefuzz cannot run %s %s", name, circumstance));
    intercept_after_call();
    return (void *)refused_call;
}

void *lf_before_foreign_call(const char *name)
{
    intercept_device()->has_foreign_calls = true;
    void *modelled = driver_find_function(name);
    if (!modelled && !intercept_has_gpu())
        modelled = peers_find_function(name);
    // A target that makes such a call has all of its graphs or pools from NVIDIA.
    if (modelled && intercept_has_gpu() && family_own_handles(name) != HANDLES_NONE)
        modelled = NULL;
    if (modelled || (intercept_has_gpu() && driver_call_is_harmless(name)))
        return modelled;
    if (strstr(name, "IpcGetMemHandle"))
        return refuse(name, "for memory with bounds, which cannot be shared with another process");
    const bool is_admitted = device_admit_closed_code(intercept_device(), name);
    if (is_admitted)
        foreign_calls_note(name);
    intercept_after_call();
    return is_admitted ? NULL : (void *)refused_call;
}

void *lf_refuse_library_call(const char *name)
{
    return refuse(
        name, "in a shared library that has the static CUDA runtime; link the library with -cudart shared");
}

bool lf_passes_through(const char *name)
{
    return intercept_has_gpu() && !lf_before_foreign_call(name);
}
