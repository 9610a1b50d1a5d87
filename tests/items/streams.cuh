// Bugs that the default stream hides, since it waits for the others and they for it.
#pragma once

#include "views.cuh"

static void check_wrong_stream(bool bug)
{
    check_copy([=](int n, const int *in, int *out) {
        cudaStream_t stream = lf_stream();
        copy<<<blocks_for(n, 64), 64, 0, bug ? nullptr : stream>>>(n, in, out);
    });
}

// The launcher's own stream follows the caller's, which never waits for it in turn.
static void check_unjoined_stream(bool bug)
{
    check_copy([=](int n, const int *in, int *out) {
        cudaStream_t own;
        cudaEvent_t event;
        cudaStreamCreate(&own);
        cudaEventCreate(&event);
        cudaEventRecord(event, lf_stream());
        cudaStreamWaitEvent(own, event);
        copy<<<blocks_for(n, 64), 64, 0, own>>>(n, in, out);
        cudaEventRecord(event, own);
        if (!bug)
            cudaStreamWaitEvent(lf_stream(), event);
        cudaEventDestroy(event);
        cudaStreamDestroy(own);
    });
}

// The stream is asked for before the buffers are made, and the first of them is read on the default stream.
static void check_early_readback(bool bug)
{
    cudaStream_t stream = lf_stream();
    int *count = lf_input(int, "count", 1), *in = lf_input(int, "in", 100), *out = lf_output(int, "out", 100),
        n;
    lf_fill(count, 1, 100);
    lf_fill(in, 0, 9);
    cudaMemcpyAsync(&n, count, sizeof n, cudaMemcpyDeviceToHost, bug ? nullptr : stream);
    cudaStreamSynchronize(bug ? nullptr : stream);
    copy<<<1, 100, 0, stream>>>(n, in, out);
    memcpy(lf_host(out), lf_host(in), *lf_host(count) * sizeof(int));
}
