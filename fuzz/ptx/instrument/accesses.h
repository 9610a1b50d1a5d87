// What an instruction does to memory.
#pragma once

#include "ptx/fault.h"

struct access {
    const struct ptx_instruction *instruction;
    enum access_kind kind;
    enum ptx_space space;
    const struct ptx_operand *base; // a register, a variable or an integer
    int64_t offset;
    uint32_t bytes, alignment;
    bool is_in_cluster; // the address may be in another block's shared memory

    // A tile or a bulk copy is checked at its ends. The far one lies so many units of `unit_bits` further on.
    const struct ptx_operand *distance; // or NULL
    uint32_t unit_bits;

    // Some accesses touch less than `bytes` in some threads.
    const struct ptx_operand *limit; // a count of bytes, or a predicate that says "none"; or NULL
    uint32_t lanes;                  // only the addresses of so many lanes count; 0 for all
};

enum { MAX_ACCESSES = 5 };

// Returns how many there are to check.
size_t accesses_of(const struct ptx_instruction *instruction, struct access accesses[MAX_ACCESSES]);
// It touches memory in a way that accesses_of cannot describe.
bool access_is_opaque(const struct ptx_instruction *instruction);
