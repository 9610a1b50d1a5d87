// The folder gets build.sh, case.c, the user's files under source/, and a small harness under harness/.
#include "cli/export/export.h"

#include "base/files.h"
#include "base/installation.h"
#include "base/quote.h"
#include "base/text.h"
#include "campaign/folder.h"
#include "case/input_text.h"
#include "case/items.h"
#include "cli/build/flags.h"
#include "cli/build/libraries.h"
#include "cli/build/provenance.h"
#include "cli/build/toolchain.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char *const harness_files[] = {LANEFUZZ_STANDALONE_FILES};

struct exporting {
    struct arena arena;
    const char *folder;
    struct provenance provenance;
    char *root; // the user's files keep their layout below it; without a slash at its end
    struct words command;
    struct error *error;
};

static bool write_into(struct exporting *export, const char *name, const char *bytes, size_t size)
{
    const char *path = arena_format(&export->arena, "%s/%s", export->folder, name);
    return folder_create(arena_text(&export->arena, path, (size_t)(basename(path) - path)), export->error) &&
           file_write(path, bytes, size, export->error);
}

static bool copy_into(struct exporting *export, const char *name, const char *from, bool is_users)
{
    size_t size;
    char *bytes = file_read(from, SIZE_MAX / 2, &size, export->error);
    bool ok = bytes != NULL;
    if (ok && is_users && strstr(bytes, "lf_launch("))
        ok = error_set(export->error,
                       "%s launches by name, which only lanefuzz can do: use <<<...>>> to export it", from);
    ok = ok && write_into(export, name, bytes, size);
    free(bytes);
    return ok;
}

static bool lies_in(const char *path, const char *folder)
{
    return text_starts_with(path, folder) && (path[strlen(folder)] == '/' || !path[strlen(folder)]);
}

static void widen_root(struct exporting *export, const char *path)
{
    while (!lies_in(path, export->root) && strchr(export->root, '/'))
        *strrchr(export->root, '/') = '\0';
}

// The path in a flag such as -I/a/b, if the compiler found one of the user's headers through it.
static const char *include_path_of(const struct exporting *export, const char *flag)
{
    const char *path = strchr(flag, '/');
    const bool may_include = flag == path || text_starts_with(flag, "-I") || text_starts_with(flag, "-i");
    for (size_t i = 0; path && may_include && i < export->provenance.headers.count; i++)
        if (lies_in(export->provenance.headers.items[i], path))
            return path;
    return NULL;
}

static void find_root(struct exporting *export)
{
    const struct provenance *provenance = &export->provenance;
    const char *first = provenance->sources.items[0];
    export->root = arena_text(&export->arena, first, (size_t)(strrchr(first, '/') - first));
    for (size_t i = 0; i < provenance->sources.count; i++)
        widen_root(export, provenance->sources.items[i]);
    for (size_t i = 0; i < provenance->headers.count; i++)
        widen_root(export, provenance->headers.items[i]);
    for (size_t i = 0; i < provenance->flags.count; i++)
        if (include_path_of(export, provenance->flags.items[i]))
            widen_root(export, include_path_of(export, provenance->flags.items[i]));
}

static const char *relocated(struct exporting *export, const char *path)
{
    return arena_format(&export->arena, "source%s", path + strlen(export->root));
}

static bool copy_users_files(struct exporting *export, const struct words *files, bool are_compiled)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *name = relocated(export, files->items[i]);
        if (!copy_into(export, name, files->items[i], true))
            return false;
        if (are_compiled)
            WORDS_ADD(&export->arena, &export->command, name);
    }
    return true;
}

static bool copy_harness(struct exporting *export)
{
    for (size_t i = 0; i < COUNT_OF(harness_files); i++) {
        struct arena *arena = &export->arena;
        const char *name = arena_format(arena, "harness/%s", harness_files[i]);
        const char *from = words_adopt(
            arena, installation_find(arena_format(arena, "lib/lanefuzz/standalone/%s", harness_files[i]),
                                     export->error));
        if (!from || !copy_into(export, name, from, false))
            return false;
        if (text_ends_with(name, ".c"))
            WORDS_ADD(arena, &export->command, name);
    }
    return true;
}

static bool add_flags(struct exporting *export, enum variant variant)
{
    struct arena *arena = &export->arena;
    const struct words *given = &export->provenance.flags;
    struct flags flags;
    if (!flags_sort(arena, given, toolchain_local_architecture(), &flags, export->error))
        return false;
    struct nvcc nvcc;
    if (flags.architecture_is_local && toolchain_find_nvcc(arena, NULL, &nvcc, &(struct error){0}) &&
        !toolchain_fit_architecture(arena, &nvcc, &flags, export->error))
        return false;
    for (size_t i = 0; i < given->count; i++) {
        const char *flag = given->items[i], *path = include_path_of(export, flag);
        WORDS_ADD(arena, &export->command,
                  path ? arena_format(arena, "%.*s%s", (int)(path - flag), flag, relocated(export, path))
                       : libraries_spell_flag(arena, &flags, flag));
    }
    const struct libraries libraries = libraries_find(arena, &flags);
    libraries_add_search_path(arena, &libraries, &export->command);
    if (!flags.architecture_given)
        WORDS_ADD(arena, &export->command, arena_format(arena, "-arch=sm_%s", flags.architecture));
    WORDS_ADD(arena, &export->command, variant == VARIANT_DEBUG || flags.device_debug ? "-G" : "-lineinfo",
              variants[variant].ptxas_flag);
    words_add_all(arena, &export->command, export->provenance.libraries.items);
    return true;
}

static void print_c_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    for (; *text; text++)
        fprintf(stream, *text < ' ' || *text > '~' || strchr("\"\\?", *text) ? "\\%03o" : "%c",
                (uint8_t)*text);
    fputc('"', stream);
}

static void print_run(FILE *stream, const struct input *input)
{
    fputs("    {(const struct exported_value[]){\n", stream);
    for (const struct value *value = input->values; value < input->values + input->count; value++) {
        fputs("         {", stream);
        print_c_string(stream, value->name);
        fprintf(stream, ", %s%s},\n", value_text(value).text, value->range.kind == VALUE_REAL ? "" : ".0L");
    }
    const struct conditions *conditions = &input->conditions;
    fprintf(stream,
            "         {0}},\n     .poison = 0x%02x,\n     .conditions = {.seed = %" PRIu64 "u, .pattern = %d",
            poison_byte(conditions->poison), conditions->seed, conditions->pattern);
    for (enum item item = 0; item < ITEM_COUNT; item++) {
        const struct item_use *use = &conditions->items[item];
        if (!use->amount)
            continue;
        fprintf(stream,
                ",\n                    // %s\n                    .items[%d] = {.amount = %u, .buffer = ",
                item_name(item), item, use->amount);
        print_c_string(stream, use->buffer);
        fprintf(stream, ", .start = %" PRIu64 "u, .length = %" PRIu64 "u}", use->start, use->length);
    }
    fputs("}},\n", stream);
}

static bool write_values(struct exporting *export, const struct case_file *file)
{
    char *text;
    size_t size;
    FILE *stream = memory_require(open_memstream(&text, &size));
    fputs("// The case's values. Edit them freely.\n#include \"cli/export/standalone.h\"\n\nconst char "
          "exported_target[] = ",
          stream);
    print_c_string(stream, file->target);
    fputs(";\n\nconst struct exported_run exported_runs[] = {\n", stream);
    for (size_t i = 0; i <= file->earlier_count; i++)
        print_run(stream, i < file->earlier_count ? &file->earlier[i] : &file->input);
    fputs("};\nconst size_t exported_run_count = sizeof exported_runs / sizeof *exported_runs;\n", stream);
    fclose(stream);
    return write_into(export, "case.c", words_adopt(&export->arena, text), size);
}

static bool write_script(struct exporting *export)
{
    struct arena *arena = &export->arena;
    const char *script = arena_format(
        arena,
        "#!/usr/bin/env bash\n# Builds ./program. Further arguments go to nvcc, such as -G for cuda-gdb.\n"
        "cd \"$(dirname \"$0\")\" || exit\n%s \"$@\"\n",
        words_adopt(arena, quote_command(export->command.items)));
    if (!write_into(export, "build.sh", script, strlen(script)))
        return false;
    chmod(arena_format(arena, "%s/build.sh", export->folder), 0755);
    return true;
}

bool export_check_folder(const char *folder, struct error *error)
{
    name_list names = folder_list(folder, "");
    const bool is_free = names.count == 0 && !file_exists(folder);
    name_list_free(&names);
    return is_free || error_set(error, "%s is in use: export into a new or empty folder", folder);
}

bool export_case(const char *target_path, enum variant variant, const struct case_file *file,
                 const char *folder, struct error *error)
{
    struct exporting export = {.folder = folder, .error = error};
    bool ok = provenance_read(&export.arena, target_path, &export.provenance, error);
    if (ok) {
        find_root(&export);
        WORDS_ADD(&export.arena, &export.command, "nvcc", "-o", "program", "-g", "-D_GNU_SOURCE",
                  "-Iharness/include", "-Xcompiler=-iquote,harness", "-Xlinker=--wrap=main", "case.c");
    }
    ok = ok && copy_users_files(&export, &export.provenance.sources, true) &&
         copy_users_files(&export, &export.provenance.headers, false) && copy_harness(&export) &&
         add_flags(&export, variant) && write_values(&export, file) && write_script(&export);
    arena_release(&export.arena);
    return ok;
}
