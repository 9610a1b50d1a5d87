// Checks a group of accesses, in two steps.
//
// The usual path tests each span of neighbouring accesses against the object that it most likely lies in. It
// may doubt a good access, but never passes a bad one. After a doubt, each access is checked exactly.
#include "ptx/instrument/rewriter.h"

#include "base/text.h"

#include <stdlib.h>

enum { WIDEST_SPAN = 1 << 20, MOST_CANDIDATES = 4 };

// Accesses from one base that are all aligned if the first is.
struct span {
    const struct access *first;
    int64_t low, bytes;
};

static bool is_near(int64_t offset)
{
    return offset > -WIDEST_SPAN && offset < WIDEST_SPAN;
}

static bool has_known_size(const struct ptx_variable *variable)
{
    return variable->bytes || is_dynamic_shared(variable);
}

bool needs_check(const struct access *access)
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

// Sets %lf_address. A stride has a sign, and a size has none.
static void emit_address(FILE *out, const struct access *access, int64_t offset)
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

// Sets %lf_start, in the terms of the access's own space.
static void emit_start(FILE *out, const struct access *access, const struct ptx_variable *variable)
{
    if (access->space == PTX_GENERIC)
        emit_generic_address(out, "%lf_start", variable);
    else
        emit(out, "mov.u64 %%lf_start, %s;", PTX_NAME(variable));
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
    const size_t root = root_of(rewriter, span->first);
    const struct slot_registers slot = slot_registers(root);
    if (root == MAX_ROOTS)
        emit_slot_lookup(out, slot.high, slot.size);
    if (span->bytes == span->first->alignment) {
        emit(out, "and.b32 %%lf_word, %s, -%u;", slot.size, span->first->alignment);
    } else {
        emit(out, "max.u32 %%lf_word, %s, %" PRId64 ";", slot.size, span->bytes - 1);
        emit(out, "sub.u32 %%lf_word, %%lf_word, %" PRId64 ";", span->bytes - 1);
    }
    emit(out, "setp.ge.u32 %%lf_outside, %%lf_low, %%lf_word;");
    emit(out, "setp.ne.or.u32 %%lf_outside, %%lf_high, %s, %%lf_outside;", slot.high);
}

static void test_in_variable(FILE *out, const struct span *span, const struct ptx_variable *variable)
{
    emit_start(out, span->first, variable);
    emit(out, "sub.s64 %%lf_offset, %%lf_address, %%lf_start;");
    emit_size(out, "%lf_size", variable);
    emit(out, "sub.s64 %%lf_size, %%lf_size, %" PRId64 ";", span->bytes - 1);
    emit(out, "max.s64 %%lf_size, %%lf_size, 0;");
    if (is_narrow(span->first) && !span->first->distance) {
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
    list_named_variables(rewriter->function, span->first->space, &candidates);
    emit(rewriter->hot, "mov.pred %%lf_test, 1;");
    for (size_t i = 0; i < MIN(candidates.count, MOST_CANDIDATES); i++) {
        test_in_variable(rewriter->hot, span, candidates.items[i]);
        emit(rewriter->hot, "and.pred %%lf_test, %%lf_test, %%lf_outside;");
    }
    emit(rewriter->hot, "mov.pred %%lf_outside, %%lf_test;");
    free(candidates.items);
}

static void test_span(struct rewriter *rewriter, const struct span *span)
{
    FILE *out = rewriter->hot;
    const struct access *access = span->first;
    const struct ptx_variable *variable = variable_of(rewriter, access);
    emit_address(out, access, span->low);
    emit(out, "mov.b64 {%%lf_low, %%lf_high}, %%lf_address;");
    if (variable)
        test_in_variable(out, span, variable);
    else if (access->space == PTX_GLOBAL || access->space == PTX_GENERIC)
        test_in_slot(rewriter, span);
    else
        test_in_any_variable(rewriter, span);

    if (access->instruction->guard) {
        emit(out, "%smov.pred %%lf_outside, 0;", GUARD(access->instruction, true));
        emit(out, "%smov.u32 %%lf_low, 0;", GUARD(access->instruction, true));
    }
    emit(out, "or.pred %%lf_bad, %%lf_bad, %%lf_outside;");
    emit(out, "and.b32 %%lf_low, %%lf_low, %u;", access->alignment - 1);
    emit(out, "or.b32 %%lf_askew, %%lf_askew, %%lf_low;");
}

static bool extend(struct span *span, const struct access *access)
{
    const struct access *first = span->first;
    if (!access->base->variable || access->base->variable != first->base->variable ||
        access->space != first->space || access->alignment != first->alignment || access->distance ||
        first->distance || access->is_in_cluster != first->is_in_cluster || access->instruction->guard ||
        first->instruction->guard || !is_near(access->offset) || !is_near(first->offset) ||
        (access->offset - first->offset) % first->alignment)
        return false;
    const int64_t high = MAX(span->low + span->bytes, access->offset + access->bytes);
    span->low = MIN(span->low, access->offset);
    span->bytes = high - span->low;
    return true;
}

// Sets %lf_width, and skips to the label in threads that make no access.
static void emit_width(FILE *out, const struct access *access, uint32_t label)
{
    const struct ptx_operand *limit = access->limit;
    emit(out, "mov.u32 %%lf_width, %u;", access->bytes);
    if (access->instruction->guard)
        emit(out, "%sbra $lf_checked%u;", GUARD(access->instruction, true), label);
    if (access->lanes) {
        emit(out, "mov.u32 %%lf_word, %%laneid;");
        emit(out, "setp.ge.u32 %%lf_test, %%lf_word, %u;", access->lanes);
    } else if (limit && limit->variable && limit->variable->type == PTX_PRED) {
        emit_with_operand(out, "mov.pred %lf_test,", limit);
    } else if (limit) {
        emit_with_operand(out, "min.u32 %lf_width, %lf_width,", limit);
        emit(out, "setp.eq.u32 %%lf_test, %%lf_width, 0;");
    }
    if (access->lanes || limit)
        emit(out, "@%%lf_test bra $lf_checked%u;", label);
}

// Sets %lf_bad from %lf_outside and the alignment of %lf_address.
static void check_alignment(FILE *out, const struct access *access)
{
    emit(out, "and.b64 %%lf_wide, %%lf_address, %u;", access->alignment - 1);
    emit(out, "setp.ne.or.u64 %%lf_bad, %%lf_wide, 0, %%lf_outside;");
}

static void check_exactly_in_variable(struct rewriter *rewriter, const struct access *access,
                                      const struct ptx_variable *variable)
{
    FILE *out = rewriter->cold;
    emit_start(out, access, variable);
    emit_size(out, "%lf_size", variable);
    emit(out, "sub.u64 %%lf_offset, %%lf_address, %%lf_start;");
    emit(out, "mad.wide.u32 %%lf_wide, %%lf_width, 1, %%lf_offset;");
    emit(out, "setp.ge.u64 %%lf_outside, %%lf_offset, %%lf_size;");
    emit(out, "setp.gt.or.u64 %%lf_outside, %%lf_wide, %%lf_size, %%lf_outside;");
    check_alignment(out, access);
    emit(out, "mov.u32 %%lf_object, %u;",
         add_subject(rewriter->instrumenter, (struct subject){.variable = variable}));
}

static void check_exactly_anywhere(struct rewriter *rewriter, const struct access *access)
{
    FILE *out = rewriter->cold;
    if (access->space == PTX_GLOBAL) {
        emit(out, "call (%%lf_room), $lf_room, (%%lf_address, %" PRIu64 ");", PRIVATE_ADDRESS(variables));
    } else {
        rewriter->needs_frame = true;
        if (access->space != PTX_GENERIC)
            emit(out, "cvta.%s.u64 %%lf_address, %%lf_address;", ptx_space_name(access->space));
        emit(out, "call (%%lf_room), $lf_room, (%%lf_address, %%lf_frame);");
    }
    emit(out, "setp.lt.s32 %%lf_outside, %%lf_room, %%lf_width;");
    check_alignment(out, access);
}

static void verifier(struct rewriter *rewriter, const struct access *access)
{
    const struct ptx_variable *variable = variable_of(rewriter, access);
    const uint32_t label = rewriter->label_count++;
    emit_width(rewriter->cold, access, label);
    emit_address(rewriter->cold, access, access->offset);
    emit_site(
        rewriter,
        (struct subject){.instruction = access->instruction, .access = access->kind, .space = access->space});
    if (variable)
        check_exactly_in_variable(rewriter, access, variable);
    else
        check_exactly_anywhere(rewriter, access);

    if (rewriter->keeps_going) {
        emit(rewriter->cold, "@!%%lf_bad bra $lf_checked%u;", label);
        emit_bad_access(rewriter->cold, variable);
        emit(rewriter->cold, "mov.pred %%lf_skips, 1;");
    } else {
        emit(rewriter->cold, "@%%lf_bad bra $lf_bad_access%d;", variable != NULL);
    }
    emit(rewriter->cold, "$lf_checked%u:", label);
}

// Only a known parameter has bounds: there is no list of them to search.
static bool can_check(const struct rewriter *rewriter, const struct access *access)
{
    return access->space != PTX_PARAM || variable_of(rewriter, access);
}

void check_accesses(struct rewriter *rewriter, const struct access *accesses, size_t count)
{
    struct span spans[GROUP_ACCESSES];
    size_t span_count = 0;
    for (const struct access *access = accesses; access < accesses + count; access++) {
        size_t at = 0;
        while (at < span_count && !extend(&spans[at], access))
            at++;
        if (!can_check(rewriter, access))
            rewriter->unchecked = access->instruction;
        else if (at == span_count)
            spans[span_count++] = (struct span){access, access->offset, access->bytes};
    }

    emit(rewriter->hot, "mov.pred %%lf_bad, 0;");
    emit(rewriter->hot, "mov.u32 %%lf_askew, 0;");
    for (size_t i = 0; i < span_count; i++)
        test_span(rewriter, &spans[i]);
    emit(rewriter->hot, "setp.ne.or.u32 %%lf_bad, %%lf_askew, 0, %%lf_bad;");

    const uint32_t detour = begin_detour(rewriter);
    for (size_t i = 0; i < count; i++)
        if (can_check(rewriter, &accesses[i]))
            verifier(rewriter, &accesses[i]);
    end_detour(rewriter, detour);
}
