#include "intercept/loaded_object.h"

#include "base/elf.h"
#include "base/error.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FUNCTION_ALIGNMENT = 16 };

void loaded_object_give_up(const struct loaded_object *object, const char *reason)
{
    error_exit(text_format("cannot intercept the CUDA calls of %s: %s", object->path, reason));
}

void loaded_object_make_writable(const struct loaded_object *object, void *start, size_t bytes, bool is_code)
{
    if (!host_make_writable(start, bytes, is_code))
        loaded_object_give_up(object, "the system does not let a process change its code");
}

bool loaded_object_at(const void *address, struct loaded_object *object)
{
    Dl_info found;
    struct link_map *map;
    if (!dladdr1(address, &found, (void **)&map, RTLD_DL_LINKMAP))
        return false;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader keeps it as a number
    *object = (struct loaded_object){found.dli_fname, (char *)map->l_addr, .is_main = !*map->l_name};
    return true;
}

static void redirect_imports(const struct loaded_object *object, const char *image, const char *section,
                             struct redirection redirection)
{
    const Elf64_Shdr *table = elf_section(image, section);
    const struct elf_symbols symbols = elf_symbols(image, ".dynsym");
    for (size_t i = 0; table && i < table->sh_size / sizeof(Elf64_Rela); i++) {
        const Elf64_Rela *relocation = (const Elf64_Rela *)(image + table->sh_offset) + i;
        const Elf64_Sym *symbol = &symbols.items[ELF64_R_SYM(relocation->r_info)];
        const char *name = symbols.names + symbol->st_name;
        const struct family *family = symbol->st_shndx == SHN_UNDEF ? family_of(name) : NULL;
        void *destination = family ? redirection.destination(redirection.context, name, family, NULL) : NULL;
        if (symbol->st_shndx == SHN_UNDEF && text_equal(name, "dlsym"))
            destination = (void *)redirection.dlsym;
        if (!destination)
            continue;
        void **entry = (void **)(object->base + relocation->r_offset);
        loaded_object_make_writable(object, (void *)entry, sizeof *entry, false);
        *entry = destination;
    }
}

static bool has_room_for_jump(const Elf64_Sym *function)
{
    return (function->st_value % FUNCTION_ALIGNMENT
                ? function->st_size
                : align_up(function->st_size, FUNCTION_ALIGNMENT)) >= host_jump_bytes;
}

static void redirect_static_runtime(const struct loaded_object *object, const char *image,
                                    struct redirection redirection)
{
    const struct elf_symbols symbols = elf_symbols(image, ".symtab");
    const Elf64_Shdr *text = elf_section(image, ".text");
    bool is_writable = false;
    for (const Elf64_Sym *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++) {
        const char *name = symbols.names + symbol->st_name;
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !text ||
            symbol->st_value - text->sh_addr >= text->sh_size)
            continue;
        const struct family *family = family_of(name);
        char *own = object->base + symbol->st_value;
        void *destination = family && text_equal(family->library, "cudart")
                                ? redirection.destination(redirection.context, name, family, own)
                                : NULL;
        if (!destination)
            continue;
        if (!has_room_for_jump(symbol))
            loaded_object_give_up(object,
                                  "a function of its CUDA runtime is too short; link it with -cudart shared");
        if (!is_writable)
            loaded_object_make_writable(object, object->base + text->sh_addr, text->sh_size, true);
        is_writable = true;
        host_write_jump(own, destination);
    }
}

bool loaded_object_redirect(const struct loaded_object *object, struct redirection redirection)
{
    const int file = open(object->is_main ? "/proc/self/exe" : object->path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0)
        return false;
    void *image = fstat(file, &status) == 0
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    close(file);
    if (image == MAP_FAILED)
        return false;
    redirect_imports(object, image, ".rela.plt", redirection);
    redirect_imports(object, image, ".rela.dyn", redirection);
    redirect_static_runtime(object, image, redirection);
    // A runtime is given the wrappers in the second section.
    const bool needs_runtime = elf_section(image, ".nv_fatbin") && elf_section(image, ".nvFatBinSegment");
    munmap(image, (size_t)status.st_size);
    return needs_runtime;
}
