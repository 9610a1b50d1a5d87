// Launchers that use, and misuse, cuFFT. The comment over each target is its verdict: a line of the report,
// as an extended regular expression.
#include <lanefuzz.h>

#include <cufft.h>
#include <cufftXt.h>
#include <initializer_list>

enum { SIZE = 8, BINS = SIZE / 2 + 1 };

static cufftHandle plan_for(cufftType type, int batch)
{
    cufftHandle plan = 0;
    cufftPlan1d(&plan, SIZE, type, batch);
    return plan;
}

// An impulse at the start, whose spectrum is all ones.
template <typename T> static T *impulse(int count, T one)
{
    T *signal = lf_inout(T, "signal", count);
    memset(lf_host(signal), 0, count * sizeof(T));
    *lf_host(signal) = one;
    lf_upload(signal);
    return signal;
}

static float2 *flat_spectrum(int count)
{
    float2 *spectrum = lf_output(float2, "spectrum", count);
    for (int i = 0; i < count; i++)
        lf_host(spectrum)[i] = make_float2(1, 0);
    return spectrum;
}

__global__ void fill(float2 *values)
{
    values[threadIdx.x] = make_float2(1, 0);
}

// verdict: pass
LF_TARGET(plan_2d)
{
    cufftHandle plan;
    cufftPlan2d(&plan, 3, SIZE, CUFFT_R2C);
    cufftExecR2C(plan, impulse(3 * SIZE, 1.0F), flat_spectrum(3 * BINS));
    cufftDestroy(plan);
}

// verdict: pass
LF_TARGET(plan_3d_in_steps)
{
    cufftHandle plan;
    size_t estimate, work_bytes;
    cufftEstimate3d(2, 3, SIZE, CUFFT_C2C, &estimate);
    cufftCreate(&plan);
    cufftMakePlan3d(plan, 2, 3, SIZE, CUFFT_C2C, &work_bytes);
    cufftExecC2C(plan, impulse(6 * SIZE, make_float2(1, 0)), flat_spectrum(6 * SIZE), CUFFT_INVERSE);
    cufftDestroy(plan);
}

// Without embeddings, the strides and distances mean nothing.
// verdict: pass
LF_TARGET(strides_ignored)
{
    cufftHandle plan;
    long long size = SIZE;
    size_t work_bytes;
    cufftCreate(&plan);
    cufftXtMakePlanMany(plan, 1, &size, NULL, 9, 99, CUDA_R_32F, NULL, 9, 99, CUDA_C_32F, 1, &work_bytes,
                        CUDA_C_32F);
    cufftXtExec(plan, impulse(SIZE, 1.0F), flat_spectrum(BINS), CUFFT_FORWARD);
    cufftDestroy(plan);
}

// A cached plan must not remember its stream, nor be given out twice.
// verdict: pass
LF_TARGET(plan_made_again)
{
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cufftHandle first = plan_for(CUFFT_R2C, 1);
    cufftSetStream(first, stream);
    cufftDestroy(first);
    cudaStreamDestroy(stream);
    cufftHandle second = plan_for(CUFFT_R2C, 1), third = plan_for(CUFFT_R2C, 1);
    cufftDestroy(third);
    cufftExecR2C(second, impulse(SIZE, 1.0F), flat_spectrum(BINS));
    cufftDestroy(second);
}

// verdict: out-of-bounds write of 40 bytes .* 8 of them past the end of "data"
LF_TARGET(missing_padding)
{
    float *data = lf_inout(float, "data", SIZE);
    cufftExecR2C(plan_for(CUFFT_R2C, 1), data, (float2 *)data);
}

// verdict: out-of-bounds plan: C2C, double precision, rank 1, size 8, batch 3; out of place
LF_TARGET(batch_too_long)
{
    double2 *in = lf_input(double2, "in", 2 * SIZE), *out = lf_scratch(double2, "out", 3 * SIZE);
    cufftExecZ2Z(plan_for(CUFFT_Z2Z, 3), in, out, CUFFT_FORWARD);
}

// verdict: out-of-bounds write of 120 bytes .* 8 of them past the end of "out"
LF_TARGET(stride_too_wide)
{
    cufftHandle plan;
    int size = SIZE;
    cufftPlanMany(&plan, 1, &size, &size, 1, SIZE, &size, 2, SIZE, CUFFT_C2C, 1);
    cufftExecC2C(plan, lf_input(float2, "in", SIZE), lf_scratch(float2, "out", 2 * SIZE - 2), CUFFT_FORWARD);
}

// verdict: misaligned .* at index 1 of "in"
LF_TARGET(odd_real_pointer)
{
    cufftExecR2C(plan_for(CUFFT_R2C, 1), lf_input(float, "in", SIZE + 1) + 1,
                 lf_scratch(float2, "out", BINS));
}

// verdict: use-after-free
LF_TARGET(freed_data)
{
    float2 *data;
    cudaMalloc(&data, SIZE * sizeof *data);
    cudaFree(data);
    cufftExecC2C(plan_for(CUFFT_C2C, 1), data, data, CUFFT_FORWARD);
}

// verdict: launch-error cufftExecC2C fails: its output is not device memory
LF_TARGET(host_pointer)
{
    float2 out[SIZE];
    cufftExecC2C(plan_for(CUFFT_C2C, 1), lf_input(float2, "in", SIZE), out, CUFFT_FORWARD);
}

// verdict: launch-error cufftPlan1d failed with CUFFT_INVALID_SIZE
LF_TARGET(empty_plan)
{
    cufftHandle plan;
    cufftPlan1d(&plan, 0, CUFFT_C2C, 1);
}

// verdict: launch-error cufftExecC2C failed with CUFFT_INVALID_PLAN
LF_TARGET(destroyed_plan)
{
    float2 *data = lf_inout(float2, "data", SIZE);
    cufftHandle plan = plan_for(CUFFT_C2C, 1);
    cufftDestroy(plan);
    cufftExecC2C(plan, data, data, CUFFT_FORWARD);
}

// verdict: launch-error cufftExecC2C failed with CUFFT_INVALID_TYPE
LF_TARGET(wrong_precision)
{
    float2 *data = lf_inout(float2, "data", 2 * SIZE);
    cufftExecC2C(plan_for(CUFFT_Z2Z, 1), data, data, CUFFT_FORWARD);
}

// verdict: race
LF_TARGET(only_cpu_other_stream)
{
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    float2 *data = lf_scratch(float2, "data", SIZE);
    fill<<<1, SIZE, 0, stream>>>(data);
    cufftExecC2C(plan_for(CUFFT_C2C, 1), data, data, CUFFT_FORWARD);
}

// On a GPU, whether it does so is up to the library.
// verdict: input-modified
LF_TARGET(only_cpu_inverse_overwrites_input)
{
    float2 *spectrum = lf_input(float2, "spectrum", BINS);
    cufftExecC2R(plan_for(CUFFT_C2R, 1), spectrum, lf_scratch(float, "signal", SIZE));
}

// A call about callbacks leaves the footprint unknown, so the library itself writes into the buffer's
// redzone.
// verdict: out-of-bounds plan: C2C, single precision, rank 1, size 8, batch 1; out of place
LF_TARGET(only_gpu_stray_write_is_named)
{
    cufftHandle plan = plan_for(CUFFT_C2C, 1);
    cufftXtClearCallback(plan, CUFFT_CB_ST_COMPLEX);
    cufftExecC2C(plan, lf_input(float2, "in", SIZE), lf_scratch(float2, "out", SIZE - 1), CUFFT_FORWARD);
}

static void share_plan(int size)
{
    float2 *data = lf_inout(float2, "data", 2 * size);
    lf_no_reference();
    cufftHandle plan;
    cufftPlan1d(&plan, size, CUFFT_C2C, 1);
    for (float2 *half : {data, data + size}) {
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        cufftSetStream(plan, stream);
        cufftExecC2C(plan, half, half, CUFFT_FORWARD);
    }
    cudaDeviceSynchronize();
    cufftDestroy(plan);
}

// verdict: race of "the plan's work area"
LF_TARGET(only_cpu_long_plan_in_two_streams)
{
    share_plan(20011);
}

// warning: race of "the plan's work area"
LF_TARGET(only_cpu_short_plan_in_two_streams)
{
    share_plan(SIZE);
}

// verdict: launch-error cufftXtMakePlanMany failed with CUFFT_
LF_TARGET(half_size_not_power_of_two)
{
    cufftHandle plan;
    long long size = 3 * SIZE;
    size_t work_bytes;
    cufftCreate(&plan);
    cufftXtMakePlanMany(plan, 1, &size, NULL, 1, size, CUDA_C_16F, NULL, 1, size, CUDA_C_16F, 1, &work_bytes,
                        CUDA_C_16F);
}
