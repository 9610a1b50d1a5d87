// Finds the functions that a kernel can reach, and decodes each into steps.
#include "executor/decode/decode.h"

#include "base/text.h"
#include "executor/checkers/checkers.h"
#include "executor/decode/passes.h"
#include "executor/instructions/instructions.h"
#include "executor/matrix/in_flight.h"
#include "executor/matrix/matrix.h"
#include "executor/native/native.h"

#include <stdlib.h>

enum { MAX_FRAME_BYTES = 1 << 20 };

// Any other opcode is arithmetic, or not supported.
static instruction_decoder *const DECODERS[PTX_OPCODE_COUNT] = {
    [PTX_OP_ACTIVEMASK] = decode_activemask,
    [PTX_OP_ALLOCA] = decode_stack,
    [PTX_OP_APPLYPRIORITY] = decode_hint,
    [PTX_OP_ATOM] = decode_atomic,
    [PTX_OP_BAR] = decode_barrier,
    [PTX_OP_BARRIER] = decode_barrier,
    [PTX_OP_BRA] = decode_branch,
    [PTX_OP_BRKPT] = decode_trap,
    [PTX_OP_BRX] = decode_indexed_branch,
    [PTX_OP_CALL] = decode_call,
    [PTX_OP_CP] = decode_copy,
    [PTX_OP_CREATEPOLICY] = decode_hint,
    [PTX_OP_CVTA] = decode_cvta,
    [PTX_OP_DISCARD] = decode_hint,
    [PTX_OP_ELECT] = decode_elect,
    [PTX_OP_EXIT] = decode_return,
    [PTX_OP_FENCE] = decode_fence,
    [PTX_OP_GETCTARANK] = decode_getctarank,
    [PTX_OP_GRIDDEPCONTROL] = decode_dependency,
    [PTX_OP_ISSPACEP] = decode_isspacep,
    [PTX_OP_LD] = decode_load,
    [PTX_OP_LDMATRIX] = decode_matrix_access,
    [PTX_OP_LDU] = decode_load,
    [PTX_OP_MAPA] = decode_mapa,
    [PTX_OP_MATCH] = decode_match,
    [PTX_OP_MBARRIER] = decode_mbarrier,
    [PTX_OP_MEMBAR] = decode_fence,
    [PTX_OP_MMA] = decode_mma,
    [PTX_OP_MOV] = decode_mov,
    [PTX_OP_MOVMATRIX] = decode_movmatrix,
    [PTX_OP_NANOSLEEP] = decode_nanosleep,
    [PTX_OP_PMEVENT] = decode_hint,
    [PTX_OP_PREFETCH] = decode_hint,
    [PTX_OP_PREFETCHU] = decode_hint,
    [PTX_OP_RED] = decode_atomic,
    [PTX_OP_REDUX] = decode_redux,
    [PTX_OP_RET] = decode_return,
    [PTX_OP_SETMAXNREG] = decode_hint,
    [PTX_OP_SHFL] = decode_shuffle,
    [PTX_OP_ST] = decode_store,
    [PTX_OP_STACKRESTORE] = decode_stack,
    [PTX_OP_STACKSAVE] = decode_stack,
    [PTX_OP_STMATRIX] = decode_matrix_access,
    [PTX_OP_SULD] = decode_surface,
    [PTX_OP_SUST] = decode_surface,
    [PTX_OP_TCGEN05] = decode_tcgen05,
    [PTX_OP_TENSORMAP] = decode_tensormap,
    [PTX_OP_TEX] = decode_texture,
    [PTX_OP_TLD4] = decode_texture,
    [PTX_OP_TRAP] = decode_trap,
    [PTX_OP_VOTE] = decode_vote,
    [PTX_OP_WGMMA] = decode_wgmma,
    [PTX_OP_WMMA] = decode_wmma,
};

static void collect_routines(struct decoder *decoder, const struct ptx_function *function);

static void collect_indirect_callees(struct decoder *decoder, const struct ptx_instruction *call)
{
    const struct link *link = decoder->link;
    if (!decoder->taken_addresses)
        decoder->taken_addresses = link_taken_addresses(link, decoder->kernel->module);
    for (size_t cell = 0; cell < link->functions.count; cell++)
        if (decoder->taken_addresses[cell] && call_fits(call, link->functions.items[cell]))
            collect_routines(decoder, link->functions.items[cell]);
}

// Callees come first, so that lanes inside a call run before those that wait behind it.
static void collect_routines(struct decoder *decoder, const struct ptx_function *function)
{
    union entry *seen = table_entry(&decoder->routines, (uintptr_t)function, 0);
    if (!function->has_body || seen->number || (function->is_kernel && function != decoder->kernel))
        return;
    seen->number = UINT32_MAX;
    for (size_t i = 0; i < function->instruction_count; i++) {
        const struct ptx_instruction *instruction = &function->instructions[i];
        if (ptx_callee(instruction))
            collect_routines(decoder, link_function(decoder->link, ptx_callee(instruction)));
        else if (instruction->opcode == PTX_OP_CALL)
            collect_indirect_callees(decoder, instruction);
    }
    struct routine routine = {.function = function,
                              .address = link_function_address(decoder->link, function),
                              .edge = link_unit(decoder->link, function->module)->numbering.first_edge +
                                      function->edge};
    lay_out_frame(decoder->program, &routine);
    ARRAY_PUSH(decoder->program->routines, routine);
    table_entry(&decoder->routines, (uintptr_t)function, 0)->number = decoder->program->routines.count;
}

static bool explain_refusal(const struct decoder *decoder, struct error *error)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    const struct ptx_location *location =
        decoder->blamed ? ptx_own_location(decoder->blamed) : instruction->location;
    char place[512];
    if (location)
        TEXT_SET(place, "%s:%u", location->file, location->line);
    else
        TEXT_SET(place, "line %u of the PTX", instruction->ptx_line);
    return error_set(error, "%s: the cpu back end cannot run %s, in %s; use --backend gpu", place,
                     decoder->refusal, instruction->function->name);
}

// A plain load is a guess if a compare-and-swap, which could check it, follows before the next barrier.
static void mark_guesses(struct program *program, struct routine *routine)
{
    bool checked = false;
    for (uint32_t i = routine->end; i-- > routine->entry;) {
        struct step *step = &program->steps.items[i];
        const enum ptx_opcode opcode = step->instruction->opcode;
        checked = step->checks_guess || (checked && opcode != PTX_OP_BAR && opcode != PTX_OP_BARRIER);
        if (checked && opcode == PTX_OP_LD && step->semantics == WEAK)
            step->semantics = WEAK_BEFORE_SWAP;
        routine->checks_guess |= checked;
    }
}

// Control that reaches the end of a function returns, so that end counts as one more instruction.
static const struct ptx_instruction *instruction_at(struct decoder *decoder, size_t index)
{
    const struct ptx_function *function = decoder->routine->function;
    if (index < function->instruction_count)
        return &function->instructions[index];
    const struct ptx_instruction end = {.opcode = PTX_OP_RET, .spelling = "ret", .function = function};
    return arena_copy(&decoder->program->arena, &end, 1, sizeof end);
}

static void begin_routine(struct decoder *decoder, struct routine *routine)
{
    const struct ptx_function *function = routine->function;
    decoder->routine = routine;
    decoder->blamed = NULL;
    decoder->numbering = link_unit(decoder->link, function->module)->numbering;
    decoder->carry = new_register(decoder, SHAPE_MASK);
    decoder->first_register = (uint32_t)decoder->program->shapes.count;
    for (size_t i = 0; i < function->register_count; i++)
        new_register(decoder, shape_of(function->registers[i]->type));
    routine->entry = (uint32_t)decoder->program->steps.count;
    decoder->declared_frame_bytes = routine->frame_bytes;
    decoder->instruction = instruction_at(decoder, function->instruction_count);
    choose_watched_registers(decoder);
    receive_parameters(decoder);
}

static void decode_instruction(struct decoder *decoder, uint32_t index, uint32_t next_index)
{
    decoder->instruction = instruction_at(decoder, index);
    if (ptx_own_location(decoder->instruction))
        decoder->blamed = decoder->instruction;
    emit_register_check(decoder);
    instruction_decoder *decode = DECODERS[decoder->instruction->opcode];
    (decode ? decode : decode_operation)(decoder);
    if (next_index != index + 1 && falls_through(decoder->instruction))
        emit_jump(decoder, index + 1);
}

static bool decode_routine(struct decoder *decoder, struct routine *routine, struct error *error)
{
    struct program *program = decoder->program;
    const size_t count = routine->function->instruction_count + 1;
    uint32_t *order = order_instructions(routine->function);
    uint32_t *first_steps = memory_allocate(count, sizeof *first_steps);
    begin_routine(decoder, routine);
    if (routine->function->why_unread)
        refuse_instruction(decoder, "code that it cannot read (%s)", routine->function->why_unread);
    for (size_t i = 0; i < count && !decoder->refusal[0]; i++) {
        first_steps[order[i]] = (uint32_t)program->steps.count;
        decode_instruction(decoder, order[i], i + 1 < count ? order[i + 1] : UINT32_MAX);
        if (routine->frame_bytes > MAX_FRAME_BYTES)
            refuse_instruction(decoder, "a frame of over 1 MiB");
        if (program->steps.count >> STEP_INDEX_BITS)
            refuse_instruction(decoder, "a kernel of over a million instructions");
    }
    routine->end = (uint32_t)program->steps.count;
    for (uint32_t i = routine->entry; i < routine->end; i++)
        if (program->steps.items[i].jumps)
            program->steps.items[i].target = first_steps[program->steps.items[i].target];
    mark_guesses(program, routine);
    if (routine->function != decoder->kernel)
        program->callee_frame_bytes = MAX(program->callee_frame_bytes, routine->frame_bytes);
    free(first_steps);
    free(order);
    return !decoder->refusal[0] || explain_refusal(decoder, error);
}

static bool decode_routines(struct decoder *decoder, struct error *error)
{
    const struct ptx_function *kernel = decoder->kernel;
    if (!kernel->has_body || !link_unit(decoder->link, kernel->module))
        return error_set(error, "no file of the target defines the kernel %s; add its file to the build",
                         kernel->name);
    if (kernel->other_directives && strstr(kernel->other_directives, ".blocksareclusters"))
        return error_set(error, "the cpu back end cannot run .blocksareclusters, in %s; use --backend gpu",
                         kernel->name);

    new_register(decoder, SHAPE_MASK); // TRUE_REGISTER
    lay_out_parameters(decoder->program, kernel);
    collect_routines(decoder, kernel);
    for (size_t i = 0; i < decoder->program->routines.count; i++)
        if (!decode_routine(decoder, &decoder->program->routines.items[i], error))
            return false;
    return true;
}

struct program *program_decode(const struct link *link, const struct ptx_function *kernel,
                               struct error *error)
{
    struct program *program = memory_allocate(1, sizeof *program);
    struct decoder decoder = {.link = link, .program = program, .kernel = kernel};
    const bool decoded = decode_routines(&decoder, error);
    free(decoder.taken_addresses);
    free(decoder.extensions.items);
    table_release(&decoder.routines);
    table_release(&decoder.constants);
    table_release(&decoder.shared_cells);
    if (!decoded) {
        program_destroy(program);
        return NULL;
    }
    program->needs_whole_blocks |= program->reach > REACH_THREAD;
    program->is_from_triton = ptx_is_from_triton(kernel);
    find_uses(program);
    optimize_program(program);
    for (size_t i = 0; i < program->routines.count; i++)
        find_unset_registers(program, &program->routines.items[i]);
    program->end = program->steps.items + program->steps.count;
    checkers_prepare_program(program);
    program->native = native_create(program);
    return program;
}

void program_destroy(struct program *program)
{
    native_destroy(program->native);
    free(program->steps.items);
    free(program->prologue.items);
    free(program->routines.items);
    free(program->shapes.items);
    free(program->unset_registers.items);
    free(program->shared.items);
    arena_release(&program->arena);
    free(program);
}
