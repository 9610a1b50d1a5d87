// Links a target, so that each CUDA call of the user's passes through lanefuzz.
#include "cli/build/link.h"

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "cli/build/plan.h"
#include "intercept/families.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_PTX_BYTES = 256 << 20 };

static bool is_static_cuda_library(const char *name)
{
    return family_has_library(name, false) && strstr(name, "_static");
}

static bool has_foreign_libraries(const struct words *libraries)
{
    for (size_t i = 0; i < libraries->count; i++)
        if (!library_is_known(libraries->items[i]))
            return true;
    return false;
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
    if (words_hold(&plan->refused, name))
        return "REFUSED";
    if (words_hold(&plan->wrapped, name))
        return "FOREIGN_ON_GPU";
    if (text_equal(name, "nvrtcGetCUBIN"))
        return "PAIRING_CUBIN";
    return text_equal(family_of(name)->library, "cuda") ? "FOREIGN_IN_DRIVER" : "FOREIGN";
}

static void print_checked_libraries(FILE *stream, struct arena *arena, const struct plan *plan)
{
    // The loader may know a library by another version than its file has.
    for (size_t i = 0; i < plan->checked.count; i++) {
        const char *file = basename(plan->checked.items[i]), *version = strstr(file, ".so.");
        print_array(stream, arena_format(arena, "static const char checked_%zu", i),
                    version ? arena_text(arena, file, version + strlen(".so") - file) : file);
    }
    fputs("static const char *const checked_libraries[] = {", stream);
    for (size_t i = 0; i < plan->checked.count; i++)
        fprintf(stream, "checked_%zu,", i);
    fputs("0};\n", stream);

    const struct words *calls = &plan->library_calls;
    for (size_t i = 0; i < calls->count; i++)
        fprintf(stream, "void %s(void), lf_foreign_%s(void);\n", calls->items[i], calls->items[i]);
    fputs("static const struct lf_destination destinations[] = {\n", stream);
    for (size_t i = 0; i < calls->count; i++)
        fprintf(stream, "{\"%s\", %s%s},\n", calls->items[i],
                words_hold(&plan->foreign, calls->items[i]) ? "lf_foreign_" : "", calls->items[i]);
    for (size_t i = 0; i < plan->lookalikes.count; i++)
        fprintf(stream, "{\"%s\"},\n", plan->lookalikes.items[i]);
    fputs("{0}};\nINTERCEPT_LIBRARIES(checked_libraries, destinations)\n", stream);
}

static void print_unchecked_libraries(FILE *stream, const struct linker *linker, const struct plan *plan)
{
    for (size_t i = 0; i < plan->unchecked.count; i++) {
        print_array(stream, arena_format(linker->arena, "static const char unchecked_%zu", i),
                    basename(plan->unchecked.items[i]));
        fprintf(stream, "UNCHECKED_LIBRARY(unchecked_%zu, \"%s\")\n", i,
                linker->checks_shared_libraries ? "it is stripped, and has the static CUDA runtime"
                                                : "build the target with --check-libraries");
    }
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
    if (!plan->may_have_streams && !has_foreign_libraries(&linker->flags.libraries))
        fputs("ONE_STREAM\n", stream);
    if (plan->checked.count)
        print_checked_libraries(stream, linker->arena, plan);
    print_unchecked_libraries(stream, linker, plan);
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

// Sends the foreign calls of an object or an archive to the glue. The linker's --wrap would catch the
// runtime's own calls too.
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

// An archive that -l names gives way to its copy, which comes earlier.
static bool add_users_code(const struct linker *linker, const struct plan *plan, const struct words *objects,
                           struct words *command, struct error *error)
{
    struct words files = {0};
    words_add_all(linker->arena, &files, objects->items);
    words_add_all(linker->arena, &files, plan->users.archives.items);
    for (size_t i = 0; i < files.count; i++) {
        const char *file = redirect_calls(linker, plan, files.items[i], i, error);
        if (!file)
            return false;
        WORDS_ADD(linker->arena, command, file);
    }
    return true;
}

static void add_users_flags(const struct linker *linker, const struct plan *plan, struct words *command)
{
    const struct flags *flags = &linker->flags;
    for (size_t i = 0; i < flags->link.count; i++)
        if (!words_hold(&plan->users.archives, flags->link.items[i]))
            WORDS_ADD(linker->arena, command,
                      libraries_spell_flag(linker->arena, flags, flags->link.items[i]));
    libraries_add_search_path(linker->arena, &plan->users, command);
}

static void add_runtime_flags(const struct linker *linker, const struct plan *plan, struct words *command)
{
    struct arena *arena = linker->arena;
    WORDS_ADD(arena, command, "-cudart=static", "-Xlinker=--as-needed");
    // What no target calls may refer to the rest of the user's project, which is then not needed.
    WORDS_ADD(arena, command, "-Xlinker=--gc-sections,--undefined=lf_build_provenance");
    // The stand-in for the driver finds it there.
    WORDS_ADD(arena, command, "-Xlinker=--export-dynamic-symbol=lf_before_foreign_call");
    if (!linker->flags.relocatable && !plan->has_relocatable_code)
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
        if (!flags_is_prebuilt(libraries->items[i]) && !library_is_known(libraries->items[i]) &&
            !is_static_cuda_library(libraries->items[i]))
            WORDS_ADD(arena, command, arena_format(arena, "-Xlinker=-l%s", libraries->items[i]));
    WORDS_ADD(arena, command, arena_format(arena, "-Xlinker=\"%s\"", linker->runtime), linker->afl_runtime);
}

bool link_target(const struct linker *linker, const struct words *objects, const char *variant,
                 const char *output, struct error *error)
{
    struct arena *arena = linker->arena;
    struct plan plan;
    if (!plan_make(linker, objects, &plan, error))
        return false;
    if (!plan.has_target && !has_foreign_libraries(&linker->flags.libraries))
        return error_set(error,
                         "there is no LF_TARGET in these files; add one, or let `lanefuzz init FILE.cu` "
                         "write a target for a file's kernels");
    const char *glue = make_glue(linker, &plan, variant, error);
    if (!glue)
        return false;

    const char *draft = arena_format(arena, "%s.linking", output);
    struct words command = link_nvcc_command(linker);
    WORDS_ADD(arena, &command, "-o", draft, glue);
    if (!add_users_code(linker, &plan, objects, &command, error))
        return false;
    add_runtime_flags(linker, &plan, &command);
    add_users_flags(linker, &plan, &command);
    add_runtime(linker, &command);
    words_add_all(arena, &command, plan.libraries.items);

    if (!words_run(arena, &command, error))
        return error_set(error,
                         "%s does not link. Name every source file that it needs, and libraries as in "
                         "`-- -lNAME`; device code that spans files needs `-- -rdc=true`",
                         output);
    return rename(draft, output) == 0 || error_set(error, "cannot make %s: %s", output, strerror(errno));
}
