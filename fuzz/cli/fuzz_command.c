// lanefuzz fuzz
#include "base/quote.h"
#include "base/text.h"
#include "campaign/afl.h"
#include "campaign/campaign.h"
#include "campaign/gpus.h"
#include "campaign/jobs.h"
#include "campaign/slurm.h"
#include "case/items.h"
#include "cli/campaign_text.h"
#include "cli/finding_text.h"
#include "cli/program_target.h"
#include "cli/suppressed_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MOST_JOBS = 1024, MOST_TASKS = 10000, NODE_NAME_LENGTH = 16, CHECK_SECONDS = 5 };
enum {
    KEY_TIME = FIRST_COMMAND_KEY,
    KEY_SEED,
    KEY_STOP_ON_FINDING,
    KEY_FULL_CHECKS,
    KEY_DEVICES,
    KEY_UNGUIDED,
    KEY_SLURM,
    KEY_NODE
};

static const struct argp_option option_list[] = {
    {"output", 'o', "DIR", 0, "The campaign's folder; if it holds one, that is resumed", 0},
    {"time", KEY_TIME, "TIME", 0, "How long to search, as in 30s, 10m or 7d (default: until Ctrl-C)", 0},
    {"jobs", 'j', "N", 0, "AFL++ instances, each on a core of its own (default: 1)", 0},
    {"seed", KEY_SEED, "N", 0, "Seeds the search (default: at random)", 0},
    {"stop-on-finding", KEY_STOP_ON_FINDING, NULL, 0, "Stop at the first new finding", 0},
    {"full-checks", KEY_FULL_CHECKS, "PERCENT", 0,
     "Search on the executor, and check this share of the runs for races and uninitialized reads", 0},
    {"devices", KEY_DEVICES, "LIST", 0, "Which of the visible GPUs to use, as in 0,2 (default: all)", 0},
    {"unguided", KEY_UNGUIDED, NULL, 0, "Draw every value uniformly, as a baseline for the search", 0},
    {"slurm", KEY_SLURM, "N", 0, "Submit the campaign as a Slurm job array of N tasks, and return", 0},
    {"node", KEY_NODE, "NAME", 0, "Share DIR with campaigns on other machines, each under its own NAME", 0},
    {0},
};

struct fuzz {
    struct run_options run;
    struct campaign_settings settings;
    const char *devices;
    size_t slurm_tasks;
    ARRAY(const char *) sbatch_flags;
    struct status_line line;
};

// A signal handler can reach nothing else.
static volatile sig_atomic_t interrupts;

// It becomes part of an AFL++ instance's name.
static bool is_node_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    return length > 0 && length <= NODE_NAME_LENGTH && !name[length];
}

static void check_options(const struct fuzz *fuzz, const struct argp_state *state)
{
    const struct campaign_settings *settings = &fuzz->settings;
    if (!fuzz->run.verifier.path || !settings->path || !*settings->path)
        argp_error(state, "give a built TARGET, and a folder with -o DIR");
    if (fuzz->sbatch_flags.count && !fuzz->slurm_tasks)
        argp_error(state, "\"%s\" is one argument too many; flags for sbatch need --slurm",
                   fuzz->sbatch_flags.items[0]);
    if (fuzz->devices && fuzz->run.backend_given && fuzz->run.verifier.backend != BACKEND_GPU)
        argp_error(state, "--devices picks GPUs, which --backend cpu does not use");
    if (settings->full_checks_percent &&
        (fuzz->devices || (fuzz->run.backend_given && fuzz->run.verifier.backend != BACKEND_CPU)))
        argp_error(state, "--full-checks searches on the executor, so leave out --backend gpu and --devices");
    if (settings->node && fuzz->slurm_tasks)
        argp_error(state, "--slurm names its nodes itself, so leave out --node");
    if (settings->node && !is_node_name(settings->node))
        argp_error(state, "--node takes up to %d letters, digits and underscores, not \"%s\"",
                   NODE_NAME_LENGTH, settings->node);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct fuzz *fuzz = state->input;
    struct campaign_settings *settings = &fuzz->settings;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &fuzz->run;
        return 0;
    case 'o':
        settings->path = argument;
        return 0;
    case 'j':
        settings->jobs = option_number(state, "--jobs", argument, 1, MOST_JOBS);
        return 0;
    case KEY_TIME:
        settings->seconds = option_duration(state, "--time", argument);
        return 0;
    case KEY_SEED:
        settings->seed = option_number(state, "--seed", argument, 0, UINT64_MAX);
        return 0;
    case KEY_STOP_ON_FINDING:
        settings->stop_on_finding = true;
        return 0;
    case KEY_FULL_CHECKS:
        settings->full_checks_percent = (unsigned)option_number(state, "--full-checks", argument, 1, 100);
        return 0;
    case KEY_DEVICES:
        fuzz->devices = argument;
        return 0;
    case KEY_UNGUIDED:
        settings->unguided = true;
        return 0;
    case KEY_SLURM:
        fuzz->slurm_tasks = option_number(state, "--slurm", argument, 1, MOST_TASKS);
        return 0;
    case KEY_NODE:
        settings->node = argument;
        return 0;
    case ARGP_KEY_ARG:
        if (fuzz->run.verifier.path)
            ARRAY_PUSH(fuzz->sbatch_flags, argument);
        else
            fuzz->run.verifier.path = argument;
        return 0;
    case ARGP_KEY_END:
        check_options(fuzz, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = option_list,
    .parser = parse_option,
    .args_doc = "TARGET -o DIR\n-o DIR -- PROGRAM ARGUMENT...\nTARGET -o DIR --slurm N [-- SBATCH_FLAG...]",
    .doc =
        "Search for inputs on which a built target fails, and leave each failure minimized in DIR/crashes.",
    .children = run_options_parser,
};

static void show_progress(void *context, const struct progress *progress, size_t findings,
                          double seconds_left)
{
    status_line_update(&((struct fuzz *)context)->line, progress, findings, seconds_left);
}

static void show_finding(void *context, const struct case_file *file, const char *path,
                         enum standing standing)
{
    struct fuzz *fuzz = context;
    status_line_clear(&fuzz->line);
    print_report(stdout, file, path, &fuzz->run);
    if (standing == STANDING_UNCONFIRMED)
        puts("  It did not fail again in a fresh process. The case holds the inputs that ran before it.");
    putchar('\n');
    fflush(stdout);
}

static void show_old_finding(void *context, const char *path, enum standing standing, const char *reason)
{
    static const char *const fates[STANDING_COUNT] = {"still open", "still unconfirmed", "fixed", "stale"};
    status_line_clear(&((struct fuzz *)context)->line);
    print_harmless(stdout, "%s: %s\n", fates[standing], path);
    if (reason)
        print_harmless(stdout, "  not checked: %s\n", reason);
    fflush(stdout);
}

static void show_warning(void *context, const struct finding *warning)
{
    status_line_clear(&((struct fuzz *)context)->line);
    print_warning(stdout, warning);
    fflush(stdout);
}

static void show_note(void *context, const char *note)
{
    status_line_clear(&((struct fuzz *)context)->line);
    command_note("%s", note);
}

static void show_assumptions(const struct fuzz *fuzz)
{
    struct summary summary;
    if (summary_read(fuzz->settings.path, &summary, &(struct error){0}))
        print_assumptions(stdout, &summary, &fuzz->run);
    summary_release(&summary);
}

static void show_result(const struct fuzz *fuzz, const struct campaign_result *result)
{
    const struct tally *tally = &result->tally;
    printf("%zu finding%s", result->findings, text_plural(result->findings));
    if (result->stale)
        printf("%s %zu stale case%s", result->warnings ? "," : " and", result->stale,
               text_plural(result->stale));
    if (result->warnings)
        printf(" and %zu warning%s", result->warnings, text_plural(result->warnings));
    printf(" after %s run%s in %s (%s runs/s; seed %" PRIu64 ")\n", figure_count(tally->runs).text,
           text_plural(tally->runs), figure_time(result->seconds).text,
           figure_count(result->seconds > 0 ? (uint64_t)((double)tally->runs / result->seconds) : 0).text,
           fuzz->settings.seed);
}

static void count_interrupt(int signal)
{
    (void)signal;
    interrupts++;
}

static void catch_interrupts(void)
{
    const struct sigaction action = {.sa_handler = count_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    // Unless nohup has said otherwise.
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

static int run_campaign(struct fuzz *fuzz)
{
    struct error error;
    if (!afl_check(fuzz->run.verifier.path, &error) || (fuzz->devices && !gpus_select(fuzz->devices, &error)))
        return command_fail(&error);
    if (fuzz->devices || fuzz->settings.full_checks_percent) {
        fuzz->run.backend_given = true;
        fuzz->run.verifier.backend = fuzz->devices ? BACKEND_GPU : BACKEND_CPU;
    }
    fuzz->run.verifier.quiet = true;
    fuzz->run.verifier.limits.parts = 2; // the jobs share the other half
    fuzz->run.verifier.check_seconds = CHECK_SECONDS;
    fuzz->run.verifier.start_seconds = fuzz->settings.seconds + OVERTIME_SECONDS;
    struct verifier *verifier = run_options_open(&fuzz->run, &error);
    if (!verifier)
        return command_fail(&error);
    fuzz->settings.verifier = fuzz->run.verifier;
    fuzz->settings.continues = fuzz->settings.node && slurm_has_requeued();
    catch_interrupts();
    struct campaign_result result;
    const bool ok = campaign_run(&fuzz->settings, verifier, &result, &error);
    status_line_clear(&fuzz->line);
    if (ok)
        show_assumptions(fuzz);
    if (ok || result.seconds > 0) {
        print_suppressed(stdout, &result.suppressed);
        printf("checked %s\n", checked_text(&result.tally).text);
    }
    if (!ok)
        return command_fail(&error);
    show_result(fuzz, &result);
    return result.findings || (result.warnings + result.stale > 0 && fuzz->run.warnings_as_errors)
               ? EXIT_FINDING
               : EXIT_CLEAN;
}

// Ends with NULL.
static const char *const *task_options(const struct fuzz *fuzz, struct arena *arena)
{
    const struct campaign_settings *settings = &fuzz->settings;
    const struct verifier_settings *verifier = &fuzz->run.verifier;
    const char *options[] = {
        arena_format(arena, "--jobs=%zu", settings->jobs),
        arena_format(arena, "--seed=%" PRIu64, settings->seed),
        isinf(settings->seconds) ? NULL : arena_format(arena, "--time=%.9gs", settings->seconds),
        settings->stop_on_finding ? "--stop-on-finding" : NULL,
        settings->unguided ? "--unguided" : NULL,
        settings->full_checks_percent ? arena_format(arena, "--full-checks=%u", settings->full_checks_percent)
                                      : NULL,
        fuzz->devices ? arena_format(arena, "--devices=%s", fuzz->devices) : NULL,
        fuzz->run.backend_given ? arena_format(arena, "--backend=%s", backend_name(verifier->backend)) : NULL,
        verifier->target ? arena_format(arena, "--target=%s", verifier->target) : NULL,
        verifier->budget ? arena_format(arena, "--budget=%" PRIu64, verifier->budget) : NULL,
        verifier->accepted ? arena_format(arena, "--accept=%s", items_text(verifier->accepted).text) : NULL,
        verifier->limits.memory_bytes
            ? arena_format(arena, "--memory=%" PRIu64, verifier->limits.memory_bytes)
            : NULL,
        getenv(ARCHITECTURE_VARIABLE) ? arena_format(arena, "--arch=%s", getenv(ARCHITECTURE_VARIABLE))
                                      : NULL,
        getenv(DEVICE_COUNT_VARIABLE)
            ? arena_format(arena, "--device-count=%s", getenv(DEVICE_COUNT_VARIABLE))
            : NULL,
        verifier->exit_discards ? "--exit-discards" : NULL,
        fuzz->run.warnings_as_errors ? "--warnings-as-errors" : NULL,
    };
    const char **given = arena_allocate(arena, COUNT_OF(options) + 1, sizeof *given);
    for (size_t i = 0, count = 0; i < COUNT_OF(options); i++)
        if (options[i])
            given[count++] = options[i];
    return given;
}

static int submit_campaign(struct fuzz *fuzz)
{
    struct arena arena = {0};
    struct error error;
    struct slurm_job job;
    ARRAY_PUSH(fuzz->sbatch_flags, NULL);
    fuzz->settings.verifier = fuzz->run.verifier;
    const struct slurm_settings slurm = {fuzz->slurm_tasks, task_options(fuzz, &arena),
                                         fuzz->sbatch_flags.items};
    const bool ok = slurm_submit(&fuzz->settings, &slurm, &job, &error);
    if (ok) {
        char *folder = quote_word(fuzz->settings.path);
        print_harmless(
            stdout,
            "submitted Slurm job %s with %zu task%s\n  watch  lanefuzz status %s\n  stop   scancel %s\n",
            job.id, slurm.tasks, text_plural(slurm.tasks), folder, job.id);
        free(folder);
    }
    free((void *)fuzz->sbatch_flags.items);
    arena_release(&arena);
    return ok ? EXIT_CLEAN : command_fail(&error);
}

int command_fuzz(int argc, char **argv)
{
    struct fuzz fuzz = {
        .settings = {
            .jobs = 1,
            .seconds = INFINITY,
            .seed = hash_mix((uint64_t)time(NULL) << 24 ^ getpid()) % 1000000000,
            .interrupts = &interrupts,
            .observer = {show_progress, show_finding, show_old_finding, show_warning, show_note, &fuzz},
        }};
    argp_parse(&parser, argc, argv, 0, NULL, &fuzz);
    struct error error;
    const char **target = &fuzz.run.verifier.path;
    if (fuzz.run.program && !(*target = program_target_keep(*target, fuzz.settings.path, &error)))
        return command_fail(&error);
    if (!folder_recall_suppressions(fuzz.settings.path, &error))
        return command_fail(&error);
    return fuzz.slurm_tasks ? submit_campaign(&fuzz) : run_campaign(&fuzz);
}
