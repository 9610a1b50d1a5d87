#include "executor/matrix/common.h"

#include "base/text.h"
#include "executor/arithmetic/form.h"
#include "executor/report.h"
#include "executor/warp.h"

static bool is_among(const char *word, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == strlen(word) && text_starts_with(words, word))
            return true;
    }
    return false;
}

bool has_only_modifiers(const struct decoder *decoder, const char *known)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    size_t understood = dimensions_of(instruction).m != 0;
    for (size_t i = 0; i < PTX_MAX_TYPES; i++)
        understood += instruction->types[i] != PTX_NO_TYPE;
    for (size_t i = 0; i < instruction->modifier_count; i++)
        understood += is_among(instruction->modifiers[i], known);
    return understood == instruction->modifier_count;
}

int64_t immediate_at(struct decoder *decoder, size_t index)
{
    const struct ptx_operand *operand = operand_at(decoder, index);
    return require_form(decoder, operand->kind == PTX_OPERAND_INTEGER) ? operand->value : 0;
}

bool has_matching_types(const struct product *product)
{
    static const struct {
        uint64_t factors, sums;
    } families[] = {
        {F16, F16 | F32}, {BF16, F32},    {TF32, F32},    {E4M3 | E5M2 | E3M2 | E2M3 | E2M1, F16 | F32},
        {F64, F64},       {S8 | U8, S32}, {S4 | U4, S32}, {B1, S32},
    };
    const uint64_t factors = BIT(product->a.type) | BIT(product->b.type),
                   sums = BIT(product->c) | BIT(product->d);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (!(factors & ~families[i].factors) && !(sums & ~families[i].sums))
            return product->a.bits == product->b.bits && product->a.bits != 6;
    return false;
}

void spread_elements(uint8_t *bytes, uint32_t bits)
{
    unsigned __int128 packed;
    memcpy(&packed, bytes, sizeof packed);
    for (uint32_t i = 0; i < sizeof packed; i++)
        bytes[i] = (uint8_t)low_bits((uint64_t)(packed >> i * bits), bits);
}

uint8_t scale_count_of(const struct decoder *decoder, uint32_t bits)
{
    if (!has_modifier(decoder, "block_scale"))
        return 0;
    return has_modifier(decoder, "scale_vec::4X") || has_modifier(decoder, "block16") ? 4 : bits == 4 ? 2 : 1;
}

void add_destinations(struct decoder *decoder, size_t index, uint32_t count, enum ptx_type type)
{
    const struct ptx_operand *vector = operand_at(decoder, index);
    require_form(decoder, element_count(vector) == count);
    for (uint32_t i = 0; i < count; i++)
        add_destination(decoder, element_at(vector, i), type);
}

uint32_t add_sources(struct decoder *decoder, size_t index, uint32_t count, enum ptx_type type)
{
    const struct ptx_operand *vector = operand_at(decoder, index);
    const uint32_t first = decoder->operand_count;
    require_form(decoder, element_count(vector) == count);
    for (uint32_t i = 0; i < count; i++)
        add_source(decoder, element_at(vector, i), type);
    return first;
}

void emit_matrix_step(struct decoder *decoder, struct step step, const void *form, size_t bytes)
{
    step.form = arena_copy(&decoder->program->arena, form, 1, bytes);
    emit_step(decoder, step);
}

bool require_whole_warp(struct warp *warp, const struct step *step, uint32_t lanes)
{
    if (lanes == ALL_LANES)
        return true;
    const uint32_t missing = first_lane(~lanes);
    struct fault *fault = raise_fault(warp, step, first_lane(lanes), FAULT_DIVERGENCE);
    TEXT_SET(fault->detail, "%.*s needs all 32 lanes of its warp, and lane %u %s",
             (int)strcspn(step->instruction->spelling, "."), step->instruction->spelling, missing,
             has_lane(warp->live, missing) ? "takes another path" : "has exited or does not exist");
    return false;
}

bool require_uniform(struct warp *warp, const struct step *step, uint32_t index, const char *what)
{
    const enum shape shape = operand_shape(warp, step, index);
    const union lanes *values = operand(warp, step, index);
    const size_t bytes = shape == SHAPE_WIDE ? sizeof *values->wide : sizeof *values->narrow;
    // Only a row of equal values equals itself shifted by a lane.
    if (memcmp(values, (const uint8_t *)values + bytes, (WARP_LANES - 1) * bytes) == 0)
        return true;
    FOR_ALL_LANES (lane)
        if (lane_value(values, shape, lane) != lane_value(values, shape, 0)) {
            struct fault *fault = raise_fault(warp, step, lane, FAULT_DIVERGENCE);
            TEXT_SET(fault->detail,
                     "all lanes must give %.*s the same %s, and those of lanes 0 and %u differ",
                     (int)strcspn(step->instruction->spelling, "."), step->instruction->spelling, what, lane);
            return false;
        }
    return true;
}
