#include "campaign/jobs.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/process.h"
#include "base/text.h"
#include "protocol/deadlines.h"
#include "protocol/unconfirmed.h"
#include "reproduce/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    CHILD_SHARED_MEMORY = 20, // descriptors of afl-fuzz, which the target inherits
    CHILD_LOCK = 21,
    LOG_BYTES = 1 << 20,
    MOST_BARREN_DEATHS = 3,
};

// So long that it never ends a run: that is for the watchdog, and for jobs_tend.
static const char AFL_TIMEOUT_MILLISECONDS[] = "2000000000";

static const char *const afl_environment[] = {
    "AFL_CUSTOM_MUTATOR_ONLY=1",
    "AFL_DISABLE_TRIM=1",
    "AFL_FAST_CAL=1",
    "AFL_IMPORT_FIRST=1", // which is how a campaign resumes
    "AFL_SYNC_TIME=1",
    "AFL_NO_UI=1",
    "AFL_NO_AFFINITY=1",
    "AFL_SKIP_CPUFREQ=1",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
    "AFL_FORKSRV_INIT_TMOUT=900000",
    "OMP_NUM_THREADS=1",
};

struct job {
    pid_t process; // 0 while it is stopped
    int core, core_claim;
    const char *name, *log_path, *folder;
    uint64_t starts, inputs_at_start;
    uint64_t steps;         // inputs finished and workers started, when last seen
    double step_time;       // when that last rose
    bool is_marked;         // since then
    unsigned barren_deaths; // in a row, without a run between them
};

struct jobs {
    struct arena arena;
    struct jobs_settings settings;
    const char *mutator, *seeds;
    size_t count;
    struct job each[];
};

// A name in the abstract socket space, which other campaigns see and which goes with this process.
static int claim_core(int core)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    text_set(address.sun_path + 1, sizeof address.sun_path - 1, "lanefuzz-core-%d", core);
    const int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (claim < 0 || bind(claim, (const struct sockaddr *)&address, sizeof address) == 0)
        return claim;
    close(claim);
    return -1;
}

// Ours comes last, as the verifier needs one too.
static void find_core(struct job *job)
{
    cpu_set_t allowed;
    const int ours = sched_getcpu();
    job->core_claim = -1;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (int i = 1; i <= CPU_SETSIZE && job->core_claim < 0; i++) {
        job->core = (ours + i) % CPU_SETSIZE;
        if (CPU_ISSET(job->core, &allowed))
            job->core_claim = claim_core(job->core);
    }
}

// Folders of jobs from a session that had more of them.
static bool remove_old_folders(struct jobs *jobs, struct error *error)
{
    const struct folder *folder = jobs->settings.folder;
    const char *prefix = arena_format(&jobs->arena, "%s-", folder->node);
    name_list names = folder_list(folder->afl_path, "");
    bool ok = true;
    for (size_t i = 0; ok && i < names.count; i++)
        if (text_starts_with(names.items[i], prefix))
            ok = folder_remove(arena_format(&jobs->arena, "%s/%s", folder->afl_path, names.items[i]), error);
    name_list_free(&names);
    return ok;
}

static bool prepare_files(struct jobs *jobs, struct error *error)
{
    char *mutator = installation_find("lib/lanefuzz/mutator.so", error);
    if (!mutator)
        return false;
    jobs->mutator = arena_format(&jobs->arena, "AFL_CUSTOM_MUTATOR_LIBRARY=%s", mutator);
    free(mutator);
    jobs->seeds = arena_format(&jobs->arena, "%s/seeds", jobs->settings.folder->node_path);
    const char *seed = arena_format(&jobs->arena, "%s/simplest", jobs->seeds);
    return folder_create(jobs->seeds, error) && file_write_quickly(seed, "", 1, error) &&
           remove_old_folders(jobs, error);
}

struct jobs *jobs_create(const struct jobs_settings *settings, struct error *error)
{
    const size_t count = settings->shared->job_count;
    struct jobs *jobs = memory_allocate(1, sizeof *jobs + count * sizeof *jobs->each);
    jobs->settings = *settings;
    jobs->count = count;
    for (size_t i = 0; i < count; i++) {
        struct job *job = &jobs->each[i];
        job->name = arena_format(&jobs->arena, "%s-%zu", settings->folder->node, i);
        job->folder = arena_format(&jobs->arena, "%s/%s", settings->folder->afl_path, job->name);
        job->log_path = arena_format(&jobs->arena, "%s/job-%zu.log", settings->folder->node_path, i);
        find_core(job);
    }
    if (prepare_files(jobs, error))
        return jobs;
    jobs_destroy(jobs);
    return NULL;
}

void jobs_destroy(struct jobs *jobs)
{
    if (!jobs)
        return;
    jobs_stop(jobs);
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->each[i].core_claim >= 0)
            close(jobs->each[i].core_claim);
    arena_release(&jobs->arena);
    free(jobs);
}

// The user's own settings for AFL++ are meant for other programs, and are left out.
static const char *const *job_environment(const struct jobs *jobs, size_t index, struct arena *arena)
{
    ARRAY(const char *) changes = {0};
    for (char **variable = environ; *variable; variable++)
        if (text_starts_with(*variable, "AFL_"))
            ARRAY_PUSH(changes, arena_text(arena, *variable, strcspn(*variable, "=")));
    for (size_t i = 0; i < COUNT_OF(afl_environment); i++)
        ARRAY_PUSH(changes, afl_environment[i]);
    ARRAY_PUSH(changes, jobs->mutator);
    ARRAY_PUSH(changes, arena_format(arena, "%s=%d:%zu", SHARED_VARIABLE, CHILD_SHARED_MEMORY, index));
    if (jobs->settings.places[index].gpu)
        ARRAY_PUSH(changes, arena_format(arena, "CUDA_VISIBLE_DEVICES=%s", jobs->settings.places[index].gpu));
    // afl-fuzz refuses the sanitizers' settings unless they are its own.
    ARRAY_PUSH(changes, "ASAN_OPTIONS");
    ARRAY_PUSH(changes, "LSAN_OPTIONS");
    ARRAY_PUSH(changes, "MSAN_OPTIONS");
    ARRAY_PUSH(changes, NULL);
    const char *const *list = arena_copy(arena, changes.items, changes.count, sizeof *changes.items);
    free((void *)changes.items);
    return list;
}

// A child inherits its cores, so this thread moves to the job's for a moment.
static pid_t start_on_core(const struct job *job, const struct process_settings *settings,
                           struct error *error)
{
    cpu_set_t ours, its;
    CPU_ZERO(&its);
    CPU_SET(job->core, &its);
    const bool moved = job->core_claim >= 0 && sched_getaffinity(0, sizeof ours, &ours) == 0 &&
                       sched_setaffinity(0, sizeof its, &its) == 0;
    const pid_t process = process_start(settings, error);
    if (moved)
        sched_setaffinity(0, sizeof ours, &ours);
    return process;
}

static pid_t start_afl(const struct jobs *jobs, size_t index, int log, struct error *error)
{
    const struct jobs_settings *settings = &jobs->settings;
    const struct job *job = &jobs->each[index];
    struct arena arena = {0};
    const uint64_t seed = hash_mix(hash_mix(settings->seed) + hash_text(job->name) + job->starts) >> 33;
    const char *arguments[24] = {"afl-fuzz",
                                 "-i",
                                 jobs->seeds,
                                 "-o",
                                 settings->folder->afl_path,
                                 "-S",
                                 job->name,
                                 "-s",
                                 arena_format(&arena, "%" PRIu64, seed + 1),
                                 "-t",
                                 AFL_TIMEOUT_MILLISECONDS,
                                 "-m",
                                 "none",
                                 "--"};
    const char **end = arguments;
    while (*end)
        end++;
    for (const char *const *word =
             worker_command(&arena, settings->program, "fuzz", backend_name(settings->places[index].backend),
                            settings->target);
         *word; word++)
        *end++ = *word;
    struct process_settings process = {
        .arguments = arguments,
        .environment = job_environment(jobs, index, &arena),
        .redirect_count = 5,
        .redirects = {{STDIN_FILENO, PROCESS_NULL_DEVICE},
                      {STDOUT_FILENO, log},
                      {STDERR_FILENO, log},
                      {CHILD_SHARED_MEMORY, settings->shared_descriptor},
                      {CHILD_LOCK, settings->folder->node_lock}},
        .own_group = true,
        .death_signal = SIGTERM,
    };
    worker_give_executor(&process, settings->program, settings->places[index].backend);
    const pid_t started = start_on_core(job, &process, error);
    arena_release(&arena);
    return started;
}

static uint64_t inputs_of(const struct jobs *jobs, size_t index)
{
    return job_finished_inputs(&jobs->settings.shared->jobs[index]);
}

// AFL++'s own resuming does not survive a kill at any moment. A job starts afresh, and imports the queues.
static bool start_job(struct jobs *jobs, size_t index, struct error *error)
{
    struct job *job = &jobs->each[index];
    if (!folder_remove(job->folder, error))
        return false;
    const int log = open(job->log_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0)
        return error_set(error, "cannot write %s: %s", job->log_path, strerror(errno));
    jobs->settings.shared->jobs[index].batch.ordered = 0;
    job->inputs_at_start = inputs_of(jobs, index);
    job->starts++;
    job->step_time = clock_seconds();
    const pid_t process = start_afl(jobs, index, log, error);
    job->process = MAX(process, 0);
    close(log);
    return process > 0;
}

// afl-fuzz ends with "PROGRAM ABORT : why" or "SYSTEM ERROR : why", with colours before the why.
static const char *find_reason(const char *log)
{
    const char *at = strstr(log, "PROGRAM ABORT : ");
    at = at ? at : strstr(log, "SYSTEM ERROR : ");
    if (!at)
        return "";
    for (at = strchr(at, ':') + 2; *at == '\x1b' && strchr(at, 'm');)
        at = strchr(at, 'm') + 1;
    return at;
}

static bool explain_death(const struct job *job, int status, struct error *error)
{
    char *log = file_read(job->log_path, 2 * LOG_BYTES, NULL, error);
    const char *reason = log ? find_reason(log) : "";
    error_set(error,
              "afl-fuzz %s before it ran an input%s%.*s; see %s. If AFL++ has changed since the target was "
              "built, build it again",
              process_ending(status).text, *reason ? ": " : "", (int)strcspn(reason, "\n\x1b"), reason,
              job->log_path);
    free(log);
    return false;
}

static void trim(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && file.st_size > LOG_BYTES && truncate(path, 0) != 0)
        unlink(path);
}

static void trim_logs(const struct job *job)
{
    char *plot = text_format("%s/plot_data", job->folder);
    trim(plot);
    trim(job->log_path);
    free(plot);
}

static void note_end(struct jobs *jobs, size_t index)
{
    const pid_t group = atomic_exchange(&jobs->settings.shared->jobs[index].process_group, 0);
    if (group > 1)
        kill(-group, SIGKILL);
    jobs->each[index].process = 0;
}

double jobs_silence(struct jobs *jobs, size_t index)
{
    struct job *job = &jobs->each[index];
    const struct job_memory *memory = &jobs->settings.shared->jobs[index];
    const uint64_t steps = job_finished_inputs(memory) + memory->counters[COUNTER_WORKERS];
    if (steps != job->steps || !job->process) {
        job->step_time = clock_seconds();
        job->is_marked = false;
    }
    job->steps = steps;
    return clock_seconds() - job->step_time;
}

bool jobs_mark_run(struct jobs *jobs, size_t index)
{
    const bool is_new = !jobs->each[index].is_marked;
    jobs->each[index].is_marked = true;
    return is_new;
}

// The input that it is running still counts as running, so the next worker saves it for the verifier.
static void end_if_stuck(struct jobs *jobs, size_t index)
{
    const struct shared_memory *shared = jobs->settings.shared;
    const enum deadline deadline = shared->jobs[index].running ? DEADLINE_VERDICT : DEADLINE_START;
    if (jobs_silence(jobs, index) > deadline_seconds(deadline, shared->budget))
        kill(jobs->each[index].process, SIGKILL);
}

bool jobs_tend(struct jobs *jobs, size_t *deaths, struct error *error)
{
    *deaths = 0;
    jobs->settings.shared->paused = false;
    for (size_t i = 0; i < jobs->count; i++) {
        struct job *job = &jobs->each[i];
        int status;
        end_if_stuck(jobs, i);
        if (job->process && process_wait(job->process, 0, &status)) {
            note_end(jobs, i);
            job->barren_deaths = inputs_of(jobs, i) == job->inputs_at_start ? job->barren_deaths + 1 : 0;
            *deaths += job->barren_deaths == 0;
            if (job->barren_deaths == MOST_BARREN_DEATHS)
                return explain_death(job, status, error);
        }
        if (job->process)
            trim_logs(job);
        else if (!start_job(jobs, i, error))
            return false;
    }
    return true;
}

void jobs_stop(struct jobs *jobs)
{
    struct shared_memory *shared = jobs->settings.shared;
    shared->paused = true;
    const double deadline = clock_seconds() + deadline_seconds(DEADLINE_LAST_RUN, 0);
    for (size_t i = 0; i < jobs->count; i++) {
        const bool on_gpu = jobs->each[i].process && jobs->settings.places[i].backend == BACKEND_GPU &&
                            !shared->jobs[i].stand_in_has_turn;
        while (on_gpu && shared->jobs[i].running && clock_seconds() < deadline)
            clock_sleep(1e-3);
        if (on_gpu)
            unconfirmed_save_if_running(shared, &shared->jobs[i]);
    }
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->each[i].process)
            kill(jobs->each[i].process, SIGTERM);
    for (size_t i = 0; i < jobs->count; i++) {
        if (jobs->each[i].process)
            process_stop(jobs->each[i].process, SIGTERM, deadline_seconds(DEADLINE_EXIT, 0));
        note_end(jobs, i);
        shared->jobs[i].running = false;
    }
}
