// lanefuzz run [OPTION...] -- PROGRAM [ARGUMENT...]
#include "base/files.h"
#include "base/installation.h"
#include "base/process.h"
#include "campaign/gpus.h"
#include "cli/build/words.h"
#include "cli/options.h"
#include "cli/run_result.h"

#include <math.h>
#include <signal.h>
#include <sys/wait.h>

struct run {
    struct run_options options;
    struct request request;
    bool json;
    const char *const *command;
    int status; // the program's
    struct run_result result;
};

// A signal handler can reach nothing else.
static volatile pid_t program;

static void pass_on_signal(int number)
{
    kill(program, number);
}

// The terminal's signals reach the program by themselves.
static bool run_program(struct run *run, const char *const *environment, struct error *error)
{
    program = process_start(&(struct process_settings){.arguments = run->command, .environment = environment},
                            error);
    if (program < 0)
        return false;
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    signal(SIGTERM, pass_on_signal);
    signal(SIGHUP, pass_on_signal);
    process_wait(program, INFINITY, &run->status);
    signal(SIGTERM, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    return run->status != PROCESS_STATUS_UNKNOWN || error_set(error, "cannot wait for %s", run->command[0]);
}

static int exit_code_of(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int choose_exit_code(const struct run *run)
{
    const struct run_result *result = &run->result;
    if (result->findings.count)
        return EXIT_FINDING;
    if (*result->error.message)
        return EXIT_TROUBLE;
    return run->options.warnings_as_errors && result->warnings.count ? EXIT_FINDING : result->exit_code;
}

// With NULL, each process tries the GPU first. A program that links the driver cannot wait for that.
static const char *choose_backend(const struct run_options *options)
{
    if (options->backend_given)
        return backend_name(options->verifier.backend);
    return gpus_are_absent() ? backend_name(BACKEND_CPU) : NULL;
}

static bool check_program(struct run *run, struct arena *arena, const char *folder, struct error *error)
{
    const struct verifier_settings *settings = &run->options.verifier;
    run->request.full_checks = true;
    run->request.limits = settings->limits;
    run->request.budget = settings->budget ? settings->budget : MOST_BUDGET;
    if (!program_write_request(folder, &run->request, error) ||
        !run_program(run, program_environment(arena, folder, choose_backend(&run->options), NULL), error))
        return false;
    run->result.exit_code = exit_code_of(run->status);
    run_result_gather(&run->result, folder, run->command[0]);
    return true;
}

enum { KEY_JSON = FIRST_COMMAND_KEY };

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    struct run *run = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &run->options;
    } else if (key == KEY_JSON) {
        run->json = true;
    } else if (key == ARGP_KEY_ARG) {
        run->command = (const char *const *)&state->argv[state->next - 1];
        state->next = state->argc;
    } else if (key == ARGP_KEY_NO_ARGS) {
        argp_error(state, "name a program, as in: lanefuzz run -- ./solver mesh.dat");
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

int command_run(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"json", KEY_JSON, NULL, 0, "Print the result as one JSON object, behind the program's output", 0},
        {0},
    };
    static const struct argp parser = {
        options, parse_option, "-- PROGRAM [ARGUMENT...]",
        "Runs a CUDA program as it is, with every check that needs no reference.",
        .children = check_options_parser};
    struct run run = {0};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &run);
    struct arena arena = {0};
    struct error error;
    const char *preload = words_adopt(&arena, installation_find("lib/lanefuzz/preload.so", &error));
    const char *folder = preload ? program_folder_create(&arena, NULL, preload, &error) : NULL;
    const bool ok = folder && check_program(&run, &arena, folder, &error);
    if (ok)
        (run.json ? run_result_print_json : run_result_print)(&run.result);
    const int code = ok ? choose_exit_code(&run) : command_fail(&error);
    if (folder)
        folder_remove(folder, &error);
    run_result_release(&run.result);
    arena_release(&arena);
    return code;
}
