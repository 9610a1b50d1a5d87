#include "executor/native/x86.h"

#include <string.h>

void x86_byte(struct code *code, uint32_t byte)
{
    if (code->bytes.count < code->bytes.capacity)
        code->bytes.items[code->bytes.count++] = (uint8_t)byte;
    else
        ARRAY_PUSH(code->bytes, (uint8_t)byte);
}

void x86_word(struct code *code, uint32_t word)
{
    for (int shift = 0; shift < 32; shift += 8)
        x86_byte(code, word >> shift);
}

static uint32_t map_of(uint32_t opcode)
{
    return opcode >> 8 & 3;
}

static uint32_t prefix_of(uint32_t opcode)
{
    return opcode >> 10 & 3;
}

static uint32_t bit(uint32_t number, uint32_t index)
{
    return number >> index & 1;
}

static void emit_rex(struct code *code, bool is_wide, uint32_t first, uint32_t last)
{
    if (is_wide || bit(first | last, 3))
        x86_byte(code, (is_wide ? 0x48U : 0x40U) | bit(first, 3) << 2 | bit(last, 3));
}

// A displacement of one byte counts in `unit`s.
static void emit_operands(struct code *code, uint32_t first, struct x86_operand last, int32_t unit)
{
    const int32_t units = last.displacement / unit;
    const bool is_short = last.displacement % unit == 0 && units == (int8_t)units;
    x86_byte(code, (!last.is_memory ? 0xc0U
                    : is_short      ? 0x40
                                    : 0x80) |
                       first % 8 << 3 | (last.scale ? RSP : last.number % 8U));
    if (!last.is_memory)
        return;
    if (last.scale)
        x86_byte(code, (uint32_t)__builtin_ctz(last.scale) << 6 | last.index << 3U | last.number % 8U);
    else if (last.number % 8 == RSP)
        x86_byte(code, 0x24); // no index
    if (is_short)
        x86_byte(code, (uint32_t)units);
    else
        x86_word(code, (uint32_t)last.displacement);
}

void x86_constant(struct code *code, enum x86_register to, uint64_t value)
{
    emit_rex(code, value >> 32, 0, to);
    x86_byte(code, 0xb8 + to % 8);
    x86_word(code, (uint32_t)value);
    if (value >> 32)
        x86_word(code, (uint32_t)(value >> 32));
}

void x86_push(struct code *code, enum x86_register from)
{
    emit_rex(code, false, 0, from);
    x86_byte(code, 0x50 + from % 8);
}

void x86_pop(struct code *code, enum x86_register to)
{
    emit_rex(code, false, 0, to);
    x86_byte(code, 0x58 + to % 8);
}

void x86_return(struct code *code)
{
    x86_byte(code, 0xc3);
}

void x86_clear_upper_vectors(struct code *code)
{
    x86_byte(code, 0xc5);
    x86_byte(code, 0xf8);
    x86_byte(code, 0x77);
}

void x86_scalar(struct code *code, uint32_t opcode, uint32_t first, struct x86_operand last)
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    if (prefix_of(opcode))
        x86_byte(code, prefixes[prefix_of(opcode)]);
    emit_rex(code, opcode & WIDE_FORM, first, last.number);
    if (map_of(opcode))
        x86_byte(code, 0x0f);
    x86_byte(code, opcode);
    emit_operands(code, first, last, 1);
}

void x86_immediate(struct code *code, uint32_t operation, struct x86_operand operand, uint32_t immediate)
{
    const bool is_short = (int32_t)immediate == (int8_t)immediate;
    x86_scalar(code, (is_short ? X86_WITH_SHORT_WORD : X86_WITH_WORD) | (operation & WIDE_FORM),
               operation % 8, operand);
    (is_short ? x86_byte : x86_word)(code, immediate);
}

// The short form of VEX, which reaches only the first eight general registers.
void x86_mask(struct code *code, uint32_t opcode, uint32_t first, uint32_t second, struct x86_operand last)
{
    x86_byte(code, 0xc5);
    x86_byte(code, 0x80 | (~second & 15) << 3 | (opcode & LONG_FORM ? 4 : 0) | prefix_of(opcode));
    x86_byte(code, opcode);
    emit_operands(code, first, last, 1);
}

// EVEX keeps the upper bits of its registers' numbers inverted.
void x86_vector(struct code *code, uint32_t opcode, uint32_t first, uint32_t second, struct x86_operand last,
                uint32_t mask)
{
    const uint32_t upper_bits =
        bit(first, 3) << 3 | bit(last.number, 4) << 2 | bit(last.number, 3) << 1 | bit(first, 4);
    x86_byte(code, 0x62);
    x86_byte(code, (~upper_bits & 15) << 4 | map_of(opcode));
    x86_byte(code, (opcode & WIDE_FORM ? 0x80 : 0) | (~second & 15) << 3 | 4 | prefix_of(opcode));
    x86_byte(code, 0x40 | bit(~second, 4) << 3 | mask);
    x86_byte(code, opcode);
    emit_operands(code, first, last, opcode & READS_WORD ? 4 : opcode & READS_HALF ? 32 : 64);
}

size_t x86_jump(struct code *code, enum x86_condition condition)
{
    if (condition != ALWAYS)
        x86_byte(code, 0x0f);
    x86_byte(code, condition == ALWAYS ? 0xe9 : 0x80 + condition);
    x86_word(code, 0);
    return code->bytes.count;
}

void x86_aim(struct code *code, size_t jump, size_t target)
{
    const int32_t distance = (int32_t)(target - jump);
    memcpy(code->bytes.items + jump - sizeof distance, &distance, sizeof distance);
}
