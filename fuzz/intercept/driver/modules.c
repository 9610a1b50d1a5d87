// The code that a program loads for itself. A CUmodule and a CUlibrary are the same here.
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
struct CUmod_st {
    struct image image, split; // the second has the files of a link, each with a zero byte behind it
    ARRAY(const void *) parts;
    struct module *module;
    unsigned owner;                      // its context; a library has none
    struct registered_image *registered; // NULL once it is unloaded
    TAILQ_ENTRY(CUmod_st) among_all;
};

// Under the device's lock.
static TAILQ_HEAD(, CUmod_st) modules = TAILQ_HEAD_INITIALIZER(modules);

static void destroy(struct device *device, CUmodule module)
{
    TAILQ_REMOVE(&modules, module, among_all);
    if (module->module)
        device_unload_module(device, module->module);
    free(module->image.bytes);
    free(module->split.bytes);
    free((void *)module->parts.items);
    free(module);
}

static void split_link(CUmodule module)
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

static CUmodule take_unloaded(struct device *device, struct image image)
{
    CUmodule module;
    TAILQ_FOREACH (module, &modules, among_all)
        if (!module->registered && module->image.size == image.size &&
            memcmp(module->image.bytes, image.bytes, image.size) == 0)
            break;
    if (!module || module_renew(module->module))
        return module;
    destroy(device, module);
    return NULL;
}

static void withdraw(CUmodule module)
{
    registration_remove_module(module->registered);
    module->registered = NULL;
}

static void withdraw_orphans(struct device *device)
{
    CUmodule module;
    TAILQ_FOREACH (module, &modules, among_all)
        if (module->registered && !context_owner_lives(device, module->owner))
            withdraw(module);
}

static void limit_unloaded(struct device *device)
{
    size_t count = 0;
    CUmodule module, oldest = NULL;
    TAILQ_FOREACH (module, &modules, among_all)
        if (!module->registered && count++ == 0)
            oldest = module;
    if (count > MAX_UNLOADED_MODULES)
        destroy(device, oldest);
}

static CUresult load_locked(struct device *device, const char *call, CUmodule *handle, struct image image)
{
    withdraw_orphans(device);
    limit_unloaded(device);
    CUmodule module = take_unloaded(device, image);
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
            report_stop(&device->report, STOP_UNSUPPORTED, "%s: %s", call, error.message);
            return CUDA_ERROR_INVALID_PTX;
        }
    }
    module->registered = registration_add_module(device, module->module);
    module->owner = text_starts_with(call, "cuModule") ? context_owner() : 0;
    *handle = module;
    return CUDA_SUCCESS;
}

// Takes the image's bytes.
static CUresult load(struct device *device, const char *call, CUmodule *handle, struct image image)
{
    if (handle && image.bytes)
        return LOCKED(device, load_locked(device, call, handle, image));
    free(image.bytes);
    return handle ? CUDA_ERROR_INVALID_IMAGE : CUDA_ERROR_INVALID_VALUE;
}

static CUresult load_data(struct device *device, const char *call, CUmodule *handle, const void *image)
{
    return image ? load(device, call, handle, image_copy(image, SIZE_MAX)) : CUDA_ERROR_INVALID_VALUE;
}

static CUresult load_file(struct device *device, const char *call, CUmodule *handle, const char *path)
{
    if (!path)
        return CUDA_ERROR_INVALID_VALUE;
    return file_exists(path) ? load(device, call, handle, image_read(path)) : CUDA_ERROR_FILE_NOT_FOUND;
}

static bool is_loaded(CUmodule handle)
{
    CUmodule module;
    TAILQ_FOREACH (module, &modules, among_all)
        if (module == handle)
            return module->registered;
    return false;
}

#define WITH_MODULE(module, status) LOCKED(device, is_loaded(module) ? (status) : CUDA_ERROR_INVALID_HANDLE)

static CUresult unload(struct device *device, CUmodule module)
{
    withdraw(module);
    return device_wait(device);
}

static CUresult find_kernel(struct device *device, struct kernel **kernel, CUmodule module, const char *name)
{
    if (!kernel || !name)
        return CUDA_ERROR_INVALID_VALUE;
    if (!(*kernel = device_get_kernel(device, module->module, name)))
        return CUDA_ERROR_NOT_FOUND;
    registration_add_kernel(module->registered, *kernel);
    return CUDA_SUCCESS;
}

static CUresult find_variable(struct device *device, void **address, size_t *bytes, CUmodule module,
                              const char *name)
{
    const struct variable *variable;
    const CUresult status = name && (address || bytes)
                                ? device_get_variable(device, &variable, module->module, name)
                                : CUDA_ERROR_INVALID_VALUE;
    if (status == CUDA_SUCCESS && address)
        *address = variable->address;
    if (status == CUDA_SUCCESS && bytes)
        *bytes = variable->bytes;
    return status;
}

static CUresult count_kernels(struct device *device, const char *call, unsigned *count, CUmodule module)
{
    return module_why_closed(module->module)
               ? driver_call_unsupported(device, call, "for code that has no PTX")
               : ANSWER(count, (unsigned)module->module->kernels.count);
}

static CUresult list_kernels(struct device *device, const char *call, struct kernel **kernels, unsigned room,
                             CUmodule module)
{
    unsigned count = 0;
    CUresult status = count_kernels(device, call, &count, module);
    for (unsigned i = 0; status == CUDA_SUCCESS && i < MIN(count, room); i++)
        status =
            find_kernel(device, kernels ? &kernels[i] : NULL, module, module->module->kernels.items[i]->name);
    return status;
}

#define OPTIONS unsigned count, const CUjit_option *options, void **values
#define LIBRARY_OPTIONS const CUjit_option *options, void **values, unsigned count
#define ANSWERING(status) (options_answer(count, options, values), status)

DRIVER_CALL(cuModuleLoad, V1, (CUmodule * module, const char *path), load_file(device, call, module, path))

DRIVER_CALL(cuModuleLoadData, V1, (CUmodule * module, const void *image),
            load_data(device, call, module, image))

DRIVER_CALL(cuModuleLoadDataEx, V1, (CUmodule * module, const void *image, OPTIONS),
            ANSWERING(load_data(device, call, module, image)))

DRIVER_CALL(cuModuleLoadFatBinary, V1, (CUmodule * module, const void *image),
            load_data(device, call, module, image))

DRIVER_CALL(cuModuleUnload, V1, (CUmodule module), WITH_MODULE(module, unload(device, module)))

DRIVER_CALL(cuModuleGetFunction, V1, (struct kernel * *kernel, CUmodule module, const char *name),
            WITH_MODULE(module, find_kernel(device, kernel, module, name)))

DRIVER_CALL(cuModuleGetGlobal, V2, (void **address, size_t *bytes, CUmodule module, const char *name),
            WITH_MODULE(module, find_variable(device, address, bytes, module, name)))

DRIVER_CALL(cuModuleGetFunctionCount, V1, (unsigned *count, CUmodule module),
            WITH_MODULE(module, count_kernels(device, call, count, module)))

DRIVER_CALL(cuModuleEnumerateFunctions, V1, (struct kernel * *kernels, unsigned room, CUmodule module),
            WITH_MODULE(module, list_kernels(device, call, kernels, room, module)))

DRIVER_CALL(cuModuleGetLoadingMode, V1, (CUmoduleLoadingMode * mode), ANSWER(mode, CU_MODULE_LAZY_LOADING))

DRIVER_CALL(cuLibraryGetModule, V1, (CUmodule * same, CUmodule module),
            WITH_MODULE(module, ANSWER(same, module)))

// The runtime has the same calls.
#define LIBRARY_CALL(name, parameters, body)           \
    DRIVER_CALL(cuLibrary##name, V1, parameters, body) \
    RUNTIME_MODULE_CALL(cudaLibrary##name, parameters, body)

LIBRARY_CALL(LoadData, (CUmodule * module, const void *image, LIBRARY_OPTIONS),
             ANSWERING(load_data(device, call, module, image)))

LIBRARY_CALL(LoadFromFile, (CUmodule * module, const char *path, LIBRARY_OPTIONS),
             ANSWERING(load_file(device, call, module, path)))

LIBRARY_CALL(Unload, (CUmodule module), WITH_MODULE(module, unload(device, module)))

LIBRARY_CALL(GetKernel, (struct kernel * *kernel, CUmodule module, const char *name),
             WITH_MODULE(module, find_kernel(device, kernel, module, name)))

LIBRARY_CALL(GetGlobal, (void **address, size_t *bytes, CUmodule module, const char *name),
             WITH_MODULE(module, find_variable(device, address, bytes, module, name)))

LIBRARY_CALL(GetManaged, (void **address, size_t *bytes, CUmodule module, const char *name),
             WITH_MODULE(module, find_variable(device, address, bytes, module, name)))

LIBRARY_CALL(GetKernelCount, (unsigned *count, CUmodule module),
             WITH_MODULE(module, count_kernels(device, call, count, module)))

LIBRARY_CALL(EnumerateKernels, (struct kernel * *kernels, unsigned room, CUmodule module),
             WITH_MODULE(module, list_kernels(device, call, kernels, room, module)))
