// Programs that use the runtime with the driver or with NVRTC. The arguments are a name, and a count of
// threads for a buffer of four.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <string>
#include <vector>

__global__ void number(int *out)
{
    out[threadIdx.x] = (int)threadIdx.x;
}

static std::vector<char> compile(decltype(nvrtcGetCUBIN) *get_cubin)
{
    nvrtcProgram program;
    int major = 0, minor = 0;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0);
    const std::string architecture = "-arch=sm_" + std::to_string(10 * major + minor);
    const char *option = architecture.c_str();
    size_t bytes = 0;
    nvrtcCreateProgram(&program,
                       "extern \"C\" __global__ void compiled(int *out) { out[threadIdx.x] = threadIdx.x; }",
                       "compiled.cu", 0, nullptr, nullptr);
    nvrtcCompileProgram(program, 1, &option);
    nvrtcGetCUBINSize(program, &bytes);
    std::vector<char> cubin(bytes);
    get_cubin(program, cubin.data());
    nvrtcDestroyProgram(&program);
    return cubin;
}

// Returns the last number.
static int fill(const char *way, unsigned threads)
{
    int *out, last = -1;
    void *arguments[] = {(void *)&out};
    cudaMalloc(&out, 4 * sizeof(int));
    CUfunction function = nullptr;
    CUmodule module = nullptr;
    if (!strcmp(way, "symbol")) {
        cudaGetFuncBySymbol(&function, (const void *)number);
#if CUDART_VERSION >= 12080
    } else if (!strcmp(way, "library")) {
        cudaLibrary_t library;
        cudaKernel_t kernel;
        cudaLibraryLoadData(&library, compile(nvrtcGetCUBIN).data(), nullptr, nullptr, 0, nullptr, nullptr,
                            0);
        cudaLibraryGetKernel(&kernel, library, "compiled");
        cudaLaunchKernel((const void *)kernel, 1, threads, arguments, 0, nullptr);
#endif
    } else {
        auto *get_cubin = strcmp(way, "dlsym") != 0
                              ? nvrtcGetCUBIN
                              : (decltype(nvrtcGetCUBIN) *)dlsym(RTLD_DEFAULT, "nvrtcGetCUBIN");
        cuModuleLoadData(&module, compile(get_cubin).data());
        cuModuleGetFunction(&function, module, "compiled");
    }
    if (function)
        cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, nullptr, arguments, nullptr);
    cudaMemcpy(&last, out + 3, sizeof last, cudaMemcpyDeviceToHost);
    cudaFree(out);
    if (module)
        cuModuleUnload(module);
    return last;
}

#ifdef AS_TARGET
#include <lanefuzz.h>

LF_TARGET(compiled)
{
    lf_check(fill("nvrtc", (unsigned)lf_size("threads", 4, 5)) == 3, "the kernel has not run");
}
#else
int main(int, char **words)
{
    printf("last is %d\n", fill(words[1], (unsigned)strtol(words[2], nullptr, 10)));
}
#endif
