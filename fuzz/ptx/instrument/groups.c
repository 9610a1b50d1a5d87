// Gathers the accesses of straight-line code, so that one branch stands before them all.
//
// A branch before each load would keep the loads from overlapping, and cost more than the checks do. So the
// integer arithmetic that yields their addresses moves up, in front of the first access.
#include "ptx/instrument/rewriter.h"

enum { GROUP_INSTRUCTIONS = 192, GROUP_BASES = 8 };
enum { FAILED_BITS = 32 }; // of %lf_failed

struct group {
    size_t first, end; // the last instruction is an access, unless it is the only one
    bool moves_up[GROUP_INSTRUCTIONS];
    struct checks checks;
    size_t base_count;
};

bool ends_group(const struct ptx_instruction *instruction)
{
    switch (instruction->opcode) {
    case PTX_OP_BAR:
    case PTX_OP_BARRIER:
    case PTX_OP_BRA:
    case PTX_OP_BRX:
    case PTX_OP_CALL:
    case PTX_OP_EXIT:
    case PTX_OP_RET:
    case PTX_OP_TRAP:
    case PTX_OP_UNKNOWN:
    case PTX_OP_WGMMA:
        return true;
    default:
        return false;
    }
}

bool is_address_arithmetic(const struct ptx_instruction *instruction)
{
    static const bool is_pure[PTX_OPCODE_COUNT] = {
        [PTX_OP_ADD] = true, [PTX_OP_AND] = true, [PTX_OP_CVT] = true,  [PTX_OP_CVTA] = true,
        [PTX_OP_DIV] = true, [PTX_OP_MAD] = true, [PTX_OP_MAX] = true,  [PTX_OP_MIN] = true,
        [PTX_OP_MOV] = true, [PTX_OP_MUL] = true, [PTX_OP_NEG] = true,  [PTX_OP_NOT] = true,
        [PTX_OP_OR] = true,  [PTX_OP_REM] = true, [PTX_OP_SELP] = true, [PTX_OP_SHL] = true,
        [PTX_OP_SHR] = true, [PTX_OP_SUB] = true, [PTX_OP_XOR] = true,
    };
    if (instruction->guard || !instruction->operand_count ||
        ptx_type_class(instruction->types[0]) == PTX_FLOATING)
        return false;
    if (instruction->opcode == PTX_OP_LD && instruction->function->is_kernel &&
        instruction->operand_count == 2) {
        const struct ptx_variable *variable = ptx_named_variable(&instruction->operands[1]);
        return variable && variable->is_parameter;
    }
    return is_pure[instruction->opcode] && !ptx_has(instruction, "cc") &&
           instruction->operands[instruction->operand_count - 1].kind != PTX_OPERAND_SPECIAL;
}

static bool is_marked(const struct ptx_operand *operand, const uint32_t *marks, uint32_t group)
{
    for (size_t i = 0; i < operand->item_count; i++)
        if (is_marked(&operand->items[i], marks, group))
            return true;
    return operand->kind == PTX_OPERAND_REGISTER && marks[operand->variable->index] == group;
}

static void mark(const struct ptx_operand *operand, uint32_t *marks, uint32_t group)
{
    for (size_t i = 0; i < operand->item_count; i++)
        mark(&operand->items[i], marks, group);
    if (operand->kind == PTX_OPERAND_REGISTER)
        marks[operand->variable->index] = group;
}

static bool can_move_up(const struct rewriter *rewriter, const struct ptx_instruction *instruction)
{
    if (!is_address_arithmetic(instruction) ||
        is_marked(instruction->operands, rewriter->read_in, rewriter->group_count))
        return false;
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (is_marked(&instruction->operands[i], rewriter->written_in, rewriter->group_count))
            return false;
    return true;
}

static void keep_in_place(struct rewriter *rewriter, const struct ptx_instruction *instruction)
{
    for (size_t i = 0; i < instruction->operand_count; i++)
        mark(&instruction->operands[i], rewriter->read_in, rewriter->group_count);
    if (instruction->guard)
        rewriter->read_in[instruction->guard->index] = rewriter->group_count;
    if (ptx_writes_first_operand(instruction))
        mark(instruction->operands, rewriter->written_in, rewriter->group_count);
}

// All that its check reads has its value at the start of the group.
static bool is_known_early(const struct rewriter *rewriter, const struct access *access)
{
    const struct ptx_variable *guard = access->instruction->guard;
    return !is_marked(access->base, rewriter->written_in, rewriter->group_count) &&
           !(access->limit && is_marked(access->limit, rewriter->written_in, rewriter->group_count)) &&
           !(access->distance && is_marked(access->distance, rewriter->written_in, rewriter->group_count)) &&
           !(guard && rewriter->written_in[guard->index] == rewriter->group_count);
}

static bool has_base(const struct checks *checks, const struct access *access)
{
    for (size_t i = 0; i < checks->span_count; i++)
        if (checks->spans[i].first.base->variable == access->base->variable)
            return true;
    return false;
}

// False if the group has to end before these accesses. Each base holds registers until its access is made.
static bool join(const struct rewriter *rewriter, struct group *group, const struct access *accesses,
                 size_t count)
{
    struct checks *checks = &group->checks;
    size_t base_count = group->base_count;
    for (size_t i = 0; i < count; i++) {
        if (!is_known_early(rewriter, &accesses[i]))
            return false;
        base_count += !has_base(checks, &accesses[i]);
    }
    if (base_count > GROUP_BASES || checks->span_count + count > GROUP_SPANS ||
        checks->access_count + count > (rewriter->keeps_going ? FAILED_BITS : GROUP_ACCESSES))
        return false;
    group->base_count = base_count;
    for (size_t i = 0; i < count; i++)
        add_check(rewriter, checks, &accesses[i]);
    return true;
}

// A thread that is out of step with its mbarriers skips these, with their checks.
static bool may_be_drained(const struct rewriter *rewriter, const struct ptx_instruction *instruction)
{
    return rewriter->keeps_going && uses_mbarrier(instruction);
}

static void gather(struct rewriter *rewriter, struct group *group)
{
    const struct ptx_function *function = rewriter->function;
    const size_t limit = MIN(function->instruction_count, group->first + GROUP_INSTRUCTIONS);
    rewriter->group_count++;
    for (size_t i = group->first; i < limit; i++) {
        const struct ptx_instruction *instruction = &function->instructions[i];
        const bool is_first = i == group->first, is_alone = may_be_drained(rewriter, instruction);
        if (!is_first && (rewriter->is_label[i] || is_alone || ends_group(instruction)))
            return;
        struct access accesses[MAX_ACCESSES];
        const size_t count = accesses_to_check(rewriter, instruction, accesses);
        if (!join(rewriter, group, accesses, count))
            return;
        if (count)
            group->end = i + 1;
        if (is_first && (!count || is_alone))
            return;
        group->moves_up[i - group->first] = !count && can_move_up(rewriter, instruction);
        if (!group->moves_up[i - group->first])
            keep_in_place(rewriter, instruction);
    }
}

// Where threads keep going, they skip the instruction if it has failed. A warp skips a matrix access as one.
static void rewrite_checked(struct rewriter *rewriter, const struct checks *checks,
                            const struct ptx_instruction *instruction)
{
    uint32_t own_bits = 0;
    for (size_t i = 0; rewriter->keeps_going && i < checks->access_count; i++)
        own_bits |= (uint32_t)(checks->accesses[i].instruction == instruction) << i;
    if (!own_bits) {
        rewrite_instruction(rewriter, instruction);
        return;
    }
    const uint32_t label = rewriter->label_count++;
    emit(rewriter->hot, "and.b32 %%lf_word, %%lf_failed, %u;", own_bits);
    emit(rewriter->hot, "setp.ne.u32 %%lf_test, %%lf_word, 0;");
    if (ptx_has(instruction, "sync"))
        emit(rewriter->hot, "vote.sync.any.pred %%lf_test, %%lf_test, -1;");
    emit(rewriter->hot, "@%%lf_test bra $lf_skipped%u;", label);
    rewrite_instruction(rewriter, instruction);
    emit(rewriter->hot, "$lf_skipped%u:", label);
}

static void write_group(struct rewriter *rewriter, const struct group *group)
{
    const struct ptx_instruction *instructions = rewriter->function->instructions;
    for (size_t i = group->first; i < group->end; i++)
        if (group->moves_up[i - group->first])
            rewrite_instruction(rewriter, &instructions[i]);
    if (group->checks.access_count)
        emit_checks(rewriter, &group->checks);
    for (size_t i = group->first; i < group->end; i++)
        if (!group->moves_up[i - group->first])
            rewrite_checked(rewriter, &group->checks, &instructions[i]);
}

size_t rewrite_group(struct rewriter *rewriter, size_t first)
{
    const struct ptx_instruction *instruction = &rewriter->function->instructions[first];
    struct group group = {.first = first, .end = first + 1};
    gather(rewriter, &group);
    if (!may_be_drained(rewriter, instruction)) {
        write_group(rewriter, &group);
        return group.end;
    }
    const uint32_t label = rewriter->label_count++;
    emit(rewriter->hot, "@%%lf_draining bra $lf_skipped%u;", label);
    write_group(rewriter, &group);
    emit(rewriter->hot, "$lf_skipped%u:", label);
    if (is_mbarrier_wait(instruction))
        end_hopeless_wait(rewriter, instruction);
    return group.end;
}
