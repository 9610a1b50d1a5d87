// lanefuzz init
#include "base/files.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/build/flags.h"
#include "cli/build/toolchain.h"
#include "cli/command.h"
#include "cli/init/draft.h"
#include "cli/python_tool.h"
#include "protocol/python_file.h"

#include <errno.h>
#include <stdlib.h>

struct arguments {
    struct arena arena;
    const char *source, *output;
    struct words nvcc_flags;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == 'o')
        arguments->output = argument;
    else if (key == ARGP_KEY_ARG && state->quoted)
        WORDS_ADD(&arguments->arena, &arguments->nvcc_flags, argument);
    else if (key == ARGP_KEY_ARG && !arguments->source)
        arguments->source = argument;
    else if (key == ARGP_KEY_END && !arguments->source)
        argp_error(state, "name the file that holds the kernels");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

// The preprocessor settles which kernels exist, and what macros in their signatures stand for.
static struct kernel *find_kernels(struct arguments *arguments, struct error *error)
{
    struct arena *arena = &arguments->arena;
    struct nvcc nvcc;
    struct flags flags;
    if (!toolchain_check_path(arguments->source, error) || !toolchain_find_nvcc(arena, NULL, &nvcc, error) ||
        !flags_sort(arena, &arguments->nvcc_flags, toolchain_local_architecture(), &flags, error) ||
        !toolchain_fit_architecture(arena, &nvcc, &flags, error))
        return NULL;
    struct words command = {0};
    WORDS_ADD(arena, &command, nvcc.path, "-x", "cu", "-w", "-arch",
              arena_format(arena, "compute_%s", flags.architecture));
    words_add_all(arena, &command, flags.host.items);
    words_add_all(arena, &command, flags.compile.items);
    WORDS_ADD(arena, &command, "-E", arguments->source);
    const char *text = words_run(arena, &command, error);
    if (!text) {
        error_set(error, "nvcc cannot read %s. Fix the errors above; flags such as -I and -D go behind --",
                  arguments->source);
        return NULL;
    }
    const struct words tokens = tokens_read(arena, text);
    struct kernel *kernels = kernels_find(arena, &tokens);
    if (!kernels)
        error_set(error,
                  "%s defines no __global__ function; name the file that does, with its -D flags behind --",
                  arguments->source);
    return kernels;
}

static const char *without_ending(struct arena *arena, const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? arena_text(arena, path, dot - path) : path;
}

static void print_command(struct arena *arena, const struct words *command)
{
    print_harmless(stdout, "  %s\n", words_adopt(arena, quote_command(command->items)));
}

static void print_fuzz_command(struct arena *arena, const char *target, const struct words *names)
{
    struct words fuzz = {0};
    WORDS_ADD(arena, &fuzz, "lanefuzz", "fuzz", target, "-o", arena_format(arena, "out/%s", names->items[0]),
              "--time", "30s", names->count > 1 ? "--target" : NULL, names->items[0]);
    print_command(arena, &fuzz);
}

static void print_next_steps(struct arguments *arguments, const struct kernel *kernels,
                             const struct words *names)
{
    struct arena *arena = &arguments->arena;
    print_harmless(stdout, "%s has %zu kernel%s:\n", arguments->source, names->count,
                   text_plural(names->count));
    for (const struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        print_harmless(stdout, "  %s\n", kernel->signature);
    print_harmless(stdout, "Wrote %s. Look over its lines marked CHECK, and then run:\n", arguments->output);

    const char *target = without_ending(arena, arguments->output);
    struct words build = {0};
    WORDS_ADD(arena, &build, "lanefuzz", "build", "-o", target, arguments->output,
              arguments->nvcc_flags.count ? "--" : NULL);
    words_add_all(arena, &build, arguments->nvcc_flags.items);
    print_command(arena, &build);
    print_fuzz_command(arena, target, names);
}

static bool write_python_targets(struct arguments *arguments, struct error *error)
{
    struct arena *arena = &arguments->arena;
    if (arguments->nvcc_flags.count)
        return error_set(error, "a Python file takes no flags behind --");
    char *rows = PYTHON_TOOL(arena, error, "init", arguments->source, arguments->output);
    if (!rows)
        return false;
    struct words names = {0}, signatures = {0};
    for (char *row; (row = strsep(&rows, "\n"));) {
        const char *name = strsep(&row, "\t");
        WORDS_ADD(arena, &names, row ? name : NULL);
        WORDS_ADD(arena, &signatures, row);
    }
    if (names.count == 0)
        return error_set(error, "%s is no Python; name yours in " PYTHON_VARIABLE, python_interpreter());
    print_harmless(stdout, "%s has %zu launcher%s:\n", arguments->source, names.count,
                   text_plural(names.count));
    for (size_t i = 0; i < signatures.count; i++)
        print_harmless(stdout, "  %s\n", signatures.items[i]);
    print_harmless(stdout, "Wrote %s. Look over its lines marked CHECK, and then run:\n", arguments->output);
    print_fuzz_command(arena, arguments->output, &names);
    return true;
}

static bool write_targets(struct arguments *arguments, struct error *error)
{
    struct arena *arena = &arguments->arena;
    const char *real = words_adopt(arena, realpath(arguments->source, NULL));
    if (!real)
        return error_set(error, "cannot read %s: %s", arguments->source, strerror(errno));
    const char *ending = is_python_file(arguments->source) ? ".py" : ".cu";
    if (!arguments->output)
        arguments->output =
            arena_format(arena, "%s_target%s", without_ending(arena, basename(arguments->source)), ending);
    if (!text_ends_with(arguments->output, ending))
        return error_set(error, "%s must end in %s", arguments->output, ending);
    if (file_exists(arguments->output))
        return error_set(error, "%s exists; remove it, or name another file with -o", arguments->output);
    if (is_python_file(arguments->source))
        return write_python_targets(arguments, error);
    const struct kernel *kernels = find_kernels(arguments, error);
    if (!kernels)
        return false;

    char *text = NULL;
    size_t size = 0;
    FILE *stream = memory_require(open_memstream(&text, &size));
    // An #include is looked for from the folder of the file that holds it.
    const char *include = strchr(arguments->output, '/') ? real : arguments->source;
    const struct words names = draft_targets(arena, stream, include, kernels);
    fclose(stream);
    if (!file_write(arguments->output, words_adopt(arena, text), size, error))
        return false;
    print_next_steps(arguments, kernels, &names);
    return true;
}

int command_init(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "FILE", 0, "The file to write (default: NAME_target.cu or NAME_target.py)", 0},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "NAME.cu [-- NVCC_FLAG...]\nNAME.py",
        .doc = "Lists a file's kernels, or the Python functions that launch some, and drafts a target for "
               "each in a new file.",
    };
    struct arguments arguments = {0};
    struct error error;
    if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &arguments) != 0)
        return EXIT_TROUBLE;
    const bool written = write_targets(&arguments, &error);
    arena_release(&arguments.arena);
    return written ? EXIT_CLEAN : command_fail(&error);
}
