// Pure steps, and among them the moves between registers of any shapes.
#include "executor/operands/decoder.h"
#include "executor/warp.h"

// A pure step for some of the lanes: the others get their old values back.
VECTOR_FUNCTION(const struct step *, run_masked,
                (struct warp * warp, const struct step *step, uint32_t lanes), (warp, step, lanes))
{
    union lanes before[OPERATION_MAX_OPERANDS];
    for (uint32_t i = 0; i < step->destination_count; i++)
        copy_lanes(&before[i], operand(warp, step, i), operand_shape(warp, step, i));
    step->compute(step->operation, warp->registers, step->operands);
    for (uint32_t i = 0; i < step->destination_count; i++)
        merge_lanes(operand(warp, step, i), &before[i], operand_shape(warp, step, i), ~lanes);
    return step + 1;
}

struct step pure_step(struct decoder *decoder, const struct operation *operation)
{
    return (struct step){.compute = operation->run,
                         .operation = arena_copy(&decoder->program->arena, operation, 1, sizeof *operation),
                         .run = run_masked};
}

// Here `modifiers` is added to the result.
VECTOR_FUNCTION(void, move_number,
                (const struct operation *move, union lanes *registers, const uint32_t *operands),
                (move, registers, operands))
{
    union lanes *to = &registers[operands[0]], values;
    widen_lanes(&values, &registers[operands[1]], move->types[1] == PTX_B64 ? SHAPE_WIDE : SHAPE_NARROW);
    FOR_ALL_LANES (lane)
        values.wide[lane] = extend(values.wide[lane], move->bits, move->is_signed) + move->modifiers;
    if (move->types[0] == PTX_B64)
        copy_lanes(to, &values, SHAPE_WIDE);
    else
        FOR_ALL_LANES (lane)
            to->narrow[lane] = (uint32_t)values.wide[lane];
}

VECTOR_FUNCTION(void, move_wide,
                (const struct operation *move, union lanes *registers, const uint32_t *operands),
                (move, registers, operands))
{
    (void)move;
    const union lanes values = registers[operands[1]];
    copy_lanes(&registers[operands[0]], &values, SHAPE_WIDE);
}

static void move_mask(const struct operation *move, union lanes *registers, const uint32_t *operands)
{
    registers[operands[0]].mask = registers[operands[1]].mask ^ (uint32_t)move->modifiers;
}

struct operation move_operation(struct move move)
{
    static const enum ptx_type types[] = {
        [SHAPE_MASK] = PTX_PRED, [SHAPE_NARROW] = PTX_B32, [SHAPE_WIDE] = PTX_B64};
    const bool is_whole = move.to == SHAPE_WIDE && move.from == SHAPE_WIDE && move.bits == 64;
    return (struct operation){.run = move.to == SHAPE_MASK ? move_mask
                                     : is_whole            ? move_wide
                                                           : move_number,
                              .types = {types[move.to], types[move.from]},
                              .bits = (uint8_t)move.bits,
                              .is_signed = move.is_signed,
                              .modifiers = move.negates ? ALL_LANES : 0};
}

struct step decode_move(struct decoder *decoder, struct move move)
{
    if ((move.to == SHAPE_MASK) != (move.from == SHAPE_MASK) || !move.bits || move.bits > 64)
        refuse_instruction(decoder, "%s with operands of these types", decoder->instruction->spelling);
    const struct operation operation = move_operation(move);
    struct step step = pure_step(decoder, &operation);
    step.copies = move.to == move.from && move.bits == 64 && !move.negates;
    return step;
}

struct step decode_displacement(struct decoder *decoder, enum shape from, int64_t displacement)
{
    struct operation operation = move_operation((struct move){.to = SHAPE_WIDE, .from = from, .bits = 64});
    operation.run = move_number;
    operation.modifiers = (uint64_t)displacement;
    return pure_step(decoder, &operation);
}
