#include "device/gpu/modules.h"

#include "base/text.h"
#include "device/fatbin.h"
#include "device/names.h"
#include "device/report.h"
#include "device/runtime/interpose.h"

#include <stdlib.h>

DECLARE_REAL(cudaFuncGetAttributes);
DECLARE_REAL(cudaFuncSetAttribute);
DECLARE_REAL(cudaOccupancyMaxActiveBlocksPerMultiprocessor);

static struct instrumenter *instrumenter;

static bool instrument_program(const struct program *program, struct error *error)
{
    for (size_t i = 0; i < program->units.count; i++) {
        struct unit *unit = &program->units.items[i];
        if (!unit->module)
            continue;
        unit->instrumented =
            instrument_module(instrumenter, unit->module, unit->numbering, program->is_linked, error);
        if (!unit->instrumented)
            return false;
    }
    return true;
}

bool modules_prepare(struct error *error)
{
    instrumenter = instrumenter_create();
    for (size_t i = 0; backend_chosen() == BACKEND_GPU && i < registry()->programs.count; i++)
        if (!instrument_program(registry()->programs.items[i], error))
            return false;
    return true;
}

const struct instrumenter *modules_instrumenter(void)
{
    return instrumenter;
}

// Asks the driver's compiler for its complaints. The last option is only for linking.
struct compiler_log {
    char text[768];
    CUjit_option options[3];
    void *values[3];
};

static void open_log(struct compiler_log *log)
{
    *log = (struct compiler_log){
        .options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_MAX_REGISTERS},
        .values = {log->text, pointer_to(sizeof log->text), pointer_to(INSTRUMENTED_REGISTERS)},
    };
}

static CUresult add_to_link(CUlinkState link, const struct unit *unit)
{
    if (unit->instrumented)
        return driver.cuLinkAddData(link, CU_JIT_INPUT_PTX, (void *)unit->instrumented,
                                    strlen(unit->instrumented) + 1, "instrumented PTX", 0, NULL, NULL);
    return driver.cuLinkAddData(link, CU_JIT_INPUT_FATBINARY, (void *)unit->fatbin,
                                fatbin_bytes(unit->fatbin), "closed code", 0, NULL, NULL);
}

static CUresult link_and_load(const struct program *program, struct compiler_log *log, CUmodule *module)
{
    CUlinkState link;
    CUresult result = driver.cuLinkCreate(COUNT_OF(log->options), log->options, log->values, &link);
    if (result != CUDA_SUCCESS)
        return result;
    for (size_t i = 0; result == CUDA_SUCCESS && i < program->units.count; i++)
        result = add_to_link(link, &program->units.items[i]);
    void *image;
    size_t bytes;
    if (result == CUDA_SUCCESS)
        result = driver.cuLinkComplete(link, &image, &bytes);
    if (result == CUDA_SUCCESS)
        result = driver.cuModuleLoadDataEx(module, image, 0, NULL, NULL);
    driver.cuLinkDestroy(link);
    return result;
}

static CUresult load_image(const void *image, struct compiler_log *log, CUmodule *module)
{
    return driver.cuModuleLoadDataEx(module, image, COUNT_OF(log->options) - 1, log->options, log->values);
}

// Loads `part` or, without one, all of the program.
static CUmodule load(const struct program *program, const char *part, struct error *error)
{
    struct compiler_log log;
    open_log(&log);
    CUmodule module = NULL;
    const CUresult result =
        driver_watch(WHILE_BUSY(backend_chosen() == BACKEND_GPU && program->is_linked
                                    ? link_and_load(program, &log, &module)
                                    : load_image(part ? part : program->image, &log, &module)));
    struct error cause;
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        error_set(error, "the NVIDIA driver is older than the toolkit that built the target; update the "
                         "driver, or build with an older toolkit");
    else if (result == CUDA_ERROR_CDP_NOT_SUPPORTED)
        error_set(error, "the target launches kernels from the device, which MPS does not allow");
    else if (!driver_ok(result, "load the target's kernels on this GPU", &cause))
        error_set(error, "%s; check the target's -arch, or use --backend cpu\n%s", cause.message, log.text);
    return result == CUDA_SUCCESS ? module : NULL;
}

// The checks learn where the variables are from a kernel in each instrumented module.
static void register_variables(const struct program *program, CUmodule module)
{
    for (size_t i = 0; i < program->units.count; i++) {
        const char *name = instrument_registrar(instrumenter, program->units.items[i].module);
        if (!name)
            continue;
        CUfunction registrar = NULL;
        driver_require(WHILE_BUSY(driver.cuModuleGetFunction(&registrar, module, name)),
                       "find a kernel in its module");
        driver_require(WHILE_BUSY(driver.cuLaunchKernel(registrar, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL)),
                       "register the device variables");
        driver_require(WHILE_BUSY(driver.cuStreamSynchronize(NULL)), "register the device variables");
    }
}

static void deepen_stack(const struct program *program)
{
    for (size_t i = 0; i < program->units.count; i++) {
        const struct unit *unit = &program->units.items[i];
        size_t bytes = 0;
        if (!unit->instrumented || !instrument_may_recurse(unit->module))
            continue;
        driver_require(driver.cuCtxGetLimit(&bytes, CU_LIMIT_STACK_SIZE), "read the size of the stack");
        if (bytes < INSTRUMENTED_STACK_BYTES)
            driver_require(WHILE_BUSY(driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, INSTRUMENTED_STACK_BYTES)),
                           "deepen the stack");
    }
}

// Loads the program's variables, and each kernel that has no part of its own.
static bool load_common_part(struct program *program, struct error *error)
{
    char *part =
        program->is_linked ? NULL : instrument_common_part(instrumenter, program->units.items[0].module);
    program->loaded = load(program, part, error);
    free(part);
    if (!program->loaded)
        return false;
    register_variables(program, program->loaded);
    deepen_stack(program);
    return true;
}

static CUmodule common_module_of(struct program *program)
{
    struct error error;
    if (!program->loaded && !load_common_part(program, &error))
        report_failure("%s", error.message);
    return program->loaded;
}

static CUmodule module_of(const struct kernel *kernel)
{
    char *part = kernel->function ? instrument_lone_part(instrumenter, kernel->function) : NULL;
    if (!part)
        return common_module_of(kernel->program);
    struct error error;
    CUmodule module = load(kernel->program, part, &error);
    free(part);
    if (!module)
        report_failure("%s", error.message);
    deepen_stack(kernel->program);
    return module;
}

static bool launches_from_device(const struct program *program)
{
    for (size_t i = 0; i < program->units.count; i++) {
        const struct ptx_module *module = program->units.items[i].module;
        for (size_t f = 0; module && f < module->function_count; f++)
            if (text_starts_with(module->functions[f]->name, "__cudaCDP"))
                return true;
    }
    return false;
}

bool modules_start(struct error *error)
{
    for (size_t i = 0; i < registry()->programs.count; i++) {
        struct program *program = registry()->programs.items[i];
        if (launches_from_device(program) && !load_common_part(program, error))
            return false;
    }
    return true;
}

static uint32_t attribute_of(CUfunction function, CUfunction_attribute attribute)
{
    int value = 0;
    driver_require(driver.cuFuncGetAttribute(&value, attribute, function), "read a kernel's limits");
    return (uint32_t)value;
}

// NULL if every access is checked.
static const char *describe_unchecked(const struct kernel *kernel)
{
    if (backend_chosen() == BACKEND_UNMODIFIED)
        return NULL;
    if (!kernel->function)
        return "it has no PTX, so it runs without checks; compile its file with lanefuzz build";
    const struct ptx_instruction *instruction = instrument_unchecked(instrumenter, kernel->function);
    if (!instruction)
        return NULL;
    struct place place = {0};
    place_at_instruction(&place, instruction);
    return text_format("%s at %s:%u runs without a bounds check", instruction->spelling, basename(place.file),
                       place.line);
}

void modules_load_kernel(struct kernel *kernel)
{
    CUmodule module = module_of(kernel);
    CUfunction function = NULL;
    driver_require(WHILE_BUSY(driver.cuModuleGetFunction(&function, module, kernel->name)),
                   "find a kernel in its module");
    kernel->loaded = function;
    kernel->max_threads = attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    kernel->static_shared_bytes = attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    kernel->max_dynamic_shared_bytes =
        attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    kernel->unchecked = describe_unchecked(kernel);
}

CUfunction modules_function(const struct kernel *kernel)
{
    return kernel->loaded;
}

void *modules_variable_address(const struct variable *variable)
{
    CUdeviceptr address = 0;
    driver_require(
        driver.cuModuleGetGlobal(&address, NULL, common_module_of(variable->program), variable->name),
        "find a device variable");
    return pointer_to(address);
}

// A launcher can name a kernel only by its stub, under which NVIDIA's runtime has the unmodified one.
cudaError_t modules_get_kernel_attributes(struct cudaFuncAttributes *attributes, const struct kernel *kernel)
{
    return WHILE_BUSY(REAL(cudaFuncGetAttributes)(attributes, kernel->stub));
}

cudaError_t modules_count_resident_blocks(int *blocks, const struct kernel *kernel, int threads,
                                          size_t shared_bytes)
{
    return WHILE_BUSY(
        REAL(cudaOccupancyMaxActiveBlocksPerMultiprocessor)(blocks, kernel->stub, threads, shared_bytes));
}

// The driver numbers these attributes as the runtime does.
cudaError_t modules_set_kernel_attribute(const struct kernel *kernel, enum cudaFuncAttribute attribute,
                                         int value)
{
    const cudaError_t status =
        kernel->stub ? WHILE_BUSY(REAL(cudaFuncSetAttribute)(kernel->stub, attribute, value)) : cudaSuccess;
    return status != cudaSuccess ? status
                                 : (cudaError_t)driver.cuFuncSetAttribute(
                                       kernel->loaded, (CUfunction_attribute)attribute, value);
}
