// NVIDIA does not document this layout. It is that of CUDA 12 and 13.
#include "device/fatbin.h"

#include "base/text.h"

#include <elf.h>

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t entry_bytes;
};

struct entry_header {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t payload_bytes;
    uint32_t compressed_bytes, unknown[2], architecture;
};

enum entry_kind { ENTRY_PTX = 1, ENTRY_CUBIN = 2 };

// A record of the section .nv.info, as `cuobjdump -elf` shows them.
struct info_record {
    uint8_t format, attribute;
    uint16_t value;             // with EIFMT_SVAL, the number of bytes that follow
    uint32_t symbol, registers; // those bytes, for EIATTR_REGCOUNT
};

enum { EIFMT_SVAL = 4, EIATTR_REGCOUNT = 0x2f };

bool is_fatbin(const void *image)
{
    return text_starts_with(image, "\x50\xed\x55\xba");
}

size_t fatbin_bytes(const void *fatbin)
{
    const struct fatbin_header *header = fatbin;
    return header->header_bytes + header->entry_bytes;
}

static const char *newest_entry(const void *fatbin, enum entry_kind kind, size_t *bytes)
{
    const struct fatbin_header *header = fatbin;
    const char *const end = (const char *)fatbin + fatbin_bytes(fatbin);
    const char *best = NULL;
    uint32_t best_architecture = 0;
    struct entry_header entry;
    for (const char *at = (const char *)fatbin + header->header_bytes; at < end;
         at += entry.header_bytes + entry.payload_bytes) {
        memcpy(&entry, at, sizeof entry);
        if (entry.kind == kind && !entry.compressed_bytes && entry.architecture >= best_architecture) {
            best = at + entry.header_bytes;
            best_architecture = entry.architecture;
            *bytes = entry.payload_bytes;
        }
    }
    return best;
}

const char *fatbin_ptx(const void *fatbin, size_t *length)
{
    const char *text = newest_entry(fatbin, ENTRY_PTX, length);
    if (text)
        *length = strnlen(text, *length);
    return text;
}

static const Elf64_Shdr *section_at(const char *cubin, size_t index)
{
    return (const Elf64_Shdr *)(cubin + ((const Elf64_Ehdr *)cubin)->e_shoff) + index;
}

static const Elf64_Shdr *section_named(const char *cubin, const char *name)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)cubin;
    const char *names = cubin + section_at(cubin, header->e_shstrndx)->sh_offset;
    for (size_t i = 0; i < header->e_shnum; i++)
        if (text_equal(names + section_at(cubin, i)->sh_name, name))
            return section_at(cubin, i);
    return NULL;
}

uint32_t fatbin_registers(const void *fatbin, const char *kernel)
{
    size_t bytes;
    const char *cubin = newest_entry(fatbin, ENTRY_CUBIN, &bytes);
    if (!cubin || !text_starts_with(cubin, ELFMAG))
        return 0;
    const Elf64_Shdr *info = section_named(cubin, ".nv.info"), *table = section_named(cubin, ".symtab");
    if (!info || !table)
        return 0;
    const Elf64_Sym *symbols = (const Elf64_Sym *)(cubin + table->sh_offset);
    const char *names = cubin + section_at(cubin, table->sh_link)->sh_offset;
    struct info_record record;
    for (size_t at = 0; at + sizeof record <= info->sh_size;
         at += offsetof(struct info_record, symbol) + (record.format == EIFMT_SVAL ? record.value : 0)) {
        memcpy(&record, cubin + info->sh_offset + at, sizeof record);
        if (record.attribute == EIATTR_REGCOUNT && text_equal(names + symbols[record.symbol].st_name, kernel))
            return record.registers;
    }
    return 0;
}
