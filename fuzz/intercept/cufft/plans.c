#include "intercept/cufft/plans.h"

#include "base/text.h"
#include "device/faults.h"
#include "device/slots.h"
#include "intercept/libraries/foreign_calls.h"

enum { MAX_IDLE_PLANS = 64, MAX_HELD_PLANS = 192 };
#define LARGEST_IDLE_WORK_AREA (8 * MEBIBYTE)

// The oldest first.
static ARRAY(struct plan) plans;
static size_t idle_count;

struct plan *plan_find(cufftHandle handle)
{
    for (size_t i = 0; i < plans.count; i++)
        if (plans.items[i].handle == handle && !plans.items[i].is_idle)
            return &plans.items[i];
    return NULL;
}

struct plan *plan_add(cufftHandle handle)
{
    ARRAY_PUSH(plans, (struct plan){.handle = handle});
    intercept_device()->report.spent |= plans.count > idle_count + MAX_HELD_PLANS;
    return &plans.items[plans.count - 1];
}

bool plan_reuse(const struct transform *transform, cufftHandle *handle)
{
    for (size_t i = 0; i < plans.count; i++) {
        struct plan *plan = &plans.items[i];
        if (plan->is_idle && memcmp(&plan->transform, transform, sizeof *transform) == 0) {
            plan->is_idle = false;
            idle_count--;
            *handle = plan->handle;
            return true;
        }
    }
    return false;
}

static cufftResult remove_plan(struct plan *plan)
{
    const cufftHandle handle = plan->handle;
    struct device *device = intercept_device();
    if (plan->stand_in_work_area)
        slot_release(device, allocation_at(&device->allocations, plan->stand_in_work_area), ALLOCATION_FREED);
    idle_count -= plan->is_idle;
    plans.count--;
    memmove(plan, plan + 1, (size_t)(plans.items + plans.count - plan) * sizeof *plan);
    return CUFFT_OR(CUFFT_SUCCESS, cufftDestroy, handle);
}

cufftResult plan_destroy(struct plan *plan)
{
    if (!intercept_has_gpu() || !plans_are_understood() || !plan->is_reusable ||
        plan->work_bytes > LARGEST_IDLE_WORK_AREA)
        return remove_plan(plan);
    plan->is_idle = true;
    plan->stream = NULL;
    const cufftResult status = CUFFT(cufftSetStream)(plan->handle, NULL);
    if (++idle_count > MAX_IDLE_PLANS) {
        struct plan *oldest = plans.items;
        while (!oldest->is_idle)
            oldest++;
        remove_plan(oldest);
    }
    return status;
}

bool plans_are_understood(void)
{
    return !foreign_calls_may_have_changed("cufft");
}

cufftResult plan_status(const char *call, const struct transform *transform, cufftResult status)
{
#define NAMED(name) [name] = #name
    static const char *const names[] = {
        NAMED(CUFFT_INVALID_PLAN),   NAMED(CUFFT_INVALID_TYPE),    NAMED(CUFFT_INVALID_VALUE),
        NAMED(CUFFT_INTERNAL_ERROR), NAMED(CUFFT_EXEC_FAILED),     NAMED(CUFFT_SETUP_FAILED),
        NAMED(CUFFT_INVALID_SIZE),   NAMED(CUFFT_UNALIGNED_DATA),  NAMED(CUFFT_INVALID_DEVICE),
        NAMED(CUFFT_NO_WORKSPACE),   NAMED(CUFFT_NOT_IMPLEMENTED), NAMED(CUFFT_NOT_SUPPORTED),
    };
#undef NAMED
    if (status == CUFFT_SUCCESS)
        return status;
    if (status == CUFFT_ALLOC_FAILED)
        report_stop(&intercept_device()->report, STOP_TOO_LARGE, "the device has no room for what %s needs",
                    call);
    struct finding finding = {.kind = KIND_LAUNCH_ERROR};
    if (status < COUNT_OF(names) && names[status])
        TEXT_SET(finding.headline, "%s failed with %s", call, names[status]);
    else
        TEXT_SET(finding.headline, "%s failed with status %d", call, status);
    TEXT_SET(finding.place.function, "%s", call);
    if (transform)
        TEXT_SET(finding.notes, "plan: %s", transform_describe(transform).text);
    device_refuse(intercept_device(), &finding);
    return status;
}

// The plan that broke a memory checker in the field. It lives as long as runs ask for it.
static void keep_first_plan(struct device *device)
{
    enum { SIDE = 800 };
    static cufftHandle first;
    static bool exists;
    if (device->settings.conditions.plan_first == exists)
        return;
    struct error error;
    if (exists) {
        CUFFT(cufftDestroy)(first);
        exists = false;
    } else if (!intercept_has_gpu()) {
        report_stand_in(&device->report, "cuFFT", "FFTW");
    } else if (!shared_object_open(&cufft_object, &error)) {
        report_unchecked(&device->report, "plan_first", "no plan was made beforehand: %s", error.message);
    } else {
        exists = CUFFT(cufftPlan2d)(&first, SIDE, SIDE, CUFFT_C2C) == CUFFT_SUCCESS;
        if (!exists)
            report_unchecked(&device->report, "plan_first",
                             "no plan was made beforehand, as cufftPlan2d failed");
    }
}

void plans_begin_run(struct device *device)
{
    device_lock(device);
    keep_first_plan(device);
    device_unlock(device);
}
