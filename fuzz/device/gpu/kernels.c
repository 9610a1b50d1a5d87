// Loads device code on the GPU, instrumented or as it is, and launches it.
#include "base/text.h"
#include "device/fatbin.h"
#include "device/faults.h"
#include "device/gpu/calls.h"
#include "device/gpu/control.h"
#include "device/gpu/order.h"
#include "device/names.h"

#include <stdlib.h>

bool gpu_add_module(struct device *device, struct module *module, struct error *error)
{
    for (size_t i = 0; device->backend == BACKEND_GPU && i < module->units.count; i++) {
        struct module_unit *unit = &module->units.items[i];
        if (unit->ptx && !(unit->instrumented = instrument_module(device->gpu->instrumenter, unit->ptx,
                                                                  unit->numbering, module->is_linked, error)))
            return false;
    }
    // A module that has been unloaded may have had these numbers.
    if (device->is_started && module->units.count)
        control_clear_feedback(device, module->units.items[0].numbering);
    return true;
}

void gpu_remove_module(struct device *device, struct module *module)
{
    struct gpu *gpu = device->gpu;
    for (size_t i = 0; i < RUNS_IN_FLIGHT; i++)
        gpu->in_flight[i].launches.last_kernel = NULL;
    for (size_t i = 0; i < module->parts.count; i++)
        gpu->driver.cuModuleUnload(module->parts.items[i]);
    for (size_t i = 0; i < module->units.count; i++) {
        if (!module->units.items[i].ptx)
            continue;
        const struct device_range listed = instrument_forget(gpu->instrumenter, module->units.items[i].ptx);
        if (device->is_started && listed.bytes) {
            batch_fill(&gpu->batch, listed.address, 0, listed.bytes);
            batch_finish(&gpu->batch);
        }
    }
}

// Its parts are loaded again as they are needed.
void gpu_reset_module(struct device *device, struct module *module)
{
    if (!module->has_attributes_set && !module_why_closed(module) && !module_has_variables(module))
        return;
    for (size_t i = 0; i < module->parts.count; i++) {
        device->gpu->driver.cuModuleUnload(module->parts.items[i]);
        if (module->parts.items[i] == module->unmodified_handle)
            module->unmodified_handle = NULL;
    }
    module->parts.count = 0;
    module->handle = NULL;
    module_forget_state(module);
}

// Asks the driver's compiler for its complaints. The last option is only for linking instrumented code.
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

static CUresult add_to_link(const struct driver *driver, CUlinkState link, const struct module_unit *unit,
                            bool is_unmodified)
{
    if (unit->instrumented && !is_unmodified)
        return driver->cuLinkAddData(link, CU_JIT_INPUT_PTX, (void *)unit->instrumented,
                                     strlen(unit->instrumented) + 1, "instrumented PTX", 0, NULL, NULL);
    return driver->cuLinkAddData(link, CU_JIT_INPUT_FATBINARY, (void *)unit->fatbin,
                                 fatbin_bytes(unit->fatbin), "unmodified code", 0, NULL, NULL);
}

static CUresult link_and_load(const struct driver *driver, const struct module *module, bool is_unmodified,
                              struct compiler_log *log, CUmodule *loaded)
{
    CUlinkState link;
    CUresult status =
        driver->cuLinkCreate(COUNT_OF(log->options) - is_unmodified, log->options, log->values, &link);
    if (status != CUDA_SUCCESS)
        return status;
    for (size_t i = 0; status == CUDA_SUCCESS && i < module->units.count; i++)
        status = add_to_link(driver, link, &module->units.items[i], is_unmodified);
    void *image;
    size_t bytes;
    if (status == CUDA_SUCCESS)
        status = driver->cuLinkComplete(link, &image, &bytes);
    if (status == CUDA_SUCCESS)
        status = driver->cuModuleLoadDataEx(loaded, image, 0, NULL, NULL);
    driver->cuLinkDestroy(link);
    return status;
}

// Loads an image or, without one, links the module's instrumented units. NULL once it has stopped the run.
static CUmodule load(struct device *device, struct module *module, const void *image)
{
    struct driver *driver = &device->gpu->driver;
    struct compiler_log log;
    open_log(&log);
    CUmodule loaded = NULL;
    const bool is_instrumented = image != module->image;
    if (is_instrumented)
        patches_expect_exempt(&device->gpu->patches);
    CUresult status =
        image ? driver->cuModuleLoadDataEx(&loaded, image, COUNT_OF(log.options) - 1, log.options, log.values)
              : link_and_load(driver, module, false, &log, &loaded);
    // What -rdc has linked is machine code alone. For another GPU, its parts' PTX has to be linked anew.
    if (status == CUDA_ERROR_NO_BINARY_FOR_GPU && image && module->is_linked)
        status = link_and_load(driver, module, true, &log, &loaded);
    if (is_instrumented)
        patches_exempt(&device->gpu->patches, status == CUDA_SUCCESS ? loaded : NULL);
    if (driver_watch(driver, status) == CUDA_SUCCESS)
        ARRAY_PUSH(module->parts, loaded);
    else if (status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        report_stop(
            &device->report, STOP_FAILED,
            "the NVIDIA driver is older than the toolkit that built the target; update the driver, or "
            "build with an older toolkit");
    else if (status == CUDA_ERROR_CDP_NOT_SUPPORTED)
        report_stop(&device->report, STOP_FAILED,
                    "the target launches kernels from the device, which MPS does not allow");
    else
        report_stop(&device->report, STOP_FAILED,
                    "cannot load the target's kernels on this GPU: %s; check the target's -arch, or use "
                    "--backend cpu\n%s",
                    driver_status_name(driver, status), log.text);
    return status == CUDA_SUCCESS ? loaded : NULL;
}

// The checks learn where the variables are from a kernel in each instrumented unit. It has a stream of its
// own, as the program may be capturing a graph.
static void register_variables(struct gpu *gpu, const struct module_unit *unit, CUmodule loaded)
{
    struct driver *driver = &gpu->driver;
    const char *name = instrument_registrar(gpu->instrumenter, unit->ptx);
    CUstream stream;
    CUfunction registrar;
    if (!name ||
        !driver_require(driver, driver->cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0),
                        "make a stream"))
        return;
    CUresult status = driver->cuModuleGetFunction(&registrar, loaded, name);
    if (status == CUDA_SUCCESS)
        status = driver->cuLaunchKernel(registrar, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    driver_require(driver, status == CUDA_SUCCESS ? driver->cuStreamSynchronize(stream) : status,
                   "register the device variables");
    driver->cuStreamDestroy(stream);
}

static void deepen_stack(struct driver *driver, const struct module_unit *unit)
{
    size_t bytes = 0;
    if (instrument_may_recurse(unit->ptx) &&
        driver_require(driver, driver->cuCtxGetLimit(&bytes, CU_LIMIT_STACK_SIZE),
                       "read the size of the stack") &&
        bytes < INSTRUMENTED_STACK_BYTES)
        driver_require(driver, driver->cuCtxSetLimit(CU_LIMIT_STACK_SIZE, INSTRUMENTED_STACK_BYTES),
                       "deepen the stack");
}

static CUmodule unmodified_part(struct device *device, struct module *module)
{
    if (!module->unmodified_handle)
        module->unmodified_handle = load(device, module, module->image);
    return module->unmodified_handle;
}

// It has the module's variables, and each kernel that has no part of its own.
static CUmodule common_part(struct device *device, struct module *module)
{
    struct gpu *gpu = device->gpu;
    if (module->handle)
        return module->handle;
    if (device->backend == BACKEND_UNMODIFIED || (!module->is_linked && !module->units.items[0].instrumented))
        return unmodified_part(device, module);
    char *text =
        module->is_linked ? NULL : instrument_common_part(gpu->instrumenter, module->units.items[0].ptx);
    module->handle = load(device, module, text);
    free(text);
    for (size_t i = 0; module->handle && i < module->units.count; i++) {
        if (module->units.items[i].instrumented) {
            register_variables(gpu, &module->units.items[i], module->handle);
            deepen_stack(&gpu->driver, &module->units.items[i]);
        }
    }
    return module->handle;
}

static CUmodule part_with(struct device *device, const struct kernel *kernel)
{
    char *text = kernel->function ? instrument_lone_part(device->gpu->instrumenter, kernel->function) : NULL;
    if (!text)
        return common_part(device, kernel->module);
    CUmodule loaded = load(device, kernel->module, text);
    free(text);
    deepen_stack(&device->gpu->driver, &kernel->module->units.items[0]);
    return loaded;
}

static bool launches_from_device(const struct module *module)
{
    for (size_t i = 0; i < module->units.count; i++) {
        const struct ptx_module *ptx = module->units.items[i].ptx;
        for (size_t f = 0; ptx && f < ptx->function_count; f++)
            if (text_starts_with(ptx->functions[f]->name, "__cudaCDP"))
                return true;
    }
    return false;
}

bool gpu_load_early(struct device *device, struct error *error)
{
    for (size_t i = 0; i < device->modules.loaded.count; i++) {
        struct module *module = device->modules.loaded.items[i];
        if (launches_from_device(module) && !common_part(device, module))
            return error_set(error, "%s", device->report.error.message);
    }
    return true;
}

// NULL if every access is checked, or if it has no PTX.
static char *describe_unchecked(const struct device *device, const struct kernel *kernel)
{
    if (device->backend == BACKEND_UNMODIFIED || !kernel->function)
        return NULL;
    const struct ptx_instruction *instruction =
        instrument_unchecked(device->gpu->instrumenter, kernel->function);
    if (!instruction)
        return NULL;
    struct place place = {0};
    place_at_instruction(&place, instruction);
    return text_format("%s at %s:%u runs without a bounds check", instruction->spelling, basename(place.file),
                       place.line);
}

static bool find_function(struct driver *driver, CUmodule loaded, const char *name, void **handle)
{
    return loaded && driver_require(driver, driver->cuModuleGetFunction((CUfunction *)handle, loaded, name),
                                    "find a kernel in its module");
}

static bool read_limit(struct driver *driver, void *handle, CUfunction_attribute attribute, uint32_t *limit)
{
    return driver_require(driver, driver->cuFuncGetAttribute((int *)limit, attribute, handle),
                          "read a kernel's limits");
}

// A launch is held to the limits of the unmodified kernel, which the instrumented one meets too.
static bool load_both_forms(struct device *device, struct kernel *kernel)
{
    struct driver *driver = &device->gpu->driver;
    if (!find_function(driver, part_with(device, kernel), kernel->name, &kernel->handle) ||
        !find_function(driver, unmodified_part(device, kernel->module), kernel->name,
                       &kernel->unmodified_handle))
        return false;
    void *own = kernel->unmodified_handle;
    return read_limit(driver, own, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &kernel->max_threads) &&
           read_limit(driver, own, CU_FUNC_ATTRIBUTE_NUM_REGS, &kernel->registers) &&
           read_limit(driver, own, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &kernel->static_shared_bytes) &&
           read_limit(driver, own, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                      &kernel->max_dynamic_shared_bytes);
}

bool gpu_load_kernel(struct device *device, struct kernel *kernel)
{
    // Loading is no part of a graph that the program may be capturing.
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    device->gpu->driver.cuThreadExchangeStreamCaptureMode(&mode);
    const double start = clock_seconds();
    const bool ok = load_both_forms(device, kernel);
    device->report.loading_seconds += clock_seconds() - start;
    device->gpu->driver.cuThreadExchangeStreamCaptureMode(&mode);
    if (ok && !kernel->unchecked)
        kernel->unchecked = describe_unchecked(device, kernel);
    return ok;
}

CUresult gpu_find_variable(struct device *device, struct module *module, struct variable *variable)
{
    CUmodule loaded = common_part(device, module);
    CUdeviceptr address = 0;
    const CUresult status =
        loaded ? DRIVER(device, cuModuleGetGlobal, &address, &variable->bytes, loaded, variable->name)
               : CUDA_ERROR_INVALID_IMAGE;
    variable->address = pointer_to(address);
    return status;
}

static CUresult launch_function(struct device *device, const struct launch *request, CUfunction function)
{
    const uint32_t *grid = request->geometry.grid, *block = request->geometry.block,
                   *cluster = request->cluster;
    const uint32_t shared_bytes = request->geometry.shared_bytes;
    if (!request->cooperative && !cluster[0] && !request->is_dependent)
        return DRIVER(device, cuLaunchKernel, function, grid[0], grid[1], grid[2], block[0], block[1],
                      block[2], shared_bytes, request->stream, request->arguments, NULL);

    CUlaunchAttribute attributes[3] = {
        {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = request->cooperative}};
    CUlaunchConfig config = {grid[0],      grid[1],         grid[2],
                             block[0],     block[1],        block[2],
                             shared_bytes, request->stream, .attrs = attributes,
                             .numAttrs = 1};
    if (cluster[0])
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                .value.clusterDim = {cluster[0], cluster[1], cluster[2]}};
    if (request->is_dependent)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                .value.programmaticStreamSerializationAllowed = 1};
    return DRIVER(device, cuLaunchKernelEx, &config, function, request->arguments, NULL);
}

// The launch has been held to the limits of the unmodified kernel, so it is the checks that leave no room.
// The unmodified kernel can stand in unless it would use other copies of the module's variables.
static CUresult launch_unmodified(struct device *device, const struct launch *request)
{
    const struct kernel *kernel = request->kernel;
    for (size_t i = 0; i < kernel->module->units.count; i++) {
        const struct ptx_module *ptx = kernel->module->units.items[i].ptx;
        if (ptx && instrument_registrar(device->gpu->instrumenter, ptx)) {
            report_stop(&device->report, STOP_UNSUPPORTED,
                        "with checks, %s needs too many registers for this launch; use --backend cpu",
                        kernel->short_name);
            return CUDA_ERROR_NOT_SUPPORTED;
        }
    }
    device_warn_of_closed_code(device, kernel->short_name,
                               "with all checks, it needs too many registers for this launch",
                               order_admit_closed_code(device));
    return launch_function(device, request, kernel->unmodified_handle);
}

CUresult gpu_launch(struct device *device, const struct launch *request)
{
    const struct kernel *kernel = request->kernel;
    if (!kernel->function)
        device_warn_of_closed_code(device, kernel->short_name, "it has no PTX that lanefuzz can use",
                                   order_admit_closed_code(device));
    order_before_work(device, request->stream);
    const CUresult status = launch_function(device, request, kernel->handle);
    const bool lacks_room =
        status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES || status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    return lacks_room && kernel->handle != kernel->unmodified_handle ? launch_unmodified(device, request)
                                                                     : status;
}
