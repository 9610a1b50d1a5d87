// Keeps the barriers and mbarriers from waiting for ever.
#include "ptx/instrument/rewriter.h"

#include "base/text.h"

enum { WAIT_OPERANDS = 3, DRAINING_NANOSECONDS = 200000 };

bool is_block_barrier(const struct ptx_instruction *instruction)
{
    return (instruction->opcode == PTX_OP_BAR || instruction->opcode == PTX_OP_BARRIER) &&
           !ptx_has(instruction, "warp");
}

// bar.sync id, count?; bar.arrive id, count; bar.red result, id, count?, predicate
static bool needs_other_threads(const struct ptx_instruction *instruction)
{
    if (is_block_barrier(instruction))
        return ptx_has(instruction, "cluster") ||
               instruction->operand_count == (ptx_has(instruction, "red") ? 4 : 2);
    return instruction->opcode == PTX_OP_WGMMA || instruction->opcode == PTX_OP_TCGEN05;
}

bool needs_all_threads(const struct ptx_module *module)
{
    for (size_t f = 0; f < module->function_count; f++)
        for (size_t i = 0; i < module->functions[f]->instruction_count; i++)
            if (needs_other_threads(&module->functions[f]->instructions[i]))
                return true;
    return false;
}

// Lanes of one warp that wait at different aligned barriers never go on, and `bar` is always aligned. Without
// that promise they meet by the barrier's number, from sm_70 on. See the PTX ISA, "bar, barrier".
void rewrite_barrier(struct rewriter *rewriter, const struct ptx_instruction *barrier)
{
    char spelling[64] = "barrier";
    for (size_t i = 0; i < barrier->modifier_count; i++)
        if (!text_equal(barrier->modifiers[i], "aligned"))
            TEXT_APPEND(spelling, ".%s", barrier->modifiers[i]);
    struct ptx_instruction unaligned = *barrier;
    unaligned.spelling = spelling;
    ptx_print_instruction(rewriter->hot, rewriter->function->module->target >= 70 ? &unaligned : barrier);
    if (!rewriter->is_quiet)
        delay(rewriter);
}

bool uses_mbarrier(const struct ptx_instruction *instruction)
{
    return strstr(instruction->spelling, "mbarrier") != NULL;
}

bool is_mbarrier_wait(const struct ptx_instruction *instruction)
{
    return (ptx_has(instruction, "try_wait") || ptx_has(instruction, "test_wait")) &&
           instruction->operand_count >= WAIT_OPERANDS && instruction->operands->kind == PTX_OPERAND_REGISTER;
}

// Without its time limit, which may be long, so that the thread can look for faults.
void rewrite_mbarrier_wait(struct rewriter *rewriter, const struct ptx_instruction *wait)
{
    struct ptx_instruction brief = *wait;
    brief.operand_count = WAIT_OPERANDS;
    ptx_print_instruction(rewriter->hot, &brief);
}

// A copy that has been skipped never arrives. So after a fault, or once the budget is spent, a wait succeeds.
// The thread is then out of step with its mbarriers, and leaves them alone. It first sleeps while the others
// come to their own waits, because a block must not exit while a peer still signals it.
void end_hopeless_wait(struct rewriter *rewriter, const struct ptx_instruction *wait)
{
    FILE *out = rewriter->cold;
    emit_with_operand(rewriter->hot, "not.pred %lf_bad,", wait->operands);
    if (wait->guard)
        emit(rewriter->hot, "%smov.pred %%lf_bad, 0;", GUARD(wait, true));
    const uint32_t detour = begin_detour(rewriter);
    emit_look_for_fault(out);
    emit(out, "ld.global.ca.u64 %%lf_size, [%%lf_control+%zu];", offsetof(struct control, budget));
    emit(out, "setp.ge.or.u64 %%lf_test, %%lf_turns, %%lf_size, %%lf_test;");
    emit(out, "@!%%lf_test bra $lf_back%u;", detour);
    emit_site(rewriter, (struct subject){.instruction = wait});
    emit_record(out, FAULT_BUDGET);
    emit(out, "@!%%lf_draining nanosleep.u32 %d;", DRAINING_NANOSECONDS);
    emit(out, "mov.pred %%lf_draining, 1;");
    emit(out, "mov.u64 %%lf_turns, 0;");
    emit(out, "mov.pred %s, 1;", PTX_NAME(wait->operands->variable));
    end_detour(rewriter, detour);
}
