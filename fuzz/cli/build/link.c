// Links a target, so that each CUDA call of the user's passes through lanefuzz. The runtime defines
// __wrap_NAME for the calls that it models. Any other is foreign, and goes through generated glue.
#include "cli/build/link.h"

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "intercept/families.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_PTX_BYTES = 256 << 20 };

// These never use the device by themselves.
static const char *const host_libraries[] = {
    "m", "c", "dl", "rt", "pthread", "stdc++", "gomp", "cudadevrt", "cudart_static", "fftw3"};

struct symbols {
    struct words defined, undefined;
};

struct plan {
    struct words wrapped;   // NAME of each __wrap_NAME
    struct words foreign;   // that the user's objects call
    struct words libraries; // flags
};

static bool read_symbols(struct arena *arena, const char *const *files, struct symbols *symbols,
                         struct error *error)
{
    struct words command = {0};
    WORDS_ADD(arena, &command, "nm", "--extern-only", "--quiet", "--format=posix");
    words_add_all(arena, &command, files);
    char *rest = words_run(arena, &command, error);
    if (!rest)
        return error_prefix(error, "cannot list symbols, which takes nm from binutils");
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, " ");
        if (line)
            WORDS_ADD(arena, *line == 'U' ? &symbols->undefined : &symbols->defined, name);
    }
    return true;
}

static bool is_known_library(const char *name)
{
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(host_libraries); i++)
        known |= text_equal(name, host_libraries[i]);
    return known || family_has_library(name, true);
}

static bool is_static_cuda_library(const char *name)
{
    return family_has_library(name, false) && strstr(name, "_static");
}

static bool has_foreign_libraries(const struct words *libraries)
{
    for (size_t i = 0; i < libraries->count; i++)
        if (!is_known_library(libraries->items[i]))
            return true;
    return false;
}

static void plan_call(struct arena *arena, struct plan *plan, const char *symbol)
{
    const struct family *family = family_of(symbol);
    if (!text_equal(family->library, "cudart") && !words_hold(&plan->libraries, family->library))
        WORDS_ADD(arena, &plan->libraries, "-l", family->library);
    if (family->uses_device && !words_hold(&plan->wrapped, symbol) && !words_hold(&plan->foreign, symbol))
        WORDS_ADD(arena, &plan->foreign, symbol);
}

// NVIDIA's code cannot take lanefuzz's handles. So if one call with such handles is foreign, on a GPU all
// are.
static void plan_sharers(struct arena *arena, struct plan *plan, enum own_handles handles,
                         const struct words *called)
{
    bool has_foreign = false;
    for (size_t i = 0; i < plan->foreign.count; i++)
        has_foreign |= family_own_handles(plan->foreign.items[i]) == handles;
    for (size_t i = 0; has_foreign && i < called->count; i++)
        if (family_own_handles(called->items[i]) == handles && words_hold(&plan->wrapped, called->items[i]) &&
            !words_hold(&plan->foreign, called->items[i]))
            WORDS_ADD(arena, &plan->foreign, called->items[i]);
}

static bool make_plan(const struct linker *linker, const struct words *objects, struct plan *plan,
                      struct error *error)
{
    struct arena *arena = linker->arena;
    struct symbols ours = {0}, users = {0};
    if (!read_symbols(arena, (const char *[]){linker->runtime, NULL}, &ours, error) ||
        (objects->count && !read_symbols(arena, objects->items, &users, error)))
        return false;
    if (!words_hold(&users.undefined, "lf_impl_register") && !has_foreign_libraries(&linker->flags.libraries))
        return error_set(error,
                         "there is no LF_TARGET in these files; add one, or let `lanefuzz init FILE.cu` "
                         "write a target for a file's kernels");
    for (size_t i = 0; i < ours.defined.count; i++)
        if (text_starts_with(ours.defined.items[i], "__wrap_"))
            WORDS_ADD(arena, &plan->wrapped, ours.defined.items[i] + strlen("__wrap_"));
    for (size_t i = 0; i < users.undefined.count; i++)
        if (family_of(users.undefined.items[i]) && !words_hold(&users.defined, users.undefined.items[i]))
            plan_call(arena, plan, users.undefined.items[i]);
    for (enum own_handles handles = 0; handles < HANDLES_NONE; handles++)
        plan_sharers(arena, plan, handles, &users.undefined);
    return true;
}

// As numbers, any text stays text.
static void print_array(FILE *stream, const char *declaration, const char *text)
{
    fprintf(stream, "%s[] = {", declaration);
    for (; *text; text++)
        fprintf(stream, "%d,", *text);
    fputs("0};\n", stream);
}

// The macro of glue.h.
static const char *glue_of(const struct plan *plan, const char *name)
{
    if (words_hold(&plan->wrapped, name))
        return "FOREIGN_ON_GPU";
    return text_equal(family_of(name)->library, "cuda") ? "FOREIGN_IN_DRIVER" : "FOREIGN";
}

static bool print_glue(FILE *stream, const struct linker *linker, const struct plan *plan,
                       const char *variant, struct error *error)
{
    fprintf(stream, "const _Bool lf_has_foreign_libraries = %d;\n",
            has_foreign_libraries(&linker->flags.libraries));
    print_array(stream, "const char lf_build_flags", linker->flags_text);
    print_array(stream, "const char lf_build_variant", variant);
    struct provenance provenance = linker->provenance;
    provenance.libraries = plan->libraries;
    print_array(stream, "const char lf_build_provenance", provenance_text(linker->arena, &provenance));
    for (size_t i = 0; i < plan->foreign.count; i++) {
        const char *name = plan->foreign.items[i];
        fprintf(stream, "%s(%s)\n", glue_of(plan, name), name);
        fprintf(stream,
                "__asm__(\".pushsection .text; .balign 4; .globl lf_foreign_%s; lf_foreign_%s: %s "
                "announce_%s; %s; .popsection\");\n",
                name, name, host_detour.call, name, host_detour.jump);
    }
    for (size_t i = 0; i < linker->ptx_files.count; i++) {
        char *text = file_read(linker->ptx_files.items[i], MAX_PTX_BYTES, NULL, error);
        if (!text)
            return false;
        print_array(stream, arena_format(linker->arena, "static const char ptx_%zu", i), text);
        fprintf(stream, "MODULE(ptx_%zu)\n", i);
        free(text);
    }
    return true;
}

struct words link_nvcc_command(const struct linker *linker)
{
    struct words command = {0};
    WORDS_ADD(linker->arena, &command, linker->nvcc.path, "--no-compress", "-gencode", linker->gencode);
    words_add_all(linker->arena, &command, linker->flags.host.items);
    return command;
}

// The object's path, or NULL.
static const char *make_glue(const struct linker *linker, const struct plan *plan, const char *variant,
                             struct error *error)
{
    struct arena *arena = linker->arena;
    const char *source = arena_format(arena, "%s/glue.c", linker->drafts);
    const char *object = arena_format(arena, "%s/glue.o", linker->drafts);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = memory_require(open_memstream(&text, &size));
    bool ok = print_glue(stream, linker, plan, variant, error);
    fclose(stream);
    ok = ok && file_write(source, text, size, error);
    free(text);

    struct words command = link_nvcc_command(linker);
    WORDS_ADD(arena, &command, "-include", linker->glue_header, "-c", source, "-o", object);
    return ok && words_run(arena, &command, error) ? object : NULL;
}

// Sends an object's foreign calls to the glue. The linker's --wrap would catch the runtime's own calls too.
static const char *redirect_calls(const struct linker *linker, const struct plan *plan, const char *object,
                                  size_t number, struct error *error)
{
    if (plan->foreign.count == 0)
        return object;
    struct arena *arena = linker->arena;
    const char *copy = arena_format(arena, "%s/%zu-%s", linker->drafts, number, basename(object));
    struct words command = {0};
    WORDS_ADD(arena, &command, "objcopy", object, copy);
    for (const char *const *name = plan->foreign.items; *name; name++)
        WORDS_ADD(arena, &command, arena_format(arena, "--redefine-sym=%s=lf_foreign_%s", *name, *name));
    return words_run(arena, &command, error) ? copy : NULL;
}

static void add_runtime_flags(const struct linker *linker, const struct plan *plan, struct words *command)
{
    struct arena *arena = linker->arena;
    WORDS_ADD(arena, command, "-cudart=static", "-Xlinker=--as-needed");
    // What no target calls may refer to the rest of the user's project, which is then not needed.
    WORDS_ADD(arena, command, "-Xlinker=--gc-sections,--undefined=lf_build_provenance");
    if (!linker->flags.relocatable)
        WORDS_ADD(arena, command, "--no-device-link");
    for (size_t i = 0; i < plan->wrapped.count; i++)
        WORDS_ADD(arena, command, arena_format(arena, "-Xlinker=--wrap=%s", plan->wrapped.items[i]));
    if (linker->nvcc.libraries)
        WORDS_ADD(arena, command, arena_format(arena, "-Xlinker=\"-rpath=%s\"", linker->nvcc.libraries));
    WORDS_ADD(arena, command, LANEFUZZ_RUNTIME_LINK_FLAGS);
}

// The sandbox takes the code before the runtime's for the user's. nvcc puts files first, then what is for the
// linker and then each -l, so the user's own libraries are named to the linker as well.
static void add_runtime(const struct linker *linker, struct words *command)
{
    struct arena *arena = linker->arena;
    const struct words *libraries = &linker->flags.libraries;
    for (size_t i = 0; i < libraries->count; i++)
        if (!flags_is_prebuilt(libraries->items[i]) && !is_known_library(libraries->items[i]) &&
            !is_static_cuda_library(libraries->items[i]))
            WORDS_ADD(arena, command, arena_format(arena, "-Xlinker=-l%s", libraries->items[i]));
    WORDS_ADD(arena, command, arena_format(arena, "-Xlinker=\"%s\"", linker->runtime), linker->afl_runtime);
}

bool link_target(const struct linker *linker, const struct words *objects, const char *variant,
                 const char *output, struct error *error)
{
    struct arena *arena = linker->arena;
    struct plan plan = {0};
    if (!make_plan(linker, objects, &plan, error))
        return false;
    const char *glue = make_glue(linker, &plan, variant, error);
    if (!glue)
        return false;

    const char *draft = arena_format(arena, "%s.linking", output);
    struct words command = link_nvcc_command(linker);
    WORDS_ADD(arena, &command, "-o", draft, glue);
    for (size_t i = 0; i < objects->count; i++) {
        const char *object = redirect_calls(linker, &plan, objects->items[i], i, error);
        if (!object)
            return false;
        WORDS_ADD(arena, &command, object);
    }
    add_runtime_flags(linker, &plan, &command);
    words_add_all(arena, &command, linker->flags.link.items);
    add_runtime(linker, &command);
    words_add_all(arena, &command, plan.libraries.items);

    if (!words_run(arena, &command, error))
        return error_set(error,
                         "%s does not link. Name every source file that it needs, and libraries as in "
                         "`-- -lNAME`; device code that spans files needs `-- -rdc=true`",
                         output);
    return rename(draft, output) == 0 || error_set(error, "cannot make %s: %s", output, strerror(errno));
}
