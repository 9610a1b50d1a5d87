// How the files of this folder describe the instruction forms that they implement.
//
// Every form has a general definition for one lane. vector.c has faster loops for the common ones.
#pragma once

#include "executor/arithmetic/arithmetic.h"

#define BIT(index) (UINT64_C(1) << (index))

// X(id, spelling)
#define MODIFIERS(X)            \
    X(RN, "rn")                 \
    X(RZ, "rz")                 \
    X(RM, "rm")                 \
    X(RP, "rp")                 \
    X(RNA, "rna")               \
    X(RNI, "rni")               \
    X(RZI, "rzi")               \
    X(RMI, "rmi")               \
    X(RPI, "rpi")               \
    X(FTZ, "ftz")               \
    X(SAT, "sat")               \
    X(SATFINITE, "satfinite")   \
    X(RELU, "relu")             \
    X(APPROX, "approx")         \
    X(FULL, "full")             \
    X(LO, "lo")                 \
    X(HI, "hi")                 \
    X(WIDE, "wide")             \
    X(CC, "cc")                 \
    X(KEEP_NAN, "NaN")          \
    X(XORSIGN, "xorsign")       \
    X(ABS, "abs")               \
    X(SHIFTAMT, "shiftamt")     \
    X(CLAMP, "clamp")           \
    X(WRAP, "wrap")             \
    X(LEFT, "l")                \
    X(RIGHT, "r")               \
    X(PACK, "pack")             \
    X(AND, "and")               \
    X(OR, "or")                 \
    X(XOR, "xor")               \
    X(EQ, "eq")                 \
    X(NE, "ne")                 \
    X(LT, "lt")                 \
    X(LE, "le")                 \
    X(GT, "gt")                 \
    X(GE, "ge")                 \
    X(LS, "ls")                 \
    X(HS, "hs")                 \
    X(EQU, "equ")               \
    X(NEU, "neu")               \
    X(LTU, "ltu")               \
    X(LEU, "leu")               \
    X(GTU, "gtu")               \
    X(GEU, "geu")               \
    X(BOTH_NUMBERS, "num")      \
    X(EITHER_NAN, "nan")        \
    X(F4E, "f4e")               \
    X(B4E, "b4e")               \
    X(RC8, "rc8")               \
    X(ECL, "ecl")               \
    X(ECR, "ecr")               \
    X(RC16, "rc16")             \
    X(FINITE, "finite")         \
    X(INFINITE, "infinite")     \
    X(NUMBER, "number")         \
    X(NOTANUMBER, "notanumber") \
    X(NORMAL, "normal")         \
    X(SUBNORMAL, "subnormal")

enum {
#define X(id, ...) MODIFIER_##id,
    MODIFIERS(X)
#undef X
};

// Modifiers as members of a set.
enum {
#define X(id, ...) id = BIT(MODIFIER_##id),
    MODIFIERS(X)
#undef X
        DIRECTED = RZ | RM | RP,
    ROUNDING = RN | DIRECTED,
    INTEGRAL = RNI | RZI | RMI | RPI,
    COMBINING = AND | OR | XOR,
};

// Types as members of a set.
enum {
#define X(id, ...) id = BIT(PTX_##id),
    PTX_TYPES(X)
#undef X
        BITWISE = B16 | B32 | B64,
    SIGNED = S16 | S32 | S64,
    UNSIGNED = U16 | U32 | U64,
    INTEGERS = SIGNED | UNSIGNED,
    INTEGERS_16 = S16 | U16,
    INTEGERS_32 = S32 | U32,
    INTEGERS_64 = S64 | U64,
    HALVES = F16 | F16X2,
    BFLOATS = BF16 | BF16X2,
    ANY_32 = B32 | INTEGERS_32 | F32,
    ANY_64 = B64 | INTEGERS_64 | F64,
    ANY_NARROW = B16 | INTEGERS_16 | ANY_32,
};

// One lane's sources, each extended as its type says.
struct lane {
    uint64_t a, b, c, d;
    bool carry; // in and out; also the second result of setp
};

typedef uint64_t lane_function(const struct operation *operation, struct lane *lane);
// Of one floating element. Its caller unpacks, flushes, saturates and rounds.
typedef double real_function(const struct operation *operation, double a, double b, double c);

struct form {
    enum ptx_opcode opcode;
    uint64_t types, second_types; // the sets that the instruction's first two types come from
    // Destinations, "=", sources. t and s are the instruction's first and second type, w is twice as wide as
    // t, u is .u32, p is a predicate, and c is the carry flag.
    const char *signature;
    uint64_t one_of, optional; // modifiers
    lane_function *lane;
    real_function *real;
};

// Each ends with a row of zeros.
extern const struct form integer_forms[], bit_forms[], floating_forms[], comparison_forms[],
    conversion_forms[];

// Its operands are in vectors, which no signature describes.
bool packing_decode(const struct ptx_instruction *instruction, struct operation *operation);

// Runs the operation's form, lane by lane.
operation_function run_each_lane;

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

// The relations between two operands for which the comparison among `modifiers` holds.
uint8_t comparison_relations(uint64_t modifiers);

static inline bool has(const struct operation *operation, uint64_t modifiers)
{
    return operation->modifiers & modifiers;
}

static inline uint64_t low_bits(uint64_t value, uint64_t count)
{
    return count < 64 ? value & (BIT(count) - 1) : value;
}

static inline uint32_t type_bits(enum ptx_type type)
{
    return 8 * ptx_type_bytes(type);
}

static inline bool type_is_signed(enum ptx_type type)
{
    return ptx_type_class(type) == PTX_SIGNED;
}

// The nearest number that fits `bits`.
static inline uint64_t saturate_integer(__int128 value, uint32_t bits, bool is_signed)
{
    const __int128 highest = ((__int128)1 << (bits - is_signed)) - 1, lowest = is_signed ? -highest - 1 : 0;
    return (uint64_t)(value < lowest ? lowest : value > highest ? highest : value);
}

// An extended source as the number that it stands for.
static inline __int128 exact(const struct operation *operation, uint64_t source)
{
    return operation->is_signed ? (__int128)(int64_t)source : (__int128)source;
}
