// lanefuzz build
#include "base/files.h"
#include "cli/build/build.h"
#include "cli/options.h"

#include <string.h>

enum { MAX_FLAGS_BYTES = 16 << 20 };

enum {
    KEY_VARIANTS = FIRST_COMMAND_KEY,
    KEY_CHECK_LIBRARIES,
    KEY_FLAGS_FROM,
    KEY_OBJECTS,
    KEY_DEPFILE,
    KEY_NVCC
};

static const struct argp_option options[] = {
    {"output", 'o', "TARGET", 0, "The target to make", 0},
    {"variants", KEY_VARIANTS, NULL, 0,
     "Also make TARGET.debug with -G, and TARGET.ptxas-O0 with -Xptxas -O0", 0},
    {"check-libraries", KEY_CHECK_LIBRARIES, NULL, 0,
     "Check the kernels and CUDA calls of your shared libraries too", 0},
    {"flags-from", KEY_FLAGS_FROM, "FILE", 0, "Take more of nvcc's flags from this file, one on each line",
     0},
    {"objects", KEY_OBJECTS, "DIR", 0, "Keep compiled files here (default: TARGET.objects)", 0},
    {"depfile", KEY_DEPFILE, "FILE", 0, "Write a make rule that lists all that the target depends on", 0},
    {"nvcc", KEY_NVCC, "PATH", 0, "Compile with this nvcc (default: the one in PATH)", 0},
    {0},
};

struct arguments {
    struct arena arena;
    struct build_request request;
};

static void read_flags(struct argp_state *state, const char *path)
{
    struct arguments *arguments = state->input;
    struct error error;
    char *rest = words_adopt(&arguments->arena, file_read(path, MAX_FLAGS_BYTES, NULL, &error));
    if (!rest)
        argp_error(state, "%s", error.message);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            WORDS_ADD(&arguments->arena, &arguments->request.nvcc_flags, line);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    struct build_request *request = &arguments->request;
    switch (key) {
    case 'o':
        request->output = argument;
        return 0;
    case KEY_VARIANTS:
        request->variants = true;
        return 0;
    case KEY_CHECK_LIBRARIES:
        request->checks_shared_libraries = true;
        return 0;
    case KEY_FLAGS_FROM:
        read_flags(state, argument);
        return 0;
    case KEY_OBJECTS:
        request->objects_folder = argument;
        return 0;
    case KEY_DEPFILE:
        request->depfile = argument;
        return 0;
    case KEY_NVCC:
        request->nvcc = argument;
        return 0;
    case ARGP_KEY_ARG:
        WORDS_ADD(&arguments->arena, state->quoted ? &request->nvcc_flags : &request->files, argument);
        return 0;
    case ARGP_KEY_END:
        if (!request->output || !*request->output)
            argp_error(state, "name the target to make, as in -o window");
        if (request->files.count == 0)
            argp_error(state, "name at least one source file");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int command_build(int argc, char **argv)
{
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "-o TARGET FILE... [-- NVCC_FLAG...]",
        .doc =
            "Compiles and links a target from .cu, .c, .cpp and .ptx files, objects and libraries. Only what "
            "has changed is compiled again.",
    };
    struct arguments arguments = {0};
    struct error error;
    if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &arguments) != 0)
        return EXIT_TROUBLE;
    const bool built = build_target(&arguments.arena, &arguments.request, &error);
    arena_release(&arguments.arena);
    return built ? EXIT_CLEAN : command_fail(&error);
}
