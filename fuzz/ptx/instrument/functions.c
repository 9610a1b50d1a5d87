// Rewrites one function: its prologue, and each instruction with what it needs.
#include "ptx/instrument/rewriter.h"

#include "base/text.h"

#include <stdlib.h>

// So few registers never keep a block from being resident.
enum { FEW_REGISTERS = 32 };
// A kernel so short, and without loops, needs no more. It can hide its latency only among many threads.
enum { SHORT_KERNEL = 64 };
// Where such a kernel spills anyway, the assembler may settle for 32 registers, unless it is told that one
// resident block will do.
enum { HUGE_KERNEL = 8192 };
// At either end of a grid.
enum { TELLING_BLOCKS = 1024 };

static const char registers[] =
    ".reg .pred %lf_bad, %lf_outside, %lf_test, %lf_records, %lf_draining;\n"
    ".reg .b16 %lf_half;\n"
    ".reg .b32 %lf_word, %lf_low, %lf_high, %lf_askew, %lf_index, %lf_poison, %lf_last, %lf_step;\n"
    ".reg .b32 %lf_thread, %lf_threads, %lf_block, %lf_site, %lf_width, %lf_failed;\n"
    ".reg .b64 %lf_wide, %lf_address, %lf_kind, %lf_start, %lf_size, %lf_offset, %lf_who, %lf_first, "
    "%lf_final;\n"
    ".reg .b64 %lf_control, %lf_kernel, %lf_frame, %lf_turns, %lf_schedule, %lf_doubts;\n";

// The first instruction of the loop that this one closes, or else a later one.
static size_t earliest_target(const struct ptx_instruction *instruction)
{
    size_t count, earliest = SIZE_MAX;
    const struct ptx_operand *targets = ptx_branch_targets(instruction, &count);
    for (size_t i = 0; i < count; i++)
        if (targets[i].kind == PTX_OPERAND_LABEL)
            earliest = MIN(earliest, (size_t)targets[i].value);
    return earliest;
}

static void find_loops(struct rewriter *rewriter)
{
    const struct ptx_function *function = rewriter->function;
    size_t loop_start = SIZE_MAX;
    for (size_t i = function->instruction_count; i-- > 0;) {
        const size_t target = earliest_target(&function->instructions[i]);
        loop_start = MIN(loop_start, target);
        rewriter->is_in_loop[i] = loop_start <= i;
        rewriter->counts_turns |= loop_start <= i || function->instructions[i].opcode == PTX_OP_CALL;
    }
}

static bool is_short_kernel(const struct rewriter *rewriter)
{
    return rewriter->function->is_kernel && !rewriter->counts_turns &&
           rewriter->function->instruction_count <= SHORT_KERNEL;
}

static void hand_back_turns(const struct rewriter *rewriter)
{
    if (rewriter->counts_turns && takes_frame(rewriter->function))
        emit(rewriter->hot, "st.u64 [%%lf_caller+%zu], %%lf_turns;", offsetof(struct frame, turns));
}

static void rewrite_trap(struct rewriter *rewriter, const struct ptx_instruction *trap)
{
    emit(rewriter->hot, "mov.pred %%lf_bad, 0;");
    emit(rewriter->hot, "%smov.pred %%lf_bad, 1;", GUARD(trap, false));
    begin_detour(rewriter);
    emit_fault(rewriter, trap, FAULT_ASSERT, "0", "0");
}

void rewrite_instruction(struct rewriter *rewriter, const struct ptx_instruction *instruction)
{
    if (!rewriter->unchecked && (access_is_opaque(instruction) || makes_unknown_addresses(instruction)))
        rewriter->unchecked = instruction;
    if (instruction->compare && !rewriter->is_quiet) {
        keep_operands(rewriter, instruction);
        record_kept_operands(rewriter, instruction);
    }
    if (instruction->edge && !rewriter->is_quiet)
        record_branch(rewriter, instruction);
    if (earliest_target(instruction) <= (size_t)(instruction - rewriter->function->instructions))
        count_turns(rewriter, instruction, "1");
    if (instruction->opcode == PTX_OP_RET)
        hand_back_turns(rewriter);

    if (instruction->opcode == PTX_OP_CALL)
        rewrite_call(rewriter, instruction);
    else if (instruction->opcode == PTX_OP_TRAP || instruction->opcode == PTX_OP_BRKPT)
        rewrite_trap(rewriter, instruction);
    else if (index_limit(instruction))
        rewrite_index_read(rewriter, instruction);
    else if (is_block_barrier(instruction))
        rewrite_barrier(rewriter, instruction);
    else if (is_mbarrier_wait(instruction))
        rewrite_mbarrier_wait(rewriter, instruction);
    else if (instruction->opcode != PTX_OP_SETMAXNREG) // the checks need more registers than it would leave
        ptx_print_instruction(rewriter->hot, instruction);
}

static void rewrite_body(struct rewriter *rewriter)
{
    const struct ptx_function *function = rewriter->function;
    if (!rewriter->is_quiet)
        prepare_probes(rewriter);
    if (!function->is_kernel && rewriter->counts_turns) // recursion needs no loop to go on for ever
        count_turns(rewriter, function->instructions, "1");
    rewriter->passed.count = 0;
    for (size_t i = 0; i < function->instruction_count; i = rewrite_group(rewriter, i))
        if (rewriter->is_label[i]) {
            rewriter->passed.count = 0;
            prove_loop(rewriter, i);
            ptx_print_label(rewriter->hot, function, i);
        }
    ptx_print_label(rewriter->hot, function, function->instruction_count);
    hand_back_turns(rewriter);
    emit(rewriter->hot, strstr(function->other_directives, ".noreturn") ? "exit;" : "ret;");
}

static void append(FILE *out, struct stream *stream)
{
    char *text = stream_close(stream);
    fputs(text, out);
    free(text);
}

// In braces, as a function may have two bodies with the same labels.
static void write_body(struct rewriter *rewriter, FILE *out)
{
    struct stream cold;
    stream_open(&cold);
    rewriter->hot = out;
    rewriter->cold = cold.file;
    emit(out, "{");
    rewrite_body(rewriter);
    append(out, &cold);
    emit(out, "}");
}

// Feedback would take as long as all the rest of a short kernel. So the blocks deep inside a very wide grid,
// which have nothing new to tell, run a second body that only checks.
static void write_bodies(struct rewriter *rewriter, FILE *out)
{
    if (is_short_kernel(rewriter)) {
        emit_distance_from_ends(out);
        emit(out, "setp.le.u32 %%lf_test, %%lf_word, %d;", TELLING_BLOCKS);
        emit(out, "@%%lf_test bra.uni $lf_telling;");
        rewriter->is_quiet = true;
        write_body(rewriter, out);
        rewriter->is_quiet = false;
        emit(out, "$lf_telling:");
    }
    write_body(rewriter, out);
    emit_fault_exits(out);
}

static void write_prologue(const struct rewriter *rewriter, FILE *out)
{
    const struct ptx_function *function = rewriter->function;
    fputs(registers, out);
    declare_operands(function, out);
    emit(out, ".reg .b32 %%lf_slot_high<%d>, %%lf_slot_size<%d>;", MAX_ROOTS + 1, MAX_ROOTS + 1);
    emit(out, "mov.u64 %%lf_control, %" PRIu64 ";", slot_start(CONTROL_SLOT));
    if (takes_frame(function)) {
        emit(out, "ld.u64 %%lf_kernel, [%%lf_caller+%zu];", offsetof(struct frame, kernel));
        emit(out, "ld.u64 %%lf_turns, [%%lf_caller+%zu];", offsetof(struct frame, turns));
    } else {
        const uint64_t subject = add_subject(rewriter->instrumenter, (struct subject){.kernel = function});
        emit(out, "mov.u64 %%lf_kernel, %" PRIu64 ";", subject << 32);
        emit(out, "mov.u64 %%lf_turns, 0;");
    }
    if (rewriter->keeps_going)
        emit(out, "mov.pred %%lf_draining, 0;");
    look_up_roots(rewriter, out);
    prepare_doubts(rewriter, out);
    prepare_objects(rewriter, out);
}

static bool reads_grid_workspace(const struct ptx_function *function)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        const struct ptx_instruction *instruction = &function->instructions[i];
        if (instruction->operand_count == 2 && instruction->operands[1].kind == PTX_OPERAND_SPECIAL &&
            text_starts_with(instruction->operands[1].name, "%envreg"))
            return true;
    }
    return false;
}

static bool synchronizes_grid(const struct ptx_function *kernel)
{
    bool *reached = ptx_reachable(kernel), found = false;
    for (size_t i = 0; i < kernel->module->function_count; i++)
        found |= reached[i] && reads_grid_workspace(kernel->module->functions[i]);
    free(reached);
    return found;
}

// What the kernel's matrix instructions need, which cannot be spilled; 0 if it has none of the large ones.
static uint32_t least_registers(const struct ptx_function *kernel)
{
    enum { BESIDE_MATRIX = 32 };
    uint32_t least = 0;
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const struct ptx_instruction *instruction = &kernel->instructions[i];
        const enum ptx_opcode opcode = instruction->opcode;
        const bool is_large = opcode == PTX_OP_WGMMA || opcode == PTX_OP_TCGEN05 ||
                              (opcode == PTX_OP_MMA && instruction->types[0] == PTX_F64);
        for (size_t j = 0; is_large && j < instruction->operand_count; j++)
            least = MAX(least, MAX((uint32_t)instruction->operands[j].item_count + BESIDE_MATRIX,
                                   INSTRUMENTED_REGISTERS));
    }
    return least;
}

// Any block that fits the unmodified kernel must fit this one. The assembler derives a limit from .maxntid
// and .reqntid by itself, but not from .maxnreg, of which the unmodified kernel may need less. The linker
// refuses a kernel whose limit is below that of its callees, and a cooperative launch needs all its blocks
// resident.
static void limit_registers(struct ptx_function *kernel, bool is_linked, bool is_short)
{
    const uint32_t least = least_registers(kernel);
    if (is_linked) {
        kernel->max_registers = MAX(least, INSTRUMENTED_REGISTERS);
        kernel->min_blocks = 0;
    } else if (!least && synchronizes_grid(kernel)) {
        kernel->max_registers = FEW_REGISTERS;
    } else if (!kernel->max_threads[0] && !kernel->required_threads[0]) {
        const uint32_t limit = least ? least : is_short ? FEW_REGISTERS : INSTRUMENTED_REGISTERS;
        kernel->max_registers = MIN(limit, kernel->max_registers ? kernel->max_registers : limit);
    } else if (kernel->instruction_count >= HUGE_KERNEL) {
        kernel->min_blocks = MAX(kernel->min_blocks, 1);
    }
}

const struct ptx_instruction *rewrite_function(struct instrumenter *instrumenter,
                                               const struct rewritten_module *module,
                                               const struct ptx_function *function, FILE *out)
{
    struct arena arena = {0};
    struct stream bodies;
    stream_open(&bodies);
    struct rewriter rewriter = {
        .instrumenter = instrumenter,
        .function = function,
        .numbering = module->numbering,
        .keeps_going = module->needs_all_threads,
        .origins = origins_find(function),
        .is_label = ptx_find_labels(function),
        .is_in_loop = arena_allocate(&arena, function->instruction_count, sizeof(bool)),
        .read_in = arena_allocate(&arena, function->register_count, sizeof(uint32_t)),
        .written_in = arena_allocate(&arena, function->register_count, sizeof(uint32_t)),
    };
    find_loops(&rewriter);
    rewriter.definitions = definitions_find(function, rewriter.is_label, rewriter.is_in_loop);
    write_bodies(&rewriter, bodies.file);

    struct ptx_function head = with_frame_parameter(&arena, function);
    if (function->is_kernel)
        limit_registers(&head, module->is_linked, is_short_kernel(&rewriter));
    emit_access_list(&rewriter, out);
    ptx_print_opening(out, &head);
    write_prologue(&rewriter, out);
    append(out, &bodies);
    emit(out, "}");

    free(rewriter.origins);
    free(rewriter.definitions);
    free(rewriter.passed.items);
    free(rewriter.listed.items);
    free(rewriter.is_label);
    arena_release(&arena);
    return rewriter.unchecked;
}
