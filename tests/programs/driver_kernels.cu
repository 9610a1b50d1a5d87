// The code that driver.c loads: as PTX, as a fatbin and as cubins.

extern "C" {
__device__ int calls = 40;

// Its bound is right if `surplus` is 0.
__global__ void scale(char factor, const int *in, int *out, int count, int surplus)
{
    const int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < count + surplus)
        out[i] = factor * in[i]; // scales
}

__global__ void count_call()
{
    atomicAdd(&calls, 1);
}

// Only coverage leads to this overrun.
__global__ void guess(int *out, int key)
{
    out[0] = 0;
    if (key == 48611)
        atomicAdd(&out[1], 1);
}
}
