// What an instruction does to memory.
#include "ptx/instrument/accesses.h"

#include "base/memory.h"
#include "base/text.h"
#include "ptx/tiles.h"

enum { MATRIX_ROW_BYTES = 16, MATRIX_ROWS = 8, MBARRIER_BYTES = 8, BULK_ALIGNMENT = 16, WIDEST_ACCESS = 32 };

// The `nth` address among the operands, or NULL.
static const struct ptx_operand *find_address(const struct ptx_instruction *instruction, size_t nth)
{
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_ADDRESS && nth-- == 0)
            return &instruction->operands[i];
    return NULL;
}

// Its `bytes` are 0 if it is malformed.
static struct access describe(const struct ptx_instruction *instruction, size_t nth, enum access_kind kind,
                              uint64_t bytes)
{
    const struct ptx_operand *address = find_address(instruction, nth);
    if (!address || bytes > WIDEST_ACCESS || bytes & (bytes - 1))
        return (struct access){0};
    return (struct access){.instruction = instruction,
                           .kind = kind,
                           .space = instruction->space,
                           .base = address->items,
                           .offset = address->value,
                           .bytes = (uint32_t)bytes,
                           .alignment = (uint32_t)bytes,
                           .is_in_cluster = ptx_has(instruction, "shared::cluster")};
}

static struct access describe_plain(const struct ptx_instruction *instruction, enum access_kind kind)
{
    struct access access =
        describe(instruction, 0, kind, ptx_type_bytes(instruction->types[0]) * instruction->vector);
    // The compiler widens a load over bytes that it does not use, even past the end of the object.
    if (instruction->used_bytes_mask)
        access.bytes = MIN(access.bytes, 32 - (uint32_t)__builtin_clz(instruction->used_bytes_mask));
    return access;
}

static struct access describe_matrix(const struct ptx_instruction *instruction, enum access_kind kind)
{
    if (dimensions_of(instruction).m != MATRIX_ROWS)
        return (struct access){0};
    struct access access = describe(instruction, 0, kind, MATRIX_ROW_BYTES);
    access.lanes = ptx_has(instruction, "x1")   ? MATRIX_ROWS
                   : ptx_has(instruction, "x2") ? 2 * MATRIX_ROWS
                                                : 0;
    return access;
}

// cp.async [to], [from], size (, source size | ignore source)? (, cache policy)?
static size_t describe_copy(const struct ptx_instruction *instruction, struct access accesses[MAX_ACCESSES])
{
    if (instruction->operand_count < 3 || !(ptx_has(instruction, "ca") || ptx_has(instruction, "cg")))
        return 0;
    const uint64_t bytes = (uint64_t)instruction->operands[2].value;
    accesses[0] = describe(instruction, 1, ACCESS_READ, bytes);
    accesses[0].space = PTX_GLOBAL;
    if (instruction->operand_count > (ptx_has(instruction, "L2::cache_hint") ? 4 : 3))
        accesses[0].limit = &instruction->operands[3];
    accesses[1] = describe(instruction, 0, ACCESS_WRITE, bytes);
    return accesses[0].bytes ? 2 : 0;
}

// The first row, the last, and the second for its alignment.
static size_t describe_tile(const struct ptx_instruction *instruction, struct access accesses[MAX_ACCESSES])
{
    struct ptx_tile tile;
    if (!ptx_tile_of(instruction, &tile))
        return 0;
    struct access *first = &accesses[0], *last = &accesses[1], *second = &accesses[2];
    *first = *last = *second =
        describe(instruction, 0, ptx_has(instruction, "load") ? ACCESS_READ : ACCESS_WRITE, tile.alignment);
    last->offset += tile.row_bytes - tile.alignment;
    if (instruction->operand_count < 3) {
        last->offset += (tile.rows - 1) * tile.row_bytes;
        return 2;
    }
    last->distance = second->distance = &instruction->operands[2];
    last->unit_bits = (tile.rows - 1) * tile.element_bits;
    second->unit_bits = tile.element_bits;
    return 3;
}

// The modifiers name the space of the destination, and then that of the source.
static const char *space_modifier(const struct ptx_instruction *instruction, size_t nth)
{
    for (size_t i = 0; i < instruction->modifier_count; i++) {
        const char *modifier = instruction->modifiers[i];
        if ((text_starts_with(modifier, "shared") || text_equal(modifier, "global")) && nth-- == 0)
            return modifier;
    }
    return "";
}

// cp.async.bulk and cp.reduce.async.bulk [to], [from], size (, [mbarrier])?
static size_t describe_bulk_copy(const struct ptx_instruction *instruction,
                                 struct access accesses[MAX_ACCESSES])
{
    if (ptx_has(instruction, "tensor") || instruction->operand_count < 3 || !find_address(instruction, 1))
        return 0;
    size_t count = 0;
    for (size_t nth = 2; nth-- > 0;) {
        const enum access_kind kind = nth                              ? ACCESS_READ
                                      : ptx_has(instruction, "reduce") ? ACCESS_ATOMIC
                                                                       : ACCESS_WRITE;
        struct access access = describe(instruction, nth, kind, BULK_ALIGNMENT);
        access.space = text_equal(space_modifier(instruction, nth), "global") ? PTX_GLOBAL : PTX_SHARED;
        access.is_in_cluster = text_equal(space_modifier(instruction, nth), "shared::cluster");
        access.limit = &instruction->operands[2];
        accesses[count++] = access;
        access.distance = access.limit;
        access.unit_bits = 8;
        access.offset -= BULK_ALIGNMENT;
        accesses[count++] = access;
    }
    accesses[count] = describe(instruction, 2, ACCESS_ATOMIC, MBARRIER_BYTES);
    return count + (accesses[count].bytes != 0);
}

static struct access describe_single(const struct ptx_instruction *instruction)
{
    switch (instruction->opcode) {
    case PTX_OP_LD:
    case PTX_OP_LDU:
        return describe_plain(instruction, ACCESS_READ);
    case PTX_OP_ST:
        return describe_plain(instruction, ACCESS_WRITE);
    case PTX_OP_ATOM:
    case PTX_OP_RED:
        return describe_plain(instruction, ACCESS_ATOMIC);
    case PTX_OP_LDMATRIX:
        return describe_matrix(instruction, ACCESS_READ);
    case PTX_OP_STMATRIX:
        return describe_matrix(instruction, ACCESS_WRITE);
    case PTX_OP_MBARRIER:
        return describe(instruction, 0, ACCESS_ATOMIC, MBARRIER_BYTES);
    case PTX_OP_CP:
        return ptx_has(instruction, "arrive") ? describe(instruction, 0, ACCESS_ATOMIC, MBARRIER_BYTES)
                                              : (struct access){0};
    default:
        return (struct access){0};
    }
}

size_t accesses_of(const struct ptx_instruction *instruction, struct access accesses[MAX_ACCESSES])
{
    if (!find_address(instruction, 0))
        return 0;
    if (instruction->opcode == PTX_OP_WMMA)
        return describe_tile(instruction, accesses);
    if (ptx_has(instruction, "bulk"))
        return describe_bulk_copy(instruction, accesses);
    if (instruction->opcode == PTX_OP_CP && find_address(instruction, 1))
        return describe_copy(instruction, accesses);
    accesses[0] = describe_single(instruction);
    accesses[1] = describe(instruction, 1, ACCESS_ATOMIC, MBARRIER_BYTES); // of st.async and red.async
    return accesses[0].bytes ? 1 + (accesses[1].bytes != 0) : 0;
}

bool access_is_opaque(const struct ptx_instruction *instruction)
{
    switch (instruction->opcode) {
    case PTX_OP_APPLYPRIORITY:
    case PTX_OP_CREATEPOLICY:
    case PTX_OP_FENCE:
    case PTX_OP_PREFETCH:
    case PTX_OP_PREFETCHU:
    // The hardware keeps these within their texture or surface, whose extent is checked when it is made.
    case PTX_OP_SULD:
    case PTX_OP_SUST:
    case PTX_OP_TEX:
    case PTX_OP_TLD4:
    case PTX_OP_TXQ:
        return false;
    case PTX_OP_WGMMA: // its addresses are hidden in descriptors
        return ptx_has(instruction, "mma_async");
    default:
        return find_address(instruction, 0) && !ptx_has(instruction, "prefetch") &&
               !accesses_of(instruction, (struct access[MAX_ACCESSES]){0});
    }
}
