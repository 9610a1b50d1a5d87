#include "cli/options.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"
#include "campaign/gpus.h"
#include "case/items.h"
#include "cli/program_target.h"
#include "protocol/python_file.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum {
    KEY_BACKEND = 0x100,
    KEY_ARCH,
    KEY_DEVICE_COUNT,
    KEY_TARGET,
    KEY_BUDGET,
    KEY_MEMORY,
    KEY_SUPPRESSIONS,
    KEY_WARNINGS_AS_ERRORS,
    KEY_EXIT_DISCARDS,
    KEY_MISMATCH_IF,
    KEY_ACCEPT
};

static const struct argp_option check_option_list[] = {
    {"backend", KEY_BACKEND, "WHICH", 0, "auto (the default: the GPU if there is one), gpu or cpu", 0},
    {"arch", KEY_ARCH, "SM", 0, "The GPU that the executor answers as, such as sm_86 (default: as built)", 0},
    {"device-count", KEY_DEVICE_COUNT, "N", 0,
     "Run on the executor, which poses as so many GPUs (default: 1)", 0},
    {"budget", KEY_BUDGET, "TURNS", 0, "Loop turns of one thread before it counts as hanging", 0},
    {"memory", KEY_MEMORY, "SIZE", 0, "The most memory for runs, as in 512M or 8G (default: what there is)",
     0},
    {"suppressions", KEY_SUPPRESSIONS, "FILE", 0,
     "Go on behind the known findings that it lists, as KIND:PATTERN", 0},
    {"warnings-as-errors", KEY_WARNINGS_AS_ERRORS, NULL, 0, "Exit with 1 after a warning too", 0},
    {0},
};

static const struct argp_option run_option_list[] = {
    {"target", KEY_TARGET, "NAME", 0, "Which LF_TARGET to run, if there are several", 0},
    {"accept", KEY_ACCEPT, "ITEMS", 0,
     "Also search with these, as by lf_accept: special-values, large-values, offset-views, side-stream; for "
     "Python, strided-views",
     0},
    {"mismatch-if", KEY_MISMATCH_IF, "TEXT", 0, "A whole program that prints this has given a wrong result",
     0},
    {"exit-discards", KEY_EXIT_DISCARDS, NULL, 0, "A launcher that exits or asserts has rejected its input",
     0},
    {0},
};

uint64_t option_number(const struct argp_state *state, const char *option, const char *text, uint64_t least,
                       uint64_t most)
{
    char *end;
    errno = 0;
    const uint64_t number = strtoull(text, &end, 10);
    if (end == text || *end || errno || strchr(text, '-') || number < least || number > most)
        argp_error(state, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", option,
                   least, most, text);
    return number;
}

double option_duration(const struct argp_state *state, const char *option, const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    char *unit;
    const double count = strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (count > 0 && isfinite(count) && strcasecmp(unit + strspn(unit, " "), units[i].name) == 0)
            return count * units[i].seconds;
    argp_error(state, "%s takes a time such as 30s, 10m, 2h or 7d, not \"%s\"", option, text);
    return 0;
}

static uint64_t parse_memory(const struct argp_state *state, const char *text)
{
    static const char prefixes[] = "KMGT";
    const double least = 64 << 20;
    char *unit;
    const double count = strtod(text, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    const char *rest = unit + (prefix != NULL);
    const double bytes = ldexp(count, prefix ? 10 * (int)(prefix - prefixes + 1) : 0);
    if ((*rest && strcasecmp(rest, "B") != 0 && (!prefix || strcasecmp(rest, "iB") != 0)) ||
        !(bytes >= least && bytes < 0x1p62))
        argp_error(state, "--memory takes a size of at least 64M, such as 512M or 8G, not \"%s\"", text);
    return (uint64_t)bytes;
}

static void parse_backend(const struct argp_state *state, const char *name, struct run_options *options)
{
    options->backend_given = strcasecmp(name, "auto") != 0;
    options->verifier.backend = strcasecmp(name, "gpu") == 0 ? BACKEND_GPU : BACKEND_CPU;
    if (options->backend_given && options->verifier.backend == BACKEND_CPU && strcasecmp(name, "cpu") != 0)
        argp_error(state, "--backend takes auto, gpu or cpu, not \"%s\"", name);
}

static void parse_accept(const struct argp_state *state, const char *list, unsigned *accepted)
{
    struct error error;
    if (!items_parse(list, accepted, &error))
        argp_error(state, "--accept: %s", error.message);
}

static void enforce_suppressions(const struct argp_state *state, const char *path)
{
    struct error error;
    if (path && suppressions_in_force())
        argp_error(state, "--suppressions is given twice; put all the lines in one file");
    if (!suppressions_enforce(path, &error))
        exit(command_fail(&error));
}

static error_t parse_run_option(int key, char *argument, struct argp_state *state)
{
    struct run_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT: // those of a lanefuzz further out do not hold
        enforce_suppressions(state, NULL);
        return unsetenv(DEVICE_COUNT_VARIABLE) == 0 ? 0 : errno;
    case KEY_DEVICE_COUNT:
        option_number(state, "--device-count", argument, 1, MOST_DEVICES);
        return setenv(DEVICE_COUNT_VARIABLE, argument, true) == 0 ? 0 : errno;
    case ARGP_KEY_END:
        if (getenv(DEVICE_COUNT_VARIABLE) && options->verifier.backend == BACKEND_GPU)
            argp_error(state, "--device-count needs --backend cpu; on a GPU, a program sees one device");
        options->backend_given |= getenv(DEVICE_COUNT_VARIABLE) != NULL;
        return 0;
    case KEY_SUPPRESSIONS:
        enforce_suppressions(state, argument);
        return 0;
    case KEY_BACKEND:
        parse_backend(state, argument, options);
        return 0;
    case KEY_ARCH:
        if (!architecture_parse(argument, &(unsigned){0}))
            argp_error(state, "--arch takes an architecture such as sm_86, not \"%s\"", argument);
        return setenv(ARCHITECTURE_VARIABLE, argument, true) == 0 ? 0 : errno;
    case KEY_TARGET:
        options->verifier.target = argument;
        return 0;
    case KEY_BUDGET:
        options->verifier.budget = option_number(state, "--budget", argument, 1, MOST_BUDGET);
        return 0;
    case KEY_ACCEPT:
        parse_accept(state, argument, &options->verifier.accepted);
        return 0;
    case KEY_MEMORY:
        options->verifier.limits.memory_bytes = parse_memory(state, argument);
        return 0;
    case KEY_WARNINGS_AS_ERRORS:
        options->warnings_as_errors = true;
        return 0;
    case KEY_EXIT_DISCARDS:
        options->verifier.exit_discards = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp check_parser = {.options = check_option_list, .parser = parse_run_option};

const struct argp_child check_options_parser[] = {{&check_parser, 0, NULL, 0}, {0}};

// As pytest does, it takes FILE.py::NAME.
static void finish_target(const struct argp_state *state, struct verifier_settings *settings)
{
    struct error error;
    char *colons = strstr(settings->path, ".py::");
    if (colons && !file_exists(settings->path)) {
        colons += strlen(".py");
        *colons = '\0';
        settings->target = colons + strlen("::");
    }
    if (!is_python_file(settings->path) && !items_check(settings->accepted, &error))
        argp_error(state, "--accept: %s", error.message);
}

static error_t parse_target_option(int key, char *argument, struct argp_state *state)
{
    struct run_options *options = state->input;
    struct error error;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = options;
        if ((options->program = program_target_take_words(state)))
            options->verifier.path = options->program[0];
    } else if (key == KEY_MISMATCH_IF) {
        if (!options->program || !*argument)
            argp_error(state, "--mismatch-if takes a text, and goes with a whole program behind --");
        options->mismatch_text = argument;
        return 0;
    } else if (key == ARGP_KEY_SUCCESS && options->program &&
               !(options->verifier.path =
                     program_target_make(options->program, options->mismatch_text, &error))) {
        exit(command_fail(&error));
    } else if (key == ARGP_KEY_SUCCESS && options->verifier.path) {
        finish_target(state, &options->verifier);
    }
    return parse_run_option(key, argument, state);
}

static const struct argp run_parser = {
    .options = run_option_list, .parser = parse_target_option, .children = check_options_parser};

const struct argp_child run_options_parser[] = {{&run_parser, 0, "Running the target:", 1}, {0}};

struct verifier *run_options_open(struct run_options *options, struct error *error)
{
    if (!program_target_prepare(options->verifier.path, error))
        return NULL;
    if (options->backend_given)
        return verifier_create(&options->verifier, error);

    struct verifier *verifier = NULL;
    struct error no_gpu = {"there is no GPU"};
    if (gpus_have_device_file()) {
        options->verifier.backend = BACKEND_GPU;
        verifier = verifier_create(&options->verifier, &no_gpu);
    }
    if (verifier) {
        command_note("using the gpu back end (%s)", verifier_platform(verifier)->device);
    } else {
        options->verifier.backend = BACKEND_CPU;
        verifier = verifier_create(&options->verifier, error);
        if (verifier)
            command_note("using the cpu back end: %s", no_gpu.message);
    }
    options->backend_given = verifier != NULL;
    return verifier;
}

struct verifier *run_options_open_case(struct run_options *options, const char *case_path,
                                       struct case_file *file, struct error *error)
{
    if (!case_file_read(case_path, file, error))
        return NULL;
    options->verifier.likely_target = file->target[0] ? file->target : NULL;
    return run_options_open(options, error);
}

error_t parse_target_and_case(int key, char *argument, struct argp_state *state, struct run_options *options,
                              const char **case_path)
{
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = options;
    else if (key == ARGP_KEY_ARG && !*case_path)
        *(options->verifier.path ? case_path : &options->verifier.path) = argument;
    else if (key == ARGP_KEY_END && !*case_path)
        argp_error(state, "name a built target and a case file");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}
