// The steps of a build: find the tools, sort the files, compile every variant, and link each.
#include "cli/build/build.h"

#include "base/files.h"
#include "base/installation.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/build/link.h"
#include "cli/build/objects.h"
#include "reproduce/variant.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const source_endings[] = {".cu", ".c", ".cpp", ".cc", ".cxx"};

struct build {
    const struct build_request *request;
    struct linker linker;
    const char *include_folder, *objects_folder;
    struct words sources, prebuilt_objects;
    size_t variant_count;
    struct object *objects; // by variant, and within it by source
    struct words inputs;    // that the compiler read
};

static bool is_source(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(source_endings); i++)
        if (text_ends_with(path, source_endings[i]))
            return true;
    return false;
}

static const char *absolute(struct arena *arena, const char *path)
{
    return words_adopt(arena, realpath(path, NULL));
}

static bool take_file(struct build *build, const char *given, struct error *error)
{
    struct arena *arena = build->linker.arena;
    const char *real = absolute(arena, given);
    if (!real)
        return error_set(error, "cannot read %s: %s", given, strerror(errno));
    const char *output = absolute(arena, build->request->output);
    if (output && text_equal(real, output))
        return error_set(error, "the target would overwrite %s; give -o another name", given);
    if (!toolchain_check_path(real, error))
        return false;
    const char *path = *given == '-' ? real : given;
    if (is_source(path)) {
        if (!words_hold(&build->sources, path))
            WORDS_ADD(arena, &build->sources, path);
    } else if (text_ends_with(path, ".ptx")) {
        WORDS_ADD(arena, &build->linker.ptx_files, path);
    } else if (flags_is_prebuilt(path)) {
        WORDS_ADD(arena, text_ends_with(path, ".o") ? &build->prebuilt_objects : &build->linker.flags.link,
                  real);
        WORDS_ADD(arena, &build->linker.flags.libraries, real);
    } else {
        return error_set(error, "cannot build from %s; give .cu, .c, .cpp, .ptx, .o, .a or .so files", given);
    }
    return true;
}

static bool find_tools(struct build *build, struct error *error)
{
    struct linker *linker = &build->linker;
    struct arena *arena = linker->arena;
    if (!toolchain_find_nvcc(arena, build->request->nvcc, &linker->nvcc, error) ||
        !toolchain_fit_architecture(arena, &linker->nvcc, &linker->flags, error))
        return false;
    const char *architecture = linker->flags.architecture;
    linker->gencode = arena_format(arena, "arch=compute_%s,code=[compute_%s,sm_%s]", architecture,
                                   architecture, architecture);
    linker->afl_runtime = toolchain_find_afl_runtime(arena, error);
    if (!linker->afl_runtime)
        return false;
    linker->runtime = words_adopt(arena, installation_find("lib/lanefuzz/runtime.o", error));
    linker->glue_header = words_adopt(arena, installation_find("lib/lanefuzz/glue.h", error));
    char *header = words_adopt(arena, installation_find("include/lanefuzz.h", error));
    build->include_folder = header ? dirname(header) : NULL;
    return linker->runtime && linker->glue_header && header;
}

static bool read_request(struct build *build, struct error *error)
{
    const struct build_request *request = build->request;
    struct linker *linker = &build->linker;
    struct arena *arena = linker->arena;
    if (folder_exists(request->output))
        return error_set(error, "%s is a folder; give -o the name of the target to make", request->output);
    if (is_source(request->output))
        return error_set(error, "%s is a source file's name; give -o the name of the target to make",
                         request->output);
    if (!toolchain_check_path(request->output, error) ||
        !flags_sort(arena, &request->nvcc_flags, toolchain_local_architecture(), &linker->flags, error))
        return false;
    linker->flags_text =
        request->nvcc_flags.count ? words_adopt(arena, quote_command(request->nvcc_flags.items)) : "";
    for (size_t i = 0; i < request->files.count; i++)
        if (!take_file(build, request->files.items[i], error))
            return false;
    return true;
}

static struct words compile_command(const struct build *build, enum variant variant)
{
    struct arena *arena = build->linker.arena;
    const struct flags *flags = &build->linker.flags;
    struct words command = link_nvcc_command(&build->linker);
    WORDS_ADD(arena, &command, "-g", flags->device_debug || variant == VARIANT_DEBUG ? "-G" : "-lineinfo",
              flags->relocatable ? "-rdc=true" : "-rdc=false",
              "-Xcompiler=-fsanitize-coverage=trace-cmp,-ffunction-sections,-fdata-sections");
    // With DWARF 5, addr2line 2.40 gives the first lines of a file to the temporary one that nvcc compiles.
    WORDS_ADD(arena, &command, "-Xcompiler=-gdwarf-4");
    if (!flags->optimization_given)
        WORDS_ADD(arena, &command, "-O2");
    words_add_all(arena, &command, flags->compile.items);
    WORDS_ADD(arena, &command, "-I", build->include_folder, variants[variant].ptxas_flag);
    return command;
}

static bool compile_variants(struct build *build, struct error *error)
{
    struct arena *arena = build->linker.arena;
    const size_t count = build->variant_count * build->sources.count;
    build->objects = arena_allocate(arena, count, sizeof *build->objects);
    for (size_t i = 0; i < count; i++) {
        build->objects[i].source = build->sources.items[i % build->sources.count];
        build->objects[i].command = compile_command(build, i / build->sources.count);
    }
    if (!objects_make(arena, build->objects_folder, build->linker.drafts, build->linker.nvcc.version,
                      build->objects, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        words_add_all(arena, &build->inputs, build->objects[i].inputs.items);
    build->linker.provenance =
        provenance_gather(arena, &build->request->files, &build->inputs, &build->request->nvcc_flags);
    return true;
}

static bool link_variants(const struct build *build, struct error *error)
{
    struct arena *arena = build->linker.arena;
    const struct object *object = build->objects;
    for (enum variant v = 0; v < VARIANT_COUNT; v++) {
        const char *output = words_adopt(arena, variant_path(build->request->output, v));
        if (v >= build->variant_count) {
            unlink(output); // an earlier build's variant would be run beside the new code
            continue;
        }
        struct words objects = {0};
        for (size_t i = 0; i < build->sources.count; i++)
            WORDS_ADD(arena, &objects, object++->path);
        words_add_all(arena, &objects, build->prebuilt_objects.items);
        if (!link_target(&build->linker, &objects, variants[v].name, output, error))
            return false;
    }
    return true;
}

static void print_make_path(FILE *stream, const char *path)
{
    char *real = realpath(path, NULL);
    for (const char *c = real ? real : ""; *c; c++)
        fprintf(stream, *c == ' ' || *c == '#' ? "\\%c" : "%c", *c);
    free(real);
}

static bool write_depfile(const struct build *build, struct error *error)
{
    struct arena *arena = build->linker.arena;
    struct words inputs = {0};
    words_add_all(arena, &inputs, build->request->files.items);
    WORDS_ADD(arena, &inputs, build->linker.runtime, build->linker.glue_header);
    words_add_all(arena, &inputs, build->inputs.items);

    char *text = NULL;
    size_t size = 0;
    FILE *stream = memory_require(open_memstream(&text, &size));
    print_make_path(stream, build->request->output);
    fputc(':', stream);
    for (size_t i = 0; i < inputs.count; i++) {
        fputs(" \\\n ", stream);
        print_make_path(stream, inputs.items[i]);
    }
    fputc('\n', stream);
    fclose(stream);
    return file_write(build->request->depfile, words_adopt(arena, text), size, error);
}

static bool make_folders(struct build *build, struct error *error)
{
    struct arena *arena = build->linker.arena;
    const struct build_request *request = build->request;
    build->objects_folder = request->objects_folder ? request->objects_folder
                                                    : arena_format(arena, "%s.objects", request->output);
    if (!toolchain_check_path(build->objects_folder, error) || !folder_create(build->objects_folder, error) ||
        !folder_create(dirname(arena_format(arena, "%s", request->output)), error))
        return false;
    build->linker.drafts = mkdtemp(arena_format(arena, "%s/drafts-XXXXXX", build->objects_folder));
    return build->linker.drafts ||
           error_set(error, "cannot write in %s: %s", build->objects_folder, strerror(errno));
}

bool build_target(struct arena *arena, const struct build_request *request, struct error *error)
{
    struct build build = {
        .request = request,
        .linker = {.arena = arena, .checks_shared_libraries = request->checks_shared_libraries},
        .variant_count = request->variants ? VARIANT_COUNT : 1,
    };
    if (!read_request(&build, error) || !find_tools(&build, error) || !make_folders(&build, error))
        return false;
    const bool built = compile_variants(&build, error) && link_variants(&build, error) &&
                       (!request->depfile || write_depfile(&build, error));
    folder_remove(build.linker.drafts, &(struct error){0});
    return built;
}
