// Each side is packed into doubles, so that FFTW sees none of cuFFT's layouts or precisions.
#include "intercept/cufft/stand_in.h"

#include "device/cpu/work.h"
#include "device/slots.h"
#include "executor/arithmetic/noise.h"
#include "executor/arithmetic/real.h"

#include <fftw3.h>
#include <string.h>

enum action { GATHER, SPOIL, SCATTER };

struct walk {
    struct device *device;
    const struct execution *execution;
    struct work work;
    enum action action;
    double *packed; // the next scalar
};

static void convert(struct walk *walk, uint8_t *memory, size_t bytes)
{
    const enum ptx_type type = walk->execution->plan->transform.scalar;
    const size_t step = ptx_type_bytes(type);
    for (size_t at = 0; at < bytes; at += step, walk->packed++) {
        uint64_t bits = 0;
        if (walk->action == GATHER) {
            memcpy(&bits, memory + at, step);
            *walk->packed = real_unpack(type, bits, 0);
        } else {
            bits = real_pack(type, *walk->packed, RN);
            memcpy(memory + at, &bits, step);
        }
    }
}

static void visit(struct walk *walk, uint64_t address, size_t bytes)
{
    void *memory =
        work_access(walk->device, &walk->work, walk->execution->call,
                    walk->action == GATHER ? ACCESS_READ : ACCESS_WRITE, pointer_to(address), bytes, false);
    if (walk->action == SPOIL)
        memset(memory, 0xff, bytes); // NaN
    else
        convert(walk, memory, bytes);
}

// Visits the elements alone: what lies between them may be another stream's.
static void visit_from_axis(struct walk *walk, const struct layout *layout, int axis, uint64_t address)
{
    if (axis > MAX_RANK)
        visit(walk, address, layout->element_bytes);
    else if (axis == MAX_RANK && layout->steps[axis] == 1)
        visit(walk, address, (size_t)layout->counts[axis] * layout->element_bytes);
    else
        for (int64_t i = 0; i < layout->counts[axis]; i++)
            visit_from_axis(walk, layout, axis + 1,
                            address + (uint64_t)(i * layout->steps[axis]) * layout->element_bytes);
}

static void visit_side(struct walk walk, enum side side, enum action action, double *packed)
{
    walk.action = action;
    walk.packed = packed;
    const struct layout layout = execution_layout(walk.execution, side);
    visit_from_axis(&walk, &layout, 0, (uintptr_t)walk.execution->data[side]);
}

// In elements, of one transform of the batch.
static int packed_count(const struct execution *execution, enum side side)
{
    const struct layout layout = execution_layout(execution, side);
    return (int)(layout.counts[1] * layout.counts[2] * layout.counts[3]);
}

static void transform_packed(const struct execution *execution, void *input, void *output)
{
    const struct transform *transform = &execution->plan->transform;
    const int sizes[MAX_RANK] = {(int)transform->sizes[0], (int)transform->sizes[1],
                                 (int)transform->sizes[2]};
#define PACKED_BATCH                                                                                       \
    transform->rank, sizes, (int)transform->batch, input, NULL, 1, packed_count(execution, INPUT), output, \
        NULL, 1, packed_count(execution, OUTPUT)
    fftw_plan plan = transform->kind == REAL_TO_COMPLEX
                         ? FFTW(fftw_plan_many_dft_r2c)(PACKED_BATCH, FFTW_ESTIMATE)
                     : transform->kind == COMPLEX_TO_REAL
                         ? FFTW(fftw_plan_many_dft_c2r)(PACKED_BATCH, FFTW_ESTIMATE)
                         : FFTW(fftw_plan_many_dft)(PACKED_BATCH, execution->direction, FFTW_ESTIMATE);
#undef PACKED_BATCH
    FFTW(fftw_execute)(plan);
    FFTW(fftw_destroy_plan)(plan);
}

// Enough for either side; 0 if that is too much.
static size_t packed_bytes(const struct transform *transform)
{
    size_t bytes;
    bool overflows = __builtin_mul_overflow(transform->batch, sizeof(fftw_complex), &bytes);
    for (int axis = 0; axis < transform->rank; axis++)
        overflows |= __builtin_mul_overflow(bytes, transform->sizes[axis], &bytes);
    return overflows || bytes > LIVE_BYTES_LIMIT ? 0 : bytes;
}

// NULL if the plan has none, or if the run has stopped.
static void *work_area_of(struct device *device, struct plan *plan)
{
    if (plan->work_area || plan->has_no_own_work_area)
        return plan->work_area;
    const struct allocation wanted = {.name = "the plan's work area", .bytes = 1}, *allocation;
    if (!plan->stand_in_work_area && slot_allocate(device, &wanted, &allocation) == CUDA_SUCCESS)
        plan->stand_in_work_area = allocation_start(allocation);
    return plan->stand_in_work_area;
}

static void transform_in_stream(struct walk walk, size_t bytes)
{
    const struct transform *transform = &walk.execution->plan->transform;
    double *input = memory_require(FFTW(fftw_malloc)(bytes)),
           *output = memory_require(FFTW(fftw_malloc)(bytes));
    visit_side(walk, INPUT, GATHER, input);
    transform_packed(walk.execution, input, output);
    // cuFFT's manual says that this kind overwrites its input.
    if (transform->kind == COMPLEX_TO_REAL)
        visit_side(walk, INPUT, SPOIL, NULL);
    noise_perturb_transform(walk.device->settings.noise, transform->scalar, output,
                            (size_t)transform->batch * packed_count(walk.execution, OUTPUT) *
                                (transform->kind == COMPLEX_TO_REAL ? 1 : 2));
    visit_side(walk, OUTPUT, SCATTER, output);
    FFTW(fftw_free)(input);
    FFTW(fftw_free)(output);
}

cufftResult stand_in_execute(struct device *device, const struct execution *execution)
{
    struct plan *plan = execution->plan;
    if (plan->transform.kind == COMPLEX_TO_COMPLEX && execution->direction != CUFFT_FORWARD &&
        execution->direction != CUFFT_INVERSE)
        return CUFFT_INVALID_VALUE;
    const size_t bytes = packed_bytes(&plan->transform);
    if (!bytes)
        report_stop(&device->report, STOP_TOO_LARGE, "a transform of %s is too large for the cpu back end",
                    transform_describe(&plan->transform).text);
    void *work_area = work_area_of(device, plan);
    if (plan->work_bytes && !work_area)
        return CUFFT_NO_WORKSPACE;
    struct walk walk = {.device = device, .execution = execution};
    if (!bytes || !fftw_open() || !work_begin(device, stream_in_use(device, plan->stream), NULL, &walk.work))
        return CUFFT_EXEC_FAILED;
    cufft_note_absence();

    // The manual gives each execution its work area alone, though a short transform often leaves it
    // untouched.
    if (work_area)
        work_access(device, &walk.work, execution->call, ACCESS_WRITE, work_area, 1, !plan->work_bytes);
    transform_in_stream(walk, bytes);
    work_end(device);
    return CUFFT_SUCCESS;
}
