// Sends a program's CUDA calls to lanefuzz, as `lanefuzz build` does for a target's by linking.
//
// A call of a shared library goes through the caller's table of imports, which is rewritten. The static CUDA
// runtime is found by its symbols, and each of its functions is overwritten with a jump.
#include "base/elf.h"
#include "base/error.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"
#include "harness/checker/exports.h"
#include "harness/preload/loader.h"
#include "intercept/families.h"
#include "intercept/foreign.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FOREIGN_FUNCTIONS = 4096, FUNCTION_ALIGNMENT = 16 };

// A program or a library that has been relocated, and whose constructors have yet to run.
struct object {
    const char *path;
    const char *image; // its file
    char *base;        // what the file's addresses are counted from
    void *handle;      // NULL until it is needed
    bool is_main, registers_kernels;
};

// A function of NVIDIA's that lanefuzz does not model.
struct foreign_function {
    struct host_detour_record detour;
    char *name;
    void *address;
};

static _Alignas(1 << 16) struct foreign_function foreign_functions[MAX_FOREIGN_FUNCTIONS];
static size_t foreign_count;

_Noreturn static void give_up(const struct object *object, const char *reason)
{
    error_exit(text_format("cannot intercept the CUDA calls of %s: %s", object->path, reason));
}

static void make_writable(const struct object *object, void *start, size_t bytes, bool is_code)
{
    if (!host_make_writable(start, bytes, is_code))
        give_up(object, "the system does not let a process change its code");
}

static void *announce(void *context)
{
    const struct foreign_function *function = context;
    if (family_own_handles(function->name) != HANDLES_NONE)
        CHECKER(lf_refuse_call)(function->name);
    void *refusal = CHECKER(lf_before_foreign_call)(function->name);
    return refusal ? refusal : function->address;
}

static void *announced(const struct object *object, const char *name, void *address)
{
    struct foreign_function *function = foreign_functions;
    while (function < foreign_functions + foreign_count && function->address != address)
        function++;
    if (function < foreign_functions + foreign_count)
        return function->detour.code;
    if (foreign_count == MAX_FOREIGN_FUNCTIONS)
        give_up(object, "the process uses too many of CUDA's functions");
    if (foreign_count++ == 0)
        make_writable(object, foreign_functions, sizeof foreign_functions, true);
    function->name = text_format("%s", name);
    function->address = address;
    return host_make_detour(&function->detour, announce, function);
}

// Where calls of one of NVIDIA's functions are to go.
static void *destination(struct object *object, const char *name, const struct family *family, void *address)
{
    object->registers_kernels |= text_equal(name, "__cudaRegisterFatBinary");
    void *interceptor = checker_function("__wrap_", name);
    return interceptor ? interceptor : family->uses_device ? announced(object, name, address) : address;
}

// "libcufft.so.12" is "cufft".
static bool is_library_of_family(const char *path)
{
    char name[64];
    const char *file = basename(path);
    TEXT_SET(name, "%.*s", (int)strcspn(file, ".-"), file);
    return text_starts_with(name, "lib") && family_has_library(name + strlen("lib"), true);
}

// NULL if a library of the user's defines the function, under a name like NVIDIA's.
static void *find_import(struct object *object, const char *name, const struct family *family)
{
    if (!object->handle)
        object->handle = dlopen(object->is_main ? NULL : object->path, RTLD_LAZY | RTLD_NOLOAD);
    void *address = object->handle ? dlsym(object->handle, name) : NULL;
    if (!address)
        address = dlsym(RTLD_DEFAULT, name);
    Dl_info owner;
    if (!address || !dladdr(address, &owner) || !is_library_of_family(owner.dli_fname))
        return NULL;
    if (text_equal(family->library, "cudart"))
        CHECKER(lf_note_runtime)(object->path, dlsym(object->handle, "cudaRuntimeGetVersion"));
    return address;
}

static void redirect_imports(struct object *object, const char *section)
{
    const Elf64_Shdr *table = elf_section(object->image, section);
    const struct elf_symbols symbols = elf_symbols(object->image, ".dynsym");
    for (size_t i = 0; table && i < table->sh_size / sizeof(Elf64_Rela); i++) {
        const Elf64_Rela *relocation = (const Elf64_Rela *)(object->image + table->sh_offset) + i;
        const Elf64_Sym *symbol = &symbols.items[ELF64_R_SYM(relocation->r_info)];
        const char *name = symbols.names + symbol->st_name;
        const struct family *family = symbol->st_shndx == SHN_UNDEF ? family_of(name) : NULL;
        void *address = family ? find_import(object, name, family) : NULL;
        if (!address)
            continue;
        void **entry = (void **)(object->base + relocation->r_offset);
        make_writable(object, (void *)entry, sizeof *entry, false);
        *entry = destination(object, name, family, address);
    }
}

static bool has_room_for_jump(const Elf64_Sym *function)
{
    return (function->st_value % FUNCTION_ALIGNMENT
                ? function->st_size
                : align_up(function->st_size, FUNCTION_ALIGNMENT)) >= host_jump_bytes;
}

// What lanefuzz does not model goes to the shared runtime, which has heard of the kernels.
static void redirect_static_runtime(struct object *object)
{
    const struct elf_symbols symbols = elf_symbols(object->image, ".symtab");
    const Elf64_Shdr *text = elf_section(object->image, ".text");
    bool is_writable = false;
    for (const Elf64_Sym *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++) {
        const char *name = symbols.names + symbol->st_name;
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !text ||
            symbol->st_value - text->sh_addr >= text->sh_size)
            continue;
        const struct family *family = family_of(name);
        void *shared = family && text_equal(family->library, "cudart") ? checker_function("", name) : NULL;
        if (!shared)
            continue;
        if (text_equal(name, "cudaRuntimeGetVersion")) {
            CHECKER(lf_note_runtime)(object->path, object->base + symbol->st_value);
            continue;
        }
        if (!has_room_for_jump(symbol))
            give_up(object, "a function of its CUDA runtime is too short; link it with -cudart shared");
        if (!is_writable)
            make_writable(object, object->base + text->sh_addr, text->sh_size, true);
        is_writable = true;
        host_write_jump(object->base + symbol->st_value, destination(object, name, family, shared));
    }
}

static void redirect(struct object *object)
{
    redirect_imports(object, ".rela.plt");
    redirect_imports(object, ".rela.dyn");
    redirect_static_runtime(object);
    if (!object->registers_kernels && elf_section(object->image, ".nv_fatbin"))
        CHECKER(lf_note_hidden_code)(object->path);
    if (object->handle)
        dlclose(object->handle);
}

static bool is_part_of_cuda(const char *path)
{
    return is_library_of_family(path) || text_starts_with(basename(path), "libnvidia-") ||
           text_starts_with(basename(path), "libnvJitLink");
}

// The hook of gprof. Every program and library calls it just before its constructors, which is where kernels
// are registered.
__attribute__((visibility("default"))) void __gmon_start__(void)
{
    Dl_info caller;
    struct link_map *map;
    if (checker_is_being_opened() ||
        !dladdr1(__builtin_return_address(0), &caller, (void **)&map, RTLD_DL_LINKMAP) ||
        is_part_of_cuda(map->l_name))
        return;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader keeps it as a number
    struct object object = {caller.dli_fname, .base = (char *)map->l_addr, .is_main = !*map->l_name};
    const int file = open(object.is_main ? "/proc/self/exe" : map->l_name, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0)
        return;
    void *image = fstat(file, &status) == 0
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    close(file);
    if (image == MAP_FAILED)
        return;
    object.image = image;
    redirect(&object);
    munmap(image, (size_t)status.st_size);
}
