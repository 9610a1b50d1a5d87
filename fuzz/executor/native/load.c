// Native code for the commonest load: of one word, from shared memory through a narrow address or from a
// large slot through a wide one. Each half of the warp gets a window that begins at its first lane's word, or
// else is the object's last. A lane that finds its word in the window is therefore within bounds.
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

static const struct constants {
    words beyond_window;
    wide_words beyond_window_wide;
    words even;
} CONSTANTS = {{EIGHT(BEYOND_WINDOW), EIGHT(BEYOND_WINDOW)},
               {EIGHT(BEYOND_WINDOW)},
               {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30}};

#define IN_OBJECT(member) in_memory(THE_OBJECT, offsetof(struct object, member))
#define IN_CONSTANTS(member) in_memory(THE_CONSTANTS, offsetof(struct constants, member))

struct load {
    struct compiler *compiler;
    struct code *code;
    const struct step *step;
    uint32_t form; // WIDE_FORM if the address is wide
    bool has_all_lanes;
    uint32_t halves; // that may have lanes
};

static void shift_right(const struct load *load, enum x86_register number, uint32_t bits)
{
    x86_scalar(load->code, X86_SHIFT | load->form, AS_SHR, in_register(number));
    x86_byte(load->code, bits);
}

static struct x86_operand addresses_from(const struct load *load, uint32_t lane)
{
    return in_lanes(load->step->operands[1], lane * (load->form ? 8 : 4));
}

// Of the first lane from that half on. For an upper half without any, it is the last lane's.
static void emit_first_address(const struct load *load, enum x86_register to, uint32_t half)
{
    struct x86_operand address = addresses_from(load, half * HALF);
    if (!load->has_all_lanes) {
        if (half) {
            x86_scalar(load->code, X86_LOAD, RAX, in_register(THE_LANES));
            shift_right(load, RAX, HALF);
            x86_immediate(load->code, AS_OR, in_register(RAX), 1 << (HALF - 1));
        }
        x86_scalar(load->code, X86_TZCNT, RAX, in_register(half ? RAX : THE_LANES));
        address = indexed(address, RAX, load->form ? 8 : 4);
    }
    x86_scalar(load->code, X86_LOAD | load->form, to, address);
}

// Any object of the right kind will do, since the windows are checked against it.
static void emit_object(const struct load *load)
{
    struct compiler *compiler = load->compiler;
    struct code *code = load->code;
    x86_constant(code, THE_BIAS, load->form ? (uint64_t)load->step->value : (uint32_t)load->step->value);
    x86_scalar(code, X86_LOAD | load->form, THE_OBJECT, in_register(THE_START(0)));
    if (load->form) {
        shift_right(load, THE_OBJECT, SLOT_BITS);
        x86_immediate(code, AS_AND, in_register(THE_OBJECT), SLOT_COUNT - 1);
        x86_constant(code, RAX, (uintptr_t)compiler->executor->slots);
    } else {
        x86_scalar(code, X86_ADD, THE_OBJECT, in_register(THE_BIAS));
        shift_right(load, THE_OBJECT, SHARED_REGION.cell_bits);
        x86_immediate(code, AS_CMP, in_register(THE_OBJECT), (uint32_t)compiler->program->shared.count);
        call_step_if(compiler, IF_NOT_BELOW, load->step);
        x86_scalar(code, X86_LOAD | WIDE_FORM, RAX, IN_WARP(block));
        x86_scalar(code, X86_LOAD | WIDE_FORM, RAX, in_memory(RAX, offsetof(struct block, shared.items)));
    }
    x86_scalar(code, X86_IMUL, THE_OBJECT, in_register(THE_OBJECT));
    x86_word(code, sizeof(struct object));
    x86_scalar(code, X86_ADD | WIDE_FORM, THE_OBJECT, in_register(RAX));
    x86_scalar(code, X86_SUB | load->form, THE_BIAS, IN_OBJECT(start));
    x86_scalar(code, X86_LOAD | WIDE_FORM, THE_LAST_START, IN_OBJECT(bytes));
    x86_immediate(code, AS_ADD | WIDE_FORM, in_register(THE_LAST_START), -(uint32_t)VECTOR_BYTES);
    x86_immediate(code, AS_CMP | WIDE_FORM, in_register(THE_LAST_START), INT32_MAX - VECTOR_BYTES);
    call_step_if(compiler, IF_ABOVE, load->step);
}

// The mask of the lanes from this one on; or 0, which stands for all.
static uint32_t emit_mask(const struct load *load, uint32_t mask, uint32_t lane)
{
    if (load->has_all_lanes)
        return 0;
    if (lane) {
        x86_scalar(load->code, X86_LOAD, RAX, in_register(THE_LANES));
        shift_right(load, RAX, lane);
    }
    x86_mask(load->code, KMOVW_IN, mask, 0, in_register(lane ? RAX : THE_LANES));
    return mask;
}

// Turns the first address of the half into the start of its window. Sets its indices, and its strays.
static void emit_window(const struct load *load, uint32_t half)
{
    struct code *code = load->code;
    const enum x86_register start = THE_START(half);
    x86_scalar(code, X86_ADD | load->form, start, in_register(THE_BIAS));
    x86_scalar(code, X86_CMP | load->form, start, in_register(THE_LAST_START));
    x86_scalar(code, X86_CMOVA | load->form, start, in_register(THE_LAST_START));
    x86_immediate(code, AS_AND, in_register(start), -(uint32_t)WORD);
    x86_scalar(code, X86_LOAD | load->form, RAX, in_register(THE_BIAS));
    x86_scalar(code, X86_SUB | load->form, RAX, in_register(start));
    x86_vector(code, VPBROADCAST_GENERAL | load->form, FROM, 0, in_register(RAX), 0);
    const uint32_t own = emit_mask(load, OWN_LANES + half, half * HALF);
    if (load->form) {
        for (uint32_t part = 0; part < 2; part++) {
            const uint32_t lane = half * HALF + part * HALF / 2;
            x86_vector(code, VPADDQ, DISTANCES + part, FROM, addresses_from(load, lane), 0);
            x86_vector(code, VPTESTM | WIDE_FORM, part ? SCRATCH_MASK : STRAYS + half, DISTANCES + part,
                       IN_CONSTANTS(beyond_window_wide), part ? emit_mask(load, SCRATCH_MASK, lane) : own);
        }
        x86_mask(code, KORW, STRAYS + half, STRAYS + half, in_register(SCRATCH_MASK));
        x86_vector(code, VMOVD, INDICES + half, 0, IN_CONSTANTS(even), 0);
        x86_vector(code, VPERMI2D, INDICES + half, DISTANCES, in_register(DISTANCES + 1), 0);
    } else {
        x86_vector(code, VPADDD, INDICES + half, FROM, addresses_from(load, half * HALF), 0);
        x86_vector(code, VPTESTM, STRAYS + half, INDICES + half, IN_CONSTANTS(beyond_window), own);
    }
    x86_vector(code, VPSRLD, 2, INDICES + half, in_register(INDICES + half), 0);
    x86_byte(code, (uint32_t)__builtin_ctz(WORD));
}

// The other lanes keep their values, or become zero where clears_idle_lanes holds.
static void emit_words(const struct load *load)
{
    struct code *code = load->code;
    x86_scalar(code, X86_LOAD | WIDE_FORM, RSI, IN_OBJECT(memory));
    for (uint32_t half = 0; half < 2 && !load->has_all_lanes; half++)
        x86_vector(code, VPXOR, LOADED + half, LOADED + half, in_register(LOADED + half), 0);
    if (!overwrites_all(load->compiler, load->step)) {
        size_t is_converged = 0;
        if (load->step->overwrites == DIRECT_IF_CONVERGED) {
            x86_immediate(code, AS_CMP, IN_FRAME(spared), 0);
            is_converged = x86_jump(code, IF_EQUAL);
        }
        for (uint32_t half = 0; half < 2; half++)
            x86_vector(code, VMOVD, LOADED + half, 0, in_lanes(load->step->operands[0], half * VECTOR_BYTES),
                       0);
        if (is_converged)
            x86_land(code, is_converged);
    }
    for (uint32_t half = 0; half < 2; half++) {
        if (half < load->halves)
            x86_vector(code, VPERMD, LOADED + half, INDICES + half,
                       indexed(in_memory(THE_START(half), 0), RSI, 1),
                       load->has_all_lanes ? 0 : OWN_LANES + half);
        x86_vector(code, VMOVD_STORE, LOADED + half, 0,
                   in_lanes(load->step->operands[0], half * VECTOR_BYTES), 0);
    }
}

static void emit_checks(const struct load *load)
{
    struct code *code = load->code;
    x86_constant(code, RAX, (uintptr_t)&load->compiler->executor->settings.full_checks);
    x86_scalar(code, X86_WITH_BYTE, AS_CMP, in_memory(RAX, 0));
    x86_byte(code, false);
    const size_t is_unchecked = x86_jump(code, IF_EQUAL);
    for (uint32_t half = 0; half < 2; half++)
        x86_vector(code, VMOVD, half, 0, in_register(INDICES + half % load->halves), 0);
    if (load->halves == 1)
        x86_scalar(code, X86_LOAD, THE_START(1), in_register(THE_START(0)));
    emit_call_of(load->compiler, load->step, (uintptr_t)check_windows);
    x86_clear_upper_vectors(code);
    x86_land(code, is_unchecked);
}

bool emit_word_load(struct compiler *compiler, const struct step *step)
{
    const uint8_t *shapes = compiler->program->shapes.items;
    if (!is_word_load(step) || shapes[step->operands[0]] != SHAPE_NARROW || step->space == PTX_CONST ||
        shapes[step->operands[1]] != (step->space == PTX_SHARED ? SHAPE_NARROW : SHAPE_WIDE))
        return false;
    const struct load load = {compiler,
                              &compiler->code,
                              step,
                              step->space == PTX_SHARED ? 0 : WIDE_FORM,
                              is_whole(compiler) && step->guard == TRUE_REGISTER,
                              compiler->coverage == LOWER_HALF ? 1 : 2};
    const size_t skip = emit_guard(compiler, step);
    for (uint32_t half = 0; half < load.halves; half++)
        emit_first_address(&load, THE_START(half), half);
    emit_object(&load);
    x86_constant(load.code, THE_CONSTANTS, (uintptr_t)&CONSTANTS);
    for (uint32_t half = 0; half < load.halves; half++)
        emit_window(&load, half);
    x86_mask(load.code, KORTESTW, STRAYS, 0, in_register(STRAYS + load.halves - 1));
    call_step_if(compiler, IF_NOT_EQUAL, step);
    emit_words(&load);
    emit_checks(&load);
    if (skip)
        x86_land(load.code, skip);
    return true;
}

#else

bool emit_word_load(struct compiler *compiler, const struct step *step)
{
    (void)compiler, (void)step;
    return false;
}

#endif
