// Tests each span of neighbouring accesses against the object that it most likely lies in. A test may doubt a
// good access, but never passes a bad one.
#include "ptx/instrument/rewriter.h"

#include "base/text.h"

#include <stdlib.h>

enum { WIDEST_SPAN = 1 << 20, MOST_CANDIDATES = 4, REMEMBERED_SPANS = 256 };

static bool is_near(int64_t offset)
{
    return offset > -WIDEST_SPAN && offset < WIDEST_SPAN;
}

static bool has_known_size(const struct ptx_variable *variable)
{
    return variable->bytes || is_dynamic_shared(variable);
}

static bool needs_check(const struct access *access)
{
    const struct ptx_variable *variable = ptx_named_variable(access->base);
    if (!variable || access->distance)
        return true;
    if (variable->space == PTX_PARAM) // the assembler checks these
        return false;
    return access->offset < 0 || (uint64_t)access->offset + access->bytes > variable->bytes ||
           (access->offset | variable->alignment) % access->alignment;
}

// The variable that the access is certainly meant for, or NULL.
static const struct ptx_variable *variable_of(const struct rewriter *rewriter, const struct access *access)
{
    const struct origin origin = origin_of(rewriter->origins, access->base);
    if (origin.kind != ORIGIN_VARIABLE || !has_known_size(origin.variable))
        return NULL;
    const bool fits = access->space == PTX_GENERIC || access->space == origin.variable->space ||
                      access->space == space_of_address(origin.variable);
    return fits ? origin.variable : NULL;
}

static bool is_narrow(const struct access *access)
{
    return access->base->kind == PTX_OPERAND_REGISTER && access->base->variable->bytes < sizeof(uint64_t);
}

static void emit_base_address(FILE *out, const struct access *access, int64_t offset)
{
    if (is_narrow(access)) {
        emit(out, "add.s32 %%lf_low, %s, %d;", PTX_NAME(access->base->variable), (int32_t)offset);
        emit(out, "cvt.s64.s32 %%lf_address, %%lf_low;");
        return;
    }
    if (access->base->kind == PTX_OPERAND_VARIABLE && access->space == PTX_GENERIC)
        emit_generic_address(out, "%lf_address", access->base->variable);
    else
        emit_with_operand(out, "mov.u64 %lf_address,", access->base);
    emit(out, "add.s64 %%lf_address, %%lf_address, %" PRId64 ";", offset);
}

// The blocks of a cluster all lay their shared memory out alike, so this block's own stands for a peer's.
static void emit_own_address(FILE *out, int64_t offset)
{
    emit(out, "cvt.u32.u64 %%lf_low, %%lf_address;");
    emit(out, "getctarank.shared::cluster.u32 %%lf_word, %%lf_low;");
    emit(out, "mov.u32 %%lf_high, %%cluster_nctarank;");
    emit(out, "setp.lt.u32 %%lf_outside, %%lf_word, %%lf_high;");
    emit(out, "mov.u32 %%lf_word, %%cluster_ctarank;");
    emit(out, "@%%lf_outside mapa.shared::cluster.u32 %%lf_low, %%lf_low, %%lf_word;");
    emit(out, "add.s32 %%lf_low, %%lf_low, %d;", (int32_t)offset);
    emit(out, "cvt.s64.s32 %%lf_address, %%lf_low;");
}

// A stride has a sign, and a size has none.
void emit_address(FILE *out, const struct access *access, int64_t offset)
{
    emit_base_address(out, access, access->is_in_cluster ? 0 : offset);
    if (access->is_in_cluster)
        emit_own_address(out, offset);
    if (!access->distance)
        return;
    emit_with_operand(out, "mov.b32 %lf_word,", access->distance);
    emit(out, "mul.wide.%c32 %%lf_wide, %%lf_word, %u;", access->limit ? 'u' : 's', access->unit_bits);
    emit(out, "shr.s64 %%lf_wide, %%lf_wide, 3;");
    emit(out, "add.s64 %%lf_address, %%lf_address, %%lf_wide;");
}

void emit_start(FILE *out, const struct span *span)
{
    if (span->first.space == PTX_GENERIC)
        emit_generic_address(out, "%lf_start", span->variable);
    else
        emit(out, "mov.u64 %%lf_start, %s;", PTX_NAME(span->variable));
}

_Static_assert(SLOTS_BASE % (SLOT_COUNT * SLOT_BYTES) == 0 && SLOT_BITS > 32,
               "a slot is a field of an address");

// From %lf_high, the upper half of an address: that of the slot's buffer, and the lower half of its size. The
// lower half of a buffer's address is zero.
static void emit_slot_lookup(FILE *out, const char *high, const char *size)
{
    enum { SLOT_SHIFT = SLOT_BITS - 32, ENTRY_SHIFT = 3 };
    emit(out, "and.b32 %%lf_word, %%lf_high, %d;", (SLOT_COUNT - 1) << SLOT_SHIFT);
    emit(out, "or.b32 %s, %%lf_word, %u;", high, (uint32_t)(slot_start(0) >> 32));
    emit(out, "shr.u32 %%lf_word, %%lf_word, %d;", SLOT_SHIFT - ENTRY_SHIFT);
    emit_control_address(out, "%lf_word");
    emit(out, "ld.global.nc.u32 %s, [%%lf_wide+%zu];", size, offsetof(struct control, slot_bytes));
}

struct slot_registers {
    char high[24], size[24];
};

// One more pair than there are roots serves the addresses that have none.
static struct slot_registers slot_registers(size_t root)
{
    struct slot_registers names;
    TEXT_SET(names.high, "%%lf_slot_high%zu", root);
    TEXT_SET(names.size, "%%lf_slot_size%zu", root);
    return names;
}

void look_up_roots(const struct rewriter *rewriter, FILE *out)
{
    for (size_t i = 0; i < rewriter->root_count; i++) {
        const struct slot_registers slot = slot_registers(i);
        emit(out, "ld.param.u64 %%lf_wide, [%s+%" PRId64 "];", PTX_NAME(rewriter->roots[i].variable),
             rewriter->roots[i].offset);
        emit(out, "mov.b64 {%%lf_low, %%lf_high}, %%lf_wide;");
        emit_slot_lookup(out, slot.high, slot.size);
    }
}

// MAX_ROOTS if there is none.
static size_t root_of(struct rewriter *rewriter, const struct access *access)
{
    const struct origin origin = origin_of(rewriter->origins, access->base);
    if (origin.kind != ORIGIN_ARGUMENT && origin.kind != ORIGIN_POINTER)
        return MAX_ROOTS;
    for (size_t i = 0; i < rewriter->root_count; i++)
        if (rewriter->roots[i].variable == origin.variable && rewriter->roots[i].offset == origin.offset)
            return i;
    if (rewriter->root_count == MAX_ROOTS)
        return MAX_ROOTS;
    rewriter->roots[rewriter->root_count] = origin;
    return rewriter->root_count++;
}

// The three tests of a span set %lf_outside.
static void test_in_slot(struct rewriter *rewriter, const struct span *span)
{
    FILE *out = rewriter->hot;
    const size_t root = root_of(rewriter, &span->first);
    const struct slot_registers slot = slot_registers(root);
    if (root == MAX_ROOTS)
        emit_slot_lookup(out, slot.high, slot.size);
    if (span->bytes == span->first.alignment) {
        emit(out, "and.b32 %%lf_word, %s, -%u;", slot.size, span->first.alignment);
    } else {
        emit(out, "max.u32 %%lf_word, %s, %" PRId64 ";", slot.size, span->bytes - 1);
        emit(out, "sub.u32 %%lf_word, %%lf_word, %" PRId64 ";", span->bytes - 1);
    }
    emit(out, "setp.ge.u32 %%lf_outside, %%lf_low, %%lf_word;");
    emit(out, "setp.ne.or.u32 %%lf_outside, %%lf_high, %s, %%lf_outside;", slot.high);
}

static void test_in_variable(FILE *out, const struct span *span)
{
    emit_start(out, span);
    emit(out, "sub.s64 %%lf_offset, %%lf_address, %%lf_start;");
    emit_size(out, "%lf_size", span->variable);
    emit(out, "sub.s64 %%lf_size, %%lf_size, %" PRId64 ";", span->bytes - 1);
    emit(out, "max.s64 %%lf_size, %%lf_size, 0;");
    if (is_narrow(&span->first) && !span->first.distance) {
        emit(out, "cvt.u32.u64 %%lf_word, %%lf_offset;");
        emit(out, "cvt.u32.u64 %%lf_high, %%lf_size;");
        emit(out, "setp.ge.u32 %%lf_outside, %%lf_word, %%lf_high;");
    } else {
        emit(out, "setp.ge.u64 %%lf_outside, %%lf_offset, %%lf_size;");
    }
}

static void test_in_any_variable(struct rewriter *rewriter, const struct span *span)
{
    variable_list candidates = {0};
    list_named_variables(rewriter->function, span->first.space, &candidates);
    emit(rewriter->hot, "mov.pred %%lf_test, 1;");
    for (size_t i = 0; i < MIN(candidates.count, MOST_CANDIDATES); i++) {
        struct span guess = *span;
        guess.variable = candidates.items[i];
        test_in_variable(rewriter->hot, &guess);
        emit(rewriter->hot, "and.pred %%lf_test, %%lf_test, %%lf_outside;");
    }
    emit(rewriter->hot, "mov.pred %%lf_outside, %%lf_test;");
    free(candidates.items);
}

bool has_one_object(const struct span *span)
{
    return span->variable || span->first.space == PTX_GLOBAL || span->first.space == PTX_GENERIC;
}

void test_at_address(struct rewriter *rewriter, const struct span *span)
{
    emit(rewriter->hot, "mov.b64 {%%lf_low, %%lf_high}, %%lf_address;");
    if (span->variable)
        test_in_variable(rewriter->hot, span);
    else if (has_one_object(span))
        test_in_slot(rewriter, span);
    else
        test_in_any_variable(rewriter, span);
    emit(rewriter->hot, "and.b32 %%lf_low, %%lf_low, %u;", span->first.alignment - 1);
}

static void test_span(struct rewriter *rewriter, const struct span *span)
{
    FILE *out = rewriter->hot;
    const struct ptx_instruction *instruction = span->first.instruction;
    emit_address(out, &span->first, span->low);
    test_at_address(rewriter, span);
    if (instruction->guard) {
        emit(out, "%smov.pred %%lf_outside, 0;", GUARD(instruction, true));
        emit(out, "%smov.u32 %%lf_low, 0;", GUARD(instruction, true));
    }
    emit(out, "or.pred %%lf_bad, %%lf_bad, %%lf_outside;");
    emit(out, "or.b32 %%lf_askew, %%lf_askew, %%lf_low;");
}

struct span span_of(const struct rewriter *rewriter, const struct access *access)
{
    return (struct span){*access, variable_of(rewriter, access), access->offset, access->bytes};
}

// Both are made by the same threads, from one base, and one is aligned if the other is.
static bool are_alike(const struct access *a, const struct access *b)
{
    return a->base->variable && a->base->variable == b->base->variable && a->space == b->space &&
           a->alignment == b->alignment && a->is_in_cluster == b->is_in_cluster && a->lanes == b->lanes &&
           !a->distance && !b->distance && !a->limit && !b->limit &&
           a->instruction->guard == b->instruction->guard &&
           a->instruction->guard_negated == b->instruction->guard_negated && is_near(a->offset) &&
           is_near(b->offset) && (a->offset - b->offset) % a->alignment == 0;
}

bool extend_span(struct span *span, const struct access *access)
{
    if (!are_alike(&span->first, access))
        return false;
    const int64_t high = MAX(span->low + span->bytes, access->offset + access->bytes);
    span->low = MIN(span->low, access->offset);
    span->bytes = high - span->low;
    return true;
}

// A variable stays where it is, so a thread that got past the check of a span in one needs no second check.
static void remember_span(struct rewriter *rewriter, const struct span *span)
{
    const struct access *first = &span->first;
    if (span->variable && !rewriter->keeps_going && !first->instruction->guard && !first->is_in_cluster &&
        is_settled(rewriter->definitions, first->base, first->instruction) &&
        rewriter->passed.count < REMEMBERED_SPANS)
        ARRAY_PUSH(rewriter->passed, *span);
}

static bool has_passed(const struct rewriter *rewriter, const struct access *access)
{
    for (size_t i = 0; i < rewriter->passed.count; i++) {
        struct span span = rewriter->passed.items[i];
        if (extend_span(&span, access) && span.bytes == rewriter->passed.items[i].bytes)
            return true;
    }
    return false;
}

size_t accesses_to_check(struct rewriter *rewriter, const struct ptx_instruction *instruction,
                         struct access accesses[MAX_ACCESSES])
{
    size_t kept = 0;
    for (size_t i = 0, count = accesses_of(instruction, accesses); i < count; i++) {
        struct access access = accesses[i];
        fold_constants(rewriter->definitions, &access);
        if (!needs_check(&access) || has_passed(rewriter, &access))
            continue;
        // Only a known parameter has bounds: there is no list of them to search.
        if (access.space == PTX_PARAM && !variable_of(rewriter, &access))
            rewriter->unchecked = instruction;
        else
            accesses[kept++] = access;
    }
    return kept;
}

void add_check(const struct rewriter *rewriter, struct checks *checks, const struct access *access)
{
    size_t at = 0;
    while (at < checks->span_count && !extend_span(&checks->spans[at], access))
        at++;
    if (at == checks->span_count)
        checks->spans[checks->span_count++] = span_of(rewriter, access);
    checks->span_of[checks->access_count] = (uint8_t)at;
    checks->accesses[checks->access_count++] = *access;
}

void emit_checks(struct rewriter *rewriter, const struct checks *checks)
{
    emit(rewriter->hot, "mov.pred %%lf_bad, 0;");
    emit(rewriter->hot, "mov.u32 %%lf_askew, 0;");
    for (size_t i = 0; i < checks->span_count; i++) {
        test_span(rewriter, &checks->spans[i]);
        remember_span(rewriter, &checks->spans[i]);
    }
    emit(rewriter->hot, "setp.ne.or.u32 %%lf_bad, %%lf_askew, 0, %%lf_bad;");
    if (rewriter->keeps_going)
        emit(rewriter->hot, "mov.u32 %%lf_failed, 0;");
    settle_doubts(rewriter, checks);
}
