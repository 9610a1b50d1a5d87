#include "executor/native/native.h"

#include "executor/native/compiler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Compiling a step takes as long as interpreting it a hundred times. Mapping the code counts as 50 more
// steps.
enum { USUAL_PATIENCE = 200, MAPPING_STEPS = 50 };

static uint32_t patience = USUAL_PATIENCE;

void emit_switch_to(struct compiler *compiler, enum x86_register warp)
{
    struct code *code = &compiler->code;
    x86_scalar(code, X86_LOAD | WIDE_FORM, THE_WARP, in_register(warp));
    x86_scalar(code, X86_LOAD | WIDE_FORM, THE_REGISTERS, IN_WARP(registers));
    x86_immediate(code, AS_ADD | WIDE_FORM, in_register(THE_REGISTERS),
                  MIDDLE_REGISTER * sizeof(union lanes));
}

static void emit_entrance_and_exit(struct compiler *compiler)
{
    struct code *code = &compiler->code;
    x86_push(code, THE_WARP);
    x86_push(code, THE_REGISTERS);
    x86_immediate(code, AS_ADD | WIDE_FORM, in_register(RSP), -(uint32_t)sizeof(struct native_frame));
    x86_scalar(code, X86_STORE, RDX, IN_FRAME(spared));
    x86_constant(code, RAX, INT32_MAX);
    x86_scalar(code, X86_STORE, RAX, IN_FRAME(not_a_number));
    emit_switch_to(compiler, RDI);
    x86_scalar(code, X86_CONTROL, AS_JUMP, in_register(RSI));

    compiler->exit = code->bytes.count;
    x86_immediate(code, AS_ADD | WIDE_FORM, in_register(RSP), sizeof(struct native_frame));
    x86_pop(code, THE_REGISTERS);
    x86_pop(code, THE_WARP);
    x86_return(code);
}

// Where the system allows no new code, the interpreter goes on.
static void install(struct native_version *version, const struct code *code)
{
    const size_t bytes = code->bytes.count;
    void *pages =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED)
        return;
    if (mprotect(memcpy(pages, code->bytes.items, bytes), bytes, PROT_READ | PROT_EXEC) != 0) {
        munmap(pages, bytes);
        return;
    }
    version->code = pages;
    version->bytes = bytes;
}

void native_compile(const struct program *program, const struct executor *executor, enum coverage coverage)
{
    struct native_version *version = &program->native->versions[coverage];
    version->patience = INT64_MAX;
    if (vector_level() != VECTOR_AVX512)
        return;
    struct compiler compiler = {.program = program, .executor = executor, .coverage = coverage};
    emit_entrance_and_exit(&compiler);
    emit_steps(&compiler);
    install(version, &compiler.code);
    free(compiler.code.bytes.items);
    free(compiler.jumps.items);
    free(compiler.calls.items);
}

void native_set_patience(uint32_t runs)
{
    patience = runs;
}

static void drop_code(struct native *native, int64_t new_patience)
{
    for (struct native_version *version = native->versions; version < native->versions + COVERAGE_COUNT;
         version++) {
        if (version->code)
            munmap(version->code, version->bytes);
        *version = (struct native_version){.patience = new_patience};
    }
}

static int64_t patience_for(const struct program *program)
{
    return (int64_t)(program->steps.count + MAPPING_STEPS) * patience;
}

struct native *native_create(const struct program *program)
{
    struct native *native = memory_allocate(1, sizeof *native);
    drop_code(native, patience_for(program));
    return native;
}

void native_begin_launch(const struct program *program, const struct executor *executor)
{
    struct feedback *then = &program->native->feedback;
    const struct feedback *now = &executor->settings.feedback;
    if (then->edges != now->edges || then->edge_count != now->edge_count || then->compares != now->compares ||
        then->compare_count != now->compare_count)
        drop_code(program->native, patience_for(program));
    *then = *now;
}

void native_destroy(struct native *native)
{
    if (native)
        drop_code(native, 0);
    free(native);
}
