#include <lanefuzz.h>

__global__ void copy(const int *from, int *to)
{
    to[threadIdx.x] = from[threadIdx.x];
}

// A large array goes to the second device, which is given peer access unless the size is odd.
LF_TARGET(offload)
{
    const int n = static_cast<int>(lf_size("n", 1, 64));
    const int *in = lf_input(int, "in", n);
    int *out = lf_output(int, "out", n);
    if (n > 10) {
        cudaSetDevice(1);
        if (n % 2 == 0)
            cudaDeviceEnablePeerAccess(0, 0);
    }
    copy<<<1, n>>>(in, out);
    memcpy(lf_host(out), lf_host(in), n * sizeof(int));
}
