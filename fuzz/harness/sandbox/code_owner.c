#include "harness/sandbox/code_owner.h"

#include "base/memory.h"
#include "base/text.h"

#include <link.h>

// The linker defines these, and lays the code out in the order of its command line: the user's, lanefuzz's,
// then static libraries such as the CUDA runtime. lanefuzz's own is marked only in a built target.
extern const char __executable_start[], etext[];
__attribute__((weak)) extern const char lanefuzz_text_begin[], lanefuzz_text_end[], __start_lanefuzz_entry[],
    __stop_lanefuzz_entry[];

struct segment {
    uintptr_t begin, end;
};

static struct segment cpp_library, interpreter;

static bool is_between(const void *address, const void *begin, const void *end)
{
    return (uintptr_t)address >= (uintptr_t)begin && (uintptr_t)address < (uintptr_t)end;
}

static struct segment code_of(const struct dl_phdr_info *library)
{
    for (const ElfW(Phdr) *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && part->p_flags & PF_X)
            return (struct segment){library->dlpi_addr + part->p_vaddr,
                                    library->dlpi_addr + part->p_vaddr + part->p_memsz};
    return (struct segment){0};
}

static bool holds(struct segment segment, const void *address)
{
    return (uintptr_t)address - segment.begin < segment.end - segment.begin;
}

static int is_nvidias_and_holds(struct dl_phdr_info *library, size_t size, void *address)
{
    (void)size;
    static const char *const names[] = {"libcuda",     "libcublas", "libcufft", "libcurand", "libcusolver",
                                        "libcusparse", "libcudnn",  "libnccl",  "libnv"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_starts_with(basename(library->dlpi_name), names[i]))
            return holds(code_of(library), address);
    return false;
}

static bool is_targets(const void *address)
{
    return is_between(address, __executable_start, lanefuzz_text_begin ? lanefuzz_text_begin : etext) ||
           is_between(address, __start_lanefuzz_entry, __stop_lanefuzz_entry);
}

enum code_owner code_owner(const void *address)
{
    if (is_targets(address))
        return CODE_OF_TARGET;
    if (is_between(address, lanefuzz_text_begin, lanefuzz_text_end))
        return CODE_OF_LANEFUZZ;
    return dl_iterate_phdr(is_nvidias_and_holds, (void *)address) ? CODE_OF_NVIDIA : CODE_OF_LIBRARY;
}

bool code_is_targets_own(const void *address)
{
    return is_targets(address) && code_may_have_users_line(address);
}

bool code_may_have_users_line(const void *address)
{
    return is_between(address, __executable_start, etext) &&
           !is_between(address, lanefuzz_text_begin, lanefuzz_text_end) &&
           !is_between(address, __start_lanefuzz_entry, __stop_lanefuzz_entry);
}

static int note_cpp_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (text_starts_with(basename(library->dlpi_name), "libstdc++"))
        cpp_library = code_of(library);
    return 0;
}

static int note_interpreter(struct dl_phdr_info *library, size_t size, void *address)
{
    (void)size;
    if (holds(code_of(library), address))
        interpreter = code_of(library);
    return 0;
}

void code_owner_set_interpreter(const void *address)
{
    dl_iterate_phdr(note_interpreter, (void *)address);
}

bool code_is_interpreter(const void *address)
{
    return holds(interpreter, address);
}

void code_owner_start(void)
{
    dl_iterate_phdr(note_cpp_library, NULL);
}

bool code_acts_for_target(const void *address)
{
    return is_targets(address) || holds(cpp_library, address);
}
