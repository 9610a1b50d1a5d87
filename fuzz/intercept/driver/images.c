#include "intercept/driver/images.h"

#include "base/files.h"
#include "base/text.h"
#include "device/fatbin.h"
#include "intercept/driver/cubins.h"

#include <fatbinary_section.h>
#include <stdlib.h>

static struct image copy_of(const void *bytes, size_t size)
{
    return (struct image){memcpy(memory_allocate(size + 1, 1), bytes, size), size};
}

static struct image copy_cubin(const void *cubin, size_t bytes)
{
    if (bytes == SIZE_MAX)
        return (struct image){0};
    char *ptx = cubin_ptx(cubin, bytes);
    return ptx ? (struct image){ptx, strlen(ptx)} : copy_of(cubin, bytes);
}

struct image image_copy(const void *given, size_t limit)
{
    enum { SMALLEST_IMAGE = 16 };
    if (!given || limit < SMALLEST_IMAGE)
        return (struct image){0};
    // What nvcc embeds in a program points to its fatbin.
    if (limit == SIZE_MAX && text_starts_with(given, "\xb1\x43\x62\x46"))
        given = ((const __fatBinC_Wrapper_t *)given)->data;
    if (is_fatbin(given))
        return fatbin_bytes(given) <= limit ? copy_of(given, fatbin_bytes(given)) : (struct image){0};
    if (is_cubin(given))
        return copy_cubin(given, cubin_bytes(given, limit));
    const size_t length = limit == SIZE_MAX ? strlen(given) : strnlen(given, limit);
    return memmem(given, length, ".version", strlen(".version")) ? copy_of(given, length) : (struct image){0};
}

struct image image_read(const char *path)
{
    size_t size;
    char *bytes = file_read(path, PTRDIFF_MAX, &size, &(struct error){0});
    const struct image image = bytes ? image_copy(bytes, size) : (struct image){0};
    free(bytes);
    return image;
}
