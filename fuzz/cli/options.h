// What the commands' options have in common. On bad usage these explain it and exit.
#pragma once

#include "cli/command.h"
#include "reproduce/verifier.h"

// A command's own options without a short form take their keys from here on.
enum { FIRST_COMMAND_KEY = 0x200 };

// Of every command that runs a target. All zero is the default.
struct run_options {
    struct verifier_settings verifier; // the command sets `path`
    const char *const *program;        // a whole program with its arguments, for which the parser sets `path`
    const char *mismatch_text;
    bool backend_given;
    bool warnings_as_errors;
};

// For a command's argp.children. At ARGP_KEY_INIT, point state->child_inputs[0] at the run_options.
extern const struct argp_child run_options_parser[];
// The same, with only those options that need no target.
extern const struct argp_child check_options_parser[];

#define MOST_BUDGET ((uint64_t)1 << 48)

// Settles `--backend auto` in `options`, saying what it chose, and starts a verifier on that back end.
struct verifier *run_options_open(struct run_options *options, struct error *error);

// The same for a command that works on one case, which it reads. Without --target, the case may name one.
struct verifier *run_options_open_case(struct run_options *options, const char *case_path,
                                       struct case_file *file, struct error *error);
// For such a command's parser: takes the arguments TARGET CASE, and sets up run_options_parser.
error_t parse_target_and_case(int key, char *argument, struct argp_state *state, struct run_options *options,
                              const char **case_path);

// A whole number from `least` to `most`. `option` is its name, as in "--jobs".
uint64_t option_number(const struct argp_state *state, const char *option, const char *text, uint64_t least,
                       uint64_t most);
// "90", "1.5s", "10m", "2h" or "7d", in seconds and above 0.
double option_duration(const struct argp_state *state, const char *option, const char *text);
