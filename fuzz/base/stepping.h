// Follows host code one instruction at a time, by SIGTRAP. A port to another processor edits stepping.c.
//
// `context` is the third argument of the signal's handler.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// All zero is none.
struct breakpoint {
    uint8_t *address;
    uint8_t original;
};

// False if this process may not change its code, and on a processor that cannot be stepped.
bool breakpoint_set(struct breakpoint *breakpoint, void *address);
void breakpoint_clear(struct breakpoint *breakpoint);
// Whether the trap was this breakpoint's. It is then cleared, and its instruction is the next to run.
bool breakpoint_take(struct breakpoint *breakpoint, void *context);

// Whether the thread traps after each further instruction.
void stepping_set(void *context, bool is_on);
// Whether the thread has just made a call from `previous`, its last instruction. If so, where that will
// return.
void *stepping_return_address(const void *context, const void *previous);

// 32-bit arithmetic, as left * right + addend.
struct host_arithmetic {
    struct host_operand {
        uint64_t bits; // of the whole register
        bool is_constant;
    } left, right, addend;
};

// False unless the next instruction adds, multiplies or shifts left in 32 bits, or takes the low 32 bits of a
// register.
bool stepping_decode(const void *context, struct host_arithmetic *arithmetic);
