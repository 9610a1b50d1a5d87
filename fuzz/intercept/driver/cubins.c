#include "intercept/driver/cubins.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/fatbin.h"
#include "intercept/foreign.h"

#include <elf.h>
#include <pthread.h>
#include <stdlib.h>

struct pair {
    char *cubin, *ptx;
    size_t bytes;
};

static struct {
    pthread_mutex_t lock;
    ARRAY(struct pair) pairs;
} known = {.lock = PTHREAD_MUTEX_INITIALIZER};

// A cubin need not be aligned.
static Elf64_Ehdr header_of(const char *cubin)
{
    Elf64_Ehdr header;
    memcpy(&header, cubin, sizeof header);
    return header;
}

static Elf64_Shdr section_of(const char *cubin, size_t index)
{
    Elf64_Shdr section;
    memcpy(&section, cubin + header_of(cubin).e_shoff + index * sizeof section, sizeof section);
    return section;
}

static bool extend(size_t *end, uint64_t start, uint64_t bytes, size_t limit)
{
    *end = MAX(*end, start + bytes);
    return start <= limit && bytes <= limit - start;
}

size_t cubin_bytes(const char *cubin, size_t limit)
{
    size_t end = sizeof(Elf64_Ehdr);
    if (limit < end)
        return SIZE_MAX;
    const Elf64_Ehdr header = header_of(cubin);
    bool fits = extend(&end, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), limit) &&
                extend(&end, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), limit);
    for (size_t i = 0; fits && i < header.e_shnum; i++) {
        const Elf64_Shdr section = section_of(cubin, i);
        if (section.sh_type == SHT_PROGBITS || section.sh_type == SHT_STRTAB)
            fits = extend(&end, section.sh_offset, section.sh_size, limit);
    }
    return fits ? end : SIZE_MAX;
}

// The lock is held. The latest counts.
static const char *paired_ptx(const void *cubin, size_t bytes)
{
    for (size_t i = known.pairs.count; i-- > 0;)
        if (known.pairs.items[i].bytes == bytes && memcmp(known.pairs.items[i].cubin, cubin, bytes) == 0)
            return known.pairs.items[i].ptx;
    return NULL;
}

void lf_pair_cubin(const void *cubin, size_t bytes, const char *ptx)
{
    if (!cubin || !ptx || (bytes = cubin_bytes(cubin, bytes)) == SIZE_MAX || !is_cubin(cubin))
        return;
    pthread_mutex_lock(&known.lock);
    const char *earlier = paired_ptx(cubin, bytes);
    if (!earlier || !text_equal(earlier, ptx))
        ARRAY_PUSH(known.pairs, (struct pair){memcpy(memory_allocate(bytes, 1), cubin, bytes),
                                              text_format("%s", ptx), bytes});
    pthread_mutex_unlock(&known.lock);
}

int lf_get_nvrtc_cubin(const struct lf_nvrtc *nvrtc, void *program, char *cubin)
{
    const int status = nvrtc->get_cubin(program, cubin);
    size_t bytes = 0, ptx_bytes = 0;
    if (status != 0 || nvrtc->get_cubin_size(program, &bytes) != 0 ||
        nvrtc->get_ptx_size(program, &ptx_bytes) != 0 || ptx_bytes <= 1)
        return status;
    char *ptx = memory_allocate(ptx_bytes + 1, 1);
    if (nvrtc->get_ptx(program, ptx) == 0)
        lf_pair_cubin(cubin, bytes, ptx);
    free(ptx);
    return status;
}

// With line information, ptxas keeps its input, less the comments and the source lines, and with a zero byte
// behind each line. In relocatable and linked code the name has a number, and some files may lack the
// section.
static char *embedded_ptx(const char *cubin)
{
    static const char name[] = ".nv_debug_ptx_txt";
    const Elf64_Ehdr header = header_of(cubin);
    if (header.e_shstrndx >= header.e_shnum)
        return NULL;
    const Elf64_Shdr names = section_of(cubin, header.e_shstrndx);
    for (size_t i = 0; names.sh_type == SHT_STRTAB && i < header.e_shnum; i++) {
        const Elf64_Shdr section = section_of(cubin, i);
        if (section.sh_type != SHT_PROGBITS || section.sh_name + sizeof name > names.sh_size ||
            memcmp(cubin + names.sh_offset + section.sh_name, name, sizeof name) != 0)
            continue;
        char *ptx =
            memcpy(memory_allocate(section.sh_size + 1, 1), cubin + section.sh_offset, section.sh_size);
        for (size_t k = 0; k < section.sh_size; k++)
            if (!ptx[k])
                ptx[k] = '\n';
        return ptx;
    }
    return NULL;
}

char *cubin_ptx(const char *cubin, size_t bytes)
{
    pthread_mutex_lock(&known.lock);
    const char *paired = paired_ptx(cubin, bytes);
    pthread_mutex_unlock(&known.lock);
    return paired ? text_format("%s", paired) : embedded_ptx(cubin);
}
