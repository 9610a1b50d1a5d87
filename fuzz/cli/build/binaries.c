#include "cli/build/binaries.h"

#include "base/elf.h"
#include "base/text.h"
#include "device/fatbin.h"
#include "intercept/families.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

bool binary_read_symbols(struct arena *arena, const char *option, const char *const *files,
                         struct symbols *symbols, struct error *error)
{
    struct words command = {0};
    WORDS_ADD(arena, &command, "nm", "--quiet", "--format=posix", option);
    words_add_all(arena, &command, files);
    char *rest = words_run(arena, &command, error);
    if (!rest)
        return error_prefix(error, "cannot list symbols, which takes nm from binutils");
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *name = strsep(&line, " ");
        name[strcspn(name, "@")] = '\0'; // a version follows
        if (line)
            WORDS_ADD(arena, *line == 'U' ? &symbols->undefined : &symbols->defined, name);
    }
    return true;
}

// The file is mapped, as a library may have gigabytes. If it cannot be read, the linker will say so.
static bool ask(const char *path, bool (*question)(const char *image, size_t bytes))
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const size_t bytes = (size_t)lseek(file, 0, SEEK_END);
    char *image = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (image == MAP_FAILED)
        return false;
    const bool answer = question(image, bytes);
    munmap(image, bytes);
    return answer;
}

static bool has_kernels(const char *image, size_t bytes)
{
    (void)bytes;
    return !text_starts_with(image, ELFMAG) || elf_section(image, ".nv_fatbin");
}

bool binary_has_kernels(const char *path)
{
    return ask(path, has_kernels);
}

// A name follows a space in PTX, and a zero in the symbols of machine code.
static bool calls_graph_function(const char *code, size_t bytes)
{
    static const char in_ptx[] = " cudaGraph", in_cubin[] = "\0cudaGraph";
    return memmem(code, bytes, in_ptx, sizeof in_ptx - 1) ||
           memmem(code, bytes, in_cubin, sizeof in_cubin - 1);
}

// The section holds fatbins, with padding between them.
static bool section_has_graph_kernels(const char *image, const char *name)
{
    const Elf64_Shdr *section = elf_section(image, name);
    bool found = false;
    for (size_t at = 0; section && !found && at < section->sh_size;) {
        const char *fatbin = image + section->sh_offset + at;
        if (!is_fatbin(fatbin)) {
            at++;
            continue;
        }
        char *ptx = fatbin_ptx(fatbin, UINT32_MAX);
        found =
            ptx ? calls_graph_function(ptx, strlen(ptx)) : calls_graph_function(fatbin, fatbin_bytes(fatbin));
        free(ptx);
        at += fatbin_bytes(fatbin);
    }
    return found;
}

static bool has_graph_kernels(const char *image, size_t bytes)
{
    if (!text_starts_with(image, ELFMAG))
        return calls_graph_function(image, bytes);
    return section_has_graph_kernels(image, ".nv_fatbin") ||
           section_has_graph_kernels(image, "__nv_relfatbin");
}

bool binary_has_graph_kernels(const char *path)
{
    return ask(path, has_graph_kernels);
}

static bool names_graph_call(const char *image, size_t bytes)
{
    const char *const end = image + bytes;
    for (const char *at = image; (at = memmem(at, (size_t)(end - at), "cu", 2)); at++) {
        char name[64];
        TEXT_SET(name, "%.*s", (int)MIN((size_t)(end - at), sizeof name - 1), at);
        if (isupper((unsigned char)name[2]) && family_own_handles(name) == HANDLES_OF_GRAPHS)
            return true;
    }
    return false;
}

bool binary_names_graph_call(const char *path)
{
    return ask(path, names_graph_call);
}
