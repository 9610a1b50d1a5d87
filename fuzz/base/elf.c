#include "base/elf.h"

#include "base/text.h"

static const Elf64_Shdr *section_at(const char *image, size_t index)
{
    return (const Elf64_Shdr *)(image + ((const Elf64_Ehdr *)image)->e_shoff) + index;
}

const Elf64_Shdr *elf_section(const char *image, const char *name)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    for (size_t i = 0; i < header->e_shnum; i++)
        if (text_equal(image + section_at(image, header->e_shstrndx)->sh_offset +
                           section_at(image, i)->sh_name,
                       name))
            return section_at(image, i);
    return NULL;
}

struct elf_symbols elf_symbols(const char *image, const char *section)
{
    const Elf64_Shdr *table = elf_section(image, section);
    if (!table)
        return (struct elf_symbols){0};
    return (struct elf_symbols){(const Elf64_Sym *)(image + table->sh_offset),
                                table->sh_size / sizeof(Elf64_Sym),
                                image + section_at(image, table->sh_link)->sh_offset};
}
