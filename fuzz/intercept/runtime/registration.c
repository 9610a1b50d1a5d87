// nvcc's stubs make these calls. They reach NVIDIA's runtime too, so that the calls which pass through to it
// still find the unmodified kernels.
#include "intercept/runtime/registration.h"

#include "device/device.h"
#include "device/launch.h"
#include "device/memory.h"
#include "intercept/process.h"
#include "intercept/wrap.h"

#include <cuda_runtime_api.h>
#include <fatbinary_section.h>
#include <search.h>
#include <string.h>

typedef void **image_handle;

struct registered_symbol {
    const void *address; // of a kernel's stub, or of a variable's stand-in on the host
    struct registered_image *image;
    const char *name;
    bool is_kernel;
    struct kernel *kernel;
    const void *stub; // where the address is the kernel itself, as a handle
    void **managed;   // the pointer through which the host reaches a __managed__ variable, or NULL
};

struct registered_image {
    image_handle handle; // NULL unless nvcc has registered it
    const void *image;
    const void *const *parts;
    ARRAY(struct registered_symbol *) symbols;
    struct device *device; // that has loaded it
    struct module *module;
};

// Libraries come and go on any thread. Whoever needs the device's lock too takes that first.
static struct {
    pthread_mutex_t lock;
    ARRAY(struct registered_image *) images;
    void *symbols; // a tree, by address
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

image_handle REAL(__cudaRegisterFatBinary)(void *wrapper);
void REAL(__cudaUnregisterFatBinary)(image_handle handle);
void REAL(__cudaRegisterFunction)(image_handle handle, const char *stub, char *device_stub, const char *name,
                                  int thread_limit, uint3 *thread, uint3 *block, dim3 *block_size,
                                  dim3 *grid_size, int *warp_size);
void REAL(__cudaRegisterVar)(image_handle handle, char *symbol, char *device_symbol, const char *name,
                             int is_extern, size_t bytes, int is_constant, int is_global);

static int order_by_address(const void *a, const void *b)
{
    const uintptr_t left = (uintptr_t)((const struct registered_symbol *)a)->address,
                    right = (uintptr_t)((const struct registered_symbol *)b)->address;
    return (left > right) - (left < right);
}

static struct registered_image *add_image(struct registered_image image)
{
    struct registered_image *added = memcpy(memory_allocate(1, sizeof image), &image, sizeof image);
    pthread_mutex_lock(&registry.lock);
    ARRAY_PUSH(registry.images, added);
    pthread_mutex_unlock(&registry.lock);
    return added;
}

static struct registered_image *find_image(image_handle handle)
{
    pthread_mutex_lock(&registry.lock);
    struct registered_image **image = &registry.images.items[registry.images.count - 1];
    while ((*image)->handle != handle)
        image--;
    struct registered_image *found = *image;
    pthread_mutex_unlock(&registry.lock);
    return found;
}

// Of a template's stub, which several files register, the first stays.
static void add_symbol(struct registered_symbol symbol)
{
    struct registered_symbol *added = memcpy(memory_allocate(1, sizeof symbol), &symbol, sizeof symbol);
    pthread_mutex_lock(&registry.lock);
    ARRAY_PUSH(symbol.image->symbols, added);
    if (symbol.address)
        memory_require(tsearch(added, &registry.symbols, order_by_address));
    pthread_mutex_unlock(&registry.lock);
}

static struct registered_symbol *find_symbol(const void *address)
{
    pthread_mutex_lock(&registry.lock);
    struct registered_symbol **node =
        tfind(&(struct registered_symbol){.address = address}, &registry.symbols, order_by_address);
    struct registered_symbol *found = node ? *node : NULL;
    pthread_mutex_unlock(&registry.lock);
    return found;
}

image_handle WRAPPED(__cudaRegisterFatBinary)(__fatBinC_Wrapper_t *wrapper)
{
    struct registered_image image = {REAL(__cudaRegisterFatBinary)(wrapper), .image = wrapper->data};
    if (wrapper->version == FATBINC_LINK_VERSION)
        image.parts = wrapper->filename_or_fatbins;
    add_image(image);
    return image.handle;
}

void WRAPPED(__cudaRegisterFunction)(image_handle handle, const char *stub, char *device_stub,
                                     const char *name, int thread_limit, uint3 *thread, uint3 *block,
                                     dim3 *block_size, dim3 *grid_size, int *warp_size)
{
    add_symbol((struct registered_symbol){stub, find_image(handle), name, .is_kernel = true});
    REAL(__cudaRegisterFunction)
    (handle, stub, device_stub, name, thread_limit, thread, block, block_size, grid_size, warp_size);
}

void WRAPPED(__cudaRegisterVar)(image_handle handle, char *symbol, char *device_symbol, const char *name,
                                int is_extern, size_t bytes, int is_constant, int is_global)
{
    add_symbol((struct registered_symbol){symbol, find_image(handle), .name = name});
    REAL(__cudaRegisterVar)(handle, symbol, device_symbol, name, is_extern, bytes, is_constant, is_global);
}

// Not passed on: NVIDIA's runtime would point the host at the unmodified module's copy.
void WRAPPED(__cudaRegisterManagedVar)(image_handle handle, void **pointer, const char *device_symbol,
                                       const char *name)
{
    (void)device_symbol;
    add_symbol((struct registered_symbol){NULL, find_image(handle), name, .managed = pointer});
}

static void forget_image(struct registered_image *image)
{
    pthread_mutex_lock(&registry.lock);
    for (size_t i = 0; i < image->symbols.count; i++) {
        struct registered_symbol *symbol = image->symbols.items[i],
                                 **node = tfind(symbol, &registry.symbols, order_by_address);
        if (node && *node == symbol)
            tdelete(symbol, &registry.symbols, order_by_address);
        free(symbol);
    }
    size_t at = 0;
    while (registry.images.items[at] != image)
        at++;
    registry.images.items[at] = registry.images.items[--registry.images.count];
    pthread_mutex_unlock(&registry.lock);
    free((void *)image->symbols.items);
    free(image);
}

// When a library is closed, and at the exit.
void WRAPPED(__cudaUnregisterFatBinary)(image_handle handle)
{
    struct registered_image *image = find_image(handle);
    if (image->module)
        device_unload_module(image->device, image->module);
    forget_image(image);
    REAL(__cudaUnregisterFatBinary)(handle);
}

void registration_add_ptx(const char *text)
{
    add_image((struct registered_image){.image = text});
}

struct registered_image *registration_add_module(struct device *device, struct module *module)
{
    return add_image((struct registered_image){.device = device, .module = module});
}

void registration_add_kernel(struct registered_image *image, const void *handle, struct kernel *kernel)
{
    if (!find_symbol(handle))
        add_symbol((struct registered_symbol){handle, image, kernel->name, true, .kernel = kernel});
}

void registration_add_alias(const void *alias, const void *handle)
{
    const struct registered_symbol *known = find_symbol(handle);
    registration_add_kernel(known->image, alias, known->kernel);
}

void registration_remove_module(struct registered_image *image)
{
    forget_image(image);
}

static bool load(struct device *device, struct registered_image *image, struct error *error)
{
    image->device = device;
    return image->module || (image->module = device_load_module(device, image->image, image->parts, error));
}

bool registration_load(struct device *device, struct error *error)
{
    for (size_t i = 0; i < registry.images.count; i++)
        if (!load(device, registry.images.items[i], error))
            return false;
    return true;
}

// The device is locked.
static bool load_for_run(struct device *device, struct registered_image *image)
{
    struct error error;
    return load(device, image, &error) || report_stop(&device->report, STOP_FAILED, "%s", error.message);
}

static const struct variable *variable_of(struct device *device, const struct registered_symbol *symbol)
{
    const struct variable *variable;
    return LOCKED(device, load_for_run(device, symbol->image)) &&
                   device_get_variable(device, &variable, symbol->image->module, symbol->name) == CUDA_SUCCESS
               ? variable
               : NULL;
}

static bool point_at_managed(struct device *device, struct registered_image *image)
{
    for (size_t i = 0; i < image->symbols.count; i++) {
        const struct registered_symbol symbol = *image->symbols.items[i];
        if (!symbol.managed)
            continue;
        const struct variable *variable = variable_of(device, &symbol);
        if (!variable)
            return report_stop(&device->report, STOP_FAILED, "cannot find the __managed__ variable %s",
                               symbol.name);
        *symbol.managed = variable->address;
        add_symbol((struct registered_symbol){variable->address, image, .name = symbol.name});
    }
    return true;
}

// Comes before a file's first use of a __managed__ variable on the host.
char WRAPPED(__cudaInitModule)(image_handle handle)
{
    struct device *device = intercept_device();
    const bool ok = LOCKED(device, point_at_managed(device, find_image(handle)));
    intercept_after_call();
    return (char)ok;
}

static struct kernel *kernel_of(struct device *device, struct registered_symbol *symbol)
{
    if (!symbol->kernel && load_for_run(device, symbol->image)) {
        symbol->kernel = device_get_kernel(device, symbol->image->module, symbol->name);
        struct registered_symbol as_handle = *symbol;
        as_handle.address = symbol->kernel;
        as_handle.stub = symbol->address;
        add_symbol(as_handle);
    }
    return symbol->kernel;
}

struct kernel *registration_find_kernel(const void *stub)
{
    struct registered_symbol *symbol = find_symbol(stub);
    if (!symbol || !symbol->is_kernel)
        return NULL;
    struct device *device = intercept_device();
    return LOCKED(device, kernel_of(device, symbol));
}

const void *registration_stub_of(const struct kernel *kernel)
{
    const struct registered_symbol *handle = find_symbol(kernel);
    return handle ? handle->stub : NULL;
}

const struct variable *registration_find_variable(struct device *device, const void *symbol)
{
    const struct registered_symbol *found = find_symbol(symbol);
    return found && !found->is_kernel ? variable_of(device, found) : NULL;
}
