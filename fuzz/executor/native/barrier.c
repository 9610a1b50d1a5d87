// Native code for __syncthreads. It holds the warp as run_sync does, and then gives the next warp its turn as
// run_block would, without leaving native code.
#include "executor/native/compiler.h"
#include "executor/native/native.h"

#define THE_BLOCK RCX
#define THE_HELD RDX // a set of warps
#define THE_BEHIND RSI
#define THE_NEXT RDI

#define IN_BLOCK(member) in_memory(THE_BLOCK, offsetof(struct block, member))
#define IN_NEXT(member) in_memory(THE_NEXT, offsetof(struct warp, member))

// Leaves in THE_HELD the warps with this one. What it stores, run_sync would store again.
static void emit_arrival(struct compiler *compiler, const struct step *step)
{
    struct code *code = &compiler->code;
    if (!is_whole(compiler)) {
        x86_scalar(code, X86_LOAD, RAX, IN_WARP(active));
        x86_scalar(code, X86_CMP, RAX, IN_WARP(live));
        call_step_if(compiler, IF_NOT_EQUAL, step);
    }
    x86_scalar(code, X86_LOAD | WIDE_FORM, THE_BLOCK, IN_WARP(block));
    x86_immediate(code, AS_CMP, IN_BLOCK(barriers_in_use), 0);
    call_step_if(compiler, IF_NOT_EQUAL, step);
    x86_constant(code, THE_BEHIND, (uintptr_t)(step + 1));
    x86_scalar(code, X86_LOAD, THE_HELD, IN_BLOCK(hold.warps));
    x86_scalar(code, X86_LOAD | WIDE_FORM, RAX, IN_BLOCK(hold.behind));
    x86_scalar(code, X86_LOAD | WIDE_FORM, RDI, IN_BLOCK(hold.first));
    x86_scalar(code, X86_TEST, THE_HELD, in_register(THE_HELD));
    x86_scalar(code, X86_CMOVE | WIDE_FORM, RAX, in_register(THE_BEHIND));
    x86_scalar(code, X86_CMOVE | WIDE_FORM, RDI, in_register(THE_WARP));
    x86_scalar(code, X86_CMP | WIDE_FORM, RAX, in_register(THE_BEHIND));
    call_step_if(compiler, IF_NOT_EQUAL, step);
    x86_scalar(code, X86_STORE | WIDE_FORM, RAX, IN_BLOCK(hold.behind));
    x86_scalar(code, X86_STORE | WIDE_FORM, RDI, IN_BLOCK(hold.first));
    x86_scalar(code, X86_LOAD, RAX, IN_WARP(index));
    x86_scalar(code, X86_BTS, RAX, in_register(THE_HELD));
}

// Exits unless the next warp is whole and can resume. RAX is NULL.
static void emit_next_turn(struct compiler *compiler)
{
    struct code *code = &compiler->code;
    x86_scalar(code, X86_LOAD, THE_NEXT, IN_WARP(next_index));
    x86_scalar(code, X86_BT, THE_NEXT, in_register(THE_HELD));
    exit_if(compiler, IF_BELOW);
    x86_scalar(code, X86_LOAD | WIDE_FORM, THE_NEXT,
               indexed(IN_BLOCK(warps), THE_NEXT, sizeof(struct warp *)));
    x86_scalar(code, X86_TEST | WIDE_FORM, THE_NEXT, in_register(THE_NEXT));
    exit_if(compiler, IF_EQUAL);
    x86_immediate(code, AS_CMP, IN_NEXT(active), ALL_LANES);
    exit_if(compiler, IF_NOT_EQUAL);
    x86_scalar(code, X86_LOAD | WIDE_FORM, RSI, IN_NEXT(resume));
    x86_scalar(code, X86_TEST | WIDE_FORM, RSI, in_register(RSI));
    exit_if(compiler, IF_EQUAL);

    emit_switch_to(compiler, THE_NEXT);
    x86_scalar(code, X86_STORE | WIDE_FORM, THE_WARP, IN_BLOCK(running));
    x86_scalar(code, X86_STORE | WIDE_FORM, RAX, IN_WARP(resume));
    x86_scalar(code, X86_LOAD, RSI, in_memory(RSI, offsetof(struct step, entries[WHOLE_WARP])));
    x86_constant(code, RAX, (uintptr_t)&compiler->program->native->versions[WHOLE_WARP].code);
    x86_scalar(code, X86_ADD | WIDE_FORM, RSI, in_memory(RAX, 0));
    x86_scalar(code, X86_CONTROL, AS_JUMP, in_register(RSI));
}

void emit_sync(struct compiler *compiler, const struct step *step)
{
    struct code *code = &compiler->code;
    emit_arrival(compiler, step);
    x86_scalar(code, X86_CMP, THE_HELD, IN_BLOCK(live_warps));
    const size_t is_last = x86_jump(code, IF_EQUAL);
    x86_scalar(code, X86_STORE, THE_HELD, IN_BLOCK(hold.warps));
    x86_scalar(code, X86_STORE | WIDE_FORM, THE_BEHIND, IN_WARP(resume));
    x86_scalar(code, X86_XOR, RAX, in_register(RAX));
    if (is_whole(compiler))
        emit_next_turn(compiler);
    else
        exit_if(compiler, ALWAYS);

    x86_land(code, is_last);
    emit_test_for_checks(compiler);
    call_step_if(compiler, IF_NOT_EQUAL, step);
    x86_immediate(code, AS_AND, IN_BLOCK(hold.warps), 0);
}
