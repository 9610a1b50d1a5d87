// Encodes the few x86-64 instructions that native code is made of. The numbers are those of Intel's manual.
#pragma once

#include "base/memory.h"

struct code {
    ARRAY(uint8_t) bytes;
};

enum x86_register { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11 };

// A register of any kind, or the memory at a displacement from a general one.
struct x86_operand {
    uint8_t number;
    bool is_memory;
    int32_t displacement;
    uint8_t index, scale; // a register among the first eight that is added so many times
};

static inline struct x86_operand in_register(uint32_t number)
{
    return (struct x86_operand){.number = (uint8_t)number};
}

static inline struct x86_operand in_memory(enum x86_register base, int64_t displacement)
{
    return (struct x86_operand){.number = base, .is_memory = true, .displacement = (int32_t)displacement};
}

static inline struct x86_operand indexed(struct x86_operand memory, enum x86_register index, uint8_t scale)
{
    memory.index = index;
    memory.scale = scale;
    return memory;
}

// An opcode's last byte, with these above it.
enum {
    MAP_0F = 1 << 8,
    MAP_0F38 = 2 << 8,
    MAP_0F3A = 3 << 8,
    PREFIX_66 = 1 << 10,
    PREFIX_F3 = 2 << 10,
    PREFIX_F2 = 3 << 10,
    WIDE_FORM = 1 << 12,  // the W bit: the operands, or their elements, have 64 bits
    LONG_FORM = 1 << 13,  // the L bit of an instruction on masks
    READS_HALF = 1 << 14, // of a vector, if it reads memory
    READS_WORD = 1 << 15,
};

enum {
    X86_ADD = 0x03,
    X86_OR = 0x0b,
    X86_AND = 0x23,
    X86_SUB = 0x2b,
    X86_XOR = 0x33,
    X86_CMP = 0x3b,
    X86_MOVSXD = 0x63,
    X86_IMUL = 0x69, // by an immediate
    X86_WITH_BYTE = 0x80,
    X86_WITH_WORD = 0x81,
    X86_WITH_SHORT_WORD = 0x83,
    X86_TEST = 0x85,
    X86_STORE = 0x89,
    X86_LOAD = 0x8b,
    X86_LEA = 0x8d,
    X86_STORE_BYTE = 0xc6,
    X86_SHIFT = 0xc1,
    X86_CONTROL = 0xff,
    X86_CMOVE = MAP_0F | 0x44,
    X86_CMOVA = MAP_0F | 0x47,
    X86_BT = MAP_0F | 0xa3, // these two take the bit's number first
    X86_BTS = MAP_0F | 0xab,
    X86_BSR = MAP_0F | 0xbd,
    X86_TZCNT = PREFIX_F3 | MAP_0F | 0xbc,
};
// Where the register field is part of the opcode, one of these is given for it.
enum {
    AS_ADD = 0,
    AS_OR = 1,
    AS_AND = 4,
    AS_XOR = 6,
    AS_CMP = 7,
    AS_SHL = 4,
    AS_SHR = 5,
    AS_CALL = 2,
    AS_JUMP = 4
};

enum {
    ON_INTEGERS = PREFIX_66 | MAP_0F,
    ON_INTEGERS_38 = PREFIX_66 | MAP_0F38,
    VMOVD = ON_INTEGERS | 0x6f,
    VMOVD_STORE = ON_INTEGERS | 0x7f,
    VMOVD_STORE_LOOSE = PREFIX_F3 | MAP_0F | 0x7f, // at any alignment
    VPADDD = ON_INTEGERS | 0xfe,
    VPADDQ = ON_INTEGERS | WIDE_FORM | 0xd4,
    VPSUBD = ON_INTEGERS | 0xfa,
    VPSUBQ = ON_INTEGERS | WIDE_FORM | 0xfb,
    VPMULL = ON_INTEGERS_38 | 0x40,
    VPMULDQ = ON_INTEGERS_38 | WIDE_FORM | 0x28,
    VPMULUDQ = ON_INTEGERS | WIDE_FORM | 0xf4,
    VPAND = ON_INTEGERS | 0xdb,
    VPOR = ON_INTEGERS | 0xeb,
    VPXOR = ON_INTEGERS | 0xef,
    VPMINS = ON_INTEGERS_38 | 0x39,
    VPMINU = ON_INTEGERS_38 | 0x3b,
    VPMAXS = ON_INTEGERS_38 | 0x3d,
    VPMAXU = ON_INTEGERS_38 | 0x3f,
    VPSRLV = ON_INTEGERS_38 | 0x45,
    VPSRAV = ON_INTEGERS_38 | 0x46,
    VPSLLV = ON_INTEGERS_38 | 0x47,
    VPMOVSXDQ = ON_INTEGERS_38 | READS_HALF | 0x25,
    VPMOVZXDQ = ON_INTEGERS_38 | READS_HALF | 0x35,
    VPBROADCASTD = ON_INTEGERS_38 | READS_WORD | 0x58,
    VPBROADCAST_GENERAL = ON_INTEGERS_38 | 0x7c,
    VPERMD = ON_INTEGERS_38 | 0x36,
    VPERMI2D = ON_INTEGERS_38 | 0x76,
    VPSRLD = ON_INTEGERS | 0x72, // by an immediate, with 2 as its first register
    VPTESTM = ON_INTEGERS_38 | 0x27,
    VPBLENDM = ON_INTEGERS_38 | 0x64,
    VPCMP = PREFIX_66 | MAP_0F3A | 0x1f,
    VPCMPU = PREFIX_66 | MAP_0F3A | 0x1e,
    VADDPS = MAP_0F | 0x58,
    VMULPS = MAP_0F | 0x59,
    VCVTDQ2PS = MAP_0F | 0x5b,
    VSUBPS = MAP_0F | 0x5c,
    VDIVPS = MAP_0F | 0x5e,
    VCMPPS = MAP_0F | 0xc2,
    VFMADD213PS = ON_INTEGERS_38 | 0xa8,
    KMOVW = MAP_0F | 0x90,
    KMOVB = PREFIX_66 | MAP_0F | 0x90,
    KMOVW_IN = MAP_0F | 0x92,
    KORTESTW = MAP_0F | 0x98,
    KORW = MAP_0F | LONG_FORM | 0x45,
    KMOVD_OUT = PREFIX_F2 | MAP_0F | 0x93,
    KUNPCKBW = PREFIX_66 | MAP_0F | LONG_FORM | 0x4b,
    KUNPCKWD = MAP_0F | LONG_FORM | 0x4b,
};

enum x86_condition { IF_BELOW = 2, IF_NOT_BELOW, IF_EQUAL, IF_NOT_EQUAL, IF_NOT_ABOVE, IF_ABOVE, ALWAYS };

void x86_byte(struct code *code, uint32_t byte);
void x86_word(struct code *code, uint32_t word);
void x86_constant(struct code *code, enum x86_register to, uint64_t value);
void x86_push(struct code *code, enum x86_register from);
void x86_pop(struct code *code, enum x86_register to);
void x86_return(struct code *code);
void x86_clear_upper_vectors(struct code *code);

// In each, `first` is the operand in the register field.
void x86_scalar(struct code *code, uint32_t opcode, uint32_t first, struct x86_operand last);
// `operation` may have WIDE_FORM, which extends the immediate's sign.
void x86_immediate(struct code *code, uint32_t operation, struct x86_operand operand, uint32_t immediate);
void x86_mask(struct code *code, uint32_t opcode, uint32_t first, uint32_t second, struct x86_operand last);
// On 512 bits. Only the elements in the mask register `mask` are written, unless that is 0.
void x86_vector(struct code *code, uint32_t opcode, uint32_t first, uint32_t second, struct x86_operand last,
                uint32_t mask);

// Returns the jump, to be given its target later.
size_t x86_jump(struct code *code, enum x86_condition condition);
void x86_aim(struct code *code, size_t jump, size_t target);

static inline void x86_land(struct code *code, size_t jump)
{
    x86_aim(code, jump, code->bytes.count);
}
