// What the executor's arithmetic does not know must be refused, and never run as the nearest thing that it
// does.
#include "base/text.h"
#include "executor/arithmetic/arithmetic.h"
#include "parse.h"
#include "unit.h"

#include <stdlib.h>

static bool decodes(const char *statement)
{
    char *text = text_format(".version 9.0\n.target sm_90\n.address_size 64\n"
                             ".entry test() { .reg .b32 r; .reg .b64 w; .reg .pred p; %s; }",
                             statement);
    struct ptx_module *module = parse(text);
    const struct ptx_instruction *instruction = &module->functions[0]->instructions[0];
    struct operation operation;
    const bool known = instruction->opcode == PTX_OP_ATOM ? atomic_decode(instruction) != NULL
                                                          : operation_decode(instruction, &operation);
    ptx_module_destroy(module);
    free(text);
    return known;
}

TEST(modifiers_may_come_in_any_order)
{
    assert_true(decodes("fma.rn.ftz.sat.f32 r, r, r, r"));
    assert_true(decodes("fma.sat.ftz.rn.f32 r, r, r, r"));
}

TEST(unknown_and_contrary_modifiers_are_refused)
{
    assert_false(decodes("fma.rn.oob.f16x2 r, r, r, r"));
    assert_false(decodes("div.rn.f32x2 w, w, w"));
    assert_false(decodes("cvt.rs.f16x2.f32 r, r, r, r"));
    assert_false(decodes("add.rn.rz.f32 r, r, r"));
    assert_false(decodes("add.approx.f32 r, r, r"));
    assert_false(decodes("mul.s32 r, r, r"));
    assert_false(decodes("mul.wide.s64 w, w, w"));
    assert_false(decodes("atom.global.min.f32 r, [w], r"));
}

TEST(video_forms_that_hardware_computes_otherwise_are_refused)
{
    assert_true(decodes("vadd.s32.s32.s32.sat r, r, r"));
    assert_false(decodes("vadd.u32.u32.u32.sat r, r, r"));
    assert_false(decodes("vsub.u32.u32.u32.min r, r.b3, r.h1, r"));
    assert_false(decodes("vsub.s32.s32.s32 r.h1, r, r, r"));
    assert_false(decodes("vmad.u32.u32.u32.shr7 r, r.h1, r, r"));
}

TEST(other_operands_are_refused)
{
    assert_false(decodes("max.f16x2 r, r, r, r"));
    assert_false(decodes("add.s32 r, r"));
    assert_false(decodes("lop3.or.b32 r|p, r, r, r, 1, p"));
    assert_false(decodes("mov.b64 w, {r, r, r}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modifiers_may_come_in_any_order),
        cmocka_unit_test(unknown_and_contrary_modifiers_are_refused),
        cmocka_unit_test(video_forms_that_hardware_computes_otherwise_are_refused),
        cmocka_unit_test(other_operands_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
