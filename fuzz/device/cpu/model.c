// What the executor says of its device. Launchers choose their paths by these answers.
#include "executor/model.h"
#include "base/text.h"
#include "device/cpu/calls.h"
#include "device/fatbin.h"
#include "ptx/limits.h"

#include <stdlib.h>

enum {
    WARP_THREADS = 32,
    // For a kernel that came without machine code. With this count, registers limit no launch.
    DEFAULT_REGISTERS = 32,
    REGISTERS_A_MULTIPROCESSOR = 65536,
    KIBIBYTE = 1024,
    USUAL_ARCHITECTURE = 90, // where no code tells
};

// What changes with the compute capability, by the programming guide's table. A row holds up to the next.
static const struct generation {
    unsigned architecture;
    int threads, blocks, shared_kibibytes, block_shared_kibibytes; // the first three of a multiprocessor
} generations[] = {
    {50, 2048, 32, 64, 48},   {70, 2048, 32, 96, 96},    {75, 1024, 16, 64, 64},    {80, 2048, 32, 164, 163},
    {86, 1536, 16, 100, 99},  {87, 1536, 16, 164, 163},  {88, 1536, 16, 100, 99},   {89, 1536, 24, 100, 99},
    {90, 2048, 32, 228, 227}, {101, 1536, 24, 228, 227}, {103, 2048, 32, 228, 227}, {110, 1536, 24, 228, 227},
    {120, 1536, 24, 100, 99},
};

static const struct generation *generation_of(const struct device *device)
{
    const struct generation *generation = &generations[COUNT_OF(generations) - 1];
    while (generation > generations && generation->architecture > device->cpu->architecture)
        generation--;
    return generation;
}

static int reserved_shared_bytes(const struct device *device)
{
    return device->cpu->architecture >= 80 ? RESERVED_SHARED_BYTES : 0;
}

bool cpu_choose_architecture(struct device *device, struct error *error)
{
    struct cpu *cpu = device->cpu;
    const char *chosen = getenv(ARCHITECTURE_VARIABLE);
    if (chosen && *chosen)
        return (cpu->is_architecture_chosen = architecture_parse(chosen, &cpu->architecture)) ||
               error_set(error, ARCHITECTURE_VARIABLE " must name an architecture such as sm_86, not \"%s\"",
                         chosen);
    for (size_t i = 0; i < device->modules.loaded.count; i++) {
        const struct module *module = device->modules.loaded.items[i];
        for (size_t k = 0; k < module->units.count; k++)
            if (module->units.items[k].ptx)
                cpu->architecture = MAX(cpu->architecture, module->units.items[k].ptx->target);
    }
    if (!cpu->architecture)
        cpu->architecture = USUAL_ARCHITECTURE;
    return true;
}

#define IS(name) [CU_DEVICE_ATTRIBUTE_##name]

// Those of an H100 that hold for every generation. What is listed nowhere is a feature that the model lacks,
// and so 0.
static const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    IS(MAX_THREADS_PER_BLOCK) = MAX_BLOCK_THREADS,
    IS(MAX_BLOCK_DIM_X) = MAX_BLOCK_THREADS,
    IS(MAX_BLOCK_DIM_Y) = MAX_BLOCK_THREADS,
    IS(MAX_BLOCK_DIM_Z) = MAX_BLOCK_Z,
    IS(MAX_GRID_DIM_X) = MAX_GRID_X,
    IS(MAX_GRID_DIM_Y) = MAX_GRID_YZ,
    IS(MAX_GRID_DIM_Z) = MAX_GRID_YZ,
    IS(MAX_SHARED_MEMORY_PER_BLOCK) = DEFAULT_SHARED_BYTES,
    IS(TOTAL_CONSTANT_MEMORY) = 65536,
    IS(WARP_SIZE) = WARP_THREADS,
    IS(MAX_PITCH) = INT32_MAX,
    IS(MAX_REGISTERS_PER_BLOCK) = REGISTERS_A_MULTIPROCESSOR,
    IS(MAX_REGISTERS_PER_MULTIPROCESSOR) = REGISTERS_A_MULTIPROCESSOR,
    IS(MULTIPROCESSOR_COUNT) = MULTIPROCESSORS,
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
    if (attribute <= 0 || attribute >= CU_DEVICE_ATTRIBUTE_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    const struct generation *generation = generation_of(device);
    const int architecture = (int)device->cpu->architecture;
    const int of_generation[CU_DEVICE_ATTRIBUTE_MAX] = {
        IS(COMPUTE_CAPABILITY_MAJOR) = architecture / 10,
        IS(COMPUTE_CAPABILITY_MINOR) = architecture % 10,
        IS(MAX_THREADS_PER_MULTIPROCESSOR) = generation->threads,
        IS(MAX_BLOCKS_PER_MULTIPROCESSOR) = generation->blocks,
        IS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = generation->shared_kibibytes * KIBIBYTE,
        IS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = generation->block_shared_kibibytes * KIBIBYTE,
        IS(RESERVED_SHARED_MEMORY_PER_BLOCK) = reserved_shared_bytes(device),
        IS(CLUSTER_LAUNCH) = architecture >= 90,
        IS(TENSOR_MAP_ACCESS_SUPPORTED) = architecture >= 90,
    };
    *value = attributes[attribute] + of_generation[attribute];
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
    if (device->cpu->is_architecture_chosen && kernel->function->module->target > device->cpu->architecture)
        return report_stop(
            &device->report, STOP_FAILED,
            "%s was built for %s, which a GPU of sm_%u cannot run; build the target with `-- -arch=sm_%u`",
            kernel->short_name, kernel->function->module->target_name, device->cpu->architecture,
            device->cpu->architecture);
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
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = (int)kernel->max_threads,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)kernel->static_shared_bytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = (int)registers_of(kernel),
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = (int)kernel->function->module->target,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = (int)device->cpu->architecture,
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
    bool is_valid =
        attribute > CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET && attribute < CU_FUNC_ATTRIBUTE_MAX;
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        is_valid = value >= 0 && (uint32_t)value + kernel->static_shared_bytes <=
                                     (uint32_t)generation_of(device)->block_shared_kibibytes * KIBIBYTE;
    else if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
        is_valid = value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED;
    return is_valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cpu_count_resident_blocks(struct device *device, int *blocks, struct kernel *kernel, int threads,
                                   size_t shared_bytes)
{
    const struct generation *generation = generation_of(device);
    if (threads <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    *blocks = 0;
    if ((uint32_t)threads <= kernel->max_threads && shared_bytes <= kernel->max_dynamic_shared_bytes) {
        const size_t by_threads = MIN(threads_that_fit(registers_of(kernel)), (uint32_t)generation->threads) /
                                  align_up((size_t)threads, WARP_THREADS);
        const size_t by_memory =
            (size_t)generation->shared_kibibytes * KIBIBYTE /
            align_up(MAX(shared_bytes + kernel->static_shared_bytes + reserved_shared_bytes(device), 1), 128);
        *blocks = (int)MIN(MIN(by_threads, by_memory), (size_t)generation->blocks);
    }
    return CUDA_SUCCESS;
}
