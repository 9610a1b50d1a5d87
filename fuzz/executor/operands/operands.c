// Gives each operand a register of the shape that its step expects.
#include "executor/operands/decoder.h"

#include "base/text.h"
#include "executor/warp.h"

#include <stdarg.h>
#include <stdio.h>

const struct ptx_operand SINK_OPERAND = {.kind = PTX_OPERAND_SINK};

void refuse_instruction(struct decoder *decoder, const char *format, ...)
{
    if (decoder->refusal[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(decoder->refusal, sizeof decoder->refusal, format, arguments);
    va_end(arguments);
}

void refuse_form(struct decoder *decoder)
{
    refuse_instruction(decoder, "the instruction %s", decoder->instruction->spelling);
}

uint32_t which_modifier(const struct decoder *decoder, const char *const *names, uint32_t count)
{
    uint32_t position = 0;
    while (position < count && !has_modifier(decoder, names[position]))
        position++;
    return position;
}

const struct ptx_operand *operand_at(struct decoder *decoder, size_t index)
{
    if (index < decoder->instruction->operand_count)
        return &decoder->instruction->operands[index];
    refuse_instruction(decoder, "%s with so few operands", decoder->instruction->spelling);
    return &SINK_OPERAND;
}

static bool has_elements(const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_VECTOR || operand->kind == PTX_OPERAND_PAIR;
}

size_t element_count(const struct ptx_operand *operand)
{
    return has_elements(operand) ? operand->item_count : 1;
}

const struct ptx_operand *element_at(const struct ptx_operand *operand, size_t index)
{
    if (index >= element_count(operand))
        return &SINK_OPERAND;
    return has_elements(operand) ? &operand->items[index] : operand;
}

enum shape shape_of(enum ptx_type type)
{
    if (type == PTX_PRED)
        return SHAPE_MASK;
    return ptx_type_bytes(type) > sizeof(uint32_t) ? SHAPE_WIDE : SHAPE_NARROW;
}

uint32_t new_register(struct decoder *decoder, enum shape shape)
{
    ARRAY_PUSH(decoder->program->shapes, (uint8_t)shape);
    return (uint32_t)decoder->program->shapes.count - 1;
}

uint32_t named_register(struct decoder *decoder, const struct ptx_operand *operand, enum shape shape)
{
    if (operand->kind == PTX_OPERAND_REGISTER && operand->variable->bytes <= sizeof(uint64_t) &&
        operand->variable->owner == decoder->routine->function)
        return decoder->first_register + operand->variable->index;
    if (operand->kind != PTX_OPERAND_SINK)
        refuse_instruction(decoder, "%s with these operands", decoder->instruction->spelling);
    if (!decoder->sinks[shape])
        decoder->sinks[shape] = new_register(decoder, shape);
    return decoder->sinks[shape];
}

static struct step with_operands(struct decoder *decoder, struct step step, const uint32_t *operands,
                                 uint16_t destination_count, uint16_t operand_count)
{
    step.operands = arena_copy(&decoder->program->arena, operands, operand_count, sizeof *operands);
    step.destination_count = destination_count;
    step.operand_count = operand_count;
    step.instruction = decoder->instruction;
    step.blamed = decoder->blamed;
    return step;
}

uint32_t invariant_register(struct decoder *decoder, struct step step, enum shape shape)
{
    const uint32_t number = new_register(decoder, shape);
    ARRAY_PUSH(decoder->program->prologue, with_operands(decoder, step, &number, 1, 1));
    return number;
}

uint32_t computed_register(struct decoder *decoder, struct step step, enum shape shape)
{
    const uint32_t number = new_register(decoder, shape);
    ARRAY_PUSH(decoder->program->steps, with_operands(decoder, step, &number, 1, 1));
    return number;
}

static const struct step *run_constant(struct warp *warp, const struct step *step, uint32_t lanes)
{
    (void)lanes;
    fill_register(warp, step->operands[0], (uint64_t)step->value);
    return step + 1;
}

uint32_t constant_register(struct decoder *decoder, uint64_t bits, enum shape shape)
{
    bits = shape == SHAPE_NARROW ? (uint32_t)bits : bits;
    union entry *known = table_entry(&decoder->constants, bits, shape);
    if (!known->number)
        known->number =
            invariant_register(decoder, (struct step){.run = run_constant, .value = (int64_t)bits}, shape);
    return (uint32_t)known->number;
}

// A number is written in its own form, and used in that of the instruction.
static uint64_t immediate_bits(const struct ptx_operand *operand, enum ptx_type type)
{
    union {
        uint64_t bits;
        float as_float;
        double as_double;
    } number = {(uint64_t)operand->value};
    const bool is_exact = operand->kind == (type == PTX_F32 ? PTX_OPERAND_FLOAT : PTX_OPERAND_DOUBLE);
    if (is_exact || (type != PTX_F32 && type != PTX_F64))
        return number.bits;
    const double value = operand->kind == PTX_OPERAND_FLOAT    ? number.as_float
                         : operand->kind == PTX_OPERAND_DOUBLE ? number.as_double
                                                               : (double)operand->value;
    if (type == PTX_F32)
        number.as_float = (float)value;
    else
        number.as_double = value;
    return number.bits;
}

static uint32_t held_register(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    switch (operand->kind) {
    case PTX_OPERAND_INTEGER:
    case PTX_OPERAND_FLOAT:
    case PTX_OPERAND_DOUBLE:
        return constant_register(decoder, immediate_bits(operand, type), shape_of(type));
    case PTX_OPERAND_SPECIAL:
        return special_register(decoder, operand->name);
    case PTX_OPERAND_VARIABLE:
        return variable_address_register(decoder, operand->variable, operand->value);
    case PTX_OPERAND_FUNCTION:
        return constant_register(decoder, link_function_address(decoder->link, operand->function),
                                 SHAPE_WIDE);
    default:
        return named_register(decoder, operand, shape_of(type));
    }
}

static struct step move_step(struct decoder *decoder, uint32_t to, uint32_t from, struct move move)
{
    move.to = decoder->program->shapes.items[to];
    move.from = decoder->program->shapes.items[from];
    return with_operands(decoder, decode_move(decoder, move), (uint32_t[]){to, from}, 1, 2);
}

uint32_t source_register(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    const uint32_t held = held_register(decoder, operand, type);
    if (decoder->program->shapes.items[held] == shape_of(type) && !operand->negated)
        return held;
    const uint32_t converted = new_register(decoder, shape_of(type));
    const struct step step =
        move_step(decoder, converted, held, (struct move){.bits = 64, .negates = operand->negated});
    ARRAY_PUSH(decoder->program->steps, step);
    return converted;
}

uint32_t displaced_register(struct decoder *decoder, uint32_t base, int64_t displacement)
{
    const uint32_t sum = new_register(decoder, SHAPE_WIDE);
    const struct step step = with_operands(
        decoder, decode_displacement(decoder, decoder->program->shapes.items[base], displacement),
        (uint32_t[]){sum, base}, 1, 2);
    ARRAY_PUSH(decoder->program->steps, step);
    return sum;
}

void add_source_register(struct decoder *decoder, uint32_t number)
{
    if (decoder->operand_count == STEP_MAX_OPERANDS)
        refuse_instruction(decoder, "%s with so many operands", decoder->instruction->spelling);
    else
        decoder->operands[decoder->operand_count++] = number;
}

void add_destination_register(struct decoder *decoder, uint32_t number)
{
    add_source_register(decoder, number);
    decoder->destination_count = decoder->operand_count;
}

void add_source(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    add_source_register(decoder, source_register(decoder, operand, type));
}

void add_destination(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    uint32_t number = named_register(decoder, operand, shape_of(type));
    if (operand->kind == PTX_OPERAND_REGISTER && (operand->variable->bytes > ptx_type_bytes(type) ||
                                                  shape_of(operand->variable->type) != shape_of(type))) {
        const uint32_t wider = number;
        const struct move move = {.bits = 8 * ptx_type_bytes(type),
                                  .is_signed = ptx_type_class(type) == PTX_SIGNED};
        number = new_register(decoder, shape_of(type));
        ARRAY_PUSH(decoder->extensions, move_step(decoder, wider, number, move));
    }
    add_destination_register(decoder, number);
}

int64_t add_address(struct decoder *decoder, const struct ptx_operand *operand)
{
    if (operand->kind != PTX_OPERAND_ADDRESS || operand->item_count != 1) {
        refuse_instruction(decoder, "%s with this address", decoder->instruction->spelling);
        return 0;
    }
    const struct ptx_operand *base = &operand->items[0];
    add_source_register(decoder, held_register(decoder, base, PTX_U64));
    const bool needs_window = base->kind == PTX_OPERAND_VARIABLE && base->variable->space == PTX_SHARED &&
                              decoder->instruction->space == PTX_GENERIC;
    return (int64_t)((uint64_t)operand->value + (needs_window ? SHARED_REGION.base : 0));
}

static void push_step(struct decoder *decoder, struct step step, const struct ptx_variable *guard)
{
    if (guard) {
        step.guard = decoder->first_register + guard->index;
        step.guard_flip = decoder->instruction->guard_negated ? ALL_LANES : 0;
    }
    ARRAY_PUSH(decoder->program->steps, step);
}

static void emit_under(struct decoder *decoder, struct step step, const struct ptx_variable *guard)
{
    push_step(
        decoder,
        with_operands(decoder, step, decoder->operands, decoder->destination_count, decoder->operand_count),
        guard);
    for (size_t i = 0; i < decoder->extensions.count; i++)
        push_step(decoder, decoder->extensions.items[i], guard);
    decoder->destination_count = decoder->operand_count = 0;
    decoder->extensions.count = 0;
}

void emit_step(struct decoder *decoder, struct step step)
{
    emit_under(decoder, step, decoder->instruction->guard);
}

void emit_unguarded(struct decoder *decoder, struct step step)
{
    emit_under(decoder, step, NULL);
}

void emit_move(struct decoder *decoder, uint32_t to, uint32_t from, uint32_t bits)
{
    push_step(decoder, move_step(decoder, to, from, (struct move){.bits = bits}),
              decoder->instruction->guard);
}
