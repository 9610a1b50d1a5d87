// The PTX opcodes and types, each listed once.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// X(id, spelling)
#define PTX_OPCODES(X)                  \
    X(ABS, "abs")                       \
    X(ACTIVEMASK, "activemask")         \
    X(ADD, "add")                       \
    X(ADDC, "addc")                     \
    X(ALLOCA, "alloca")                 \
    X(AND, "and")                       \
    X(APPLYPRIORITY, "applypriority")   \
    X(ATOM, "atom")                     \
    X(BAR, "bar")                       \
    X(BARRIER, "barrier")               \
    X(BFE, "bfe")                       \
    X(BFI, "bfi")                       \
    X(BFIND, "bfind")                   \
    X(BMSK, "bmsk")                     \
    X(BRA, "bra")                       \
    X(BREV, "brev")                     \
    X(BRKPT, "brkpt")                   \
    X(BRX, "brx")                       \
    X(CALL, "call")                     \
    X(CLZ, "clz")                       \
    X(CNOT, "cnot")                     \
    X(COPYSIGN, "copysign")             \
    X(COS, "cos")                       \
    X(CP, "cp")                         \
    X(CREATEPOLICY, "createpolicy")     \
    X(CVT, "cvt")                       \
    X(CVTA, "cvta")                     \
    X(DISCARD, "discard")               \
    X(DIV, "div")                       \
    X(DP2A, "dp2a")                     \
    X(DP4A, "dp4a")                     \
    X(ELECT, "elect")                   \
    X(EX2, "ex2")                       \
    X(EXIT, "exit")                     \
    X(FENCE, "fence")                   \
    X(FMA, "fma")                       \
    X(FNS, "fns")                       \
    X(GETCTARANK, "getctarank")         \
    X(GRIDDEPCONTROL, "griddepcontrol") \
    X(ISSPACEP, "isspacep")             \
    X(LD, "ld")                         \
    X(LDMATRIX, "ldmatrix")             \
    X(LDU, "ldu")                       \
    X(LG2, "lg2")                       \
    X(LOP3, "lop3")                     \
    X(MAD, "mad")                       \
    X(MAD24, "mad24")                   \
    X(MADC, "madc")                     \
    X(MAPA, "mapa")                     \
    X(MATCH, "match")                   \
    X(MAX, "max")                       \
    X(MBARRIER, "mbarrier")             \
    X(MEMBAR, "membar")                 \
    X(MIN, "min")                       \
    X(MMA, "mma")                       \
    X(MOV, "mov")                       \
    X(MOVMATRIX, "movmatrix")           \
    X(MUL, "mul")                       \
    X(MUL24, "mul24")                   \
    X(NANOSLEEP, "nanosleep")           \
    X(NEG, "neg")                       \
    X(NOT, "not")                       \
    X(OR, "or")                         \
    X(PMEVENT, "pmevent")               \
    X(POPC, "popc")                     \
    X(PREFETCH, "prefetch")             \
    X(PREFETCHU, "prefetchu")           \
    X(PRMT, "prmt")                     \
    X(RCP, "rcp")                       \
    X(RED, "red")                       \
    X(REDUX, "redux")                   \
    X(REM, "rem")                       \
    X(RET, "ret")                       \
    X(RSQRT, "rsqrt")                   \
    X(SAD, "sad")                       \
    X(SELP, "selp")                     \
    X(SET, "set")                       \
    X(SETMAXNREG, "setmaxnreg")         \
    X(SETP, "setp")                     \
    X(SHF, "shf")                       \
    X(SHFL, "shfl")                     \
    X(SHL, "shl")                       \
    X(SHR, "shr")                       \
    X(SIN, "sin")                       \
    X(SLCT, "slct")                     \
    X(SQRT, "sqrt")                     \
    X(ST, "st")                         \
    X(STACKRESTORE, "stackrestore")     \
    X(STACKSAVE, "stacksave")           \
    X(STMATRIX, "stmatrix")             \
    X(SUB, "sub")                       \
    X(SUBC, "subc")                     \
    X(SULD, "suld")                     \
    X(SUST, "sust")                     \
    X(SZEXT, "szext")                   \
    X(TANH, "tanh")                     \
    X(TCGEN05, "tcgen05")               \
    X(TENSORMAP, "tensormap")           \
    X(TESTP, "testp")                   \
    X(TEX, "tex")                       \
    X(TLD4, "tld4")                     \
    X(TRAP, "trap")                     \
    X(TXQ, "txq")                       \
    X(VABSDIFF, "vabsdiff")             \
    X(VABSDIFF2, "vabsdiff2")           \
    X(VABSDIFF4, "vabsdiff4")           \
    X(VADD, "vadd")                     \
    X(VADD2, "vadd2")                   \
    X(VADD4, "vadd4")                   \
    X(VAVRG2, "vavrg2")                 \
    X(VAVRG4, "vavrg4")                 \
    X(VMAD, "vmad")                     \
    X(VMAX, "vmax")                     \
    X(VMAX2, "vmax2")                   \
    X(VMAX4, "vmax4")                   \
    X(VMIN, "vmin")                     \
    X(VMIN2, "vmin2")                   \
    X(VMIN4, "vmin4")                   \
    X(VOTE, "vote")                     \
    X(VSET, "vset")                     \
    X(VSET2, "vset2")                   \
    X(VSET4, "vset4")                   \
    X(VSHL, "vshl")                     \
    X(VSHR, "vshr")                     \
    X(VSUB, "vsub")                     \
    X(VSUB2, "vsub2")                   \
    X(VSUB4, "vsub4")                   \
    X(WGMMA, "wgmma")                   \
    X(WMMA, "wmma")                     \
    X(XOR, "xor")

enum ptx_opcode {
    PTX_OP_UNKNOWN,
#define X(id, ...) PTX_OP_##id,
    PTX_OPCODES(X)
#undef X
        PTX_OPCODE_COUNT
};

enum ptx_class { PTX_BITS, PTX_UNSIGNED, PTX_SIGNED, PTX_FLOATING, PTX_PREDICATE };

// X(id, spelling, class, bits)
#define PTX_TYPES(X)                        \
    X(PRED, "pred", PTX_PREDICATE, 1)       \
    X(B1, "b1", PTX_BITS, 1)                \
    X(B8, "b8", PTX_BITS, 8)                \
    X(B16, "b16", PTX_BITS, 16)             \
    X(B32, "b32", PTX_BITS, 32)             \
    X(B64, "b64", PTX_BITS, 64)             \
    X(B128, "b128", PTX_BITS, 128)          \
    X(U4, "u4", PTX_UNSIGNED, 4)            \
    X(U8, "u8", PTX_UNSIGNED, 8)            \
    X(U16, "u16", PTX_UNSIGNED, 16)         \
    X(U32, "u32", PTX_UNSIGNED, 32)         \
    X(U64, "u64", PTX_UNSIGNED, 64)         \
    X(S4, "s4", PTX_SIGNED, 4)              \
    X(S8, "s8", PTX_SIGNED, 8)              \
    X(S16, "s16", PTX_SIGNED, 16)           \
    X(S32, "s32", PTX_SIGNED, 32)           \
    X(S64, "s64", PTX_SIGNED, 64)           \
    X(U16X2, "u16x2", PTX_UNSIGNED, 32)     \
    X(S16X2, "s16x2", PTX_SIGNED, 32)       \
    X(F16, "f16", PTX_FLOATING, 16)         \
    X(F16X2, "f16x2", PTX_FLOATING, 32)     \
    X(BF16, "bf16", PTX_FLOATING, 16)       \
    X(BF16X2, "bf16x2", PTX_FLOATING, 32)   \
    X(TF32, "tf32", PTX_FLOATING, 32)       \
    X(F32, "f32", PTX_FLOATING, 32)         \
    X(F64, "f64", PTX_FLOATING, 64)         \
    X(E4M3, "e4m3", PTX_FLOATING, 8)        \
    X(E5M2, "e5m2", PTX_FLOATING, 8)        \
    X(E4M3X2, "e4m3x2", PTX_FLOATING, 16)   \
    X(E5M2X2, "e5m2x2", PTX_FLOATING, 16)   \
    X(E2M1, "e2m1", PTX_FLOATING, 4)        \
    X(E2M3, "e2m3", PTX_FLOATING, 6)        \
    X(E3M2, "e3m2", PTX_FLOATING, 6)        \
    X(UE8M0, "ue8m0", PTX_FLOATING, 8)      \
    X(UE4M3, "ue4m3", PTX_FLOATING, 8)      \
    X(E2M1X2, "e2m1x2", PTX_FLOATING, 8)    \
    X(E2M3X2, "e2m3x2", PTX_FLOATING, 16)   \
    X(E3M2X2, "e3m2x2", PTX_FLOATING, 16)   \
    X(UE8M0X2, "ue8m0x2", PTX_FLOATING, 16) \
    X(F32X2, "f32x2", PTX_FLOATING, 64)

enum ptx_type {
    PTX_NO_TYPE,
#define X(id, ...) PTX_##id,
    PTX_TYPES(X)
#undef X
        PTX_TYPE_COUNT
};

const char *ptx_type_name(enum ptx_type type);
enum ptx_class ptx_type_class(enum ptx_type type);
uint32_t ptx_type_bits(enum ptx_type type);
// Rounded up.
uint32_t ptx_type_bytes(enum ptx_type type);
