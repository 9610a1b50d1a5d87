// The registers that a function writes in one place only, and what follows from that.
#pragma once

#include "ptx/instrument/accesses.h"

struct definition {
    const struct ptx_instruction *instruction; // the only one that writes the register; else NULL
    bool is_written;
    // Wherever it is read after that instruction, the register equals `source` plus `offset`.
    const struct ptx_operand *source; // a register or an integer; or NULL
    int64_t offset;
};

// By register index; the arrays are by instruction. Release the result with free().
struct definition *definitions_find(const struct ptx_function *function, const bool *is_label,
                                    const bool *is_in_loop);
// The operand is a register that nothing writes from this instruction on.
bool is_settled(const struct definition *definitions, const struct ptx_operand *operand,
                const struct ptx_instruction *instruction);
// Folds what is constant in the access's base and distance into its offset.
void fold_constants(const struct definition *definitions, struct access *access);
