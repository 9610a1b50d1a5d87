// Each side is packed into doubles, so that FFTW sees none of cuFFT's layouts or precisions.
#include "device/fft/stand_in.h"

#include "device/cpu/cpu.h"
#include "device/launch.h"
#include "executor/arithmetic/noise.h"
#include "executor/arithmetic/real.h"

#include <fftw3.h>
#include <string.h>

enum action { GATHER, SPOIL, SCATTER };

struct walk {
    const struct execution *execution;
    uint32_t timeline;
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
    void *memory = executor_resolve(cpu_executor(), address, bytes);
    if (walk->action == SPOIL)
        memset(memory, 0xff, bytes); // NaN
    else
        convert(walk, memory, bytes);
    const bool reads = walk->action == GATHER;
    executor_note_transfer(cpu_executor(), walk->timeline, 0, walk->execution->call, reads ? 0 : address,
                           reads ? address : 0, bytes);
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

static void visit_side(struct walk walk, enum side side)
{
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

// Enough for either side.
static size_t packed_bytes(const struct transform *transform)
{
    double bytes = (double)transform->batch * sizeof(fftw_complex);
    for (int axis = 0; axis < transform->rank; axis++)
        bytes *= (double)transform->sizes[axis];
    if (bytes > (double)LIVE_BYTES_LIMIT)
        report_too_large("a transform of %s is too large for the cpu back end",
                         transform_describe(transform).text);
    return (size_t)bytes;
}

cufftResult stand_in_execute(const struct execution *execution)
{
    const struct transform *transform = &execution->plan->transform;
    uint32_t timeline;
    if (transform->kind == COMPLEX_TO_COMPLEX && execution->direction != CUFFT_FORWARD &&
        execution->direction != CUFFT_INVERSE)
        return CUFFT_INVALID_VALUE;
    if (!cpu_stream_enter(stream_in_use(execution->plan->stream), &timeline))
        return CUFFT_EXEC_FAILED;
    cufft_note_absence();

    const size_t bytes = packed_bytes(transform);
    double *input = memory_require(FFTW(fftw_malloc)(bytes)),
           *output = memory_require(FFTW(fftw_malloc)(bytes));
    visit_side((struct walk){execution, timeline, GATHER, input}, INPUT);
    transform_packed(execution, input, output);
    noise_perturb_transform(run_settings()->noise, transform->scalar, output,
                            (size_t)transform->batch * packed_count(execution, OUTPUT) *
                                (transform->kind == COMPLEX_TO_REAL ? 1 : 2));
    // cuFFT's manual says that this kind overwrites its input.
    if (transform->kind == COMPLEX_TO_REAL)
        visit_side((struct walk){execution, timeline, SPOIL, NULL}, INPUT);
    visit_side((struct walk){execution, timeline, SCATTER, output}, OUTPUT);
    FFTW(fftw_free)(input);
    FFTW(fftw_free)(output);
    cpu_finish_work();
    return CUFFT_SUCCESS;
}
