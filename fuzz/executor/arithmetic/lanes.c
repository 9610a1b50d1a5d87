// The general way to run a form, a lane at a time, and the moves that pack and unpack registers.
#include "executor/arithmetic/vector.h"

enum { MAX_SOURCES = 4, MAX_PIECES = 4 };

static void read_lanes(const union lanes *from, enum ptx_type type, uint64_t *values)
{
    const uint32_t bits = type_bits(type);
    const bool is_signed = type_is_signed(type);
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        values[lane] = type == PTX_PRED ? from->mask >> lane & 1
                       : bits == 64     ? from->wide[lane]
                                        : extend(from->narrow[lane], bits, is_signed);
}

static void write_lanes(union lanes *to, enum ptx_type type, const uint64_t *values)
{
    if (type == PTX_PRED) {
        to->mask = 0;
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            to->mask |= (uint32_t)(values[lane] & 1) << lane;
    } else if (type_bits(type) == 64) {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            to->wide[lane] = values[lane];
    } else {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            to->narrow[lane] = (uint32_t)values[lane];
    }
}

void run_each_lane(const struct operation *operation, union lanes *registers, const uint32_t *operands)
{
    const uint32_t first = operation->destination_count,
                   count = operation->source_count - operation->reads_carry;
    uint64_t sources[MAX_SOURCES][WARP_LANES] = {{0}}, carries[WARP_LANES] = {0}, results[WARP_LANES];
    for (uint32_t i = 0; i < count; i++)
        read_lanes(&registers[operands[first + i]], operation->types[first + i], sources[i]);
    if (operation->reads_carry)
        read_lanes(&registers[operands[first + count]], PTX_PRED, carries);

    for (uint32_t i = 0; i < WARP_LANES; i++) {
        struct lane lane = {sources[0][i], sources[1][i], sources[2][i], sources[3][i], carries[i]};
        results[i] = operation->form->lane(operation, &lane);
        carries[i] = lane.carry;
    }
    write_lanes(&registers[operands[0]], operation->types[0], results);
    if (operation->destination_count > 1)
        write_lanes(&registers[operands[1]], PTX_PRED, carries);
}

static void pack(const struct operation *operation, union lanes *registers, const uint32_t *operands)
{
    uint64_t whole[WARP_LANES] = {0};
    for (uint32_t i = 0; i < operation->source_count; i++) {
        const union lanes *piece = &registers[operands[1 + i]];
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            whole[lane] |= low_bits(piece->narrow[lane], operation->bits) << i * operation->bits;
    }
    write_lanes(&registers[operands[0]], operation->types[0], whole);
}

static void unpack(const struct operation *operation, union lanes *registers, const uint32_t *operands)
{
    const uint32_t count = operation->destination_count, bits = operation->bits / count;
    uint64_t whole[WARP_LANES];
    read_lanes(&registers[operands[count]], operation->types[count], whole);
    for (uint32_t i = 0; i < count; i++) {
        union lanes *piece = &registers[operands[i]];
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            piece->narrow[lane] = (uint32_t)(whole[lane] >> i * bits);
    }
}

// mov.b64 whole, {pieces};  mov.b64 {pieces}, whole;
bool packing_decode(const struct ptx_instruction *instruction, struct operation *operation)
{
    const enum ptx_type whole = instruction->types[0];
    if (instruction->opcode != PTX_OP_MOV || instruction->modifier_count != 1 ||
        instruction->operand_count != 2 || !(BIT(whole) & BITWISE) ||
        instruction->operands[0].kind == instruction->operands[1].kind)
        return false;
    const bool packs = instruction->operands[1].kind == PTX_OPERAND_VECTOR;
    const size_t count = instruction->operands[packs].item_count;
    if ((count != 1 && count != 2 && count != MAX_PIECES) || count > ptx_type_bytes(whole))
        return false;
    const size_t bits = type_bits(whole) / count;
    if (bits > 32)
        return false;

    if (count == 2 && bits >= 16 && vector_loops()->run)
        operation->loop = packs        ? (bits == 32 ? LOOP_pack_words : LOOP_pack_halves)
                          : bits == 32 ? LOOP_unpack_words
                                       : LOOP_unpack_halves;
    operation->run = operation->loop ? vector_loops()[operation->loop - 1].run : packs ? pack : unpack;
    operation->destination_count = (uint8_t)(packs ? 1 : count);
    operation->source_count = (uint8_t)(packs ? count : 1);
    operation->bits = (uint8_t)(packs ? bits : bits * count);
    for (size_t i = 0; i <= count; i++)
        operation->types[i] = bits == 8 ? PTX_B8 : bits == 16 ? PTX_B16 : PTX_B32;
    operation->types[packs ? 0 : count] = whole;
    return true;
}
