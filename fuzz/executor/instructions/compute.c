// Pure instructions: the arithmetic, and the moves and address conversions around it.
#include "executor/instructions/instructions.h"

const struct step *run_comparison(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const struct feedback *feedback = &warp->executor->settings.feedback;
    if (step->number >= feedback->compare_count)
        return step + 1;
    const union lanes *left = operand(warp, step, 0), *right = operand(warp, step, 1);
    const uint32_t lane = first_lane(lanes);
    struct operands *latest = &feedback->compares[step->number];
    if (step->element_bytes == sizeof(int32_t))
        *latest = (struct operands){(int32_t)left->narrow[lane], (int32_t)right->narrow[lane]};
    else if (step->element_bytes == sizeof(int64_t))
        *latest = (struct operands){(int64_t)left->wide[lane], (int64_t)right->wide[lane]};
    else
        *latest = (struct operands){(int16_t)left->narrow[lane], (int16_t)right->narrow[lane]};
    return step + 1;
}

static void emit_comparison(struct decoder *decoder)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    const enum ptx_type type = instruction->types[instruction->types[1] != PTX_NO_TYPE];
    add_source(decoder, operand_at(decoder, 1), type);
    add_source(decoder, operand_at(decoder, 2), type);
    emit_step(decoder, (struct step){.run = run_comparison,
                                     .element_bytes = (uint8_t)ptx_type_bytes(type),
                                     .number = decoder->numbering.first_compare + instruction->compare});
}

struct operand_cursor {
    size_t operand, element;
};

static const struct ptx_operand *next_element(struct decoder *decoder, struct operand_cursor *cursor)
{
    const struct ptx_operand *operand = operand_at(decoder, cursor->operand);
    const struct ptx_operand *element = element_at(operand, cursor->element++);
    if (cursor->element >= element_count(operand))
        *cursor = (struct operand_cursor){.operand = cursor->operand + 1};
    return element;
}

void decode_operation(struct decoder *decoder)
{
    struct operation operation;
    if (!operation_decode(decoder->instruction, &operation)) {
        refuse_form(decoder);
        return;
    }
    if (decoder->instruction->compare)
        emit_comparison(decoder);

    struct operand_cursor cursor = {0};
    const uint32_t destinations = operation.destination_count, count = destinations + operation.source_count;
    for (uint32_t i = 0; i < count; i++) {
        if (operation.writes_carry && i == destinations - 1)
            add_destination_register(decoder, decoder->carry);
        else if (operation.reads_carry && i == count - 1)
            add_source_register(decoder, decoder->carry);
        else
            (i < destinations ? add_destination : add_source)(decoder, next_element(decoder, &cursor),
                                                              operation.types[i]);
    }
    emit_step(decoder, pure_step(decoder, &operation));
}

// The arithmetic moves registers. Anything else is moved here, where the optimizer can see that it is a copy.
void decode_mov(struct decoder *decoder)
{
    const struct ptx_operand *to = operand_at(decoder, 0), *from = operand_at(decoder, 1);
    if (to->kind != PTX_OPERAND_REGISTER || from->kind == PTX_OPERAND_REGISTER ||
        from->kind == PTX_OPERAND_VECTOR) {
        decode_operation(decoder);
        return;
    }
    const enum ptx_type type = decoder->instruction->types[0];
    emit_move(decoder, named_register(decoder, to, shape_of(type)), source_register(decoder, from, type), 64);
}

void decode_cvta(struct decoder *decoder)
{
    const enum ptx_type type = decoder->instruction->types[0];
    const bool is_shared = decoder->instruction->space == PTX_SHARED;
    const uint32_t from = source_register(decoder, operand_at(decoder, 1), type);
    if (!is_shared || has_modifier(decoder, "to")) {
        emit_move(decoder, named_register(decoder, operand_at(decoder, 0), shape_of(type)), from,
                  is_shared ? 32 : 64);
        return;
    }
    struct operation operation =
        move_operation((struct move){.to = shape_of(type), .from = shape_of(type), .bits = 32});
    operation.modifiers = SHARED_REGION.base;
    add_destination(decoder, operand_at(decoder, 0), type);
    add_source_register(decoder, from);
    emit_step(decoder, pure_step(decoder, &operation));
}

static bool is_in_space(const struct executor *executor, uint64_t address, enum ptx_space space)
{
    const bool is_shared = address >> 32 == SHARED_REGION.base >> 32;
    const struct object *object = global_object(executor, address);
    const bool is_local = region_holds(LOCAL_REGION, address) || (object && object->space == PTX_LOCAL);
    const bool is_constant = object && object->space == PTX_CONST;
    switch (space) {
    case PTX_SHARED:
        return is_shared;
    case PTX_LOCAL:
        return is_local;
    case PTX_CONST:
        return is_constant;
    case PTX_PARAM:
        return region_holds(PARAMETER_REGION, address);
    default:
        return !is_shared && !is_local && !is_constant;
    }
}

// `number` says whether the shared memory of the whole cluster counts.
static const struct step *run_isspacep(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes) {
        const uint64_t address = operand_value(warp, step, 1, lane),
                       rank = rank_of_address(warp->launch, address);
        const bool is_out_of_reach = !step->number && rank != UINT64_MAX && rank != warp->block->rank;
        set_operand_value(warp, step, 0, lane,
                          !is_out_of_reach && is_in_space(warp->executor, address, step->space));
    }
    return step + 1;
}

void decode_isspacep(struct decoder *decoder)
{
    add_destination(decoder, operand_at(decoder, 0), PTX_PRED);
    add_source(decoder, operand_at(decoder, 1), PTX_U64);
    emit_step(decoder, (struct step){.run = run_isspacep,
                                     .space = decoder->instruction->space,
                                     .number = has_modifier(decoder, "shared::cluster")});
}

// Caches, profilers and the sharing out of registers change no result.
void decode_hint(struct decoder *decoder)
{
    (void)decoder;
}
