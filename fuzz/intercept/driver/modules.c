// The code that a program loads for itself. A CUmodule and a CUlibrary are the same here. On a GPU the driver
// loads it too, and the program gets the driver's handles, which any call of NVIDIA's can take.
#include "base/files.h"
#include "base/text.h"
#include "device/device.h"
#include "device/fatbin.h"
#include "device/launch.h"
#include "device/memory.h"
#include "device/streams.h"
#include "intercept/driver/call.h"
#include "intercept/driver/contexts.h"
#include "intercept/driver/images.h"
#include "intercept/driver/options.h"
#include "intercept/runtime/registration.h"

#include <stdlib.h>

enum { MAX_UNLOADED_MODULES = 64 };

// An unloaded one stays in the device for a while. Its coverage is still to be read, and a target that loads
// it in each run need not have it parsed again.
struct loaded {
    void *handle;              // that the program has
    struct image image, split; // the second has the files of a link, each with a zero byte behind it
    ARRAY(const void *) parts;
    struct module *module;
    unsigned owner;                      // its context; a library has none
    struct registered_image *registered; // NULL once it is unloaded
    TAILQ_ENTRY(loaded) among_all;
};

// Under the device's lock.
static TAILQ_HEAD(loaded_list, loaded) modules = TAILQ_HEAD_INITIALIZER(modules);

static void destroy(struct device *device, struct loaded *module)
{
    TAILQ_REMOVE(&modules, module, among_all);
    if (module->module)
        device_unload_module(device, module->module);
    free(module->image.bytes);
    free(module->split.bytes);
    free((void *)module->parts.items);
    free(module);
}

static void split_link(struct loaded *module)
{
    if (!strstr(module->image.bytes, IMAGE_LINK_SEPARATOR))
        return;
    module->split = image_copy(module->image.bytes, SIZE_MAX);
    for (char *part = module->split.bytes, *end; part; part = end ? end + 1 : NULL) {
        ARRAY_PUSH(module->parts, part);
        if ((end = strstr(part, IMAGE_LINK_SEPARATOR)))
            *end = '\0';
    }
    ARRAY_PUSH(module->parts, NULL);
}

static struct loaded *take_unloaded(struct device *device, struct image image)
{
    struct loaded *module;
    TAILQ_FOREACH (module, &modules, among_all)
        if (!module->registered && module->image.size == image.size &&
            memcmp(module->image.bytes, image.bytes, image.size) == 0)
            break;
    // Its variables may have changed.
    if (module && module_has_variables(module->module)) {
        destroy(device, module);
        return NULL;
    }
    if (module)
        module_forget_state(module->module);
    return module;
}

static void withdraw(struct loaded *module)
{
    registration_remove_module(module->registered);
    module->registered = NULL;
}

static void withdraw_orphans(struct device *device)
{
    struct loaded *module;
    TAILQ_FOREACH (module, &modules, among_all)
        if (module->registered && !context_owner_lives(device, module->owner))
            withdraw(module);
}

static void limit_unloaded(struct device *device)
{
    // On a GPU, their unmodified code has gone with the program's handle.
    const size_t most = intercept_has_gpu() ? 0 : MAX_UNLOADED_MODULES;
    size_t count = 0;
    for (struct loaded *module = TAILQ_LAST(&modules, loaded_list), *older; module; module = older) {
        older = TAILQ_PREV(module, loaded_list, among_all);
        if (!module->registered && ++count > most)
            destroy(device, module);
    }
}

// The program's own copy is the unmodified one, and has the variables of code without PTX.
static void adopt(struct module *module, void *handle, bool is_library)
{
    module->unmodified_handle = handle;
    if (is_library &&
        IN_DRIVER(cuLibraryGetModule)((CUmodule *)&module->unmodified_handle, handle) != CUDA_SUCCESS)
        module->unmodified_handle = NULL;
}

static CUresult load_locked(struct device *device, const char *call, void **handle, struct image image)
{
    withdraw_orphans(device);
    limit_unloaded(device);
    struct loaded *module = take_unloaded(device, image);
    if (module) {
        free(image.bytes);
    } else {
        module = memory_allocate(1, sizeof *module);
        module->image = image;
        TAILQ_INSERT_TAIL(&modules, module, among_all);
        split_link(module);
        struct error error;
        if (!(module->module = device_load_module(device, image.bytes, module->parts.items, &error))) {
            destroy(device, module);
            // A GPU runs it as machine code.
            if (!intercept_has_gpu())
                report_stop(&device->report, STOP_UNSUPPORTED, "%s: %s", call, error.message);
            return CUDA_ERROR_INVALID_PTX;
        }
    }
    const bool is_library = !text_starts_with(call, "cuModule");
    module->registered = registration_add_module(device, module->module);
    module->owner = is_library ? 0 : context_owner();
    if (intercept_has_gpu())
        adopt(module->module, *handle, is_library);
    else
        *handle = module;
    module->handle = *handle;
    return CUDA_SUCCESS;
}

// Takes the image's bytes.
static CUresult load(struct device *device, const char *call, void *handle, struct image image)
{
    if (handle && image.bytes)
        return LOCKED(device, load_locked(device, call, handle, image));
    free(image.bytes);
    return handle ? CUDA_ERROR_INVALID_IMAGE : CUDA_ERROR_INVALID_VALUE;
}

static CUresult load_data(struct device *device, const char *call, void *handle, const void *image)
{
    return image ? load(device, call, handle, image_copy(image, SIZE_MAX)) : CUDA_ERROR_INVALID_VALUE;
}

static CUresult load_file(struct device *device, const char *call, void *handle, const char *path)
{
    if (!path)
        return CUDA_ERROR_INVALID_VALUE;
    return file_exists(path) ? load(device, call, handle, image_read(path)) : CUDA_ERROR_FILE_NOT_FOUND;
}

// A library also goes by the handle of its module.
static struct loaded *find_loaded(const void *handle)
{
    struct loaded *module;
    TAILQ_FOREACH (module, &modules, among_all)
        if (module->registered && handle &&
            (module->handle == handle || module->module->unmodified_handle == handle))
            break;
    return module;
}

// `status` sees `module`.
#define WITH_MODULE(handle, status)                                        \
    LOCKED(device, __extension__({                                         \
               struct loaded *const module = find_loaded(handle);          \
               module ? (cuda_status)(status) : CUDA_ERROR_INVALID_HANDLE; \
           }))

// It waits first, as the driver does.
#define UNLOAD(real_call) \
    (device_wait(device), AFTER_DRIVER(real_call, WITH_MODULE(handle, (withdraw(module), CUDA_SUCCESS))))

// On a GPU, `*handle` has the driver's answer. There a kernel that cannot be read stays foreign.
static CUresult find_kernel(struct device *device, void *handle, struct loaded *module, const char *name)
{
    if (!handle || !name)
        return CUDA_ERROR_INVALID_VALUE;
    struct kernel *kernel = device_get_kernel(device, module->module, name);
    if (!kernel || (intercept_has_gpu() && kernel->function && ptx_reachable_unread(kernel->function)))
        return CUDA_ERROR_NOT_FOUND;
    if (!intercept_has_gpu())
        *(struct kernel **)handle = kernel;
    registration_add_kernel(module->registered, *(void **)handle, kernel);
    return CUDA_SUCCESS;
}

// On a GPU this replaces the driver's answer, as instrumented kernels have copies of their own.
static CUresult find_variable(struct device *device, CUdeviceptr *address, size_t *bytes,
                              struct loaded *module, const char *name)
{
    const struct variable *variable;
    const CUresult status = name && (address || bytes)
                                ? device_get_variable(device, &variable, module->module, name)
                                : CUDA_ERROR_INVALID_VALUE;
    if (status == CUDA_SUCCESS && address)
        *address = (uintptr_t)variable->address;
    if (status == CUDA_SUCCESS && bytes)
        *bytes = variable->bytes;
    return status;
}

static CUresult count_kernels(struct device *device, const char *call, unsigned *count, struct loaded *module)
{
    return module_why_closed(module->module)
               ? driver_call_unsupported(device, call, "for code that has no PTX")
               : ANSWER(count, (unsigned)module->module->kernels.count);
}

static CUresult list_kernels(struct device *device, const char *call, struct kernel **kernels, unsigned room,
                             struct loaded *module)
{
    unsigned count = 0;
    CUresult status = count_kernels(device, call, &count, module);
    for (unsigned i = 0; status == CUDA_SUCCESS && i < MIN(count, room); i++)
        status = find_kernel(device, kernels ? (void *)&kernels[i] : NULL, module,
                             module->module->kernels.items[i]->name);
    return status;
}

#define ANSWERING(status) (intercept_has_gpu() ? (void)0 : options_answer(count, options, values), status)

DRIVER_CALL(cuModuleLoad, V1, (CUmodule * handle, const char *path),
            AFTER_DRIVER(IN_DRIVER(cuModuleLoad)(handle, path),
                         load_file(device, call, (void *)handle, path)))

DRIVER_CALL(cuModuleLoadData, V1, (CUmodule * handle, const void *image),
            AFTER_DRIVER(IN_DRIVER(cuModuleLoadData)(handle, image),
                         load_data(device, call, (void *)handle, image)))

DRIVER_CALL(cuModuleLoadDataEx, V1,
            (CUmodule * handle, const void *image, unsigned count, CUjit_option *options, void **values),
            AFTER_DRIVER(IN_DRIVER(cuModuleLoadDataEx)(handle, image, count, options, values),
                         ANSWERING(load_data(device, call, (void *)handle, image))))

DRIVER_CALL(cuModuleLoadFatBinary, V1, (CUmodule * handle, const void *image),
            AFTER_DRIVER(IN_DRIVER(cuModuleLoadFatBinary)(handle, image),
                         load_data(device, call, (void *)handle, image)))

DRIVER_CALL(cuModuleUnload, V1, (CUmodule handle), UNLOAD(IN_DRIVER(cuModuleUnload)(handle)))

DRIVER_CALL(cuModuleGetFunction, V1, (CUfunction * kernel, CUmodule handle, const char *name),
            AFTER_DRIVER(IN_DRIVER(cuModuleGetFunction)(kernel, handle, name),
                         WITH_MODULE(handle, find_kernel(device, (void *)kernel, module, name))))

#define FIND_VARIABLE(real_function)                            \
    AFTER_DRIVER((real_function)(address, bytes, handle, name), \
                 WITH_MODULE(handle, find_variable(device, address, bytes, module, name)))

DRIVER_CALL(cuModuleGetGlobal, V2, (CUdeviceptr * address, size_t *bytes, CUmodule handle, const char *name),
            FIND_VARIABLE(IN_DRIVER(cuModuleGetGlobal)))

EXECUTOR_CALL(cuModuleGetFunctionCount, V1, (unsigned *count, CUmodule handle),
              WITH_MODULE(handle, count_kernels(device, call, count, module)))

EXECUTOR_CALL(cuModuleEnumerateFunctions, V1, (struct kernel * *kernels, unsigned room, CUmodule handle),
              WITH_MODULE(handle, list_kernels(device, call, kernels, room, module)))

EXECUTOR_CALL(cuModuleGetLoadingMode, V1, (CUmoduleLoadingMode * mode), ANSWER(mode, CU_MODULE_LAZY_LOADING))

EXECUTOR_CALL(cuLibraryGetModule, V1, (void **same, CUlibrary handle),
              WITH_MODULE(handle, ANSWER(same, module)))

// The runtime has the same calls.
#define LIBRARY_CALL(name, versions, parameters, body)       \
    DRIVER_CALL(cuLibrary##name, versions, parameters, body) \
    RUNTIME_MODULE_CALL(cudaLibrary##name, versions, parameters, body)

#define OPTIONS                                                                                      \
    CUjit_option *options, void **values, unsigned count, CUlibraryOption *more, void **more_values, \
        unsigned more_count
#define OPTIONS_AS_GIVEN options, values, count, more, more_values, more_count

LIBRARY_CALL(LoadData, V1, (CUlibrary * handle, const void *image, OPTIONS),
             AFTER_DRIVER(IN_DRIVER(cuLibraryLoadData)(handle, image, OPTIONS_AS_GIVEN),
                          ANSWERING(load_data(device, call, (void *)handle, image))))

LIBRARY_CALL(LoadFromFile, V1, (CUlibrary * handle, const char *path, OPTIONS),
             AFTER_DRIVER(IN_DRIVER(cuLibraryLoadFromFile)(handle, path, OPTIONS_AS_GIVEN),
                          ANSWERING(load_file(device, call, (void *)handle, path))))

LIBRARY_CALL(Unload, V1, (CUlibrary handle), UNLOAD(IN_DRIVER(cuLibraryUnload)(handle)))

LIBRARY_CALL(GetKernel, V1, (CUkernel * kernel, CUlibrary handle, const char *name),
             AFTER_DRIVER(IN_DRIVER(cuLibraryGetKernel)(kernel, handle, name),
                          WITH_MODULE(handle, find_kernel(device, (void *)kernel, module, name))))

LIBRARY_CALL(GetGlobal, V1, (CUdeviceptr * address, size_t *bytes, CUlibrary handle, const char *name),
             FIND_VARIABLE(IN_DRIVER(cuLibraryGetGlobal)))

LIBRARY_CALL(GetManaged, V1, (CUdeviceptr * address, size_t *bytes, CUlibrary handle, const char *name),
             FIND_VARIABLE(IN_DRIVER(cuLibraryGetManaged)))

LIBRARY_CALL(GetKernelCount, V1 | ONLY_ON_EXECUTOR, (unsigned *count, CUlibrary handle),
             WITH_MODULE(handle, count_kernels(device, call, count, module)))

LIBRARY_CALL(EnumerateKernels, V1 | ONLY_ON_EXECUTOR,
             (struct kernel * *kernels, unsigned room, CUlibrary handle),
             WITH_MODULE(handle, list_kernels(device, call, kernels, room, module)))
