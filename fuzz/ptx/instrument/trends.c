// Finds the integers that a loop changes by a fixed step. The steps themselves are left to the device, which
// runs the arithmetic of two turns ahead of time, in registers of its own.
#include "ptx/instrument/trends.h"

#include "base/text.h"
#include "ptx/instrument/rewriter.h"

enum { MOST_OPERANDS = 4 };

static bool names(const struct ptx_operand *operand, const struct ptx_variable *variable)
{
    for (size_t i = 0; i < operand->item_count; i++)
        if (names(&operand->items[i], variable))
            return true;
    return operand->variable == variable;
}

const struct ptx_instruction *latest_writer(const struct loop *loop, const struct ptx_instruction *reader,
                                            const struct ptx_operand *operand)
{
    for (size_t back = 1; operand->kind == PTX_OPERAND_REGISTER && back <= loop->count; back++) {
        const struct ptx_instruction *earlier =
            &loop->body[(reader - loop->body + loop->count - back) % loop->count];
        if (ptx_writes_first_operand(earlier) && names(earlier->operands, operand->variable))
            return earlier;
    }
    return NULL;
}

// The parser does not count them.
static size_t operands_of(enum ptx_opcode opcode)
{
    switch (opcode) {
    case PTX_OP_CVT:
    case PTX_OP_CVTA:
    case PTX_OP_LD:
    case PTX_OP_MOV:
    case PTX_OP_NEG:
    case PTX_OP_NOT:
        return 2;
    case PTX_OP_MAD:
    case PTX_OP_SELP:
        return MOST_OPERANDS;
    default:
        return 3;
    }
}

// Arithmetic whose registers are just as wide as its types say.
static bool is_plain(const struct ptx_instruction *instruction)
{
    if (!is_address_arithmetic(instruction) ||
        instruction->operand_count != operands_of(instruction->opcode) ||
        instruction->operands[0].kind != PTX_OPERAND_REGISTER || ptx_has(instruction, "sat") ||
        ptx_has(instruction, "hi") || instruction->operands[0].variable->bytes < sizeof(uint32_t) ||
        text_ends_with(instruction->spelling, "x2"))
        return false;
    for (size_t i = 0; instruction->opcode == PTX_OP_CVT && i < 2; i++)
        if (instruction->operands[i].kind != PTX_OPERAND_REGISTER ||
            ptx_type_class(instruction->types[i]) == PTX_FLOATING ||
            instruction->operands[i].variable->bytes != ptx_type_bytes(instruction->types[i]))
            return false;
    return instruction->operands[1].kind != PTX_OPERAND_REGISTER ||
           instruction->operands[1].variable->bytes >= sizeof(uint32_t);
}

bool widens(const struct ptx_instruction *instruction)
{
    return ptx_has(instruction, "wide") ||
           (instruction->opcode == PTX_OP_CVT &&
            ptx_type_bytes(instruction->types[0]) > ptx_type_bytes(instruction->types[1]));
}

// Neither a vector, nor a special register such as the clock.
static bool is_simple(const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_REGISTER || operand->kind == PTX_OPERAND_INTEGER ||
           ptx_named_variable(operand);
}

static bool is_fixed(const struct loop *loop, const struct ptx_instruction *reader, size_t nth)
{
    const struct ptx_instruction *writer = latest_writer(loop, reader, &reader->operands[nth]);
    return writer ? writer < reader && loop->trends[writer - loop->body] == TREND_FIXED
                  : is_simple(&reader->operands[nth]);
}

// The operand to which the instruction adds something fixed; NULL if it does anything else.
static const struct ptx_operand *stepped_operand(const struct loop *loop, const struct ptx_instruction *step)
{
    if (!is_plain(step))
        return NULL;
    switch (step->opcode) {
    case PTX_OP_MOV:
        return &step->operands[1];
    case PTX_OP_ADD:
        return is_fixed(loop, step, 2)   ? &step->operands[1]
               : is_fixed(loop, step, 1) ? &step->operands[2]
                                         : NULL;
    case PTX_OP_SUB:
        return is_fixed(loop, step, 2) ? &step->operands[1] : NULL;
    case PTX_OP_MAD:
        return is_fixed(loop, step, 1) && is_fixed(loop, step, 2) ? &step->operands[3] : NULL;
    default:
        return NULL;
    }
}

// The register ends each turn as it began it, plus something fixed.
static bool is_stepped(const struct loop *loop, const struct ptx_variable *variable,
                       const struct ptx_instruction *last_writer)
{
    for (const struct ptx_instruction *step = last_writer, *earlier;; step = earlier) {
        const struct ptx_operand *operand = stepped_operand(loop, step);
        if (!operand || !(earlier = latest_writer(loop, step, operand)))
            return false;
        if (earlier >= step)
            return operand->variable == variable;
    }
}

enum trend trend_of(const struct loop *loop, const struct ptx_instruction *reader,
                    const struct ptx_operand *operand)
{
    const struct ptx_instruction *writer = latest_writer(loop, reader, operand);
    if (!writer)
        return is_simple(operand) ? TREND_FIXED : TREND_UNKNOWN;
    if (writer < reader)
        return loop->trends[writer - loop->body];
    return is_stepped(loop, operand->variable, writer) ? TREND_LINEAR : TREND_UNKNOWN;
}

static bool keeps_linear(const struct loop *loop, const struct ptx_instruction *instruction)
{
    switch (instruction->opcode) {
    case PTX_OP_ADD:
    case PTX_OP_CVT:
    case PTX_OP_MOV:
    case PTX_OP_NEG:
    case PTX_OP_NOT:
    case PTX_OP_SUB:
        return true;
    case PTX_OP_CVTA:
        return instruction->space == PTX_GLOBAL;
    case PTX_OP_MAD:
    case PTX_OP_MUL:
        return is_fixed(loop, instruction, 1) || is_fixed(loop, instruction, 2);
    case PTX_OP_SHL:
        return is_fixed(loop, instruction, 2);
    default:
        return false;
    }
}

static enum trend trend_of_result(const struct loop *loop, const struct ptx_instruction *instruction)
{
    enum trend trend = is_plain(instruction) ? TREND_FIXED : TREND_UNKNOWN;
    for (size_t i = 1; trend != TREND_UNKNOWN && i < instruction->operand_count; i++) {
        const enum trend of_operand = trend_of(loop, instruction, &instruction->operands[i]);
        trend = MAX(trend, of_operand);
    }
    return trend == TREND_LINEAR && !keeps_linear(loop, instruction) ? TREND_UNKNOWN : trend;
}

// The first pass finds all that is fixed, which a step may be made of later in the turn than its first use.
void find_trends(struct loop *loop)
{
    for (size_t i = 0; i < loop->count; i++)
        loop->trends[i] = TREND_UNKNOWN;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < loop->count; i++)
            loop->trends[i] = trend_of_result(loop, &loop->body[i]);
}

void foresee(struct loop *loop, const struct ptx_instruction *reader, const struct ptx_operand *operand)
{
    const struct ptx_instruction *writer = latest_writer(loop, reader, operand);
    if (!writer || loop->is_foreseen[writer - loop->body])
        return;
    loop->is_foreseen[writer - loop->body] = true;
    for (size_t i = 1; i < writer->operand_count; i++)
        foresee(loop, writer, &writer->operands[i]);
}

static struct ptx_operand foreseen_result(const struct ptx_instruction *writer, int turn,
                                          struct ptx_printed_name *room)
{
    TEXT_SET(room->text, "%%lf_turn%d_%td", turn, writer - writer->function->instructions);
    return (struct ptx_operand){.kind = PTX_OPERAND_SPECIAL, .name = room->text};
}

struct ptx_operand foreseen(const struct loop *loop, const struct ptx_instruction *reader,
                            const struct ptx_operand *operand, int turn, struct ptx_printed_name *room)
{
    const struct ptx_instruction *writer = latest_writer(loop, reader, operand);
    const int written_in = writer && writer >= reader ? turn - 1 : turn;
    return writer && written_in >= 0 ? foreseen_result(writer, written_in, room) : *operand;
}

static void emit_ahead(FILE *out, const struct loop *loop, const struct ptx_instruction *instruction,
                       int turn)
{
    struct ptx_printed_name names[MOST_OPERANDS];
    struct ptx_operand operands[MOST_OPERANDS] = {foreseen_result(instruction, turn, names)};
    for (size_t i = 1; i < instruction->operand_count; i++)
        operands[i] = foreseen(loop, instruction, &instruction->operands[i], turn, &names[i]);
    struct ptx_instruction copy = *instruction;
    copy.operands = operands;
    emit(out, ".reg .b%" PRIu64 " %s;", 8 * instruction->operands->variable->bytes, operands->name);
    ptx_print_instruction(out, &copy);
}

void emit_foresight(FILE *out, const struct loop *loop)
{
    for (int turn = 0; turn < 2; turn++)
        for (size_t i = 0; i < loop->count; i++)
            if (loop->is_foreseen[i])
                emit_ahead(out, loop, &loop->body[i], turn);
}
