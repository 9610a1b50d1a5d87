// All that is added to a function apart from the checks of memory: feedback, the loop budget, delays and the
// check of built-in indices.
#include "ptx/instrument/rewriter.h"

#include "base/text.h"

enum {
    // Stores to one address take their turns in the L2 cache, so few threads may record comparisons:
    // the first of each block near either end of the grid, and in a loop only at first.
    RECORDING_BLOCKS = 64,
    RECORDING_TURNS = 32,
    TURNS_BETWEEN_LOOKS = 256,
    DELAYED_TURNS = 1024,
    DELAY_BITS = 12, // nanoseconds
};

static uint32_t edge_offset(const struct rewriter *rewriter, uint32_t edge)
{
    return CONTROL_EDGES + rewriter->numbering.first_edge + edge;
}

// Of the edge whose offset is in %lf_word. The load hits in the L1 cache, and only the first threads to come
// by have to store.
static void mark_edge(FILE *out)
{
    emit_control_address(out, "%lf_word");
    emit(out, "ld.global.ca.u8 %%lf_word, [%%lf_wide];");
    emit(out, "setp.eq.u32 %%lf_test, %%lf_word, 0;");
    emit(out, "@%%lf_test st.global.u8 [%%lf_wide], 1;");
}

static void or_special(FILE *out, const char *special)
{
    emit(out, "mov.u32 %%lf_low, %s;", special);
    emit(out, "or.b32 %%lf_word, %%lf_word, %%lf_low;");
}

void emit_distance_from_ends(FILE *out)
{
    emit(out, "mov.u32 %%lf_low, %%ctaid.x;");
    emit(out, "mov.u32 %%lf_word, %%nctaid.x;");
    emit(out, "sub.u32 %%lf_word, %%lf_word, %%lf_low;");
    emit(out, "min.u32 %%lf_word, %%lf_word, %%lf_low;");
}

static void choose_recorders(FILE *out)
{
    emit_distance_from_ends(out);
    or_special(out, "%ctaid.y");
    or_special(out, "%ctaid.z");
    emit(out, "and.b32 %%lf_word, %%lf_word, %d;", -RECORDING_BLOCKS);
    or_special(out, "%tid.x");
    or_special(out, "%tid.y");
    or_special(out, "%tid.z");
    emit(out, "setp.eq.u32 %%lf_records, %%lf_word, 0;");
}

// The assembler drops what the function does not use.
void prepare_probes(struct rewriter *rewriter)
{
    FILE *out = rewriter->hot;
    emit(out, "ld.global.nc.u64 %%lf_schedule, [%%lf_control+%zu];", offsetof(struct control, schedule));
    choose_recorders(out);
    if (rewriter->function->is_kernel) {
        emit(out, "@%%lf_records st.global.u8 [%%lf_control+%u], 1;",
             edge_offset(rewriter, rewriter->function->edge));
        delay(rewriter);
    } else {
        record_edge(rewriter, rewriter->function->edge);
    }
}

void record_edge(struct rewriter *rewriter, uint32_t edge)
{
    emit(rewriter->hot, "mov.u32 %%lf_word, %u;", edge_offset(rewriter, edge));
    mark_edge(rewriter->hot);
}

void record_branch(struct rewriter *rewriter, const struct ptx_instruction *branch)
{
    const uint32_t taken = edge_offset(rewriter, branch->edge);
    emit(rewriter->hot, "selp.b32 %%lf_word, %u, %u, %s;", taken + branch->guard_negated,
         taken + !branch->guard_negated, PTX_NAME(branch->guard));
    mark_edge(rewriter->hot);
}

static void emit_sign_extended(FILE *out, const char *to, const struct ptx_operand *operand, uint32_t bits)
{
    const char *copy = bits == 16 ? "%lf_half" : bits == 32 ? "%lf_word" : to;
    fprintf(out, "mov.b%u %s,", bits, copy);
    emit_with_operand(out, "", operand);
    if (bits < 64)
        emit(out, "cvt.s64.s%u %s, %s;", bits, to, copy);
}

void keep_operands(struct rewriter *rewriter, const struct ptx_instruction *comparison)
{
    const uint32_t bits = 8 * ptx_type_bytes(comparison->types[0]);
    for (size_t i = 1; i <= 2; i++) {
        char name[32];
        TEXT_SET(name, "%%lf_operand%zu_%u", i, comparison->compare);
        emit_sign_extended(rewriter->hot, name, &comparison->operands[i], bits);
    }
}

void declare_operands(const struct ptx_function *function, FILE *out)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        const uint32_t compare = function->instructions[i].compare;
        if (compare)
            emit(out, ".reg .b64 %%lf_operand1_%u, %%lf_operand2_%u;", compare, compare);
    }
}

void record_kept_operands(struct rewriter *rewriter, const struct ptx_instruction *comparison)
{
    FILE *out = rewriter->hot;
    const bool is_in_loop = rewriter->is_in_loop[comparison - rewriter->function->instructions];
    if (is_in_loop) {
        emit(out, "cvt.u32.u64 %%lf_word, %%lf_turns;");
        emit(out, "setp.lt.and.u32 %%lf_test, %%lf_word, %d, %%lf_records;", RECORDING_TURNS);
    }
    emit(out, "@%s st.global.v2.u64 [%%lf_control+%zu], {%%lf_operand1_%u, %%lf_operand2_%u};",
         is_in_loop ? "%lf_test" : "%lf_records",
         CONTROL_COMPARES +
             (rewriter->numbering.first_compare + comparison->compare) * sizeof(struct operands),
         comparison->compare, comparison->compare);
}

// Now and then, a thread also looks whether another has failed: it may be waiting for that one.
void count_turns(struct rewriter *rewriter, const struct ptx_instruction *instruction, const char *count)
{
    FILE *out = rewriter->cold;
    emit(rewriter->hot, "mad.wide.u32 %%lf_turns, %s, 1, %%lf_turns;", count);
    emit(rewriter->hot, "cvt.u32.u64 %%lf_word, %%lf_turns;");
    emit(rewriter->hot, "and.b32 %%lf_word, %%lf_word, %d;", TURNS_BETWEEN_LOOKS - 1);
    emit(rewriter->hot, "setp.lt.u32 %%lf_bad, %%lf_word, %s;", count);
    const uint32_t detour = begin_detour(rewriter);
    if (!rewriter->keeps_going) {
        emit_look_for_fault(out);
        emit(out, "@%%lf_test exit;");
    }
    emit(out, "ld.global.ca.u64 %%lf_wide, [%%lf_control+%zu];", offsetof(struct control, budget));
    emit(out, "setp.le.u64 %%lf_test, %%lf_turns, %%lf_wide;");
    emit(out, "@%%lf_test bra $lf_back%u;", detour);
    emit_fault(rewriter, instruction, FAULT_BUDGET, "0", "%lf_wide");
    end_detour(rewriter, detour);
}

// Each warp sleeps for a time that follows from the schedule, the warp and the place.
void delay(struct rewriter *rewriter)
{
    FILE *out = rewriter->cold;
    if (rewriter->function->module->target < 70) // no nanosleep
        return;
    emit(rewriter->hot, "setp.ne.u64 %%lf_bad, %%lf_schedule, 0;");
    const uint32_t detour = begin_detour(rewriter);
    emit_linear(out, "tid", "%lf_thread", "%lf_threads");
    emit_linear(out, "ctaid", "%lf_block", "%lf_word");
    emit(out, "shr.u32 %%lf_word, %%lf_thread, 5;");
    emit(out, "mad.lo.u32 %%lf_word, %%lf_block, 32, %%lf_word;");
    emit(out, "mad.wide.u32 %%lf_wide, %%lf_word, %u, %%lf_schedule;", 0x9e3779b1 + 2 * detour);
    emit(out, "add.u64 %%lf_wide, %%lf_wide, %%lf_turns;");
    for (int round = 0; round < 2; round++) {
        emit(out, "mul.lo.u64 %%lf_wide, %%lf_wide, 0xbf58476d1ce4e5b9;");
        emit(out, "mov.b64 {%%lf_low, %%lf_high}, %%lf_wide;");
        emit(out, "mov.b64 %%lf_wide, {%%lf_high, %%lf_low};");
    }
    emit(out, "shr.u32 %%lf_word, %%lf_high, %d;", 32 - DELAY_BITS);
    emit(out, "setp.lt.u64 %%lf_test, %%lf_turns, %d;", DELAYED_TURNS);
    emit(out, "@%%lf_test nanosleep.u32 %%lf_word;");
    end_detour(rewriter, detour);
}

const char *index_limit(const struct ptx_instruction *instruction)
{
    static const char *const limits[][2] = {
        {"%tid.x", "%ntid.x"},     {"%tid.y", "%ntid.y"},     {"%tid.z", "%ntid.z"},
        {"%ctaid.x", "%nctaid.x"}, {"%ctaid.y", "%nctaid.y"}, {"%ctaid.z", "%nctaid.z"},
    };
    if (instruction->operand_count != 2 || instruction->operands[1].kind != PTX_OPERAND_SPECIAL)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (text_equal(instruction->operands[1].name, limits[i][0]))
            return limits[i][1];
    return NULL;
}

// The index is read once, so the value that is checked is the one that is used.
void rewrite_index_read(struct rewriter *rewriter, const struct ptx_instruction *read)
{
    emit(rewriter->hot, "mov.u32 %%lf_index, %s;", read->operands[1].name);
    emit(rewriter->hot, "mov.u32 %%lf_word, %s;", index_limit(read));
    emit(rewriter->hot, "setp.ge.u32 %%lf_bad, %%lf_index, %%lf_word;");
    begin_detour(rewriter);
    emit(rewriter->cold, "cvt.u64.u32 %%lf_offset, %%lf_index;");
    emit(rewriter->cold, "cvt.u64.u32 %%lf_size, %%lf_word;");
    emit_fault(rewriter, read, FAULT_BAD_INDEX, "%lf_offset", "%lf_size");

    const struct ptx_operand operands[] = {read->operands[0],
                                           {.kind = PTX_OPERAND_SPECIAL, .name = "%lf_index"}};
    struct ptx_instruction copy = *read;
    copy.operands = operands;
    if (read->opcode == PTX_OP_MOV && ptx_type_bytes(read->types[0]) == 2) // as old PTX reads indices
        copy.spelling = "cvt.u16.u32";
    ptx_print_instruction(rewriter->hot, &copy);
}
