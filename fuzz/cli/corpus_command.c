// lanefuzz corpus add CORPUS SOURCE...
// lanefuzz corpus prune TARGET CORPUS
#include "base/text.h"
#include "cli/corpus/corpus.h"

#include <stdlib.h>

struct arguments {
    struct corpus corpus;
    bool adding;
    ARRAY(const char *) words; // after the verb
};

enum { KEY_COVERING = FIRST_COMMAND_KEY, KEY_EXPECT };

static void check_arguments(const struct argp_state *state, const struct arguments *arguments)
{
    const struct corpus *corpus = &arguments->corpus;
    if (state->arg_num == 0)
        argp_error(state, "say add or prune");
    if (arguments->adding && arguments->words.count < 2)
        argp_error(state, "name the corpus folder, and then the cases or campaign folders to add");
    if (!arguments->adding && arguments->words.count != (corpus->run.program ? 1 : 2))
        argp_error(state, "name a built target and its corpus folder");
    if (!arguments->adding && (corpus->covering || corpus->expect))
        argp_error(state, "--covering and --expect belong to `corpus add`");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &arguments->corpus.run;
    } else if (key == KEY_COVERING) {
        arguments->corpus.covering = true;
    } else if (key == KEY_EXPECT) {
        arguments->corpus.expect = true;
    } else if (key == 'n') {
        arguments->corpus.dry_run = true;
    } else if (key == ARGP_KEY_ARG && state->arg_num == 0) {
        arguments->adding = text_equal(argument, "add");
        if (!arguments->adding && !text_equal(argument, "prune"))
            argp_error(state, "say add or prune, not \"%s\"", argument);
    } else if (key == ARGP_KEY_ARG) {
        ARRAY_PUSH(arguments->words, argument);
    } else if (key == ARGP_KEY_END) {
        check_arguments(state, arguments);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

int command_corpus(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"covering", KEY_COVERING, NULL, 0,
         "add: also a campaign's passing inputs that reach new kernel code", 0},
        {"expect", KEY_EXPECT, NULL, 0, "add: mark failing cases as known bugs, so that replay passes", 0},
        {"dry-run", 'n', NULL, 0, "Only say what would be done", 0},
        {0},
    };
    static const struct argp parser = {options, parse_option, "add CORPUS CASE|DIR...\nprune TARGET CORPUS",
                                       "Keeps a folder of regression cases.\v"
                                       "add copies cases, or a campaign's crash files. prune removes the "
                                       "passing cases that add no coverage, and "
                                       "never one that once failed.",
                                       .children = run_options_parser};
    struct arguments arguments = {.corpus.run.verifier = {.quiet = true, .want_coverage = true}};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);

    struct corpus *corpus = &arguments.corpus;
    const char **words = arguments.words.items;
    struct error error;
    corpus->path = words[arguments.adding ? 0 : arguments.words.count - 1];
    if (!arguments.adding && !corpus->run.program)
        corpus->run.verifier.path = words[0];
    const bool ok = arguments.adding ? corpus_add(corpus, words + 1, arguments.words.count - 1, &error)
                                     : corpus_prune(corpus, &error);
    free((void *)words);
    return ok ? EXIT_CLEAN : command_fail(&error);
}
