// What the executor says of its device. Launchers choose their paths by these answers.
#include "executor/model.h"
#include "base/text.h"
#include "device/cpu/calls.h"
#include "device/fatbin.h"
#include "ptx/limits.h"

enum {
    WARP_THREADS = 32,
    PROCESSOR_THREADS = WARPS_A_MULTIPROCESSOR * WARP_THREADS,
    // For a kernel that came without machine code. With this count, registers limit no launch.
    DEFAULT_REGISTERS = 32,
    REGISTERS_A_MULTIPROCESSOR = 65536,
    ARCHITECTURE = 90,
};

#define IS(name) [CU_DEVICE_ATTRIBUTE_##name]

// What is not listed is a feature that the model lacks, and so 0.
static const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    IS(MAX_THREADS_PER_BLOCK) = MAX_BLOCK_THREADS,
    IS(MAX_BLOCK_DIM_X) = MAX_BLOCK_THREADS,
    IS(MAX_BLOCK_DIM_Y) = MAX_BLOCK_THREADS,
    IS(MAX_BLOCK_DIM_Z) = MAX_BLOCK_Z,
    IS(MAX_GRID_DIM_X) = MAX_GRID_X,
    IS(MAX_GRID_DIM_Y) = MAX_GRID_YZ,
    IS(MAX_GRID_DIM_Z) = MAX_GRID_YZ,
    IS(MAX_SHARED_MEMORY_PER_BLOCK) = DEFAULT_SHARED_BYTES,
    IS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = OPT_IN_SHARED_BYTES,
    IS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = SHARED_BYTES_A_MULTIPROCESSOR,
    IS(RESERVED_SHARED_MEMORY_PER_BLOCK) = RESERVED_SHARED_BYTES,
    IS(TOTAL_CONSTANT_MEMORY) = 65536,
    IS(WARP_SIZE) = WARP_THREADS,
    IS(MAX_PITCH) = INT32_MAX,
    IS(MAX_REGISTERS_PER_BLOCK) = REGISTERS_A_MULTIPROCESSOR,
    IS(MAX_REGISTERS_PER_MULTIPROCESSOR) = REGISTERS_A_MULTIPROCESSOR,
    IS(MULTIPROCESSOR_COUNT) = MULTIPROCESSORS,
    IS(MAX_THREADS_PER_MULTIPROCESSOR) = PROCESSOR_THREADS,
    IS(MAX_BLOCKS_PER_MULTIPROCESSOR) = BLOCKS_A_MULTIPROCESSOR,
    IS(COMPUTE_CAPABILITY_MAJOR) = ARCHITECTURE / 10,
    IS(COMPUTE_CAPABILITY_MINOR) = ARCHITECTURE % 10,
    IS(CLOCK_RATE) = 1980000,
    IS(MEMORY_CLOCK_RATE) = 2619000,
    IS(GLOBAL_MEMORY_BUS_WIDTH) = 5120,
    IS(L2_CACHE_SIZE) = 50 * 1024 * 1024,
    IS(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) = 2,
    IS(ASYNC_ENGINE_COUNT) = 3,
    IS(GPU_OVERLAP) = 1,
    IS(CAN_MAP_HOST_MEMORY) = 1,
    IS(HOST_REGISTER_SUPPORTED) = 1,
    IS(CONCURRENT_KERNELS) = 1,
    IS(UNIFIED_ADDRESSING) = 1,
    IS(MANAGED_MEMORY) = 1,
    IS(CONCURRENT_MANAGED_ACCESS) = 1,
    IS(STREAM_PRIORITIES_SUPPORTED) = 1,
    IS(GLOBAL_L1_CACHE_SUPPORTED) = 1,
    IS(LOCAL_L1_CACHE_SUPPORTED) = 1,
    IS(COMPUTE_PREEMPTION_SUPPORTED) = 1,
    IS(COOPERATIVE_LAUNCH) = 1,
    IS(CLUSTER_LAUNCH) = 1,
    IS(TENSOR_MAP_ACCESS_SUPPORTED) = 1,
    IS(MEMORY_POOLS_SUPPORTED) = 1,

    IS(TEXTURE_ALIGNMENT) = 512,
    IS(TEXTURE_PITCH_ALIGNMENT) = 32,
    IS(SURFACE_ALIGNMENT) = 512,
    IS(MAXIMUM_TEXTURE1D_WIDTH) = 131072,
    IS(MAXIMUM_TEXTURE1D_LINEAR_WIDTH) = 1 << 28,
    IS(MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH) = 32768,
    IS(MAXIMUM_TEXTURE1D_LAYERED_WIDTH) = 32768,
    IS(MAXIMUM_TEXTURE1D_LAYERED_LAYERS) = 2048,
    IS(MAXIMUM_TEXTURE2D_WIDTH) = 131072,
    IS(MAXIMUM_TEXTURE2D_HEIGHT) = 65536,
    IS(MAXIMUM_TEXTURE2D_LINEAR_WIDTH) = 131072,
    IS(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) = 65000,
    IS(MAXIMUM_TEXTURE2D_LINEAR_PITCH) = 2097120,
    IS(MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH) = 32768,
    IS(MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT) = 32768,
    IS(MAXIMUM_TEXTURE2D_GATHER_WIDTH) = 32768,
    IS(MAXIMUM_TEXTURE2D_GATHER_HEIGHT) = 32768,
    IS(MAXIMUM_TEXTURE2D_LAYERED_WIDTH) = 32768,
    IS(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT) = 32768,
    IS(MAXIMUM_TEXTURE2D_LAYERED_LAYERS) = 2048,
    IS(MAXIMUM_TEXTURE3D_WIDTH) = 16384,
    IS(MAXIMUM_TEXTURE3D_HEIGHT) = 16384,
    IS(MAXIMUM_TEXTURE3D_DEPTH) = 16384,
    IS(MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE) = 8192,
    IS(MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE) = 8192,
    IS(MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE) = 32768,
    IS(MAXIMUM_TEXTURECUBEMAP_WIDTH) = 32768,
    IS(MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH) = 32768,
    IS(MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS) = 2046,
    IS(MAXIMUM_SURFACE1D_WIDTH) = 32768,
    IS(MAXIMUM_SURFACE1D_LAYERED_WIDTH) = 32768,
    IS(MAXIMUM_SURFACE1D_LAYERED_LAYERS) = 2048,
    IS(MAXIMUM_SURFACE2D_WIDTH) = 131072,
    IS(MAXIMUM_SURFACE2D_HEIGHT) = 65536,
    IS(MAXIMUM_SURFACE2D_LAYERED_WIDTH) = 32768,
    IS(MAXIMUM_SURFACE2D_LAYERED_HEIGHT) = 32768,
    IS(MAXIMUM_SURFACE2D_LAYERED_LAYERS) = 2048,
    IS(MAXIMUM_SURFACE3D_WIDTH) = 16384,
    IS(MAXIMUM_SURFACE3D_HEIGHT) = 16384,
    IS(MAXIMUM_SURFACE3D_DEPTH) = 16384,
    IS(MAXIMUM_SURFACECUBEMAP_WIDTH) = 32768,
    IS(MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH) = 32768,
    IS(MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS) = 2046,
};

void cpu_identify(struct device *device, struct device_identity *identity)
{
    (void)device;
    TEXT_SET(identity->name, "lanefuzz PTX executor");
    identity->memory_bytes = NOMINAL_MEMORY_BYTES;
    identity->driver_version = CUDA_VERSION;
}

CUresult cpu_get_attribute(struct device *device, int *value, CUdevice_attribute attribute)
{
    (void)device;
    if (attribute <= 0 || attribute >= CU_DEVICE_ATTRIBUTE_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    *value = attributes[attribute];
    return CUDA_SUCCESS;
}

CUresult cpu_get_limit(struct device *device, size_t *value, CUlimit limit)
{
    if ((unsigned)limit > CU_LIMIT_PERSISTING_L2_CACHE_SIZE)
        return CUDA_ERROR_UNSUPPORTED_LIMIT;
    *value = device->cpu->limits[limit];
    return CUDA_SUCCESS;
}

// The others are only read back: the executor's stacks and queues have limits of their own.
CUresult cpu_set_limit(struct device *device, CUlimit limit, size_t value)
{
    if ((unsigned)limit > CU_LIMIT_PERSISTING_L2_CACHE_SIZE)
        return CUDA_ERROR_UNSUPPORTED_LIMIT;
    device->cpu->limits[limit] = value;
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE)
        executor_set_heap_limit(device->cpu->executor, value);
    return CUDA_SUCCESS;
}

// Each of a multiprocessor's four partitions gives registers to whole warps, in steps of eight a thread.
static uint32_t threads_that_fit(uint32_t registers)
{
    enum { PARTITIONS = 4 };
    const size_t warp_registers = align_up(MAX(registers, 1), 8) * WARP_THREADS;
    return (uint32_t)(REGISTERS_A_MULTIPROCESSOR / PARTITIONS / warp_registers) * PARTITIONS * WARP_THREADS;
}

bool cpu_load_kernel(struct device *device, struct kernel *kernel)
{
    if (!kernel->function)
        return report_stop(&device->report, STOP_UNSUPPORTED, "the cpu back end cannot run the kernel %s: %s",
                           kernel->short_name, module_why_closed(kernel->module));
    if (is_fatbin(kernel->module->image))
        kernel->registers = fatbin_registers(kernel->module->image, kernel->name);
    kernel->max_threads = MIN(max_threads_of(kernel->function), threads_that_fit(kernel->registers));
    kernel->static_shared_bytes = (uint32_t)ptx_static_shared_bytes(kernel->function);
    kernel->max_dynamic_shared_bytes =
        DEFAULT_SHARED_BYTES - MIN(kernel->static_shared_bytes, DEFAULT_SHARED_BYTES);
    return true;
}

static uint32_t registers_of(const struct kernel *kernel)
{
    return kernel->registers ? kernel->registers : DEFAULT_REGISTERS;
}

CUresult cpu_get_kernel_attribute(struct device *device, int *value, CUfunction_attribute attribute,
                                  struct kernel *kernel)
{
    (void)device;
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = (int)kernel->max_threads,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)kernel->static_shared_bytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = (int)registers_of(kernel),
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = (int)kernel->function->module->target,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = ARCHITECTURE,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = (int)kernel->max_dynamic_shared_bytes,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = CU_SHAREDMEM_CARVEOUT_DEFAULT,
    };
    if ((unsigned)attribute >= CU_FUNC_ATTRIBUTE_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    *value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult cpu_set_kernel_attribute(struct device *device, struct kernel *kernel,
                                  CUfunction_attribute attribute, int value)
{
    (void)device;
    bool is_valid =
        attribute > CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET && attribute < CU_FUNC_ATTRIBUTE_MAX;
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        is_valid = value >= 0 && (uint32_t)value + kernel->static_shared_bytes <= OPT_IN_SHARED_BYTES;
    else if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
        is_valid = value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED;
    return is_valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cpu_count_resident_blocks(struct device *device, int *blocks, struct kernel *kernel, int threads,
                                   size_t shared_bytes)
{
    (void)device;
    if (threads <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    *blocks = 0;
    if ((uint32_t)threads <= kernel->max_threads && shared_bytes <= kernel->max_dynamic_shared_bytes) {
        const size_t by_threads = MIN(threads_that_fit(registers_of(kernel)), PROCESSOR_THREADS) /
                                  align_up((size_t)threads, WARP_THREADS);
        const size_t by_memory =
            SHARED_BYTES_A_MULTIPROCESSOR /
            align_up(shared_bytes + kernel->static_shared_bytes + RESERVED_SHARED_BYTES, 128);
        *blocks = (int)MIN(MIN(by_threads, by_memory), BLOCKS_A_MULTIPROCESSOR);
    }
    return CUDA_SUCCESS;
}
