#include "campaign/slurm.h"

#include "base/files.h"
#include "base/installation.h"
#include "base/process.h"
#include "base/quote.h"
#include "base/text.h"

#include <stdlib.h>

typedef ARRAY(const char *) word_list;

static void add_words(word_list *list, const char *const *words)
{
    for (; *words; words++)
        ARRAY_PUSH(*list, *words);
}

// The log is named here, because sbatch would read a % in the folder's path as a pattern.
static bool write_script(const char *path, const struct folder *folder, const char *program,
                         const struct slurm_settings *slurm, struct error *error)
{
    char *lanefuzz = installation_find("bin/lanefuzz", error);
    if (!lanefuzz)
        return false;
    word_list words = {0};
    add_words(&words, (const char *[]){lanefuzz, "fuzz", program, "-o", folder->root, NULL});
    add_words(&words, slurm->options);
    ARRAY_PUSH(words, NULL);
    char *command = quote_command(words.items), *root = quote_word(folder->root);
    char *script = text_format("#!/usr/bin/env bash\n"
                               "node=task$SLURM_ARRAY_TASK_ID\n"
                               "exec %s --node \"$node\" >>%s/slurm/\"$node\".log 2>&1\n",
                               command, root);
    const bool ok = file_write(path, script, strlen(script), error);
    free(script);
    free(root);
    free(command);
    free((void *)words.items);
    free(lanefuzz);
    return ok;
}

// With --parsable, its last line is "ID" or "ID;CLUSTER".
static bool read_answer(char *output, int status, struct slurm_job *job, struct error *error)
{
    for (size_t length = strlen(output); length && output[length - 1] == '\n'; length--)
        output[length - 1] = '\0';
    if (status != 0)
        return error_set(error, "sbatch %s: %s", process_ending(status).text, output);
    const char *line = strrchr(output, '\n') ? strrchr(output, '\n') + 1 : output;
    TEXT_SET(job->id, "%.*s", (int)strcspn(line, ";"), line);
    return true;
}

static bool run_sbatch(const char *script, size_t cores, const struct slurm_settings *slurm,
                       struct slurm_job *job, struct error *error)
{
    char array[48], cpus[48];
    TEXT_SET(array, "--array=0-%zu", slurm->tasks - 1);
    TEXT_SET(cpus, "--cpus-per-task=%zu", cores);
    word_list words = {0};
    add_words(&words, (const char *[]){"sbatch", "--parsable", "--job-name=lanefuzz", "--requeue",
                                       "--output=/dev/null", array, cpus, NULL});
    add_words(&words, slurm->sbatch_flags);
    ARRAY_PUSH(words, script);
    ARRAY_PUSH(words, NULL);
    char *output = NULL;
    int status;
    const bool ok =
        process_run(&(struct process_settings){.arguments = words.items}, &output, &status, error) &&
        read_answer(output, status, job, error);
    free(output);
    free((void *)words.items);
    return ok;
}

// On the executor, since the machine that submits seldom has a GPU.
static bool label_target(const struct campaign_settings *campaign, struct folder_label *label,
                         struct error *error)
{
    struct verifier_settings settings = campaign->verifier;
    settings.backend = BACKEND_CPU;
    struct verifier *verifier = verifier_create(&settings, error);
    const bool ok = verifier && folder_label_of(settings.path, verifier_target_name(verifier), label, error);
    verifier_destroy(verifier);
    return ok;
}

bool slurm_submit(const struct campaign_settings *campaign, const struct slurm_settings *slurm,
                  struct slurm_job *job, struct error *error)
{
    char *sbatch = process_find("sbatch");
    if (!sbatch)
        return error_set(error,
                         "sbatch is not in PATH; --slurm works on a machine that can submit Slurm jobs");
    free(sbatch);
    struct folder_label label;
    if (!label_target(campaign, &label, error))
        return false;
    struct folder folder;
    bool ok = folder_open(&folder, campaign->path, false, &label, error) &&
              folder_create(arena_format(&folder.arena, "%s/slurm", folder.root), error);
    char *script = ok ? text_format("%s/slurm/task.sh", folder.root) : NULL;
    ok = ok && write_script(script, &folder, label.program, slurm, error);
    folder_close(&folder);
    ok = ok && run_sbatch(script, campaign->jobs, slurm, job, error);
    free(script);
    return ok;
}

bool slurm_has_requeued(void)
{
    const char *count = getenv("SLURM_RESTART_COUNT");
    return count && !text_equal(count, "0");
}
