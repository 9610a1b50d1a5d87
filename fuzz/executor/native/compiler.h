// What the parts of the compiler share. Native code keeps all the state of a warp in memory, exactly as the
// interpreter has it, so the host's registers only ever hold copies.
#pragma once

#include "executor/machine.h"
#include "executor/native/x86.h"

#define THE_WARP RBX
#define THE_REGISTERS RBP

enum {
    MIDDLE_REGISTER =
        32,            // THE_REGISTERS points at it, so that a displacement of one byte reaches twice as many
    FIRST_VECTOR = 16, // the upper vector registers leave no state that slows the C code down
    COPY_COUNT = 3,
};

// On the host's stack, which its size keeps aligned for calls.
struct native_frame {
    uint32_t spared;       // the lanes whose registers a step must leave alone: none if the warp is converged
    uint32_t left_out;     // by the guard of the current step
    uint32_t not_a_number; // the canonical one
    uint32_t padding[3];
};

#define IN_FRAME(member) in_memory(RSP, offsetof(struct native_frame, member))
#define IN_WARP(member) in_memory(THE_WARP, offsetof(struct warp, member))

struct pending_jump {
    size_t jump;
    uint32_t step;
};

// The results of the latest pure steps, which the next need not wait to load. Such copies are used only where
// no path joins and nothing has been called.
struct copies {
    uint32_t vectors[COPY_COUNT]; // the register that each four of the host's hold; 0 for none
    uint32_t oldest;
    uint32_t predicate; // the one in RAX; 0 for none
};

struct compiler {
    struct code code;
    const struct program *program;
    const struct executor *executor;
    enum coverage coverage;
    struct copies copies;
    size_t exit;                      // the code that returns RAX
    ARRAY(struct pending_jump) jumps; // to the arrival at a step
    ARRAY(struct pending_jump) calls; // to a call of a step's own function, which lies out of the way
};

static inline bool is_whole(const struct compiler *compiler)
{
    return compiler->coverage == WHOLE_WARP;
}

static inline uint32_t index_of(const struct compiler *compiler, const struct step *step)
{
    return (uint32_t)(step - compiler->program->steps.items);
}

static inline struct x86_operand in_lanes(uint32_t number, uint32_t offset)
{
    return in_memory(THE_REGISTERS,
                     ((int64_t)number - MIDDLE_REGISTER) * (int64_t)sizeof(union lanes) + offset);
}

// Whether the step may write the lanes that take no part, however the warp stands when it runs.
static inline bool overwrites_all(const struct compiler *compiler, const struct step *step)
{
    return step->overwrites > (is_whole(compiler) ? NEVER_DIRECT : DIRECT_IF_CONVERGED);
}

// native.c
void emit_switch_to(struct compiler *compiler, enum x86_register warp);

// control.c
void exit_if(struct compiler *compiler, enum x86_condition condition);
// Sets the zero flag unless the run has the full checks.
void emit_test_for_checks(struct compiler *compiler);
// Leaves in `to` the active lanes for which the predicate, XOR `flip`, holds.
void emit_lanes(struct compiler *compiler, enum x86_register to, uint32_t predicate, uint32_t flip);
// Leaves in RDX the lanes that take part. Returns a jump that is taken if there are none, or else 0.
size_t emit_guard(struct compiler *compiler, const struct step *step);
// If the condition holds, the step's own function does all of it after all.
void call_step_if(struct compiler *compiler, enum x86_condition condition, const struct step *step);
// Calls a function that takes and returns what a step_function does. The lanes are in RDX already.
void emit_call_of(struct compiler *compiler, const struct step *step, uintptr_t function);
// Also sets their entries.
void emit_steps(struct compiler *compiler);

// barrier.c. For an unguarded step of run_sync.
void emit_sync(struct compiler *compiler, const struct step *step);

// pure.c. Leaves in RAX the results of tests on the lanes below `end`. Each was on so many lanes, and has set
// the mask register of its first lane's number over 8.
void emit_joined_masks(struct code *code, uint32_t vector_lanes, uint32_t end);

// pure.c, words.c. Each is false, with nothing emitted, for a step that it does not know.
bool emit_pure_step(struct compiler *compiler, const struct step *step);
bool emit_word_access(struct compiler *compiler, const struct step *step);
