// nvcc's stubs make these calls. They reach NVIDIA's runtime too, so that the calls which pass through to it
// still find the unmodified kernels.
#include "intercept/runtime/registration.h"

#include "device/device.h"
#include "device/launch.h"
#include "device/memory.h"
#include "intercept/wrap.h"

#include <cuda_runtime_api.h>
#include <fatbinary_section.h>

typedef void **image_handle;

struct registered_image {
    image_handle handle; // NULL for PTX text
    const void *image;
    const void *const *parts;
    struct module *module;
};

struct registered_symbol {
    size_t image;       // its index
    const void *symbol; // a kernel's stub, or a variable's stand-in on the host
    const char *name;
    struct kernel *kernel;
    void **managed; // the pointer through which the host reaches a __managed__ variable, or NULL
};

// Nothing changes them once main has begun.
static ARRAY(struct registered_image) images;
static ARRAY(struct registered_symbol) kernels, variables;

image_handle REAL(__cudaRegisterFatBinary)(void *wrapper);
void REAL(__cudaRegisterFunction)(image_handle handle, const char *stub, char *device_stub, const char *name,
                                  int thread_limit, uint3 *thread, uint3 *block, dim3 *block_size,
                                  dim3 *grid_size, int *warp_size);
void REAL(__cudaRegisterVar)(image_handle handle, char *symbol, char *device_symbol, const char *name,
                             int is_extern, size_t bytes, int is_constant, int is_global);

static size_t index_of(image_handle handle)
{
    size_t i = images.count - 1;
    while (images.items[i].handle != handle)
        i--;
    return i;
}

image_handle WRAPPED(__cudaRegisterFatBinary)(__fatBinC_Wrapper_t *wrapper)
{
    struct registered_image image = {REAL(__cudaRegisterFatBinary)(wrapper), .image = wrapper->data};
    if (wrapper->version == FATBINC_LINK_VERSION)
        image.parts = wrapper->filename_or_fatbins;
    ARRAY_PUSH(images, image);
    return image.handle;
}

void WRAPPED(__cudaRegisterFunction)(image_handle handle, const char *stub, char *device_stub,
                                     const char *name, int thread_limit, uint3 *thread, uint3 *block,
                                     dim3 *block_size, dim3 *grid_size, int *warp_size)
{
    ARRAY_PUSH(kernels, (struct registered_symbol){index_of(handle), stub, .name = name});
    REAL(__cudaRegisterFunction)
    (handle, stub, device_stub, name, thread_limit, thread, block, block_size, grid_size, warp_size);
}

void WRAPPED(__cudaRegisterVar)(image_handle handle, char *symbol, char *device_symbol, const char *name,
                                int is_extern, size_t bytes, int is_constant, int is_global)
{
    ARRAY_PUSH(variables, (struct registered_symbol){index_of(handle), symbol, .name = name});
    REAL(__cudaRegisterVar)(handle, symbol, device_symbol, name, is_extern, bytes, is_constant, is_global);
}

// Not passed on: NVIDIA's runtime would point the host at the unmodified module's copy.
void WRAPPED(__cudaRegisterManagedVar)(image_handle handle, void **pointer, const char *device_symbol,
                                       const char *name)
{
    (void)device_symbol;
    ARRAY_PUSH(variables, (struct registered_symbol){index_of(handle), .name = name, .managed = pointer});
}

char WRAPPED(__cudaInitModule)(image_handle handle)
{
    (void)handle;
    return true;
}

void registration_add_ptx(const char *text)
{
    ARRAY_PUSH(images, (struct registered_image){.image = text});
}

bool registration_load(struct device *device, struct error *error)
{
    for (size_t i = 0; i < images.count; i++) {
        struct registered_image *image = &images.items[i];
        if (!(image->module = device_load_module(device, image->image, image->parts, error)))
            return false;
    }
    for (size_t i = 0; i < kernels.count; i++) {
        struct registered_symbol *entry = &kernels.items[i];
        entry->kernel = device_get_kernel(device, images.items[entry->image].module, entry->name);
    }
    return true;
}

static const struct variable *variable_of(struct device *device, const struct registered_symbol *entry)
{
    const struct variable *variable;
    return device_get_variable(device, &variable, images.items[entry->image].module, entry->name) ==
                   CUDA_SUCCESS
               ? variable
               : NULL;
}

bool registration_point_at_managed(struct device *device, struct error *error)
{
    for (size_t i = 0; i < variables.count; i++) {
        struct registered_symbol *entry = &variables.items[i];
        if (!entry->managed)
            continue;
        const struct variable *variable = variable_of(device, entry);
        if (!variable)
            return error_set(error, "cannot find the __managed__ variable %s. %s", entry->name,
                             device_report(device)->error.message);
        entry->symbol = *entry->managed = variable->address;
    }
    return true;
}

struct kernel *registration_find_kernel(const void *stub)
{
    for (size_t i = 0; stub && i < kernels.count; i++)
        if (kernels.items[i].symbol == stub || kernels.items[i].kernel == stub)
            return kernels.items[i].kernel;
    return NULL;
}

const void *registration_stub_of(const struct kernel *kernel)
{
    for (size_t i = 0; i < kernels.count; i++)
        if (kernels.items[i].kernel == kernel)
            return kernels.items[i].symbol;
    return kernel;
}

const struct variable *registration_find_variable(struct device *device, const void *symbol)
{
    for (size_t i = 0; i < variables.count; i++)
        if (variables.items[i].symbol == symbol)
            return variable_of(device, &variables.items[i]);
    return NULL;
}
