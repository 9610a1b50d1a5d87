// Code as users have it: a main that needs files which are not given, names that lanefuzz also uses, device
// code in another file, and calls into libraries that are never named to the linker.
#include <cuda.h>
#include <lanefuzz.h>

extern __device__ int twice(int value);

extern "C" int device_start(void)
{
    return 21;
}

int rest_of_the_project();

int main()
{
    return rest_of_the_project();
}

__global__ void double_all(int *values)
{
    values[threadIdx.x] = twice(values[threadIdx.x]);
}

LF_TARGET(across_files)
{
    int n = lf_size("n", 1, 32);
    int *values = lf_inout(int, "values", n);
    double_all<<<1, n>>>(values);
    for (int i = 0; i < n; i++)
        lf_host(values)[i] *= 2;
    lf_check(device_start() == 21, "lanefuzz's function was called");
}

LF_TARGET(foreign_runtime)
{
    size_t n = lf_size("n", 1, 32);
    char *in = lf_input(char, "in", n), *out = lf_output(char, "out", n);
    cudaMemcpyPeer(out, 0, in, 0, n);
    memcpy(lf_host(out), lf_host(in), n);
}

LF_TARGET(foreign_driver)
{
    int version = 0;
    lf_size("n", 1, 32);
    lf_check(cuDriverGetVersion(&version) == CUDA_SUCCESS && version >= 12000, "got %d", version);
}
