// How the integers of a loop without inner branches change from turn to turn.
#pragma once

#include "ptx/printer.h"

enum { LOOP_INSTRUCTIONS = 256 };

// The order matters: of a sum, the later trend wins.
enum trend {
    TREND_FIXED,
    TREND_LINEAR, // changes by the same step in each turn, and wraps around as its type does
    TREND_UNKNOWN,
};

struct loop {
    const struct ptx_instruction *body; // ends with the branch back
    size_t count;
    enum trend trends[LOOP_INSTRUCTIONS]; // of each instruction's result
    bool is_foreseen[LOOP_INSTRUCTIONS];  // worked out in front of the loop, for the first two turns
};

void find_trends(struct loop *loop);
// The instruction whose result the register holds when `reader` runs, in all turns but perhaps the first;
// NULL if the loop does not write it.
const struct ptx_instruction *latest_writer(const struct loop *loop, const struct ptx_instruction *reader,
                                            const struct ptx_operand *operand);
enum trend trend_of(const struct loop *loop, const struct ptx_instruction *reader,
                    const struct ptx_operand *operand);
// It makes 64 bits of 32, so its result is linear only while its operands do not wrap around.
bool widens(const struct ptx_instruction *instruction);

// Asks emit_foresight for an operand whose trend is known.
void foresee(struct loop *loop, const struct ptx_instruction *reader, const struct ptx_operand *operand);
void emit_foresight(FILE *out, const struct loop *loop);
// What stands for the operand in turn 0 or 1. It may point into `room`.
struct ptx_operand foreseen(const struct loop *loop, const struct ptx_instruction *reader,
                            const struct ptx_operand *operand, int turn, struct ptx_printed_name *room);
