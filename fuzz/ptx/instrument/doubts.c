// Checks the accesses of a group exactly, after a test of its spans has raised a doubt.
//
// Code for each access would take the driver longer to compile than all the rest. So the accesses are listed
// in a table, the spans' addresses go on the stack, and one call of the runtime walks them all.
#include "ptx/instrument/rewriter.h"

#include <string.h>

#define DOUBT(index, field) \
    (sizeof(struct doubts) + (index) * sizeof(struct doubt) + offsetof(struct doubt, field))

// Sets %lf_width to the most bytes that this thread touches in any one access of the span.
static void emit_limit(FILE *out, const struct access *access)
{
    const struct ptx_operand *limit = access->limit;
    const bool is_predicate = limit && limit->variable && limit->variable->type == PTX_PRED;
    if (limit && !is_predicate)
        emit_with_operand(out, "mov.b32 %lf_width,", limit);
    else
        emit(out, "mov.u32 %%lf_width, %u;", UINT32_MAX);
    if (is_predicate)
        emit_with_operand(out, "selp.u32 %lf_width, 0, %lf_width,", limit);
    if (access->lanes) {
        emit(out, "mov.u32 %%lf_word, %%laneid;");
        emit(out, "setp.ge.u32 %%lf_test, %%lf_word, %u;", access->lanes);
        emit(out, "@%%lf_test mov.u32 %%lf_width, 0;");
    }
    if (access->instruction->guard)
        emit(out, "%smov.u32 %%lf_width, 0;", GUARD(access->instruction, true));
}

static void store_doubt(struct rewriter *rewriter, const struct span *span, size_t index)
{
    FILE *out = rewriter->cold;
    emit_address(out, &span->first, span->first.offset);
    emit(out, "st.local.u64 [%%lf_doubts+%zu], %%lf_address;", DOUBT(index, address));
    emit_limit(out, &span->first);
    emit(out, "st.local.u32 [%%lf_doubts+%zu], %%lf_width;", DOUBT(index, limit));
    if (span->variable) {
        emit_start(out, span);
        emit(out, "st.local.u64 [%%lf_doubts+%zu], %%lf_start;", DOUBT(index, start));
        emit_size(out, "%lf_size", span->variable);
        emit(out, "st.local.u64 [%%lf_doubts+%zu], %%lf_size;", DOUBT(index, bytes));
    } else if (span->first.space != PTX_GLOBAL) {
        rewriter->needs_frame = true;
        emit(out, "st.local.u64 [%%lf_doubts+%zu], %%lf_frame;", DOUBT(index, start));
    }
}

static void list_access(struct rewriter *rewriter, const struct checks *checks, size_t index)
{
    struct instrumenter *instrumenter = rewriter->instrumenter;
    const struct access *access = &checks->accesses[index];
    const struct span *span = &checks->spans[checks->span_of[index]];
    const struct subject site = {
        .instruction = access->instruction, .access = access->kind, .space = access->space};
    const struct listed_access listed = {
        .site = add_subject(instrumenter, site),
        .object =
            span->variable ? add_subject(instrumenter, (struct subject){.variable = span->variable}) : 0,
        .doubt = DOUBT(checks->span_of[index], address),
        .offset = (int32_t)(access->offset - span->first.offset),
        .bytes = access->bytes,
        .alignment = access->alignment,
        .space = access->space,
        .is_last = index + 1 == checks->access_count,
    };
    ARRAY_PUSH(rewriter->listed, listed);
}

void settle_doubts(struct rewriter *rewriter, const struct checks *checks)
{
    FILE *out = rewriter->cold;
    const uint32_t detour = begin_detour(rewriter);
    for (size_t i = 0; i < checks->span_count; i++)
        store_doubt(rewriter, &checks->spans[i], i);
    rewriter->most_doubts = MAX(rewriter->most_doubts, checks->span_count);
    emit(out, "mov.u64 %%lf_wide, $lf_accesses%u;", rewriter->function->index);
    emit(out, "add.u64 %%lf_wide, %%lf_wide, %zu;", rewriter->listed.count * sizeof(struct listed_access));
    for (size_t i = 0; i < checks->access_count; i++)
        list_access(rewriter, checks, i);
    emit(out, "call (%%lf_failed), $lf_verify, (%%lf_wide, %%lf_doubts);");
    emit(out, "setp.ne.u32 %%lf_bad, %%lf_failed, 0;");
    if (rewriter->keeps_going)
        emit_bad_access(out, "@%lf_bad ");
    else
        emit(out, "@%%lf_bad bra $lf_bad_access;");
    end_detour(rewriter, detour);
}

void emit_access_list(const struct rewriter *rewriter, FILE *out)
{
    enum { WORDS = sizeof(struct listed_access) / sizeof(uint32_t) };
    if (!rewriter->listed.count)
        return;
    fprintf(out, "\n.global .align 4 .u32 $lf_accesses%u[%zu] = {", rewriter->function->index,
            rewriter->listed.count * WORDS);
    for (size_t i = 0; i < rewriter->listed.count; i++) {
        uint32_t words[WORDS];
        memcpy(words, &rewriter->listed.items[i], sizeof words);
        for (size_t w = 0; w < WORDS; w++)
            fprintf(out, "%s%u", w ? ", " : i ? ",\n" : "\n", words[w]);
    }
    emit(out, "};");
}

// Callees use the kernel's, so that recursion needs no more of the stack for them.
void prepare_doubts(const struct rewriter *rewriter, FILE *out)
{
    if (takes_frame(rewriter->function)) {
        emit(out, "ld.u64 %%lf_doubts, [%%lf_caller+%zu];", offsetof(struct frame, doubts));
    } else if (rewriter->most_doubts) {
        emit(out, ".local .align 8 .b8 $lf_doubts[%zu];", DOUBT(rewriter->most_doubts, address));
        emit(out, "mov.u64 %%lf_doubts, $lf_doubts;");
    }
}
