// The driver's linker. The device links the PTX of the inputs as it loads them. On the executor that PTX is
// the result, and on a GPU it is paired with the driver's cubin.
#include "base/files.h"
#include "base/text.h"
#include "device/fatbin.h"
#include "intercept/driver/call.h"
#include "intercept/driver/images.h"
#include "intercept/driver/options.h"
#include "intercept/foreign.h"

#include <stdlib.h>

struct link {
    CUlinkState handle; // that the program has
    char *text;         // NULL before the first input
    bool lacks_ptx;
    LIST_ENTRY(link) among_live;
};

// Under the device's lock.
static LIST_HEAD(, link) links;

static struct link *find_link(CUlinkState handle)
{
    struct link *link = LIST_FIRST(&links);
    while (link && link->handle != handle)
        link = LIST_NEXT(link, among_live);
    return link;
}

// `status` sees `link`.
#define WITH_LINK(handle, status)                           \
    LOCKED(device, __extension__({                          \
               struct link *const link = find_link(handle); \
               link ? (status) : CUDA_ERROR_INVALID_HANDLE; \
           }))

static CUresult create(CUlinkState *handle, unsigned count, const CUjit_option *options, void **values)
{
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    struct link *link = memory_allocate(1, sizeof *link);
    if (!intercept_has_gpu()) {
        options_answer(count, options, values);
        *handle = (CUlinkState)link;
    }
    link->handle = *handle;
    LIST_INSERT_HEAD(&links, link, among_live);
    return CUDA_SUCCESS;
}

static CUresult destroy(struct link *link)
{
    LIST_REMOVE(link, among_live);
    free(link->text);
    free(link);
    return CUDA_SUCCESS;
}

// A GPU runs the result as machine code.
static CUresult go_without_ptx(struct device *device, const char *call, struct link *link, const char *what)
{
    link->lacks_ptx = true;
    return intercept_has_gpu() ? CUDA_SUCCESS : driver_call_unsupported(device, call, what);
}

// Takes the image's bytes.
static CUresult add(struct device *device, const char *call, struct link *link, struct image image)
{
    if (!image.bytes && !intercept_has_gpu())
        return CUDA_ERROR_INVALID_IMAGE;
    char *ptx = image.bytes;
    if (ptx && (is_fatbin(image.bytes) || is_cubin(image.bytes))) {
        ptx = is_fatbin(image.bytes) ? fatbin_ptx(image.bytes, device->modules.last_architecture) : NULL;
        free(image.bytes);
    }
    if (!ptx)
        return go_without_ptx(device, call, link, "for code that has no PTX");
    char *text =
        text_format("%s%s%s", link->text ? link->text : "", link->text ? IMAGE_LINK_SEPARATOR : "", ptx);
    free(ptx);
    free(link->text);
    link->text = text;
    return CUDA_SUCCESS;
}

static bool is_image(CUjitInputType type)
{
    return type == CU_JIT_INPUT_PTX || type == CU_JIT_INPUT_FATBINARY || type == CU_JIT_INPUT_CUBIN;
}

// The executor stands in for the functions of the device runtime.
static CUresult add_other(struct device *device, const char *call, struct link *link, const char *name)
{
    return name && text_equal(basename(name), "libcudadevrt.a") && !intercept_has_gpu()
               ? CUDA_SUCCESS
               : go_without_ptx(device, call, link, "for an object file, a library or LTO-IR");
}

static CUresult add_file(struct device *device, const char *call, struct link *link, CUjitInputType type,
                         const char *path)
{
    if (!path || !file_exists(path))
        return path ? CUDA_ERROR_FILE_NOT_FOUND : CUDA_ERROR_INVALID_VALUE;
    return is_image(type) ? add(device, call, link, image_read(path)) : add_other(device, call, link, path);
}

static CUresult complete(struct link *link, void **image, size_t *bytes)
{
    if (!link->text)
        return CUDA_ERROR_INVALID_VALUE;
    if (intercept_has_gpu()) {
        lf_pair_cubin(link->lacks_ptx || !image ? NULL : *image, SIZE_MAX, link->text);
        return CUDA_SUCCESS;
    }
    if (bytes)
        *bytes = strlen(link->text) + 1;
    return ANSWER(image, link->text);
}

#define OPTIONS unsigned count, CUjit_option *options, void **values

DRIVER_CALL(cuLinkCreate, V1 | V2, (OPTIONS, CUlinkState *handle),
            AFTER_DRIVER(IN_DRIVER(cuLinkCreate)(count, options, values, handle),
                         LOCKED(device, create(handle, count, options, values))))

DRIVER_CALL(cuLinkAddData, V1 | V2,
            (CUlinkState handle, CUjitInputType type, void *data, size_t bytes, const char *name, OPTIONS),
            AFTER_DRIVER(IN_DRIVER(cuLinkAddData)(handle, type, data, bytes, name, count, options, values),
                         WITH_LINK(handle, !data            ? CUDA_ERROR_INVALID_VALUE
                                           : is_image(type) ? add(device, call, link, image_copy(data, bytes))
                                                            : add_other(device, call, link, name))))

DRIVER_CALL(cuLinkAddFile, V1 | V2, (CUlinkState handle, CUjitInputType type, const char *path, OPTIONS),
            AFTER_DRIVER(IN_DRIVER(cuLinkAddFile)(handle, type, path, count, options, values),
                         WITH_LINK(handle, add_file(device, call, link, type, path))))

DRIVER_CALL(cuLinkComplete, V1, (CUlinkState handle, void **image, size_t *bytes),
            AFTER_DRIVER(IN_DRIVER(cuLinkComplete)(handle, image, bytes),
                         WITH_LINK(handle, complete(link, image, bytes))))

DRIVER_CALL(cuLinkDestroy, V1, (CUlinkState handle),
            AFTER_DRIVER(IN_DRIVER(cuLinkDestroy)(handle), WITH_LINK(handle, destroy(link))))
