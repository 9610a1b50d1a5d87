// lanefuzz minimize TARGET CASE -o CASE
#include "base/clock.h"
#include "cli/finding_text.h"
#include "reproduce/minimize.h"

struct arguments {
    struct run_options run;
    const char *input, *output;
    double seconds;
};

enum { DEFAULT_SECONDS = 60 };
enum { KEY_TIME = FIRST_COMMAND_KEY };

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    switch (key) {
    case 'o':
        arguments->output = argument;
        return 0;
    case KEY_TIME:
        arguments->seconds = option_duration(state, "--time", argument);
        return 0;
    case ARGP_KEY_SUCCESS:
        if (!arguments->output)
            argp_error(state, "say where the smaller case goes, with -o CASE");
        return 0;
    default:
        return parse_target_and_case(key, argument, state, &arguments->run, &arguments->input);
    }
}

int command_minimize(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "CASE", 0, "Where to write the smaller case; it may be the same file", 0},
        {"time", KEY_TIME, "TIME", 0, "Stop with the best so far after this long (default 60s)", 0},
        {0},
    };
    static const struct argp parser = {options, parse_option, "TARGET CASE -o CASE",
                                       "Shrinks a failing case while it fails in the same way.\vExits with 0 "
                                       "once the smaller case is written.",
                                       .children = run_options_parser};
    struct arguments arguments = {.run.verifier.quiet = true, .seconds = DEFAULT_SECONDS};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);

    arguments.run.verifier.start_seconds = arguments.seconds + OVERTIME_SECONDS;
    struct case_file file;
    struct error error;
    struct verifier *verifier = run_options_open_case(&arguments.run, arguments.input, &file, &error);
    if (verifier)
        verifier_set_deadline(verifier, clock_seconds() + arguments.seconds + OVERTIME_SECONDS);
    const bool ok =
        verifier &&
        minimize_case(verifier, &file, &(struct minimize_settings){.seconds = arguments.seconds}, &error) &&
        case_file_write(arguments.output, &file, &error);
    verifier_destroy(verifier);
    if (!ok)
        return command_fail(&error);
    print_report(stdout, &file, arguments.output, &arguments.run);
    return EXIT_CLEAN;
}
