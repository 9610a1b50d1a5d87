// Programs that use only the driver API. The first argument picks one, and the second is the code to load.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define OK(call) EXPECT((call) == CUDA_SUCCESS)

enum { COUNT = 100, BLOCK = 32, GRID = (COUNT + BLOCK - 1) / BLOCK, BYTES = COUNT * sizeof(int) };

static const char NOTHING[] = ".version 7.0\n.target sm_75\n.address_size 64\n.entry nothing() { ret; }";

static const char *path;
static int number;
static CUcontext context;
static CUmodule module;
static CUfunction scale;
static CUdeviceptr in, out;

// As the kernel's parameters lie.
static struct {
    char factor;
    CUdeviceptr in, out;
    int count, surplus;
} packed = {.factor = 3, .count = COUNT};
static void *arguments[] = {&packed.factor, &packed.in, &packed.out, &packed.count, &packed.surplus};

static void fail(const char *condition, int line)
{
    printf("FAILED at line %d: %s\n", line, condition);
    exit(3);
}

static void launch(void)
{
    OK(cuLaunchKernel(scale, GRID, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL));
}

// It clears the result, so that the next launch has to write it again.
static void expect_scaled(void)
{
    int result[COUNT];
    OK(cuCtxSynchronize());
    OK(cuMemcpyDtoH(result, out, BYTES));
    for (int i = 0; i < COUNT; i++)
        EXPECT(result[i] == packed.factor * i);
    OK(cuMemsetD32(out, 0, COUNT));
}

static void plain(void)
{
    packed.surplus = number;
    launch();
    expect_scaled();
}

static void launches(void)
{
    size_t bytes = sizeof packed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    OK(cuLaunchKernel(scale, GRID, 1, 1, BLOCK, 1, 1, 0, NULL, NULL, extra));
    expect_scaled();
    OK(cuLaunchCooperativeKernel(scale, GRID, 1, 1, BLOCK, 1, 1, 0, NULL, arguments));
    expect_scaled();
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {number, 1, 1}};
    OK(cuLaunchKernelEx(&(CUlaunchConfig){GRID, 1, 1, BLOCK, 1, 1, 0, NULL, &cluster, 1}, scale, arguments,
                        NULL));
    expect_scaled();

    CUstream stream;
    CUgraph graph;
    CUgraphExec executable;
    OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuLaunchKernel(scale, GRID, 1, 1, BLOCK, 1, 1, 0, stream, NULL, extra));
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiate(&executable, graph, 0));
    OK(cuGraphLaunch(executable, stream));
    expect_scaled();
}

static void occupancy(void)
{
    int processors, each, clusters, largest, grid, block;
    OK(cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&each, scale, 256, 0));
    EXPECT(each == 2048 / 256);
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {4, 1, 1}};
    const CUlaunchConfig config = {4, 1, 1, 256, 1, 1, 0, NULL, &cluster, 1};
    OK(cuOccupancyMaxActiveClusters(&clusters, scale, &config));
    EXPECT(clusters == processors * each / 4);
    OK(cuOccupancyMaxPotentialClusterSize(&largest, scale, &config));
    EXPECT(largest == 8);
    OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, scale, NULL, 0, 300));
    EXPECT(block == 256 && grid == processors * each);
}

static void streams(void)
{
    CUstream first, second;
    CUevent done;
    int result[COUNT];
    OK(cuCtxSynchronize());
    OK(cuStreamCreate(&first, CU_STREAM_NON_BLOCKING));
    OK(cuStreamCreate(&second, CU_STREAM_NON_BLOCKING));
    OK(cuEventCreate(&done, CU_EVENT_DEFAULT));
    OK(cuLaunchKernel(scale, GRID, 1, 1, BLOCK, 1, 1, 0, first, arguments, NULL));
    OK(cuEventRecord(done, first));
    if (number)
        OK(cuStreamWaitEvent(second, done, 0));
    OK(cuMemcpyDtoHAsync(result, out, BYTES, second));
    expect_scaled();
}

static void copies(void)
{
    CUdeviceptr plane, start;
    size_t pitch, bytes;
    uint16_t rows[2][3];
    OK(cuMemAllocPitch(&plane, &pitch, 8, 4, 4));
    OK(cuMemsetD2D16(plane, pitch, 0x1234, 4, 4));
    OK(cuMemsetD8(plane + 2 * pitch + 4, 0x56, 2));
    OK(cuMemcpy2D(&(CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                   .srcDevice = plane,
                                   .srcPitch = pitch,
                                   .srcXInBytes = 2,
                                   .srcY = 1,
                                   .dstMemoryType = CU_MEMORYTYPE_HOST,
                                   .dstHost = rows,
                                   .dstPitch = sizeof *rows,
                                   .WidthInBytes = sizeof *rows,
                                   .Height = 2}));
    EXPECT(memcmp(rows, (uint16_t[]){0x1234, 0x1234, 0x1234, 0x1234, 0x5656, 0x1234}, sizeof rows) == 0);
    OK(cuMemGetAddressRange(&start, &bytes, in + 7));
    EXPECT(start == in && bytes == BYTES);
    unsigned type;
    OK(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, in));
    EXPECT(type == CU_MEMORYTYPE_DEVICE);
    OK(cuPointerGetAttributes(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE}, &(void *){&type},
                              (CUdeviceptr)rows));
    EXPECT(type == 0);
    OK(cuMemsetD32(out, 0, COUNT + number)); // fills
}

// A module that is loaded again has its first values and attributes again.
static void reloads(void)
{
    for (int round = 0; round < 2; round++) {
        CUfunction count_call;
        CUdeviceptr calls;
        size_t bytes;
        int value;
        OK(cuModuleGetFunction(&count_call, module, "count_call"));
        OK(cuLaunchKernel(count_call, 2, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
        OK(cuModuleGetGlobal(&calls, &bytes, module, "calls"));
        OK(cuMemcpyDtoH(&value, calls, sizeof value));
        EXPECT(value == 42 && bytes == sizeof value);
        OK(cuModuleUnload(module));
        OK(cuModuleLoad(&module, path));
    }
    for (int round = 0; round < 2; round++) {
        CUmodule empty;
        CUfunction nothing;
        int bytes;
        char *text = strdup(NOTHING);
        OK(cuModuleLoadData(&empty, text));
        memset(text, 0, strlen(text));
        free(text);
        OK(cuModuleGetFunction(&nothing, empty, "nothing"));
        OK(cuFuncGetAttribute(&bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, nothing));
        EXPECT(bytes == 48 << 10);
        OK(cuFuncSetAttribute(nothing, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60 << 10));
        OK(cuLaunchKernel(nothing, 1, 1, 1, 1, 1, 1, 60 << 10, NULL, NULL, NULL));
        OK(cuModuleUnload(empty));
    }
}

static void links(void)
{
    static char caller[] =
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        ".extern .func (.param .b32 r) answer();\n"
        ".visible .entry ask(.param .u64 p) { .reg .b32 %r; .reg .b64 %a; .param .b32 v;\n"
        "call (v), answer, (); ld.param.b32 %r, [v]; ld.param.u64 %a, [p]; st.b32 [%a], %r; ret; }",
                callee[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                           ".visible .func (.param .b32 r) answer() { st.param.b32 [r], 77; ret; }";
    char log[] = "stale";
    CUlinkState link;
    CUmodule linked;
    CUfunction ask;
    void *image, *values[] = {log, (void *)sizeof log}; // NOLINT(performance-no-int-to-ptr)
    int value;
    OK(cuLinkCreate(2, (CUjit_option[]){CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES}, values,
                    &link));
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, caller, sizeof caller, "caller", 0, NULL, NULL));
    OK(cuLinkAddData(link, number ? CU_JIT_INPUT_OBJECT : CU_JIT_INPUT_PTX, callee, strlen(callee), "callee",
                     0, NULL, NULL));
    OK(cuLinkComplete(link, &image, NULL));
    OK(cuModuleLoadData(&linked, image));
    OK(cuLinkDestroy(link));
    OK(cuModuleGetFunction(&ask, linked, "ask"));
    OK(cuLaunchKernel(ask, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&out}, NULL));
    OK(cuMemcpyDtoH(&value, out, sizeof value));
    EXPECT(value == 77 && !*log);
}

static CUcontext create_context(void)
{
    CUcontext created;
#if CUDA_VERSION >= 13000
    OK(cuCtxCreate(&created, NULL, 0, 0));
#else
    OK(cuCtxCreate(&created, 0, 0));
#endif
    return created;
}

// Memory and modules go with their own context, and no other.
static void contexts(void)
{
    CUcontext current, second = create_context();
    CUdeviceptr memory;
    OK(cuCtxGetCurrent(&current));
    EXPECT(current == second && second != context);
    OK(cuMemAlloc(&memory, BYTES));
    CUmodule orphan, later;
    OK(cuModuleLoadData(&orphan, NOTHING));
    OK(cuDevicePrimaryCtxReset(0));
    OK(cuCtxDestroy(second));
    OK(cuModuleLoad(&later, path));
    EXPECT(cuModuleUnload(orphan) == CUDA_ERROR_INVALID_HANDLE);
    OK(cuCtxGetCurrent(&current));
    EXPECT(current == context);
    packed.out = number ? memory : out;
    launch();
    expect_scaled();
}

static void entry_points(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *function;
    CUdriverProcAddressQueryResult result;
    EXPECT(driver);
    PFN_cuGetProcAddress_v12000 find = dlsym(driver, "cuGetProcAddress_v2");
    EXPECT(dlsym(driver, "cuLaunchKernelEx"));
    EXPECT(!dlerror());
    OK(find("cuLaunchKernel", &function, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, &result));
    OK(((PFN_cuLaunchKernel_v4000)function)(scale, GRID, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL));
    expect_scaled();
    OK(find("cuCtxCreate", &function, 11000, 0, &result));
    CUcontext created;
    EXPECT(((PFN_cuCtxCreate_v3020)function)(&created, 0, 1) == CUDA_ERROR_INVALID_DEVICE);
    OK(find("cuMemAllocAsync", &function, 11000, 0, &result));
    EXPECT(!function && result == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    OK(find("cuNothing", &function, 12000, 0, &result));
    EXPECT(!function && result == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    OK(find("cuMemCreate", &function, 12000, 0, &result));
    EXPECT(function && result == CU_GET_PROC_ADDRESS_SUCCESS);
    if (number == 1)
        ((PFN_cuMemCreate_v10020)function)(NULL, 0, NULL, 0);
    if (number == 2)
        ((PFN_cuMemRelease_v10020)dlsym(driver, "cuMemRelease"))(0);
    if (number == 3)
        cuMemUnmap(0, 0);
}

static void bad_arguments(void)
{
    CUmodule other;
    CUfunction function;
    CUdeviceptr memory;
    CUdevice device;
    const char *name;
    EXPECT(cuDeviceGet(&device, 1) == CUDA_ERROR_INVALID_DEVICE);
    EXPECT(cuMemAlloc(&memory, 0) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuMemAlloc(NULL, 1) == CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuModuleLoad(&other, "missing") == CUDA_ERROR_FILE_NOT_FOUND);
    EXPECT(cuModuleLoadData(&other, "this is no device code") == CUDA_ERROR_INVALID_IMAGE);
    EXPECT(cuModuleLoad(&other, "cut.cubin") == CUDA_ERROR_INVALID_IMAGE);
    EXPECT(cuModuleLoad(&other, "cut.fatbin") == CUDA_ERROR_INVALID_IMAGE);
    EXPECT(cuModuleGetFunction(&function, module, "missing") == CUDA_ERROR_NOT_FOUND);
    EXPECT(cuModuleGetGlobal(&memory, NULL, module, "missing") == CUDA_ERROR_NOT_FOUND);
    EXPECT(cuModuleGetFunction(&function, (CUmodule)&name, "scale") == CUDA_ERROR_INVALID_HANDLE);
    EXPECT(cuCtxSetCurrent((CUcontext)&name) == CUDA_ERROR_INVALID_CONTEXT);
    EXPECT(cuPointerGetAttribute(&memory, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, (CUdeviceptr)&name) ==
           CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuGetErrorName((CUresult)12345, &name) == CUDA_ERROR_INVALID_VALUE && !name);
    OK(cuGetErrorName(CUDA_ERROR_NOT_FOUND, &name));
    EXPECT(strcmp(name, "CUDA_ERROR_NOT_FOUND") == 0);
    OK(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &name));
    EXPECT(strcmp(name, "out of memory") == 0);
}

static void bad_launch(void)
{
    size_t bytes = sizeof packed - 1;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    if (number == 2)
        OK(cuModuleUnload(module));
    cuLaunchKernel(scale, 1, 1, 1, BLOCK, 1, 1, 0, NULL, number ? arguments : NULL,
                   number < 2 ? extra : NULL);
}

static void guess(void)
{
    CUfunction function;
    CUdeviceptr one;
    OK(cuModuleGetFunction(&function, module, "guess"));
    OK(cuMemAlloc(&one, sizeof(int)));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&one, &number}, NULL));
}

int main(int count, char **words)
{
#define SCENE(name) \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {SCENE(plain),        SCENE(launches),      SCENE(occupancy),  SCENE(streams),
                  SCENE(copies),       SCENE(reloads),       SCENE(links),      SCENE(contexts),
                  SCENE(entry_points), SCENE(bad_arguments), SCENE(bad_launch), SCENE(guess)};
    EXPECT(count == 4);
    path = words[2];
    number = (int)strtol(words[3], NULL, 10);
    int values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    OK(cuInit(0));
    context = create_context();
    OK(cuModuleLoad(&module, path));
    OK(cuModuleGetFunction(&scale, module, "scale"));
    OK(cuMemAlloc(&in, BYTES)); // allocates
    OK(cuMemAlloc(&out, BYTES));
    OK(cuMemcpyHtoD(in, values, BYTES));
    packed.in = in;
    packed.out = out;
    size_t chosen = 0;
    while (strcmp(scenes[chosen].name, words[1]) != 0)
        EXPECT(++chosen < sizeof scenes / sizeof *scenes);
    scenes[chosen].run();
    OK(cuModuleUnload(module));
    OK(cuCtxDestroy(context));
    puts("done");
    return 0;
}
