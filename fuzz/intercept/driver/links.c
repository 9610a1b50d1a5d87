// The driver's linker. What it gives as a cubin is the PTX of its inputs, which the executor links as it
// loads them.
#include "base/files.h"
#include "base/text.h"
#include "device/fatbin.h"
#include "intercept/driver/call.h"
#include "intercept/driver/images.h"
#include "intercept/driver/options.h"

#include <stdlib.h>

struct CUlinkState_st {
    char *text; // NULL before the first input
    LIST_ENTRY(CUlinkState_st) among_live;
};

// Under the device's lock.
static LIST_HEAD(, CUlinkState_st) links;

static bool is_live(CUlinkState handle)
{
    CUlinkState link = LIST_FIRST(&links);
    while (link && link != handle)
        link = LIST_NEXT(link, among_live);
    return link;
}

#define WITH_LINK(link, status) LOCKED(device, is_live(link) ? (status) : CUDA_ERROR_INVALID_HANDLE)

static CUresult create(CUlinkState *link)
{
    if (!link)
        return CUDA_ERROR_INVALID_VALUE;
    *link = memory_allocate(1, sizeof **link);
    LIST_INSERT_HEAD(&links, *link, among_live);
    return CUDA_SUCCESS;
}

static CUresult destroy(CUlinkState link)
{
    LIST_REMOVE(link, among_live);
    free(link->text);
    free(link);
    return CUDA_SUCCESS;
}

// Takes the image's bytes.
static CUresult add(struct device *device, const char *call, CUlinkState link, struct image image)
{
    if (!image.bytes)
        return CUDA_ERROR_INVALID_IMAGE;
    char *ptx = image.bytes;
    if (is_fatbin(image.bytes) || is_cubin(image.bytes)) {
        ptx = is_fatbin(image.bytes) ? fatbin_ptx(image.bytes, device->modules.last_architecture) : NULL;
        free(image.bytes);
    }
    if (!ptx)
        return driver_call_unsupported(device, call, "for code that has no PTX");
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
static CUresult add_other(struct device *device, const char *call, const char *name)
{
    return name && text_equal(basename(name), "libcudadevrt.a")
               ? CUDA_SUCCESS
               : driver_call_unsupported(device, call, "for an object file, a library or LTO-IR");
}

static CUresult add_file(struct device *device, const char *call, CUlinkState link, CUjitInputType type,
                         const char *path)
{
    if (!path || !file_exists(path))
        return path ? CUDA_ERROR_FILE_NOT_FOUND : CUDA_ERROR_INVALID_VALUE;
    return is_image(type) ? add(device, call, link, image_read(path)) : add_other(device, call, path);
}

static CUresult complete(CUlinkState link, void **image, size_t *bytes)
{
    if (!link->text)
        return CUDA_ERROR_INVALID_VALUE;
    if (bytes)
        *bytes = strlen(link->text) + 1;
    return ANSWER(image, link->text);
}

DRIVER_CALL(cuLinkCreate, V1 | V2,
            (unsigned count, const CUjit_option *options, void **values, CUlinkState *link),
            (options_answer(count, options, values), LOCKED(device, create(link))))

DRIVER_CALL(cuLinkAddData, V1 | V2,
            (CUlinkState link, CUjitInputType type, const void *data, size_t bytes, const char *name),
            WITH_LINK(link, !data            ? CUDA_ERROR_INVALID_VALUE
                            : is_image(type) ? add(device, call, link, image_copy(data, bytes))
                                             : add_other(device, call, name)))

DRIVER_CALL(cuLinkAddFile, V1 | V2, (CUlinkState link, CUjitInputType type, const char *path),
            WITH_LINK(link, add_file(device, call, link, type, path)))

DRIVER_CALL(cuLinkComplete, V1, (CUlinkState link, void **image, size_t *bytes),
            WITH_LINK(link, complete(link, image, bytes)))

DRIVER_CALL(cuLinkDestroy, V1, (CUlinkState link), WITH_LINK(link, destroy(link)))
