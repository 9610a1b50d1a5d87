// The lanefuzz program: finds the command, and hands it the rest of the command line.
#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"

#include <signal.h>
#include <stdlib.h>

static const struct command {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
#define X(name, summary) {#name, summary, command_##name},
    COMMANDS(X)
#undef X
};

// argp would sort the commands if they were entries of its own.
static char *list_commands(int key, const char *text, void *input)
{
    (void)input;
    if (key != ARGP_KEY_HELP_PRE_DOC)
        return (char *)text;
    char list[2048] = "";
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++)
        TEXT_APPEND(list, "\n  %-10s %s", command->name, command->summary);
    return text_format("%s\n\nCommands:%s", text, list);
}

struct choice {
    const struct command *command;
    int position;
};

static error_t parse_command(int key, char *argument, struct argp_state *state)
{
    struct choice *choice = state->input;
    if (key == ARGP_KEY_NO_ARGS)
        argp_state_help(state, stderr, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_EXIT_ERR);
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    choice->command = commands;
    while (choice->command < commands + COUNT_OF(commands) && !text_equal(choice->command->name, argument))
        choice->command++;
    if (choice->command == commands + COUNT_OF(commands))
        argp_error(state, "there is no command \"%s\"", argument);
    choice->position = state->next - 1;
    state->next = state->argc;
    return 0;
}

int main(int argc, char **argv)
{
    static const struct argp parser = {
        .help_filter = list_commands,
        .parser = parse_command,
        .args_doc = "COMMAND [ARGUMENT...]",
        .doc = "Finds the inputs on which a CUDA kernel goes wrong.\v"
               "`lanefuzz COMMAND --help' describes a command.\n"
               "Exit codes: 0 nothing found, 1 a finding, 2 could not do the job.",
    };
    argp_program_version = "lanefuzz " LANEFUZZ_VERSION;
    argp_err_exit_status = EXIT_TROUBLE;
    signal(SIGPIPE, SIG_IGN); // a worker may die while we write to it
    signal(SIGCHLD, SIG_DFL); // if whoever started us ignored it, no child could be waited for

    struct choice choice = {0};
    if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &choice) != 0)
        return EXIT_TROUBLE;
    char name[32];
    TEXT_SET(name, "lanefuzz %s", choice.command->name);
    argv[choice.position] = name;
    const int code = choice.command->run(argc - choice.position, argv + choice.position);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return code;
    command_note("cannot write to standard output");
    return EXIT_TROUBLE;
}
