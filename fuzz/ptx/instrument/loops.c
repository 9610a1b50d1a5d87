// Checks a whole loop at once, in front of it.
//
// If its counter and all its addresses move by fixed steps, a thread can work out its last turn. Where each
// span lies in the same object in the first turn and in the last, it does so in all. The warp then runs a
// copy of the loop without checks or probes. In any doubt it runs the checked loop, which finds the fault.
#include "ptx/instrument/rewriter.h"
#include "ptx/instrument/trends.h"

#include <stdlib.h>

// A shorter loop is checked sooner turn by turn. The upper limit keeps all products within 64 bits.
enum { LEAST_LAST_TURN = 3, LONGEST_DISTANCE = 1 << 30 };

struct proof {
    struct loop loop;
    const struct ptx_instruction *comparison; // that ends the loop
    size_t counter;                           // which of its operands moves
    ARRAY(struct span) spans;
};

// Warps of one block may run different copies, and lanes that have parted may too.
static bool can_be_copied(const struct ptx_instruction *instruction)
{
    if (is_block_barrier(instruction))
        return instruction->function->module->target >= 70;
    return !ends_group(instruction) && !ptx_has(instruction, "sync") && !ptx_has(instruction, "aligned") &&
           !uses_mbarrier(instruction);
}

// The compiler marks the loop for the few turns that are left over from an unrolled one as "nounroll".
static bool find_body(const struct rewriter *rewriter, size_t first, struct loop *loop)
{
    const struct ptx_function *function = rewriter->function;
    const size_t most = MIN(function->instruction_count - first, LOOP_INSTRUCTIONS);
    loop->body = &function->instructions[first];
    for (size_t i = 0; i < most && !loop->body->no_unroll && (!i || !rewriter->is_label[first + i]); i++) {
        const struct ptx_instruction *instruction = &loop->body[i];
        loop->count = i + 1;
        if (!can_be_copied(instruction))
            return instruction->edge && (size_t)instruction->operands->value == first;
    }
    return false;
}

static bool find_counter(struct proof *proof)
{
    struct loop *loop = &proof->loop;
    const struct ptx_instruction *branch = &loop->body[loop->count - 1];
    const struct ptx_instruction *comparison = latest_writer(
        loop, branch, &(struct ptx_operand){.kind = PTX_OPERAND_REGISTER, .variable = branch->guard});
    if (!comparison || comparison->opcode != PTX_OP_SETP || comparison->guard ||
        comparison->operand_count != 3 || comparison->operands->kind != PTX_OPERAND_REGISTER ||
        ptx_type_class(comparison->types[0]) == PTX_FLOATING ||
        ptx_type_bytes(comparison->types[0]) < sizeof(uint32_t))
        return false;
    proof->comparison = comparison;
    proof->counter = trend_of(loop, comparison, &comparison->operands[1]) == TREND_FIXED ? 2 : 1;
    return trend_of(loop, comparison, &comparison->operands[proof->counter]) == TREND_LINEAR &&
           trend_of(loop, comparison, &comparison->operands[3 - proof->counter]) == TREND_FIXED;
}

// The proof takes no guard or limit into account, which can only add to its doubts.
static bool add_access(const struct rewriter *rewriter, struct proof *proof, const struct access *access)
{
    const struct loop *loop = &proof->loop;
    const struct ptx_instruction *writer = latest_writer(loop, access->instruction, access->base);
    const bool is_carried = writer && writer >= access->instruction;
    for (struct span *span = proof->spans.items; span < proof->spans.items + proof->spans.count; span++)
        if (latest_writer(loop, span->first.instruction, span->first.base) == writer &&
            (writer && writer >= span->first.instruction) == is_carried && extend_span(span, access))
            return true;
    const struct span span = span_of(rewriter, access);
    ARRAY_PUSH(proof->spans, span);
    return !access->distance && !access->is_in_cluster && has_one_object(&span) &&
           access->base->kind == PTX_OPERAND_REGISTER &&
           trend_of(loop, access->instruction, access->base) != TREND_UNKNOWN;
}

static bool find_spans(struct rewriter *rewriter, struct proof *proof)
{
    for (size_t i = 0; i < proof->loop.count; i++) {
        struct access accesses[MAX_ACCESSES];
        for (size_t a = 0, count = accesses_to_check(rewriter, &proof->loop.body[i], accesses); a < count;
             a++)
            if (!add_access(rewriter, proof, &accesses[a]))
                return false;
    }
    return true;
}

static void emit_foreseen(FILE *out, const struct loop *loop, const struct ptx_instruction *reader,
                          const struct ptx_operand *operand, int turn, uint32_t bits, const char *to)
{
    struct ptx_printed_name name;
    const struct ptx_operand value = foreseen(loop, reader, operand, turn, &name);
    fprintf(out, "mov.b%u %s,", bits, to);
    emit_with_operand(out, "", &value);
}

// Lanes that are together stay together.
static void give_up_in_doubt(FILE *out, size_t first)
{
    emit(out, "activemask.b32 %%lf_word;");
    emit(out, "vote.sync.any.pred %%lf_bad, %%lf_bad, %%lf_word;");
    emit(out, "@%%lf_bad bra $L%zu;", first);
}

// Sets %lf_test if the loop goes on after the turn whose number is in `turn`.
static void emit_goes_on(FILE *out, const struct proof *proof, uint32_t bits, const char *turn)
{
    const bool counts_left = proof->counter == 1;
    emit(out, "cvt.u%u.u32 %%lf_value, %s;", bits, turn);
    emit(out, "mad.lo.u%u %%lf_value, %%lf_value, %%lf_stride, %%lf_from;", bits);
    emit(out, "%s %%lf_test, %s, %s;", proof->comparison->spelling, counts_left ? "%lf_value" : "%lf_bound",
         counts_left ? "%lf_bound" : "%lf_value");
    if (proof->loop.body[proof->loop.count - 1].guard_negated)
        emit(out, "not.pred %%lf_test, %%lf_test;");
}

// Sets %lf_last to the number of the last turn, and %lf_bad unless the loop's own comparison confirms it.
static void emit_last_turn(FILE *out, const struct proof *proof)
{
    const struct ptx_instruction *comparison = proof->comparison;
    const struct ptx_operand *counter = &comparison->operands[proof->counter];
    const uint32_t bits = ptx_type_bits(comparison->types[0]);
    emit(out, "{\n.reg .b%u %%lf_from, %%lf_stride, %%lf_bound, %%lf_value, %%lf_gap;", bits);
    emit_foreseen(out, &proof->loop, comparison, counter, 0, bits, "%lf_from");
    emit_foreseen(out, &proof->loop, comparison, counter, 1, bits, "%lf_stride");
    emit_foreseen(out, &proof->loop, comparison, &comparison->operands[3 - proof->counter], 0, bits,
                  "%lf_bound");
    emit(out, "sub.s%u %%lf_stride, %%lf_stride, %%lf_from;", bits);
    emit(out, "sub.s%u %%lf_gap, %%lf_bound, %%lf_from;", bits);
    emit(out, "setp.lt.s%u %%lf_test, %%lf_stride, 0;", bits);
    emit(out, "@%%lf_test neg.s%u %%lf_gap, %%lf_gap;", bits);
    emit(out, "abs.s%u %%lf_value, %%lf_stride;", bits);
    emit(out, "setp.ge.u%u %%lf_bad, %%lf_gap, %d;", bits, LONGEST_DISTANCE);
    emit(out, "setp.gt.or.u%u %%lf_bad, %%lf_value, %%lf_gap, %%lf_bad;", bits);
    emit(out, "cvt.u32.u%u %%lf_last, %%lf_gap;", bits);
    emit(out, "cvt.u32.u%u %%lf_word, %%lf_value;", bits);
    emit(out, "max.u32 %%lf_word, %%lf_word, 1;");
    emit(out, "div.u32 %%lf_last, %%lf_last, %%lf_word;");

    emit_goes_on(out, proof, bits, "%lf_last");
    emit(out, "@%%lf_test add.u32 %%lf_last, %%lf_last, 1;");
    emit(out, "setp.lt.or.u32 %%lf_bad, %%lf_last, %d, %%lf_bad;", LEAST_LAST_TURN);
    emit_goes_on(out, proof, bits, "%lf_last");
    emit(out, "@%%lf_test mov.pred %%lf_bad, 1;");
    emit(out, "mov.u32 %%lf_low, 0;");
    emit(out, "sub.u32 %%lf_high, %%lf_last, 1;");
    for (int end = 0; end < 2; end++) {
        emit_goes_on(out, proof, bits, end ? "%lf_high" : "%lf_low");
        emit(out, "@!%%lf_test mov.pred %%lf_bad, 1;");
    }
    emit(out, "}");
}

// Sets %lf_first and %lf_final to the operand's values in the first and the last turn, and %lf_step. One of
// 32 bits is extended as `sign` says, and then does not wrap around.
static void emit_ends(FILE *out, const struct loop *loop, const struct ptx_instruction *reader,
                      const struct ptx_operand *operand, char sign)
{
    const uint32_t bits = 8 * (uint32_t)operand->variable->bytes;
    for (int turn = 0; turn < 2; turn++) {
        const char *to = turn ? "%lf_final" : "%lf_first";
        emit_foreseen(out, loop, reader, operand, turn, bits, bits == 64 ? to : "%lf_word");
        if (bits < 64)
            emit(out, "cvt.%c64.%c32 %s, %%lf_word;", sign, sign, to);
    }
    emit(out, "sub.s64 %%lf_wide, %%lf_final, %%lf_first;");
    emit(out, "cvt.u32.u64 %%lf_step, %%lf_wide;");
    emit(out, "cvt.s64.s32 %%lf_final, %%lf_step;");
    emit(out, "setp.ne.or.u64 %%lf_bad, %%lf_final, %%lf_wide, %%lf_bad;");
    emit(out, "mad.wide.s32 %%lf_final, %%lf_step, %%lf_last, %%lf_first;");
}

static void prove_no_wrap(FILE *out, const struct loop *loop, const struct ptx_instruction *widening)
{
    const bool is_conversion = widening->opcode == PTX_OP_CVT;
    const char sign = ptx_type_class(widening->types[is_conversion]) == PTX_SIGNED ? 's' : 'u';
    for (size_t i = 1; i <= (is_conversion ? 1 : 2); i++) {
        if (trend_of(loop, widening, &widening->operands[i]) == TREND_FIXED)
            continue;
        emit_ends(out, loop, widening, &widening->operands[i], sign);
        emit(out, "cvt.u32.u64 %%lf_word, %%lf_final;");
        emit(out, "cvt.%c64.%c32 %%lf_wide, %%lf_word;", sign, sign);
        emit(out, "setp.ne.or.u64 %%lf_bad, %%lf_wide, %%lf_final, %%lf_bad;");
    }
}

static void prove_end(struct rewriter *rewriter, const struct span *span, const char *end)
{
    emit(rewriter->hot, "add.s64 %s, %s, %" PRId64 ";", end, end, span->low);
    emit(rewriter->hot, "mov.u64 %%lf_address, %s;", end);
    test_at_address(rewriter, span);
    emit(rewriter->hot, "or.pred %%lf_bad, %%lf_bad, %%lf_outside;");
    emit(rewriter->hot, "or.b32 %%lf_askew, %%lf_askew, %%lf_low;");
}

static void prove_span(struct rewriter *rewriter, const struct loop *loop, const struct span *span)
{
    FILE *out = rewriter->hot;
    emit_ends(out, loop, span->first.instruction, span->first.base, 's');
    prove_end(rewriter, span, "%lf_first");
    if (trend_of(loop, span->first.instruction, span->first.base) == TREND_FIXED)
        return;
    prove_end(rewriter, span, "%lf_final");
    emit(out, "xor.b64 %%lf_wide, %%lf_first, %%lf_final;");
    emit(out, "mov.b64 {%%lf_low, %%lf_high}, %%lf_wide;");
    emit(out, "and.b32 %%lf_low, %%lf_step, %u;", span->first.alignment - 1);
    emit(out, "or.b32 %%lf_low, %%lf_low, %%lf_high;");
    emit(out, "or.b32 %%lf_askew, %%lf_askew, %%lf_low;");
}

static void emit_proof(struct rewriter *rewriter, struct proof *proof, size_t first)
{
    FILE *out = rewriter->hot;
    struct loop *loop = &proof->loop;
    for (size_t i = 1; i <= 2; i++)
        foresee(loop, proof->comparison, &proof->comparison->operands[i]);
    for (size_t i = 0; i < proof->spans.count; i++)
        foresee(loop, proof->spans.items[i].first.instruction, proof->spans.items[i].first.base);
    emit_foresight(out, loop);
    emit_last_turn(out, proof);
    emit(out, "setp.ne.or.u64 %%lf_bad, %%lf_schedule, 0, %%lf_bad;"); // the copy has no delays
    give_up_in_doubt(out, first);

    emit(out, "ld.global.nc.u64 %%lf_size, [%%lf_control+%zu];", offsetof(struct control, budget));
    emit(out, "mad.wide.u32 %%lf_wide, %%lf_last, 1, %%lf_turns;");
    emit(out, "setp.ge.u64 %%lf_bad, %%lf_wide, %%lf_size;");
    for (size_t i = 0; i < loop->count; i++)
        if (loop->is_foreseen[i] && widens(&loop->body[i]))
            prove_no_wrap(out, loop, &loop->body[i]);
    emit(out, "mov.u32 %%lf_askew, 0;");
    for (size_t i = 0; i < proof->spans.count; i++)
        prove_span(rewriter, loop, &proof->spans.items[i]);
    emit(out, "setp.ne.or.u32 %%lf_bad, %%lf_askew, 0, %%lf_bad;");
    give_up_in_doubt(out, first);
}

// What the probes would have told turn by turn, they tell at the end.
static void emit_copy(struct rewriter *rewriter, const struct loop *loop, size_t first)
{
    FILE *out = rewriter->hot;
    const struct ptx_instruction *branch = &loop->body[loop->count - 1];
    emit(out, "$lf_proven%zu:", first);
    rewriter->is_quiet = true;
    for (const struct ptx_instruction *instruction = loop->body; instruction < branch; instruction++) {
        if (instruction->compare)
            keep_operands(rewriter, instruction);
        rewrite_instruction(rewriter, instruction);
    }
    rewriter->is_quiet = false;
    emit(out, "%sbra $lf_proven%zu;", GUARD(branch, false), first);

    for (const struct ptx_instruction *instruction = loop->body; instruction < branch; instruction++)
        if (instruction->compare)
            record_kept_operands(rewriter, instruction);
    record_edge(rewriter, branch->edge);
    record_edge(rewriter, branch->edge + 1);
    emit(out, "add.u32 %%lf_last, %%lf_last, 1;");
    count_turns(rewriter, branch, "%lf_last");
    emit(out, "bra $L%zu;", first + loop->count);
    rewriter->is_label[first + loop->count] = true;
}

void prove_loop(struct rewriter *rewriter, size_t first)
{
    struct proof proof = {0};
    if (rewriter->keeps_going || rewriter->function->module->version < 62 || // no activemask
        !find_body(rewriter, first, &proof.loop))
        return;
    find_trends(&proof.loop);
    if (find_counter(&proof) && find_spans(rewriter, &proof)) {
        emit_proof(rewriter, &proof, first);
        emit_copy(rewriter, &proof.loop, first);
    }
    free(proof.spans.items);
}
