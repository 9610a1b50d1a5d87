#include "intercept/driver/images.h"

#include "base/files.h"
#include "base/text.h"
#include "device/fatbin.h"
#include "intercept/foreign.h"

#include <elf.h>
#include <fatbinary_section.h>
#include <pthread.h>
#include <stdlib.h>

struct pair {
    struct image cubin, ptx;
};

static struct {
    pthread_mutex_t lock;
    ARRAY(struct pair) pairs;
} known = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct image copy_of(const void *bytes, size_t size)
{
    return (struct image){memcpy(memory_allocate(size + 1, 1), bytes, size), size};
}

// Its headers say where it ends. SIZE_MAX if they lie beyond the limit.
static size_t cubin_bytes(const char *cubin, size_t limit)
{
    Elf64_Ehdr header;
    if (limit < sizeof header)
        return SIZE_MAX;
    memcpy(&header, cubin, sizeof header);
    size_t end = MAX(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                     header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    if (header.e_shoff > limit || end > limit)
        return SIZE_MAX;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, cubin + header.e_shoff + i * sizeof section, sizeof section);
        if (section.sh_type == SHT_PROGBITS)
            end = MAX(end, section.sh_offset + section.sh_size);
    }
    return MAX(end, sizeof header);
}

// The lock is held.
static struct pair *find_pair(const void *cubin, size_t bytes)
{
    for (size_t i = 0; i < known.pairs.count; i++)
        if (known.pairs.items[i].cubin.size == bytes &&
            memcmp(known.pairs.items[i].cubin.bytes, cubin, bytes) == 0)
            return &known.pairs.items[i];
    return NULL;
}

void lf_pair_cubin(const void *cubin, size_t bytes, const char *ptx)
{
    const size_t own_bytes = cubin && ptx ? cubin_bytes(cubin, bytes) : SIZE_MAX;
    if (own_bytes > bytes || !is_cubin(cubin))
        return;
    pthread_mutex_lock(&known.lock);
    struct pair *pair = find_pair(cubin, own_bytes);
    if (pair) {
        free(pair->ptx.bytes);
        pair->ptx = copy_of(ptx, strlen(ptx));
    } else {
        ARRAY_PUSH(known.pairs, (struct pair){copy_of(cubin, own_bytes), copy_of(ptx, strlen(ptx))});
    }
    pthread_mutex_unlock(&known.lock);
}

static struct image copy_cubin(const void *cubin, size_t bytes)
{
    pthread_mutex_lock(&known.lock);
    const struct pair *pair = find_pair(cubin, bytes);
    const struct image image = pair ? copy_of(pair->ptx.bytes, pair->ptx.size) : copy_of(cubin, bytes);
    pthread_mutex_unlock(&known.lock);
    return image;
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
    if (is_cubin(given)) {
        const size_t bytes = cubin_bytes(given, limit);
        return bytes <= limit && bytes != SIZE_MAX ? copy_cubin(given, bytes) : (struct image){0};
    }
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
