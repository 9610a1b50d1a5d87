// cuFFT's calls that run a plan. Its code is closed, so what it will touch is worked out from the plan, and
// checked before it runs.
#include "base/text.h"
#include "device/faults.h"
#include "device/memory.h"
#include "device/streams.h"
#include "device/transfer.h"
#include "intercept/cufft/stand_in.h"

// The real side too must be aligned as a complex number is.
static bool check_alignment(struct device *device, const struct execution *execution, enum access_kind access,
                            const void *data)
{
    const uint32_t alignment = 2 * ptx_type_bytes(execution->plan->transform.scalar);
    if ((uintptr_t)data % alignment == 0)
        return true;
    struct fault fault = {.kind = FAULT_MISALIGNED,
                          .actor = {.call = execution->call, .access = access},
                          .address = (uintptr_t)data,
                          .width = alignment};
    TEXT_SET(fault.detail, "but cuFFT needs its data aligned to %u bytes", alignment);
    struct finding finding;
    fault_to_finding(device, &fault, NULL, &finding);
    report_finding(&device->report, &finding);
    return false;
}

// The executor reaches registered memory only by its device pointer.
static bool is_reachable(struct device *device, const void *pointer)
{
    const enum memory_kind kind = device_memory_kind(device, pointer);
    return kind != MEMORY_PAGEABLE && (kind != MEMORY_REGISTERED || cufft_is_real());
}

static bool check_side(struct device *device, const struct execution *execution, enum side side)
{
    const void *data = execution->data[side];
    const enum access_kind access = side == INPUT ? ACCESS_READ : ACCESS_WRITE;
    const struct layout layout = execution_layout(execution, side);
    const size_t bytes = layout_bytes(&layout);
    if (!device_check_range(device, execution->call, access, data, bytes))
        return false;
    if (!is_reachable(device, data) || !is_reachable(device, pointer_to((uintptr_t)data + bytes - 1))) {
        device_refuse_call(device, KIND_LAUNCH_ERROR, execution->call, "fails: its %s is not device memory",
                           side == INPUT ? "input" : "output");
        return false;
    }
    return check_alignment(device, execution, access, data);
}

static bool check_footprint(struct device *device, const struct execution *execution)
{
    const struct plan *plan = execution->plan;
    if (!plans_are_understood() || !transform_is_valid(&plan->transform))
        return true;
    return check_side(device, execution, INPUT) && check_side(device, execution, OUTPUT) &&
           (!plan->work_area || !plan->work_bytes ||
            device_check_range(device, execution->call, ACCESS_WRITE, plan->work_area, plan->work_bytes));
}

// The parameters of cufftExecC2C and cufftXtExec. The calls without a direction never see the last.
typedef cufftResult execute_function(cufftHandle, void *, void *, int);

// The GPU is idle before and after, so that whatever goes wrong in between is the library's doing. A graph
// that is being captured allows no such wait.
static void drain_gpu(struct device *device, const struct plan *plan)
{
    if (cufft_is_real() && !report_is_decided(&device->report) && !device_is_capturing(device, plan->stream))
        device->calls->collect(device);
}

static cufftResult execute_on_gpu(struct device *device, const struct execution *execution)
{
    execute_function *const function = cufft_function(execution->call);
    const struct plan *plan = execution->plan;
    device->calls->admit_closed_code(device);
    cufftResult status = CUFFT(cufftSetStream)(plan->handle, stream_in_use(device, plan->stream));
    if (status == CUFFT_SUCCESS)
        status =
            function(plan->handle, execution->data[INPUT], execution->data[OUTPUT], execution->direction);
    drain_gpu(device, plan);
    return status;
}

static cufftResult check_and_run(struct device *device, const struct execution *execution)
{
    const struct transform *transform = &execution->plan->transform;
    const bool is_sound = check_footprint(device, execution);
    cufftResult status = CUFFT_INVALID_VALUE;
    if (is_sound)
        status = cufft_is_real() ? execute_on_gpu(device, execution) : stand_in_execute(device, execution);
    struct finding *finding = &device->report.finding;
    if (finding->kind == KIND_NONE)
        return plan_status(execution->call, transform, status);
    char note[512];
    TEXT_SET(note, "plan: %s; %s%s", transform_describe(transform).text,
             execution_is_in_place(execution) ? "in place" : "out of place",
             is_sound && cufft_is_real() && plans_are_understood()
                 ? "\nthe call's arguments are sound, so the fault lies inside cuFFT"
                 : "");
    TEXT_SET(finding->place.function, "%s", execution->call);
    finding_add_note(finding, note);
    return status;
}

// PTX_NO_TYPE takes a plan of any kind.
static cufftResult execute(struct execution execution, cufftHandle handle, enum transform_kind kind,
                           enum ptx_type scalar)
{
    struct device *device = intercept_device();
    execution.plan = plan_find(handle);
    if (!execution.plan || !execution.plan->is_made)
        return plan_status(execution.call, NULL, CUFFT_INVALID_PLAN);
    drain_gpu(device, execution.plan);
    if (report_skips_work(&device->report))
        return CUFFT_SUCCESS;
    const struct transform *transform = &execution.plan->transform;
    if (scalar && (transform->kind != kind || transform->scalar != scalar))
        return plan_status(execution.call, transform, CUFFT_INVALID_TYPE);
    return check_and_run(device, &execution);
}

#define WRAP_EXECUTE(name, kind, scalar, direction, ...)             \
    CUFFT_CALL(name, (cufftHandle handle, void *input, __VA_ARGS__), \
               execute((struct execution){call, NULL, {input, output}, direction}, handle, kind, scalar))

WRAP_EXECUTE(cufftExecC2C, COMPLEX_TO_COMPLEX, PTX_F32, direction, void *output, int direction)
WRAP_EXECUTE(cufftExecZ2Z, COMPLEX_TO_COMPLEX, PTX_F64, direction, void *output, int direction)
WRAP_EXECUTE(cufftExecR2C, REAL_TO_COMPLEX, PTX_F32, CUFFT_FORWARD, void *output)
WRAP_EXECUTE(cufftExecD2Z, REAL_TO_COMPLEX, PTX_F64, CUFFT_FORWARD, void *output)
WRAP_EXECUTE(cufftExecC2R, COMPLEX_TO_REAL, PTX_F32, CUFFT_INVERSE, void *output)
WRAP_EXECUTE(cufftExecZ2D, COMPLEX_TO_REAL, PTX_F64, CUFFT_INVERSE, void *output)
WRAP_EXECUTE(cufftXtExec, NO_SUCH_KIND, PTX_NO_TYPE, direction, void *output, int direction)
