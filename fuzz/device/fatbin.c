// NVIDIA does not document this layout. It is that of CUDA 12 and 13.
#include "device/fatbin.h"

#include "base/elf.h"
#include "base/memory.h"
#include "base/text.h"

#include <dlfcn.h>
#include <stdlib.h>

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
    uint64_t name, flags, reserved, decompressed_bytes;
};

enum { FLAG_ZSTD = 0x8000 }; // without it, what is compressed is an LZ4 block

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

bool is_cubin(const void *image)
{
    return text_starts_with(image, ELFMAG);
}

size_t fatbin_bytes(const void *fatbin)
{
    const struct fatbin_header *header = fatbin;
    return header->header_bytes + header->entry_bytes;
}

// Every Linux system has both libraries. Targets have no compressed code, so neither is linked.
static void *find_function(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_LAZY);
    return handle ? dlsym(handle, name) : NULL;
}

static bool decompress(char *to, const char *from, const struct entry_header *entry)
{
    if (entry->flags & FLAG_ZSTD) {
        size_t (*zstd)(void *, size_t, const void *, size_t) =
            find_function("libzstd.so.1", "ZSTD_decompress");
        return zstd && zstd(to, entry->decompressed_bytes, from, entry->compressed_bytes) ==
                           entry->decompressed_bytes;
    }
    int (*lz4)(const char *, char *, int, int) = find_function("liblz4.so.1", "LZ4_decompress_safe");
    return lz4 && lz4(from, to, (int)entry->compressed_bytes, (int)entry->decompressed_bytes) ==
                      (int)entry->decompressed_bytes;
}

// With a zero byte behind it, to be freed.
static char *read_newest_entry(const void *fatbin, enum entry_kind kind, uint32_t last_architecture)
{
    const struct fatbin_header *header = fatbin;
    const char *const end = (const char *)fatbin + fatbin_bytes(fatbin), *payload = NULL;
    struct entry_header entry, best = {0};
    for (const char *at = (const char *)fatbin + header->header_bytes; at < end;
         at += entry.header_bytes + entry.payload_bytes) {
        memcpy(&entry, at, sizeof entry);
        if (entry.kind == kind && entry.architecture >= best.architecture &&
            entry.architecture <= last_architecture) {
            best = entry;
            payload = at + entry.header_bytes;
        }
    }
    if (!payload)
        return NULL;
    if (!best.compressed_bytes)
        return memcpy(memory_allocate(best.payload_bytes + 1, 1), payload, best.payload_bytes);
    char *bytes = memory_allocate(best.decompressed_bytes + 1, 1);
    if (decompress(bytes, payload, &best))
        return bytes;
    free(bytes);
    return NULL;
}

char *fatbin_ptx(const void *fatbin, uint32_t last_architecture)
{
    return read_newest_entry(fatbin, ENTRY_PTX, last_architecture);
}

static uint32_t registers_in(const char *cubin, const char *kernel)
{
    const Elf64_Shdr *info = elf_section(cubin, ".nv.info");
    const struct elf_symbols symbols = elf_symbols(cubin, ".symtab");
    struct info_record record;
    for (size_t at = 0; info && at + sizeof record <= info->sh_size;
         at += offsetof(struct info_record, symbol) + (record.format == EIFMT_SVAL ? record.value : 0)) {
        memcpy(&record, cubin + info->sh_offset + at, sizeof record);
        if (record.attribute == EIATTR_REGCOUNT && record.symbol < symbols.count &&
            text_equal(symbols.names + symbols.items[record.symbol].st_name, kernel))
            return record.registers;
    }
    return 0;
}

uint32_t fatbin_registers(const void *fatbin, const char *kernel)
{
    char *cubin = read_newest_entry(fatbin, ENTRY_CUBIN, UINT32_MAX);
    const uint32_t registers = cubin && is_cubin(cubin) ? registers_in(cubin, kernel) : 0;
    free(cubin);
    return registers;
}
