// Native code for the way from step to step. Branches on which the lanes agree become jumps. For most other
// steps, and for all that is rare, the code calls the step's own function.
#include "executor/instructions/instructions.h"
#include "executor/native/compiler.h"

#include <stdlib.h>

void exit_if(struct compiler *compiler, enum x86_condition condition)
{
    x86_aim(&compiler->code, x86_jump(&compiler->code, condition), compiler->exit);
}

static void jump_to_step(struct compiler *compiler, uint32_t index)
{
    ARRAY_PUSH(compiler->jumps, (struct pending_jump){x86_jump(&compiler->code, ALWAYS), index});
}

void call_step_if(struct compiler *compiler, enum x86_condition condition, const struct step *step)
{
    ARRAY_PUSH(compiler->calls,
               (struct pending_jump){x86_jump(&compiler->code, condition), index_of(compiler, step)});
}

void emit_test_for_checks(struct compiler *compiler)
{
    x86_constant(&compiler->code, RAX, (uintptr_t)&compiler->executor->settings.full_checks);
    x86_scalar(&compiler->code, X86_WITH_BYTE, AS_CMP, in_memory(RAX, 0));
    x86_byte(&compiler->code, false);
}

// It sets the zero flag if there are none.
void emit_lanes(struct compiler *compiler, enum x86_register to, uint32_t predicate, uint32_t flip)
{
    struct code *code = &compiler->code;
    if (!predicate || predicate != compiler->copies.predicate)
        x86_scalar(code, X86_LOAD, to, in_lanes(predicate, 0));
    else if (to != RAX)
        x86_scalar(code, X86_LOAD, to, in_register(RAX));
    compiler->copies.predicate = 0;
    if (flip)
        x86_immediate(code, AS_XOR, in_register(to), flip);
    else if (is_whole(compiler))
        x86_scalar(code, X86_TEST, to, in_register(to));
    if (!is_whole(compiler))
        x86_scalar(code, X86_AND, to, IN_WARP(active));
}

size_t emit_guard(struct compiler *compiler, const struct step *step)
{
    if (step->guard != TRUE_REGISTER) {
        emit_lanes(compiler, RDX, step->guard, step->guard_flip);
        return x86_jump(&compiler->code, IF_EQUAL);
    }
    if (is_whole(compiler))
        x86_constant(&compiler->code, RDX, ALL_LANES);
    else
        x86_scalar(&compiler->code, X86_LOAD, RDX, IN_WARP(active));
    return 0;
}

static void call(struct code *code, uintptr_t function)
{
    x86_constant(code, RAX, function);
    x86_scalar(code, X86_CONTROL, AS_CALL, in_register(RAX));
}

void emit_call_of(struct compiler *compiler, const struct step *step, uintptr_t function)
{
    struct code *code = &compiler->code;
    x86_scalar(code, X86_LOAD | WIDE_FORM, RDI, in_register(THE_WARP));
    x86_constant(code, RSI, (uintptr_t)step);
    call(code, function);
    x86_constant(code, RCX, (uintptr_t)(step + 1));
    x86_scalar(code, X86_CMP | WIDE_FORM, RAX, in_register(RCX));
    exit_if(compiler, IF_NOT_EQUAL);
}

static void emit_call(struct compiler *compiler, const struct step *step)
{
    const size_t skip = emit_guard(compiler, step);
    emit_call_of(compiler, step, (uintptr_t)step->run);
    if (is_whole(compiler) && may_exit(step)) {
        x86_immediate(&compiler->code, AS_CMP, IN_WARP(active), ALL_LANES);
        exit_if(compiler, IF_NOT_EQUAL);
    }
    if (skip)
        x86_land(&compiler->code, skip);
}

static void emit_direct_call(struct compiler *compiler, const struct step *step)
{
    struct code *code = &compiler->code;
    if (!overwrites_all(compiler, step)) {
        x86_immediate(code, AS_CMP, IN_FRAME(spared), 0);
        call_step_if(compiler, IF_NOT_EQUAL, step);
    }
    x86_constant(code, RDI, (uintptr_t)step->operation);
    x86_scalar(code, X86_LOAD | WIDE_FORM, RSI, IN_WARP(registers));
    x86_constant(code, RDX, (uintptr_t)step->operands);
    call(code, (uintptr_t)step->compute);
}

// As mark_edge.
static void emit_edge(struct compiler *compiler, uint32_t edge)
{
    const struct feedback *feedback = &compiler->executor->settings.feedback;
    if (edge >= feedback->edge_count)
        return;
    x86_constant(&compiler->code, RCX, (uintptr_t)&feedback->edges[edge]);
    x86_scalar(&compiler->code, X86_STORE_BYTE, 0, in_memory(RCX, 0));
    x86_byte(&compiler->code, 1);
}

// As run_comparison.
static void emit_comparison(struct compiler *compiler, const struct step *step)
{
    const struct feedback *feedback = &compiler->executor->settings.feedback;
    struct code *code = &compiler->code;
    if (step->number >= feedback->compare_count)
        return;
    if (!is_whole(compiler))
        x86_scalar(code, X86_TZCNT, RAX, IN_WARP(active));
    x86_constant(code, RCX, (uintptr_t)&feedback->compares[step->number]);
    for (uint32_t i = 0; i < 2; i++) {
        x86_scalar(
            code, (step->element_bytes == sizeof(int32_t) ? X86_MOVSXD : X86_LOAD) | WIDE_FORM, RDX,
            indexed(in_lanes(step->operands[i], 0), RAX, is_whole(compiler) ? 0 : step->element_bytes));
        x86_scalar(code, X86_STORE | WIDE_FORM, RDX,
                   in_memory(RCX, i ? offsetof(struct operands, right) : 0));
    }
}

static void compare_with_active(struct compiler *compiler, struct x86_operand lanes)
{
    if (is_whole(compiler)) {
        x86_immediate(&compiler->code, AS_CMP, lanes, ALL_LANES);
    } else {
        x86_scalar(&compiler->code, X86_LOAD, RCX, IN_WARP(active));
        x86_scalar(&compiler->code, X86_CMP, RCX, lanes);
    }
}

// As run_jump, where a turn of a loop only needs counting.
static void emit_jump_step(struct compiler *compiler, const struct step *step)
{
    struct code *code = &compiler->code;
    if (step->target <= index_of(compiler, step)) {
        compare_with_active(compiler, IN_WARP(turns.lanes));
        call_step_if(compiler, IF_NOT_EQUAL, step);
        x86_scalar(code, X86_LOAD, RAX, IN_WARP(turns.count));
        x86_scalar(code, X86_CMP, RAX, IN_WARP(turns.limit));
        call_step_if(compiler, IF_NOT_BELOW, step);
        x86_scalar(code, X86_WITH_BYTE, AS_CMP, IN_WARP(turns.polled));
        x86_byte(code, false);
        call_step_if(compiler, IF_NOT_EQUAL, step);
        x86_immediate(code, AS_ADD, in_register(RAX), 1);
        x86_scalar(code, X86_STORE, RAX, IN_WARP(turns.count));
    }
    jump_to_step(compiler, step->target);
}

// As run_branch and run_branch_to_exit.
static void emit_branch(struct compiler *compiler, const struct step *step)
{
    emit_lanes(compiler, RAX, step->operands[0], (uint32_t)step->value);
    if (step->jumps) {
        const size_t none_takes_it = x86_jump(&compiler->code, IF_EQUAL);
        compare_with_active(compiler, in_register(RAX));
        call_step_if(compiler, IF_NOT_EQUAL, step);
        emit_edge(compiler, step->number);
        emit_jump_step(compiler, step);
        x86_land(&compiler->code, none_takes_it);
    } else {
        call_step_if(compiler, IF_NOT_EQUAL, step);
    }
    emit_edge(compiler, step->number + 1);
}

static void emit_other_step(struct compiler *compiler, const struct step *step)
{
    const bool is_unguarded = step->guard == TRUE_REGISTER;
    if (step->directness != NEVER_DIRECT)
        emit_direct_call(compiler, step);
    else if (step->run == run_branch || step->run == run_branch_to_exit)
        emit_branch(compiler, step);
    else if (step->run == run_jump && is_unguarded)
        emit_jump_step(compiler, step);
    else if (step->run == run_sync && is_unguarded)
        emit_sync(compiler, step);
    else if (!emit_word_access(compiler, step))
        emit_call(compiler, step);
}

static void emit_step_code(struct compiler *compiler, const struct step *step)
{
    if (step->run == run_comparison && step->guard == TRUE_REGISTER &&
        step->element_bytes >= sizeof(int32_t)) {
        emit_comparison(compiler, step);
        compiler->copies.predicate = 0;
    } else if (!emit_pure_step(compiler, step)) {
        emit_other_step(compiler, step);
        compiler->copies = (struct copies){0};
    }
}

static void emit_pending_calls(struct compiler *compiler)
{
    for (size_t i = 0, start = 0; i < compiler->calls.count; i++) {
        const struct pending_jump *pending = &compiler->calls.items[i];
        if (i == 0 || pending->step != pending[-1].step) {
            start = compiler->code.bytes.count;
            emit_call(compiler, &compiler->program->steps.items[pending->step]);
            jump_to_step(compiler, pending->step + 1);
        }
        x86_aim(&compiler->code, pending->jump, start);
    }
}

// Other lanes of the warp can be parked only where a stretch begins.
void emit_steps(struct compiler *compiler)
{
    struct step *steps = compiler->program->steps.items;
    const size_t count = compiler->program->steps.count;
    struct code *code = &compiler->code;
    size_t *arrivals = memory_allocate(count + 1, sizeof *arrivals);
    for (size_t i = 0; i < count; i++) {
        arrivals[i] = code->bytes.count;
        if (steps[i].begins_stretch)
            compiler->copies = (struct copies){0};
        if (steps[i].begins_stretch && !is_whole(compiler)) {
            x86_constant(code, RAX, (uintptr_t)&steps[i]);
            x86_scalar(code, X86_CMP | WIDE_FORM, RAX, IN_WARP(rejoin));
            exit_if(compiler, IF_NOT_BELOW);
        }
        steps[i].entries[compiler->coverage] = (uint32_t)code->bytes.count;
        emit_step_code(compiler, &steps[i]);
    }
    compiler->copies = (struct copies){0};
    arrivals[count] = code->bytes.count;
    x86_constant(code, RAX, (uintptr_t)&steps[count]);
    exit_if(compiler, ALWAYS);
    emit_pending_calls(compiler);
    for (size_t i = 0; i < compiler->jumps.count; i++)
        x86_aim(code, compiler->jumps.items[i].jump, arrivals[compiler->jumps.items[i].step]);
    free(arrivals);
}
