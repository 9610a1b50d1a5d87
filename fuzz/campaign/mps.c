#include "campaign/mps.h"

#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char MPS_CONTROL[] = "nvidia-cuda-mps-control";
static const char *const FOLDER_VARIABLES[] = {"CUDA_MPS_PIPE_DIRECTORY", "CUDA_MPS_LOG_DIRECTORY"};

// The daemon detaches itself, so a process that outlives ours has to end it. $0 is its program.
static const char KEEPER_SCRIPT[] = "trap : HUP INT TERM PIPE\n"
                                    "if \"$0\" -d </dev/null >/dev/null; then\n"
                                    "    echo\n"
                                    "    read -r _\n"
                                    "    echo 'quit -t 10' | \"$0\" >/dev/null\n"
                                    "fi\n"
                                    "rm -rf \"$CUDA_MPS_PIPE_DIRECTORY\"\n";

static bool start_keeper(struct mps *mps, const char *program, struct error *error)
{
    int orders[2], answers[2];
    if (pipe2(orders, O_CLOEXEC) != 0 || pipe2(answers, O_CLOEXEC) != 0)
        return error_set(error, "cannot make a pipe: %s", strerror(errno));
    const pid_t keeper = process_start(
        &(struct process_settings){.arguments =
                                       (const char *const[]){"/bin/sh", "-c", KEEPER_SCRIPT, program, NULL},
                                   .redirect_count = 3,
                                   .redirects = {{STDIN_FILENO, orders[0]},
                                                 {STDOUT_FILENO, answers[1]},
                                                 {STDERR_FILENO, PROCESS_NULL_DEVICE}},
                                   .own_group = true,
                                   .death_signal = SIGCONT},
        error);
    close(orders[0]);
    close(answers[1]);
    char answer;
    const bool started = keeper > 0 && (TEMP_FAILURE_RETRY(read(answers[0], &answer, 1)) == 1 ||
                                        error_set(error, "%s could not start its daemon", MPS_CONTROL));
    close(answers[0]);
    mps->keeper = keeper;
    mps->leash = orders[1];
    return started;
}

bool mps_start(struct mps *mps, const struct gpu_list *gpus, struct error *error)
{
    char *program = process_find(MPS_CONTROL);
    if (!program)
        return error_set(error, "%s is not in PATH", MPS_CONTROL);
    // Not in the campaign's folder: a socket's path must be short, and local.
    char folder[] = "/tmp/lanefuzz-mps-XXXXXX";
    bool ok = mkdtemp(folder) || error_set(error, "cannot make a folder in /tmp: %s", strerror(errno));
    if (ok) {
        for (size_t i = 0; i < COUNT_OF(FOLDER_VARIABLES); i++) {
            const char *outer = getenv(FOLDER_VARIABLES[i]);
            mps->outer_folders[i] = text_format("%s", outer ? outer : "");
            setenv(FOLDER_VARIABLES[i], folder, true);
        }
        // The daemon numbers its GPUs from 0 again, so its clients would misread the numbers that it was
        // given.
        gpus_name_by_uuid(gpus);
        ok = start_keeper(mps, program, error);
    }
    if (!ok)
        mps_stop(mps);
    free(program);
    return ok;
}

void mps_stop(struct mps *mps)
{
    int status;
    if (mps->keeper)
        close(mps->leash);
    if (mps->keeper > 0)
        process_wait(mps->keeper, 15, &status);
    for (size_t i = 0; i < COUNT_OF(FOLDER_VARIABLES) && mps->outer_folders[i]; i++) {
        if (mps->outer_folders[i][0])
            setenv(FOLDER_VARIABLES[i], mps->outer_folders[i], true);
        else
            unsetenv(FOLDER_VARIABLES[i]);
        free(mps->outer_folders[i]);
    }
    *mps = (struct mps){0};
}
