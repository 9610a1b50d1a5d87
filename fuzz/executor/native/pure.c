// Native code for the commonest pure steps. Each gives the same bits as its loop in
// arithmetic/vector_forms.h.
#include "executor/arithmetic/vector.h"
#include "executor/native/compiler.h"

enum {
    VECTORS_A_COPY = 4,
    SOURCE_A = FIRST_VECTOR + COPY_COUNT * VECTORS_A_COPY,
    SOURCE_B,
    SCRATCH_MASK = 7
};

// A vector of results is `with_b`(`from_a`(A), `from_b`(B)), and then `with_c`(that, C). A source without a
// `from` is taken as it is.
struct recipe {
    enum { NO_RECIPE, VALUE, SINGLE, TEST, CHOICE, LOGIC } kind;
    uint32_t from_a, from_b, with_b, with_c;
    uint8_t relation; // of a test, as its instruction numbers them
};

// clang-format off
#define INTEGER_TESTS(name, opcode) \
    [LOOP_##name##_eq] = {TEST, .with_b = (opcode), .relation = 0}, \
    [LOOP_##name##_lt] = {TEST, .with_b = (opcode), .relation = 1}, \
    [LOOP_##name##_le] = {TEST, .with_b = (opcode), .relation = 2}, \
    [LOOP_##name##_ne] = {TEST, .with_b = (opcode), .relation = 4}, \
    [LOOP_##name##_ge] = {TEST, .with_b = (opcode), .relation = 5}, \
    [LOOP_##name##_gt] = {TEST, .with_b = (opcode), .relation = 6}
#define SINGLE_TEST(name, number) [LOOP_test_single_##name] = {TEST, .with_b = VCMPPS, .relation = (number)}
#define BOTH_WIDTHS(name, kind, opcode) \
    [LOOP_##name##32] = {kind, .with_b = (opcode)}, [LOOP_##name##64] = {kind, .with_b = (opcode) | WIDE_FORM}

static const struct recipe RECIPES[LOOP_COUNT] = {
    [LOOP_move_32]          = {.kind = VALUE},
    [LOOP_move_64]          = {.kind = VALUE},
    [LOOP_keep_32]          = {.kind = VALUE},
    [LOOP_widen_s32]        = {VALUE, .from_a = VPMOVSXDQ},
    [LOOP_widen_u32]        = {VALUE, .from_a = VPMOVZXDQ},
    [LOOP_single_of_s32]    = {VALUE, .from_a = VCVTDQ2PS},
    [LOOP_add_32]           = {VALUE, .with_b = VPADDD},
    [LOOP_add_64]           = {VALUE, .with_b = VPADDQ},
    [LOOP_subtract_32]      = {VALUE, .with_b = VPSUBD},
    [LOOP_subtract_64]      = {VALUE, .with_b = VPSUBQ},
    [LOOP_multiply_add_32]  = {VALUE, .with_b = VPMULL, .with_c = VPADDD},
    [LOOP_multiply_add_64]  = {VALUE, .with_b = VPMULL | WIDE_FORM, .with_c = VPADDQ},
    [LOOP_wide_s32]         = {VALUE, VPMOVZXDQ, VPMOVZXDQ, .with_b = VPMULDQ},
    [LOOP_wide_u32]         = {VALUE, VPMOVZXDQ, VPMOVZXDQ, .with_b = VPMULUDQ},
    [LOOP_wide_add_s32]     = {VALUE, VPMOVZXDQ, VPMOVZXDQ, .with_b = VPMULDQ, .with_c = VPADDQ},
    [LOOP_wide_add_u32]     = {VALUE, VPMOVZXDQ, VPMOVZXDQ, .with_b = VPMULUDQ, .with_c = VPADDQ},
    [LOOP_left_32]          = {VALUE, .with_b = VPSLLV},
    [LOOP_right_u32]        = {VALUE, .with_b = VPSRLV},
    [LOOP_right_s32]        = {VALUE, .with_b = VPSRAV},
    [LOOP_left_64]          = {VALUE, .from_b = VPMOVZXDQ, .with_b = VPSLLV | WIDE_FORM},
    [LOOP_right_u64]        = {VALUE, .from_b = VPMOVZXDQ, .with_b = VPSRLV | WIDE_FORM},
    [LOOP_right_s64]        = {VALUE, .from_b = VPMOVZXDQ, .with_b = VPSRAV | WIDE_FORM},
    BOTH_WIDTHS(multiply_, VALUE, VPMULL),
    BOTH_WIDTHS(minimum_s, VALUE, VPMINS),
    BOTH_WIDTHS(minimum_u, VALUE, VPMINU),
    BOTH_WIDTHS(maximum_s, VALUE, VPMAXS),
    BOTH_WIDTHS(maximum_u, VALUE, VPMAXU),
    BOTH_WIDTHS(and_,      VALUE, VPAND),
    BOTH_WIDTHS(or_,       VALUE, VPOR),
    BOTH_WIDTHS(xor_,      VALUE, VPXOR),
    BOTH_WIDTHS(select_,  CHOICE, VPBLENDM),
    [LOOP_add_single]       = {SINGLE, .with_b = VADDPS},
    [LOOP_subtract_single]  = {SINGLE, .with_b = VSUBPS},
    [LOOP_multiply_single]  = {SINGLE, .with_b = VMULPS},
    [LOOP_divide_single]    = {SINGLE, .with_b = VDIVPS},
    [LOOP_fused_single]     = {SINGLE, .from_b = VMOVD, .with_c = VFMADD213PS},
    INTEGER_TESTS(test_s32, VPCMP),
    INTEGER_TESTS(test_u32, VPCMPU),
    INTEGER_TESTS(test_s64, VPCMP | WIDE_FORM),
    INTEGER_TESTS(test_u64, VPCMPU | WIDE_FORM),
    SINGLE_TEST(eq, 0x00),  SINGLE_TEST(ne, 0x0c),  SINGLE_TEST(neu, 0x04),
    SINGLE_TEST(lt, 0x11),  SINGLE_TEST(le, 0x12),  SINGLE_TEST(gt, 0x1e),  SINGLE_TEST(ge, 0x1d),
    SINGLE_TEST(ltu, 0x19), SINGLE_TEST(leu, 0x1a), SINGLE_TEST(gtu, 0x16), SINGLE_TEST(geu, 0x15),
    SINGLE_TEST(equ, 0x08), SINGLE_TEST(nan, 0x03), SINGLE_TEST(num, 0x07),
    [LOOP_move_predicate]   = {.kind = LOGIC},
    [LOOP_and_predicate]    = {LOGIC, .with_b = X86_AND},
    [LOOP_or_predicate]     = {LOGIC, .with_b = X86_OR},
    [LOOP_xor_predicate]    = {LOGIC, .with_b = X86_XOR},
};
// clang-format on

struct emitter {
    struct code *code;
    struct copies *copies;
    const struct step *step;
    const uint8_t *shapes;
    const struct recipe *recipe;
    uint32_t lanes;    // of one vector
    uint32_t end_lane; // those from here on are left as they are
    bool spares;
    struct x86_operand spared; // the lanes that keep their value
};

// These three take the operand from that lane on.
static struct x86_operand in_file(const struct emitter *emitter, uint32_t index, uint32_t lane)
{
    const uint32_t number = emitter->step->operands[index];
    return in_lanes(number, lane * (emitter->shapes[number] == SHAPE_WIDE ? 8 : 4));
}

static struct x86_operand operand_from(const struct emitter *emitter, uint32_t index, uint32_t lane)
{
    const uint32_t number = emitter->step->operands[index],
                   lanes = emitter->shapes[number] == SHAPE_WIDE ? 8 : 16;
    for (uint32_t i = 0; i < COPY_COUNT && lane % lanes == 0; i++)
        if (number && emitter->copies->vectors[i] == number)
            return in_register(FIRST_VECTOR + i * VECTORS_A_COPY + lane / lanes);
    return in_file(emitter, index, lane);
}

// Returns a vector register with what `opcode` makes of it: `to`, unless a copy will do.
static uint32_t fetch(const struct emitter *emitter, uint32_t opcode, uint32_t to, uint32_t index,
                      uint32_t lane)
{
    const struct x86_operand from = operand_from(emitter, index, lane);
    if (!opcode && !from.is_memory)
        return from.number;
    x86_vector(emitter->code, opcode ? opcode : VMOVD, to, 0, from, 0);
    return to;
}

static void load_mask(const struct emitter *emitter, struct x86_operand lanes, uint32_t lane)
{
    lanes.displacement += (int32_t)lane / 8;
    x86_mask(emitter->code, emitter->lanes == 8 ? KMOVB : KMOVW, SCRATCH_MASK, 0, lanes);
}

static void compute_vector(const struct emitter *emitter, uint32_t result, uint32_t lane)
{
    enum { UNORDERED_RELATION = 3 };
    struct code *code = emitter->code;
    const struct recipe *recipe = emitter->recipe;
    if (recipe->kind == CHOICE) {
        load_mask(emitter, in_file(emitter, 3, 0), lane);
        const uint32_t otherwise = fetch(emitter, 0, result, 2, lane);
        x86_vector(code, recipe->with_b, result, otherwise, operand_from(emitter, 1, lane), SCRATCH_MASK);
        return;
    }
    const uint32_t a =
        fetch(emitter, recipe->from_a || recipe->with_b ? recipe->from_a : VMOVD, result, 1, lane);
    if (recipe->from_b)
        fetch(emitter, recipe->from_b, SOURCE_B, 2, lane);
    if (recipe->with_b)
        x86_vector(code, recipe->with_b, result, a,
                   recipe->from_b ? in_register(SOURCE_B) : operand_from(emitter, 2, lane), 0);
    if (recipe->with_c)
        x86_vector(code, recipe->with_c, result, recipe->with_b ? result : SOURCE_B,
                   operand_from(emitter, 3, lane), 0);
    if (recipe->kind == SINGLE) {
        x86_vector(code, VCMPPS, SCRATCH_MASK, result, in_register(result), 0);
        x86_byte(code, UNORDERED_RELATION);
        x86_vector(code, VPBROADCASTD, result, 0, IN_FRAME(not_a_number), SCRATCH_MASK);
    }
}

// A whole vector is stored, since a later load would have to wait for a store under a mask.
static void emit_values(const struct emitter *emitter)
{
    struct copies *copies = emitter->copies;
    const uint32_t own = copies->oldest, number = emitter->step->operands[0];
    copies->vectors[own] = 0;
    for (uint32_t lane = 0; lane < emitter->end_lane; lane += emitter->lanes) {
        const uint32_t result = FIRST_VECTOR + own * VECTORS_A_COPY + lane / emitter->lanes;
        compute_vector(emitter, result, lane);
        if (emitter->spares) {
            load_mask(emitter, emitter->spared, lane);
            x86_vector(emitter->code, VMOVD | (emitter->lanes == 8 ? WIDE_FORM : 0), result, 0,
                       operand_from(emitter, 0, lane), SCRATCH_MASK);
        }
        x86_vector(emitter->code, VMOVD_STORE, result, 0, in_file(emitter, 0, lane), 0);
    }
    for (uint32_t i = 0; i < COPY_COUNT; i++)
        if (copies->vectors[i] == number)
            copies->vectors[i] = 0;
    copies->vectors[own] = number;
    copies->oldest = (own + 1) % COPY_COUNT;
}

void emit_joined_masks(struct code *code, uint32_t vector_lanes, uint32_t end)
{
    for (uint32_t mask = 0; vector_lanes == 8 && mask < end / 8; mask += 2)
        x86_mask(code, KUNPCKBW, mask, mask + 1, in_register(mask));
    if (end == WARP_LANES)
        x86_mask(code, KUNPCKWD, 0, 2, in_register(0));
    x86_mask(code, KMOVD_OUT, RAX, 0, in_register(0));
}

// These two leave the predicate in RAX.
static void compute_test(const struct emitter *emitter)
{
    struct code *code = emitter->code;
    for (uint32_t lane = 0; lane < emitter->end_lane; lane += emitter->lanes) {
        const uint32_t a = fetch(emitter, 0, SOURCE_A, 1, lane);
        x86_vector(code, emitter->recipe->with_b, lane / 8, a, operand_from(emitter, 2, lane), 0);
        x86_byte(code, emitter->recipe->relation);
    }
    emit_joined_masks(code, emitter->lanes, emitter->end_lane);
}

static void compute_logic(const struct emitter *emitter)
{
    x86_scalar(emitter->code, X86_LOAD, RAX, in_file(emitter, 1, 0));
    if (emitter->recipe->with_b)
        x86_scalar(emitter->code, emitter->recipe->with_b, RAX, in_file(emitter, 2, 0));
}

static void emit_predicate(const struct emitter *emitter)
{
    struct code *code = emitter->code;
    (emitter->recipe->kind == TEST ? compute_test : compute_logic)(emitter);
    if (emitter->spares) {
        x86_scalar(code, X86_LOAD, RCX, in_file(emitter, 0, 0));
        x86_scalar(code, X86_XOR, RCX, in_register(RAX));
        x86_scalar(code, X86_AND, RCX, emitter->spared);
        x86_scalar(code, X86_XOR, RAX, in_register(RCX));
    }
    x86_scalar(code, X86_STORE, RAX, in_file(emitter, 0, 0));
    emitter->copies->predicate = emitter->step->operands[0];
}

bool emit_pure_step(struct compiler *compiler, const struct step *step)
{
    struct code *code = &compiler->code;
    static const enum loop moves[] = {
        [SHAPE_MASK] = LOOP_move_predicate, [SHAPE_NARROW] = LOOP_move_32, [SHAPE_WIDE] = LOOP_move_64};
    if (!step->compute || step->operation->rounded)
        return false;
    const uint8_t *shapes = compiler->program->shapes.items;
    const struct recipe *recipe =
        &RECIPES[step->copies ? moves[shapes[step->operands[0]]] : step->operation->loop];
    if (recipe->kind == NO_RECIPE)
        return false;
    const bool is_wide = shapes[step->operands[recipe->kind == TEST]] == SHAPE_WIDE;
    // An old integer that is left in a register of floats would be subnormal, and slow other code down.
    const bool skips_upper_half = compiler->coverage == LOWER_HALF && (is_wide || recipe->kind == TEST);
    struct emitter emitter = {code,
                              &compiler->copies,
                              step,
                              shapes,
                              recipe,
                              is_wide ? 8 : 16,
                              skips_upper_half ? WARP_LANES / 2 : WARP_LANES,
                              !overwrites_all(compiler, step),
                              IN_FRAME(spared)};
    if (step->guard != TRUE_REGISTER) {
        emitter.spared = IN_FRAME(left_out);
        emit_lanes(compiler, RAX, step->guard, step->guard_flip);
        x86_immediate(code, AS_XOR, in_register(RAX), ALL_LANES);
        x86_scalar(code, X86_STORE, RAX, emitter.spared);
    }
    (recipe->kind == TEST || recipe->kind == LOGIC ? emit_predicate : emit_values)(&emitter);
    return true;
}
