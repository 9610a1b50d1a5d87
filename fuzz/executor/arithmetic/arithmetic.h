// The instructions whose results depend on their operands alone, each done for a whole warp at once.
#pragma once

#include "ptx/module.h"

#include <stdalign.h>

// So that the body takes the instruction set of its caller.
#define INLINE static inline __attribute__((always_inline))

// The value of a cast that keeps the bits.
#define REINTERPRET(to, from, value) \
    ((union {                        \
         from in;                    \
         to out;                     \
     }){(value)}                     \
         .out)

enum { WARP_LANES = 32 };

// One register of every lane. A register of up to 32 bits lives in `narrow`, and its readers ignore the bits
// above their type. A predicate is one bit a lane.
union lanes {
    alignas(64) uint32_t narrow[WARP_LANES];
    uint64_t wide[WARP_LANES];
    uint32_t mask;
};

// The low `bits` of the value, from 1 to 64, with the rest filled by their sign or by zeros.
INLINE uint64_t extend(uint64_t value, uint32_t bits, bool is_signed)
{
    const uint64_t sign = (uint64_t)is_signed << (bits - 1);
    return ((value & UINT64_MAX >> (64 - bits)) ^ sign) - sign;
}

enum { OPERATION_MAX_OPERANDS = 8 };

struct operation;

// Computes all lanes, whether they are active or not, and never traps on what the others hold: the caller
// merges the active ones. A destination may also be a source. Operand i is at registers + operands[i].
typedef void operation_function(const struct operation *operation, union lanes *registers,
                                const uint32_t *operands);

// Operands count in the order written, with vectors and pairs laid flat and destinations first. The carry
// flag of add.cc and its kin is a predicate: a last destination where written, a last source where read.
struct operation {
    operation_function *run;
    uint8_t destination_count, source_count;
    // How `run` reads or writes each operand, and so how to lay out an immediate. The caller extends a
    // destination whose register is wider than this, narrows such a source, and negates a source marked `!`.
    enum ptx_type types[OPERATION_MAX_OPERANDS];
    bool writes_carry, reads_carry;
    uint16_t loop; // enum loop

    // The rest is for `run` alone.
    bool is_signed;    // of the first source,
    uint8_t bits;      // as is this
    uint8_t relations; // those for which a comparison holds
    uint64_t modifiers;
    const struct form *form;
    operation_function *rounded; // what `run` calls once it has set the host's rounding
};

// False if this is no such instruction, or a form that is not supported.
bool operation_decode(const struct ptx_instruction *instruction, struct operation *operation);

// The value that atom or red leaves in memory, for types of up to 64 bits.
typedef uint64_t atomic_function(uint64_t old, uint64_t operand, uint64_t second_operand);

// NULL if the form is not supported.
atomic_function *atomic_decode(const struct ptx_instruction *instruction);
