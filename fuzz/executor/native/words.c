// Native code for the commonest accesses: of one word, to shared memory through a narrow address or to a
// large slot through a wide one.
//
// In a load, each half of the warp gets a window that begins at its first lane's word, or else is the
// object's last. A lane that finds its word in the window is therefore within bounds. In a store the lanes
// must form a row.
#include "executor/instructions/avx512.h"
#include "executor/native/compiler.h"

#ifdef __x86_64__

// The lanes, the object and the two starts are where check_windows takes them.
#define THE_LANES RDX
#define THE_OBJECT RCX
#define THE_START(half) (R8 + (half))
#define THE_BIAS R10 // an address plus this is an offset
#define THE_LAST_START R11
#define THE_CONSTANTS RDI

enum { INDICES = FIRST_VECTOR, FROM = INDICES + 2, DISTANCES, LOADED = DISTANCES + 2 };
// Mask registers.
enum { STRAYS = 1, OWN_LANES = STRAYS + 2, SCRATCH_MASK = OWN_LANES + 2 };

// The bits that a distance in bytes must not have.
enum { BEYOND_WINDOW = ~(VECTOR_BYTES - WORD) };

#define EIGHT(value) value, value, value, value, value, value, value, value

#define ROW(first) first, first + 4, first + 8, first + 12, first + 16, first + 20, first + 24, first + 28

static const struct constants {
    words beyond_window;
    wide_words beyond_window_wide;
    words even;
    words row[2];
    wide_words row_wide[4];
} CONSTANTS = {{EIGHT(BEYOND_WINDOW), EIGHT(BEYOND_WINDOW)},
               {EIGHT(BEYOND_WINDOW)},
               {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30},
               {{ROW(0), ROW(32)}, {ROW(64), ROW(96)}},
               {{ROW(0)}, {ROW(32)}, {ROW(64)}, {ROW(96)}}};

#define IN_OBJECT(member) in_memory(THE_OBJECT, offsetof(struct object, member))
#define IN_CONSTANTS(member) in_memory(THE_CONSTANTS, offsetof(struct constants, member))

struct word_access {
    struct compiler *compiler;
    struct code *code;
    const struct step *step;
    uint32_t form; // WIDE_FORM if the address is wide
    bool has_all_lanes;
    uint32_t halves; // that may have lanes
};

static void shift_right(const struct word_access *access, enum x86_register number, uint32_t bits)
{
    x86_scalar(access->code, X86_SHIFT | access->form, AS_SHR, in_register(number));
    x86_byte(access->code, bits);
}

static struct x86_operand addresses_from(const struct word_access *access, uint32_t lane)
{
    return in_lanes(access->step->operands[access->step->destination_count], lane * (access->form ? 8 : 4));
}

// Of the first lane from that half on. For an upper half without any, it is the last lane's.
static void emit_first_address(const struct word_access *access, enum x86_register to, uint32_t half)
{
    struct x86_operand address = addresses_from(access, half * HALF);
    if (!access->has_all_lanes) {
        if (half) {
            x86_scalar(access->code, X86_LOAD, RAX, in_register(THE_LANES));
            shift_right(access, RAX, HALF);
            x86_immediate(access->code, AS_OR, in_register(RAX), 1 << (HALF - 1));
        }
        x86_scalar(access->code, X86_TZCNT, RAX, in_register(half ? RAX : THE_LANES));
        address = indexed(address, RAX, access->form ? 8 : 4);
    }
    x86_scalar(access->code, X86_LOAD | access->form, to, address);
}

// Any object of the right kind will do, since the lanes are checked against it.
static void emit_object(const struct word_access *access)
{
    struct compiler *compiler = access->compiler;
    struct code *code = access->code;
    x86_constant(code, THE_BIAS,
                 access->form ? (uint64_t)access->step->value : (uint32_t)access->step->value);
    x86_scalar(code, X86_LOAD | access->form, THE_OBJECT, in_register(THE_START(0)));
    if (access->form) {
        shift_right(access, THE_OBJECT, SLOT_BITS);
        x86_immediate(code, AS_AND, in_register(THE_OBJECT), SLOT_COUNT - 1);
        x86_constant(code, RAX, (uintptr_t)compiler->executor->slots);
    } else {
        x86_scalar(code, X86_ADD, THE_OBJECT, in_register(THE_BIAS));
        shift_right(access, THE_OBJECT, SHARED_REGION.cell_bits);
        x86_immediate(code, AS_CMP, in_register(THE_OBJECT), (uint32_t)compiler->program->shared.count);
        call_step_if(compiler, IF_NOT_BELOW, access->step);
        x86_scalar(code, X86_LOAD | WIDE_FORM, RAX, IN_WARP(block));
        x86_scalar(code, X86_LOAD | WIDE_FORM, RAX, in_memory(RAX, offsetof(struct block, shared.items)));
    }
    x86_scalar(code, X86_IMUL, THE_OBJECT, in_register(THE_OBJECT));
    x86_word(code, sizeof(struct object));
    x86_scalar(code, X86_ADD | WIDE_FORM, THE_OBJECT, in_register(RAX));
    x86_scalar(code, X86_SUB | access->form, THE_BIAS, IN_OBJECT(start));
}

// The mask of the lanes from this one on; or 0, which stands for all.
static uint32_t emit_mask(const struct word_access *access, uint32_t mask, uint32_t lane)
{
    if (access->has_all_lanes)
        return 0;
    if (lane) {
        x86_scalar(access->code, X86_LOAD, RAX, in_register(THE_LANES));
        shift_right(access, RAX, lane);
    }
    x86_mask(access->code, KMOVW_IN, mask, 0, in_register(lane ? RAX : THE_LANES));
    return mask;
}

// Turns the first address of the half into the start of its window. Sets its indices, and its strays.
static void emit_window(const struct word_access *access, uint32_t half)
{
    struct code *code = access->code;
    const enum x86_register start = THE_START(half);
    x86_scalar(code, X86_ADD | access->form, start, in_register(THE_BIAS));
    x86_scalar(code, X86_CMP | access->form, start, in_register(THE_LAST_START));
    x86_scalar(code, X86_CMOVA | access->form, start, in_register(THE_LAST_START));
    x86_immediate(code, AS_AND, in_register(start), -(uint32_t)WORD);
    x86_scalar(code, X86_LOAD | access->form, RAX, in_register(THE_BIAS));
    x86_scalar(code, X86_SUB | access->form, RAX, in_register(start));
    x86_vector(code, VPBROADCAST_GENERAL | access->form, FROM, 0, in_register(RAX), 0);
    const uint32_t own = emit_mask(access, OWN_LANES + half, half * HALF);
    if (access->form) {
        for (uint32_t part = 0; part < 2; part++) {
            const uint32_t lane = half * HALF + part * HALF / 2;
            x86_vector(code, VPADDQ, DISTANCES + part, FROM, addresses_from(access, lane), 0);
            x86_vector(code, VPTESTM | WIDE_FORM, part ? SCRATCH_MASK : STRAYS + half, DISTANCES + part,
                       IN_CONSTANTS(beyond_window_wide), part ? emit_mask(access, SCRATCH_MASK, lane) : own);
        }
        x86_mask(code, KORW, STRAYS + half, STRAYS + half, in_register(SCRATCH_MASK));
        x86_vector(code, VMOVD, INDICES + half, 0, IN_CONSTANTS(even), 0);
        x86_vector(code, VPERMI2D, INDICES + half, DISTANCES, in_register(DISTANCES + 1), 0);
    } else {
        x86_vector(code, VPADDD, INDICES + half, FROM, addresses_from(access, half * HALF), 0);
        x86_vector(code, VPTESTM, STRAYS + half, INDICES + half, IN_CONSTANTS(beyond_window), own);
    }
    x86_vector(code, VPSRLD, 2, INDICES + half, in_register(INDICES + half), 0);
    x86_byte(code, (uint32_t)__builtin_ctz(WORD));
}

// The other lanes keep their values, or become zero where clears_idle_lanes holds.
static void emit_words(const struct word_access *access)
{
    struct code *code = access->code;
    x86_scalar(code, X86_LOAD | WIDE_FORM, RSI, IN_OBJECT(memory));
    for (uint32_t half = 0; half < 2 && !access->has_all_lanes; half++)
        x86_vector(code, VPXOR, LOADED + half, LOADED + half, in_register(LOADED + half), 0);
    if (!overwrites_all(access->compiler, access->step)) {
        size_t is_converged = 0;
        if (access->step->overwrites == DIRECT_IF_CONVERGED) {
            x86_immediate(code, AS_CMP, IN_FRAME(spared), 0);
            is_converged = x86_jump(code, IF_EQUAL);
        }
        for (uint32_t half = 0; half < 2; half++)
            x86_vector(code, VMOVD, LOADED + half, 0,
                       in_lanes(access->step->operands[0], half * VECTOR_BYTES), 0);
        if (is_converged)
            x86_land(code, is_converged);
    }
    for (uint32_t half = 0; half < 2; half++) {
        if (half < access->halves)
            x86_vector(code, VPERMD, LOADED + half, INDICES + half,
                       indexed(in_memory(THE_START(half), 0), RSI, 1),
                       access->has_all_lanes ? 0 : OWN_LANES + half);
        x86_vector(code, VMOVD_STORE, LOADED + half, 0,
                   in_lanes(access->step->operands[0], half * VECTOR_BYTES), 0);
    }
}

static void emit_checks(const struct word_access *access)
{
    struct code *code = access->code;
    emit_test_for_checks(access->compiler);
    const size_t is_unchecked = x86_jump(code, IF_EQUAL);
    for (uint32_t half = 0; half < 2; half++)
        x86_vector(code, VMOVD, half, 0, in_register(INDICES + half % access->halves), 0);
    if (access->halves == 1)
        x86_scalar(code, X86_LOAD, THE_START(1), in_register(THE_START(0)));
    emit_call_of(access->compiler, access->step, (uintptr_t)check_windows);
    x86_clear_upper_vectors(code);
    x86_land(code, is_unchecked);
}

static void emit_load(const struct word_access *access)
{
    struct code *code = access->code;
    for (uint32_t half = 0; half < access->halves; half++)
        emit_first_address(access, THE_START(half), half);
    emit_object(access);
    x86_scalar(code, X86_LOAD | WIDE_FORM, THE_LAST_START, IN_OBJECT(bytes));
    x86_immediate(code, AS_ADD | WIDE_FORM, in_register(THE_LAST_START), -(uint32_t)VECTOR_BYTES);
    x86_immediate(code, AS_CMP | WIDE_FORM, in_register(THE_LAST_START), INT32_MAX - VECTOR_BYTES);
    call_step_if(access->compiler, IF_ABOVE, access->step);
    for (uint32_t half = 0; half < access->halves; half++)
        emit_window(access, half);
    x86_mask(code, KORTESTW, STRAYS, 0, in_register(STRAYS + access->halves - 1));
    call_step_if(access->compiler, IF_NOT_EQUAL, access->step);
    emit_words(access);
    emit_checks(access);
}

// Turns the first lane's address and its offset, THE_BIAS, into those that lane 0 would have in its row. The
// row must lie within the object from the first lane to the last.
static void emit_row_bounds(const struct word_access *access)
{
    struct code *code = access->code;
    x86_scalar(code, X86_CMP | WIDE_FORM, THE_BIAS, IN_OBJECT(bytes));
    call_step_if(access->compiler, IF_NOT_BELOW, access->step);
    x86_scalar(code, X86_LOAD, RAX, in_register(THE_BIAS));
    x86_immediate(code, AS_AND, in_register(RAX), WORD - 1);
    call_step_if(access->compiler, IF_NOT_EQUAL, access->step);
    struct x86_operand end = in_memory(THE_BIAS, WARP_LANES * WORD);
    if (!access->has_all_lanes) {
        x86_scalar(code, X86_TZCNT, RAX, in_register(THE_LANES));
        x86_scalar(code, X86_SHIFT, AS_SHL, in_register(RAX));
        x86_byte(code, (uint32_t)__builtin_ctz(WORD));
        x86_scalar(code, X86_SUB | WIDE_FORM, THE_START(0), in_register(RAX));
        x86_scalar(code, X86_SUB | WIDE_FORM, THE_BIAS, in_register(RAX));
        x86_scalar(code, X86_BSR, RAX, in_register(THE_LANES));
        end = indexed(in_memory(THE_BIAS, WORD), RAX, WORD);
    }
    x86_scalar(code, X86_LEA | WIDE_FORM, RAX, end);
    x86_scalar(code, X86_CMP | WIDE_FORM, RAX, IN_OBJECT(bytes));
    call_step_if(access->compiler, IF_ABOVE, access->step);
}

// Each lane must have its place in the row that begins at THE_START(0).
static void emit_row_test(const struct word_access *access)
{
    enum { UNEQUAL_RELATION = 4 };
    struct code *code = access->code;
    const uint32_t vector_lanes = access->form ? HALF / 2 : HALF, end = access->halves * HALF;
    struct x86_operand distances = access->form ? IN_CONSTANTS(row_wide) : IN_CONSTANTS(row);
    x86_vector(code, VPBROADCAST_GENERAL | access->form, FROM, 0, in_register(THE_START(0)), 0);
    for (uint32_t lane = 0; lane < end; lane += vector_lanes, distances.displacement += VECTOR_BYTES) {
        x86_vector(code, access->form ? VPADDQ : VPADDD, DISTANCES, FROM, distances, 0);
        x86_vector(code, VPCMP | access->form, lane / 8, DISTANCES, addresses_from(access, lane), 0);
        x86_byte(code, UNEQUAL_RELATION);
    }
    emit_joined_masks(code, vector_lanes, end);
    x86_scalar(code, X86_TEST, RAX, in_register(THE_LANES));
    call_step_if(access->compiler, IF_NOT_EQUAL, access->step);
}

// The checkers want to know which lanes change memory, so for them the step's own function does it all.
static void emit_store(const struct word_access *access)
{
    struct code *code = access->code;
    emit_test_for_checks(access->compiler);
    call_step_if(access->compiler, IF_NOT_EQUAL, access->step);
    emit_first_address(access, THE_START(0), 0);
    emit_object(access);
    x86_scalar(code, X86_ADD | access->form, THE_BIAS, in_register(THE_START(0)));
    emit_row_bounds(access);
    emit_row_test(access);
    x86_scalar(code, X86_ADD | WIDE_FORM, THE_BIAS, IN_OBJECT(memory));
    for (uint32_t half = 0; half < access->halves; half++) {
        x86_vector(code, VMOVD, LOADED, 0, in_lanes(access->step->operands[1], half * VECTOR_BYTES), 0);
        x86_vector(code, VMOVD_STORE_LOOSE, LOADED, 0, in_memory(THE_BIAS, half * VECTOR_BYTES),
                   emit_mask(access, OWN_LANES + half, half * HALF));
    }
    x86_constant(code, RAX, (uintptr_t)&access->compiler->executor->effects);
    x86_immediate(code, AS_ADD | WIDE_FORM, in_memory(RAX, 0), 1);
}

bool emit_word_access(struct compiler *compiler, const struct step *step)
{
    const uint8_t *shapes = compiler->program->shapes.items;
    const bool is_load = step->destination_count, is_shared = step->space == PTX_SHARED;
    if (!is_word_access(step) || shapes[step->operands[!is_load]] != SHAPE_NARROW ||
        step->space == PTX_CONST ||
        shapes[step->operands[is_load]] != (is_shared ? SHAPE_NARROW : SHAPE_WIDE))
        return false;
    const struct word_access access = {compiler,
                                       &compiler->code,
                                       step,
                                       is_shared ? 0 : WIDE_FORM,
                                       is_whole(compiler) && step->guard == TRUE_REGISTER,
                                       compiler->coverage == LOWER_HALF ? 1 : 2};
    const size_t skip = emit_guard(compiler, step);
    x86_constant(access.code, THE_CONSTANTS, (uintptr_t)&CONSTANTS);
    (is_load ? emit_load : emit_store)(&access);
    if (skip)
        x86_land(access.code, skip);
    return true;
}

#else

bool emit_word_access(struct compiler *compiler, const struct step *step)
{
    (void)compiler, (void)step;
    return false;
}

#endif
