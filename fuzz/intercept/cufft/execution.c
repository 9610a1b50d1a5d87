// cuFFT's calls that run a plan. Its code is closed, so what it will touch is worked out from the plan, and
// checked before it runs.
#include "base/text.h"
#include "device/library.h"
#include "device/slots.h"
#include "intercept/cufft/plans.h"
#include "intercept/cufft/stand_in.h"

struct execution {
    const char *call; // a literal
    struct plan *plan;
    void *data[2]; // by side
    int direction;
};

static bool is_in_place(const struct execution *execution)
{
    return execution->data[INPUT] == execution->data[OUTPUT];
}

static struct library_operand side_of(const struct execution *execution, enum side side)
{
    struct library_operand operand =
        transform_layout(&execution->plan->transform, side, is_in_place(execution));
    operand.name = side == INPUT ? "input" : "output";
    operand.use = side == INPUT ? OPERAND_READ : OPERAND_WRITTEN;
    operand.address = execution->data[side];
    // The real side too must be aligned as a complex number is.
    operand.alignment = 2 * ptx_type_bytes(operand.scalar);
    return operand;
}

// NULL if the plan has none, or if cuFFT holds it.
static void *work_area_of(struct device *device, struct plan *plan)
{
    if (plan->work_area || plan->has_no_own_work_area || intercept_has_gpu())
        return plan->work_area;
    const struct allocation wanted = {.name = "the plan's work area", .bytes = 1}, *allocation;
    if (!plan->stand_in_work_area && slot_allocate(device, &wanted, &allocation) == CUDA_SUCCESS)
        plan->stand_in_work_area = allocation_start(allocation);
    return plan->stand_in_work_area;
}

static void describe(struct device *device, const struct execution *execution, struct library_call *call)
{
    struct plan *plan = execution->plan;
    const struct transform *transform = &plan->transform;
    call->options[FFT_RANK] = transform->rank;
    call->options[FFT_DIRECTION] = execution->direction;
    memcpy(&call->options[FFT_SIZES], transform->sizes, sizeof transform->sizes);
    call->operands[FFT_INPUT] = side_of(execution, INPUT);
    call->operands[FFT_OUTPUT] = side_of(execution, OUTPUT);
    // cuFFT's manual says that this kind overwrites its input.
    if (transform->kind == COMPLEX_TO_REAL) {
        call->operands[FFT_SPOILED_INPUT] = call->operands[FFT_INPUT];
        call->operands[FFT_SPOILED_INPUT].use = OPERAND_WRITTEN;
    }
    void *work_area = work_area_of(device, plan);
    if (work_area)
        call->operands[FFT_WORK_AREA] = operand_workspace("work area", work_area, plan->work_bytes);
}

// What the real library would refuse.
static cufftResult check_for_stand_in(const struct execution *execution)
{
    const struct plan *plan = execution->plan;
    if (plan->transform.kind == COMPLEX_TO_COMPLEX && execution->direction != CUFFT_FORWARD &&
        execution->direction != CUFFT_INVERSE)
        return CUFFT_INVALID_VALUE;
    return plan->work_bytes && plan->has_no_own_work_area && !plan->work_area ? CUFFT_NO_WORKSPACE
                                                                              : CUFFT_SUCCESS;
}

// The parameters of cufftExecC2C and cufftXtExec. The calls without a direction never see the last.
typedef cufftResult execute_function(cufftHandle, void *, void *, int);

static cufftResult run(struct device *device, const struct execution *execution)
{
    const struct plan *plan = execution->plan;
    const cufftResult refusal = intercept_has_gpu() ? CUFFT_SUCCESS : check_for_stand_in(execution);
    if (refusal != CUFFT_SUCCESS)
        return refusal;
    struct library_call call = {"cuFFT", "FFTW", execution->call, plan->stream, .compute = fft_compute};
    const bool is_understood = plans_are_understood() && transform_is_valid(&plan->transform);
    if (is_understood)
        describe(device, execution, &call);
    const enum call_fate fate = library_begin_call(device, &call);
    if (fate != CALL_GOES_TO_LIBRARY)
        return fate == CALL_IS_OVER ? CUFFT_SUCCESS : CUFFT_INVALID_VALUE;
    execute_function *const function = shared_object_function(&cufft_object, execution->call);
    const cufftResult status =
        function(plan->handle, execution->data[INPUT], execution->data[OUTPUT], execution->direction);
    library_end_call(device, &call, is_understood);
    return status;
}

static cufftResult run_and_report(struct device *device, const struct execution *execution)
{
    const struct transform *transform = &execution->plan->transform;
    struct finding *finding = &device->report.finding;
    const bool was_clean = finding->kind == KIND_NONE;
    const cufftResult status = run(device, execution);
    if (finding->kind == KIND_NONE)
        return plan_status(execution->call, transform, status);
    char note[512];
    TEXT_SET(note, "plan: %s; %s", transform_describe(transform).text,
             is_in_place(execution) ? "in place" : "out of place");
    if (was_clean && text_equal(finding->place.function, execution->call))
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
    const struct transform *transform = &execution.plan->transform;
    if (scalar && (transform->kind != kind || transform->scalar != scalar))
        return plan_status(execution.call, transform, CUFFT_INVALID_TYPE);
    return run_and_report(device, &execution);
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
