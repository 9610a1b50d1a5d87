// Runs an instrumented kernel on two small buffers, and holds it to what is expected of it.
#pragma once

#include "rig.h"
#include "unit.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

enum { DATA = 1, OTHER = 2, COUNT = 10, BUDGET = 2000, POISON = 0x5a5a5a5a };

#define HEADER ".version 7.0\n.target sm_75\n.address_size 64\n"

// `data` starts as 0, 1, 2 and so on, and so does the memory behind its end.
static int32_t data[2 * COUNT];

static inline struct rig *load(const char *const *texts, size_t count)
{
    static bool is_mapped;
    struct rig *rig = rig_create(texts, count, count > 1);
    for (uint32_t slot = DATA; slot <= OTHER; slot++) {
        if (!is_mapped)
            runner_map(slot, sizeof data);
        rig->control.slot_bytes[slot] = COUNT * sizeof *data;
    }
    is_mapped = true;
    rig->control.budget = BUDGET;
    rig->control.poison = POISON;
    return rig;
}

static inline enum fault_kind run(struct rig *rig, struct launch launch, int64_t number)
{
    for (size_t i = 0; i < COUNT_OF(data); i++)
        data[i] = (int32_t)i;
    runner_write(slot_start(DATA), data, sizeof data);
    runner_write(slot_start(OTHER), data, sizeof data);
    launch.arguments[0] = slot_start(DATA);
    launch.arguments[1] = (uint64_t)number;
    const enum fault_kind kind = rig_run(rig, &launch);
    assert_true(runner_read(data, slot_start(DATA), sizeof data));
    for (size_t i = COUNT; i < COUNT_OF(data); i++)
        assert_int_equal(data[i], i);
    return kind;
}

struct expectation {
    struct launch launch;
    int64_t good;
    int32_t result; // in data[0]
    enum fault_kind kind;
    int64_t bad;
    const char *says; // part of the object's name, or else of the detail
    int64_t offset;   // of the bad access, in the object or the buffer
};

#define OUTSIDE FAULT_OUT_OF_BOUNDS

static inline bool meets(struct rig *rig, const struct expectation *wanted)
{
    const struct fault *fault = &rig->fault;
    if (run(rig, wanted->launch, wanted->good) || data[0] != wanted->result) {
        print_error("%s(%lld) gave %d, with fault %d\n", wanted->launch.kernel, (long long)wanted->good,
                    data[0], fault->kind);
        return false;
    }
    run(rig, wanted->launch, wanted->bad);
    const char *said = fault->object ? fault->object : fault->detail;
    const int64_t offset =
        fault->object || !fault->width ? fault->offset : (int64_t)(fault->address - slot_start(DATA));
    if (fault->kind == wanted->kind && offset == wanted->offset &&
        (wanted->says ? strstr(said, wanted->says) != NULL : !*said))
        return true;
    print_error("%s(%lld) gave fault %d at %lld: %s\n", wanted->launch.kernel, (long long)wanted->bad,
                fault->kind, (long long)offset, said);
    return false;
}

static inline void expect_all(const char *const *texts, size_t text_count, const struct expectation *wanted,
                              size_t count)
{
    struct rig *rig = load(texts, text_count);
    size_t met = 0;
    for (size_t i = 0; i < count; i++)
        met += meets(rig, &wanted[i]);
    rig_destroy(rig);
    assert_int_equal(met, count);
}

// A kernel `k` around the body, which finds its arguments in %data, %i and %n0 to %n4.
static inline char *kernel_around(const char *body)
{
    char text[4096] = HEADER ".visible .entry k(.param .u64 data, .param .u32 i";
    for (int i = 0; i < 5; i++)
        TEXT_APPEND(text, ", .param .u32 n%d", i);
    TEXT_APPEND(text,
                ") {\n.reg .pred %%p, %%q; .reg .b32 %%i, %%n<5>, %%r<6>, %%tile;\n"
                ".reg .b64 %%data, %%a<4>; .shared .align 4 .u32 tile[%d]; mov.u32 %%tile, tile;\n"
                "ld.param.u64 %%data, [data]; ld.param.u32 %%i, [i];\n",
                COUNT);
    for (int i = 0; i < 5; i++)
        TEXT_APPEND(text, "ld.param.u32 %%n%d, [n%d];\n", i, i);
    return text_format("%s%s ret; }", text, body);
}

static inline void expect_of_body(const char *body, struct expectation wanted)
{
    char *text = kernel_around(body);
    wanted.launch.kernel = "k";
    expect_all((const char *[]){text}, 1, &wanted, 1);
    free(text);
}
