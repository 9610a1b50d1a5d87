// The sections and symbols of an ELF image that a linker or a loader has accepted: a program, a library or a
// cubin.
#pragma once

#include <elf.h>
#include <stddef.h>

struct elf_symbols {
    const Elf64_Sym *items;
    size_t count;
    const char *names;
};

// NULL if there is none.
const Elf64_Shdr *elf_section(const char *image, const char *name);
// Of ".symtab" or ".dynsym". There are none if the image lacks that section.
struct elf_symbols elf_symbols(const char *image, const char *section);
