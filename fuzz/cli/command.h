// The commands, and how they end.
#pragma once

#include "base/error.h"

#include <argp.h>

// In the order of --help. NAME is run by command_NAME, whose argv[0] is "lanefuzz NAME".
#define COMMANDS(X)                                              \
    X(run, "Check one execution of any CUDA program")            \
    X(build, "Compile and link a target")                        \
    X(init, "Draft a target for each kernel of a file")          \
    X(fuzz, "Search for failing inputs")                         \
    X(replay, "Run stored cases, or given values")               \
    X(minimize, "Shrink a failing case")                         \
    X(triage, "Tell why a case fails only sometimes")            \
    X(status, "Show a campaign's progress and findings")         \
    X(report, "Write a campaign as one HTML page")               \
    X(corpus, "Add to or prune a folder of regression cases")    \
    X(doctor, "Check that this machine has what lanefuzz needs") \
    /* end of the commands */

#define X(name, summary) int command_##name(int argc, char **argv);
COMMANDS(X)
#undef X

enum exit_code {
    EXIT_CLEAN = 0,   // nothing found
    EXIT_FINDING = 1, // a finding
    EXIT_TROUBLE = 2, // could not do the job, which includes bad usage
};

// Prints the message and returns EXIT_TROUBLE.
int command_fail(const struct error *error);
// A line for the user that is not part of the command's output.
__attribute__((format(printf, 1, 2))) void command_note(const char *format, ...);
