// The ways of writing code that all steps of the instrumenter use.
#include "ptx/instrument/rewriter.h"

#include "base/text.h"

#include <stdarg.h>

void stream_open(struct stream *stream)
{
    stream->file = memory_require(open_memstream(&stream->text, &stream->length));
}

char *stream_close(struct stream *stream)
{
    const bool failed = ferror(stream->file);
    return memory_require(fclose(stream->file) || failed ? NULL : stream->text);
}

void emit(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(out, format, arguments);
    va_end(arguments);
    fputc('\n', out);
}

void emit_with_operand(FILE *out, const char *start, const struct ptx_operand *operand)
{
    fprintf(out, "%s ", start);
    ptx_print_operand(out, operand);
    fputs(";\n", out);
}

const char *guard_text(const struct ptx_instruction *instruction, bool inverted,
                       struct ptx_printed_name *room)
{
    if (instruction->guard)
        TEXT_SET(room->text, "@%s%s ", instruction->guard_negated != inverted ? "!" : "",
                 PTX_NAME(instruction->guard));
    return room->text;
}

uint32_t add_subject(struct instrumenter *instrumenter, struct subject subject)
{
    ARRAY_PUSH(instrumenter->subjects, subject);
    return (uint32_t)instrumenter->subjects.count - 1;
}

uint32_t begin_detour(struct rewriter *rewriter)
{
    const uint32_t label = rewriter->label_count++;
    emit(rewriter->hot, "@%%lf_bad bra $lf_detour%u;", label);
    emit(rewriter->cold, "$lf_detour%u:", label);
    return label;
}

void end_detour(struct rewriter *rewriter, uint32_t label)
{
    emit(rewriter->cold, "bra $lf_back%u;", label);
    emit(rewriter->hot, "$lf_back%u:", label);
}

void emit_control_address(FILE *out, const char *offset)
{
    emit(out, "mov.b64 %%lf_wide, {%s, %u};", offset, (uint32_t)(slot_start(CONTROL_SLOT) >> 32));
}

void emit_linear(FILE *out, const char *special, const char *index, const char *count)
{
    emit(out, "mov.u32 %s, %%%s.z;", index, special);
    emit(out, "mov.u32 %s, %%n%s.z;", count, special);
    for (const char *axis = "yx"; *axis; axis++) {
        emit(out, "mov.u32 %%lf_low, %%%s.%c;", special, *axis);
        emit(out, "mov.u32 %%lf_high, %%n%s.%c;", special, *axis);
        emit(out, "mad.lo.u32 %s, %s, %%lf_high, %%lf_low;", index, index);
        emit(out, "mul.lo.u32 %s, %s, %%lf_high;", count, count);
    }
}

void emit_site(struct rewriter *rewriter, struct subject site)
{
    emit(rewriter->cold, "mov.u32 %%lf_site, %u;", add_subject(rewriter->instrumenter, site));
}

void emit_fault(struct rewriter *rewriter, const struct ptx_instruction *instruction, enum fault_kind kind,
                const char *value, const char *limit)
{
    emit_site(rewriter, (struct subject){.instruction = instruction});
    emit(rewriter->cold, "mov.u64 %%lf_kind, %d;", kind);
    emit(rewriter->cold, "mov.u64 %%lf_address, %s;", value);
    emit(rewriter->cold, "mov.u64 %%lf_size, %s;", limit);
    emit(rewriter->cold, "bra $lf_fault;");
}

static const char set_who[] = "mad.wide.u32 %lf_who, %lf_site, 1, %lf_kernel;";

void emit_record(FILE *out, enum fault_kind kind)
{
    emit(out, "%s", set_who);
    emit(out, "call $lf_record, (%d, %%lf_who, 0, %%lf_size, 0, 0, 0);", kind);
}

void emit_look_for_fault(FILE *out)
{
    emit(out, "ld.volatile.global.u32 %%lf_word, [%%lf_control+%zu];",
         offsetof(struct control, record.claimed));
    emit(out, "setp.ne.u32 %%lf_test, %%lf_word, 0;");
}

void emit_bad_access(FILE *out, const char *guard)
{
    emit(out, "%scall $lf_report, (%%lf_doubts, %%lf_kernel, %%lf_frame);", guard);
}

void emit_fault_exits(FILE *out)
{
    emit(out, "$lf_fault:\n%s", set_who);
    emit(out, "call $lf_record, (%%lf_kind, %%lf_who, %%lf_address, %%lf_size, 0, 0, 0);\nexit;");
    emit(out, "$lf_bad_access:");
    emit_bad_access(out, "");
    emit(out, "exit;");
}
