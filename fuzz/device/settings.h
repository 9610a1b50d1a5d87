// What the user of a device chooses for one run.
#pragma once

#include "case/verdict.h"

// Of host code, innermost first. Each address lies within an instruction.
struct call_stack {
    int depth;
    const char *addresses[32];
};

// It is NaN as a float, and twice over as a double.
#define UNWRITTEN_WORD UINT32_C(0xfff5b7c9)

struct device_settings {
    struct conditions conditions;
    uint64_t budget; // loop turns of one thread
    struct limits limits;
    bool full_checks;
    bool marks_unwritten; // a GPU's fresh memory holds UNWRITTEN_WORD, so that a snapshot can tell it
    bool warns_at_once;   // else at device_synchronize, with the likeliest to matter first
    bool skips_repeats;   // of launches, on the executor; wrong where an interpreter writes memory unseen
    bool keeps_stacks;    // of allocations and frees, so that reports can name their lines
    struct noise *noise;  // perturbs the executor's rounding, unless it is NULL; borrowed for the run
    struct calculations *calculations; // the executor traces the run into it, unless it is NULL
    bool is_unreported;                // nobody reads what its kernels print
    bool has_unseen_code;              // libraries of the user's may use the GPU without a word to the device
    bool is_outside_test;              // the work is the target's own, so nobody asks which checks it gets
    const struct suppressions *suppressions; // may be NULL
    // Sets the place to the innermost line of the user's own code in the stack. May be NULL.
    void (*locate)(const struct call_stack *stack, struct place *place);
    // For an interpreter, whose lines are in no stack of machine code: takes one for `locate`. May be NULL.
    void (*take_stack)(struct call_stack *stack);
    // Finds the block of the host's heap around an address, if it is known. May be NULL.
    bool (*host_block)(const void *address, uintptr_t *begin, size_t *bytes);
};
