// The parser and the printer. It runs in the folder where the samples were compiled.
#include "unit.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "parse.h"
#include "ptx/instrument.h"
#include "ptx/printer.h"

#include <stdlib.h>

#define HEADER ".version 8.0\n.target sm_80\n.address_size 64\n"
#define IN_KERNEL(body) \
    HEADER ".entry k(.param .u32 n) { .reg .pred %p<2>; .reg .b32 %r<4>; .reg .b64 %a;\n" body "\n}"

static char *read_sample(const char *path)
{
    return memory_require(file_read(path, PTX_MAX_BYTES, NULL, &(struct error){0}));
}

static struct ptx_module *parse_sample(const char *path)
{
    char *text = read_sample(path);
    struct ptx_module *module = parse(text);
    free(text);
    return module;
}

static const struct ptx_variable *find_variable(const struct ptx_module *module, const char *name)
{
    size_t i = 0;
    while (!text_equal(module->variables[i]->name, name))
        assert_true(++i < module->variable_count);
    return module->variables[i];
}

TEST(initializers_become_bytes_and_relocations)
{
    struct ptx_module *module = parse_sample("dialects.ptx");
    assert_int_equal(find_variable(module, "weights")->bytes, 16);
    assert_memory_equal(find_variable(module, "weights")->initializer, ((float[]){1.5F, -2, 3, 0}), 16);
    assert_memory_equal(find_variable(module, "both")->initializer, ((uint16_t[]){8, 255}), 4);
    assert_null(find_variable(module, "after")->initializer);
    ptx_module_destroy(module);

    module = parse_sample("features.ptx");
    const struct ptx_variable *packed = find_variable(module, "packed");
    assert_int_equal(packed->relocation_count, 1);
    assert_int_equal(packed->relocations->offset, 1);
    assert_int_equal(packed->relocations->addend, 4);
    assert_ptr_equal(packed->relocations->variable, find_variable(module, "table"));
    assert_true(find_variable(module, "_ZTV6square")->relocations->function->has_body);
    assert_true(find_variable(module, "counter")->is_managed);
    ptx_module_destroy(module);
}

TEST(inner_names_hide_outer_ones)
{
    struct ptx_module *module = parse_sample("dialects.ptx");
    const struct ptx_instruction *code = ptx_find_function(module, "by_hand")->instructions;
    assert_ptr_not_equal(code[1].operands[0].variable, code[2].operands[0].variable);
    assert_ptr_equal(code[1].operands[0].variable, code[6].operands[0].items[0].variable);
    assert_int_equal(code[3].operands[2].value, 8);
    assert_int_equal(code[4].operands[0].value, 5);
    assert_int_equal(code[7].operands[1].items[0].value, 2);
    assert_int_equal(code[9].operands[0].value, -4);
    ptx_module_destroy(module);
}

TEST(source_lines_find_their_files_and_callers)
{
    struct ptx_module *module = parse_sample("dialects.ptx");
    const struct ptx_location *location = ptx_find_function(module, "masked")->instructions[3].location;
    assert_string_equal(location->file, "standard.py");
    assert_int_equal(location->line, 30);
    assert_string_equal(location->inlined_at->file, "/home/a b/caf\xc3\xa9.py");
    assert_int_equal(location->inlined_at->line, 7);
    ptx_module_destroy(module);
}

TEST(only_comparisons_that_can_guide_are_numbered)
{
    struct ptx_module *module =
        parse("\xef\xbb\xbf" IN_KERNEL("ld.param.u32 %r0, [n]; mov.u32 %r1, %tid.x;\r\n"
                                       "setp.lt.u32 %p0, %r1, %r0; setp.lt.u32 %p0, %r1, 32;\r\n"
                                       "setp.lt.f32 %p0, %r0, %r0; @%p0 bra end; bra end; end:"));
    const struct ptx_instruction *code = module->functions[0]->instructions;
    assert_int_equal(code[2].compare, 1);
    assert_int_equal(module->compare_count, 2);
    assert_int_equal(code[5].edge, 2);
    assert_int_equal(module->edge_count, 4);
    ptx_module_destroy(module);
}

TEST(what_cannot_be_checked_is_named)
{
    static const struct {
        const char *text;
        bool is_checked;
    } kernels[] = {
        {IN_KERNEL("ld.u32 %r0, [%a]; prefetch.L2 [%a]; newop.b32 %r0, %r1;"), true},
        {IN_KERNEL("newop.b32 %r0, [%a];"), false},
        {IN_KERNEL("tex.1d.v4.u32.s32 {%r0, %r1, %r2, %r3}, [%a, {%r0}];"), true},
        {IN_KERNEL("wmma.load.a.sync.aligned.row.m8n8k32.u4 {%r0}, [%a];"), true},
        {IN_KERNEL("cp.async.bulk.global.shared::cta.bulk_group [%a], [%r0], %r1;"), true},
        {IN_KERNEL("ld.shared::cluster.u32 %r0, [%r1];"), true},
        {IN_KERNEL("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%a, {%r1}], [%r0];"), false},
    };
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        struct ptx_module *module = parse(kernels[i].text);
        struct instrumenter *instrumenter = instrumenter_create();
        assert_non_null(
            instrument_module(instrumenter, module, (struct numbering){0}, false, &(struct error){0}));
        assert_ptr_equal(instrument_unchecked(instrumenter, module->functions[0]),
                         kernels[i].is_checked ? NULL : module->functions[0]->instructions);
        instrumenter_destroy(instrumenter);
        ptx_module_destroy(module);
    }
}

// The variables of a later module take the places of those of a forgotten one.
TEST(forgotten_modules_make_room)
{
    struct ptx_module *modules[] = {parse_sample("dialects.ptx"), parse_sample("dialects.ptx")};
    struct instrumenter *instrumenter = instrumenter_create();
    struct error error;
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        assert_non_null(instrument_module(instrumenter, modules[i], (struct numbering){0}, false, &error));
    const struct device_range first = instrument_forget(instrumenter, modules[0]);
    assert_true(first.bytes > 0);
    assert_null(instrument_registrar(instrumenter, modules[0]));
    assert_non_null(instrument_module(instrumenter, modules[0], (struct numbering){0}, false, &error));
    assert_int_equal(instrument_forget(instrumenter, modules[1]).address, first.address + first.bytes);
    assert_int_equal(instrument_forget(instrumenter, modules[0]).address, first.address);
    instrumenter_destroy(instrumenter);
    ptx_module_destroy(modules[0]);
    ptx_module_destroy(modules[1]);
}

TEST(calls_are_followed)
{
    struct ptx_module *flat = parse_sample("dialects.ptx"), *recursive = parse_sample("features.ptx");
    assert_int_equal(ptx_static_shared_bytes(ptx_find_function(flat, "by_hand")), 8);
    assert_int_equal(ptx_static_shared_bytes(ptx_find_function(flat, "masked")), 0);
    assert_false(instrument_may_recurse(flat));
    assert_true(instrument_may_recurse(recursive));
    ptx_module_destroy(flat);
    ptx_module_destroy(recursive);
}

static void assert_refused(const char *text, size_t length, const char *message)
{
    struct error error;
    assert_null(ptx_parse(text, length, &error));
    assert_holds(error.message, message);
}

TEST(errors_name_the_line_and_the_cause)
{
    static const char *const cases[][2] = {
        {"", "line 1: expected '.version', but the text ends"},
        {"\177ELF", "line 1: the byte 0x7f does not belong in PTX"},
        {".version 8.0\n.target sm_80\n.address_size 32", "line 3: only PTX with '.address_size 64'"},
        {HEADER "/* open", "line 4: a comment is never closed"},
        {HEADER ".global .u8 a[2] = {1, 2, 3};", "line 4: expected '}' behind the last element"},
        {HEADER ".global .u8 a; .global .u8 a;", "'a' is defined twice"},
        {HEADER ".global .u8 a[1 << 30] = {1};", "more than the limit of 256 MiB"},
        {HEADER ".global .u8 a[1 << 30][1 << 30];", "larger than the limit of 1 TiB"},
        {IN_KERNEL("mov.u32 %r4, 0;\nret;"), "line 5: '%r4' is not declared"},
        {IN_KERNEL("{ inner: } bra inner;"), "'inner' is not declared"},
        {IN_KERNEL("mov.u32 %r0, 1 / 0;"), "divided by zero"},
        {IN_KERNEL("mov.u64 %a, 0x10000000000000000;"), "a number of at most 64 bits"},
        {IN_KERNEL(".reg .b32 %many<99999999>;"), "above the limit of 4194304"},
        {IN_KERNEL("ret"), "line 6: expected a number, but found '}'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    assert_refused("", PTX_MAX_BYTES + 1, "larger than the limit of 256 MiB");
}

TEST(nesting_is_limited)
{
    static const char *const starts[] = {"", "mov.u32 %r0, ", "mov.u32 %r0, ", "mov.u32 %r0, "};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        char deep[1000] = "";
        memset(deep, "{{(-"[i], sizeof deep - 1);
        char *text = text_format("%s.entry k() { .reg .b32 %%r0; %s%s", HEADER, starts[i], deep);
        assert_refused(text, strlen(text), "nesting is deeper than the limit of 64");
        free(text);
    }
}

static void assert_same_operands(const struct ptx_operand *a, const struct ptx_operand *b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(a[i].kind, b[i].kind);
        assert_int_equal(a[i].value, b[i].value);
        assert_int_equal(a[i].negated, b[i].negated);
        assert_int_equal(a[i].item_count, b[i].item_count);
        assert_same_operands(a[i].items, b[i].items, a[i].item_count);
        if (a[i].variable)
            assert_int_equal(a[i].variable->bytes, b[i].variable->bytes);
    }
}

static void assert_same_code(const struct ptx_function *a, const struct ptx_function *b)
{
    assert_string_equal(a->name, b->name);
    assert_int_equal(a->register_count, b->register_count);
    assert_int_equal(a->instruction_count, b->instruction_count);
    for (size_t i = 0; i < a->instruction_count; i++) {
        assert_string_equal(a->instructions[i].spelling, b->instructions[i].spelling);
        assert_int_equal(a->instructions[i].operand_count, b->instructions[i].operand_count);
        assert_same_operands(a->instructions[i].operands, b->instructions[i].operands,
                             a->instructions[i].operand_count);
    }
}

// The first printing renames; from then on, nothing changes.
static void assert_round_trip(const struct ptx_module *module)
{
    char *first = ptx_print(module);
    struct ptx_module *again = parse(first);
    assert_int_equal(module->function_count, again->function_count);
    for (size_t i = 0; i < module->function_count; i++)
        assert_same_code(module->functions[i], again->functions[i]);
    for (size_t i = 0; i < module->variable_count; i++)
        if (module->variables[i]->initializer)
            assert_memory_equal(module->variables[i]->initializer, again->variables[i]->initializer,
                                module->variables[i]->bytes);

    char *second = ptx_print(again);
    struct ptx_module *third = parse(second);
    char *last = ptx_print(third);
    assert_string_equal(second, last);
    free(first);
    free(second);
    free(last);
    ptx_module_destroy(again);
    ptx_module_destroy(third);
}

// Changes a digit, or blanks out a line.
static void mutate(char *text, struct random *random)
{
    char *at = text + random_below(random, strlen(text));
    if (random_below(random, 2)) {
        at += strcspn(at, "\n");
        if (*at)
            memset(at + 1, ' ', strcspn(at + 1, "\n"));
    } else if ((at = strpbrk(at, "0123456789"))) {
        *at = (char)('0' + random_below(random, 10));
    }
}

TEST(samples_and_their_seeded_mutants_survive_a_round_trip)
{
    enum { SEEDS = 40 };
    static const char *const samples[] = {"dialects.ptx", "features.ptx", "features_debug.ptx",
                                          "checked.ptx"};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        size_t parsed = 0;
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            char *text = read_sample(samples[i]);
            struct random random = {seed};
            for (uint64_t n = 0; n < seed % 4; n++)
                mutate(text, &random);
            struct ptx_module *module = ptx_parse(text, strlen(text), &(struct error){0});
            if (module)
                assert_round_trip(module);
            parsed += module != NULL;
            ptx_module_destroy(module);
            free(text);
        }
        assert_true(parsed > SEEDS / 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(initializers_become_bytes_and_relocations),
        cmocka_unit_test(inner_names_hide_outer_ones),
        cmocka_unit_test(source_lines_find_their_files_and_callers),
        cmocka_unit_test(only_comparisons_that_can_guide_are_numbered),
        cmocka_unit_test(what_cannot_be_checked_is_named),
        cmocka_unit_test(forgotten_modules_make_room),
        cmocka_unit_test(calls_are_followed),
        cmocka_unit_test(errors_name_the_line_and_the_cause),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(samples_and_their_seeded_mutants_survive_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
