// A matrix instruction that the executor lacks, or that makes no sense, is refused by its name.
#include "base/text.h"
#include "executor/executor.h"
#include "parse.h"
#include "unit.h"

#include <stdlib.h>

static void expect_refusal(const char *spelling, const char *operands)
{
    char *text = text_format(".version 9.0\n.target sm_100a\n.address_size 64\n"
                             ".entry test() { .reg .b32 r; .reg .b64 w; %s %s; }",
                             spelling, operands);
    struct ptx_module *module = parse(text);
    struct error error;
    struct executor *executor = executor_create();
    const struct executor_launch launch = {
        .kernel = module->functions[0], .grid = {1, 1, 1}, .block = {128, 1, 1}};
    assert_true(
        executor_load(executor, (const struct ptx_module *[]){module}, &(struct numbering){0}, 1, &error));
    executor_begin_run(executor, &(struct executor_settings){.budget = 1});
    assert_false(executor_launch(executor, &launch, &error));
    assert_non_null(strstr(error.message, spelling));
    executor_destroy(executor);
    ptx_module_destroy(module);
    free(text);
}

TEST(what_is_missing_is_named)
{
    expect_refusal("tcgen05.mma.cta_group::2.kind::f16", "[r], w, w, r, 1");
    expect_refusal("tcgen05.mma.sp.cta_group::1.kind::f16", "[r], w, w, [r], r, 1");
    expect_refusal("tcgen05.mma.ws.cta_group::1.kind::f16", "[r], w, w, r, 1");
    expect_refusal("tcgen05.shift.cta_group::1.down", "[r]");
    expect_refusal("tcgen05.cp.cta_group::1.4x256b", "[r], w");
    expect_refusal("tcgen05.ld.red.sync.aligned.32x32b.x2.max.f32", "{r, r}, r, [r]");
    expect_refusal("ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8", "{r, r}, [r]");
    expect_refusal("stmatrix.sync.aligned.m16n8.x1.trans.shared.b8", "[r], {r}");
}

TEST(impossible_shapes_and_types_are_refused)
{
    expect_refusal("mma.sync.aligned.m16n8k64.row.col.f32.f16.f16.f32",
                   "{r, r, r, r}, {r}, {r}, {r, r, r, r}");
    expect_refusal("mma.sync.aligned.m16n8k8.row.col.f32.f16.bf16.f32",
                   "{r, r, r, r}, {r, r}, {r}, {r, r, r, r}");
    expect_refusal("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32",
                   "{r, r, r, r}, {r}, {r}, {r, r, r, r}");
    expect_refusal("mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16",
                   "{r, r}, {r, r}, {r, r}, {r, r}, r, 4");
    expect_refusal("wmma.load.a.sync.aligned.row.m16n16k64.f16", "{r, r, r, r, r, r, r, r}, [w]");
    expect_refusal("wmma.store.d.sync.aligned.row.f32", "[w], {r}");
    expect_refusal("wgmma.mma_async.sync.aligned.m64n264k16.f32.f16.f16", "{r}, w, w, 1, 1, 1, 0, 0");
    expect_refusal("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16", "{r, r, r, r}, w, w, 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_missing_is_named),
        cmocka_unit_test(impossible_shapes_and_types_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
