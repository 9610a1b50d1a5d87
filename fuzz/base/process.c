#include "base/process.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Above every descriptor that a redirect names in the child.
enum { FIRST_SPARE_DESCRIPTOR = 256 };

static bool is_changed(const char *variable, const char *const *changes)
{
    const size_t length = strcspn(variable, "=");
    for (; changes && *changes; changes++)
        if (strcspn(*changes, "=") == length && strncmp(*changes, variable, length) == 0)
            return true;
    return false;
}

// Only the list is to be freed.
static const char **changed_environment(const char *const *changes)
{
    ARRAY(const char *) list = {0};
    for (char **variable = environ; *variable; variable++)
        if (!is_changed(*variable, changes))
            ARRAY_PUSH(list, *variable);
    for (; changes && *changes; changes++)
        if (strchr(*changes, '='))
            ARRAY_PUSH(list, *changes);
    ARRAY_PUSH(list, NULL);
    return list.items;
}

// In two steps, since one redirect's source may be another's destination.
static bool apply_redirects(const struct process_settings *settings)
{
    int sources[PROCESS_MAX_REDIRECTS];
    for (size_t i = 0; i < settings->redirect_count; i++) {
        int source = settings->redirects[i].parent;
        if (source == PROCESS_NULL_DEVICE)
            source = open("/dev/null", O_RDWR | O_CLOEXEC);
        sources[i] = source < 0 ? source : fcntl(source, F_DUPFD_CLOEXEC, FIRST_SPARE_DESCRIPTOR);
    }
    for (size_t i = 0; i < settings->redirect_count; i++)
        if (sources[i] < 0 || dup2(sources[i], settings->redirects[i].child) < 0)
            return false;
    return true;
}

// Runs between fork and exec, where it may not allocate. It returns only on failure, with errno set.
static void become_program(const struct process_settings *settings, const char **environment, pid_t parent)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, settings->death_signal ? settings->death_signal : SIGKILL);
    if (getppid() != parent || (settings->own_group && setpgid(0, 0) != 0))
        return;
    if (apply_redirects(settings) && (!settings->folder || chdir(settings->folder) == 0))
        execvpe(settings->arguments[0], (char *const *)settings->arguments, (char *const *)environment);
}

// The child writes errno to `failure`, which a successful exec closes instead.
static pid_t fork_program(const struct process_settings *settings, int failure)
{
    const char **environment = changed_environment(settings->environment);
    const pid_t parent = getpid();
    // Unlike fork, this takes none of the locks that a crashed target may hold, and runs no handler of its.
    const pid_t child = _Fork();
    if (child == 0) {
        failure = fcntl(failure, F_DUPFD_CLOEXEC, FIRST_SPARE_DESCRIPTOR);
        become_program(settings, environment, parent);
        const int cause = errno;
        _exit(write(failure, &cause, sizeof cause) < 0 ? 126 : 127);
    }
    free((void *)environment);
    return child;
}

pid_t process_start(const struct process_settings *settings, struct error *error)
{
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) != 0) {
        error_set(error, "cannot run %s: %s", settings->arguments[0], strerror(errno));
        return -1;
    }
    pid_t child = fork_program(settings, failure[1]);
    int cause = errno;
    close(failure[1]);
    if (child > 0 && TEMP_FAILURE_RETRY(read(failure[0], &cause, sizeof cause)) > 0) {
        process_stop(child, SIGKILL, 0);
        child = -1;
    }
    close(failure[0]);
    if (child < 0)
        error_set(error, "cannot run %s: %s", settings->arguments[0], strerror(cause));
    return child;
}

bool process_wait(pid_t child, double seconds, int *status)
{
    const double deadline = clock_seconds() + seconds;
    double pause = 1e-4;
    pid_t ended;
    while ((ended = TEMP_FAILURE_RETRY(waitpid(child, status, isinf(seconds) ? 0 : WNOHANG))) == 0 &&
           clock_seconds() < deadline) {
        clock_sleep(pause);
        pause = MIN(2 * pause, 0.01);
    }
    if (ended <= 0)
        *status = PROCESS_STATUS_UNKNOWN;
    return ended != 0;
}

bool process_has_ended(pid_t child)
{
    siginfo_t ending = {0};
    return waitid(P_PID, child, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0;
}

int process_stop(pid_t child, int signal, double seconds)
{
    // One that is stuck in a driver outlives even SIGKILL.
    enum { MOST_DYING_SECONDS = 10 };
    const bool leads_group = getpgid(child) == child;
    int status;
    kill(leads_group ? -child : child, signal);
    const bool has_ended = process_wait(child, seconds, &status);
    if (leads_group || !has_ended)
        kill(leads_group ? -child : child, SIGKILL);
    if (!has_ended)
        process_wait(child, MOST_DYING_SECONDS, &status);
    return status;
}

static char *read_to_end(int descriptor)
{
    ARRAY(char) text = {0};
    for (;;) {
        text.items = memory_grow(text.items, text.count + 1, &text.capacity, 1);
        const ssize_t count =
            TEMP_FAILURE_RETRY(read(descriptor, text.items + text.count, text.capacity - text.count - 1));
        if (count <= 0)
            break;
        text.count += (size_t)count;
    }
    text.items[text.count] = '\0';
    return text.items;
}

static pid_t start_and_read(const struct process_settings *settings, char **output, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set(error, "cannot run %s: %s", settings->arguments[0], strerror(errno));
        return -1;
    }
    struct process_settings piped = *settings;
    piped.redirects[0] = (struct redirect){STDOUT_FILENO, ends[1]};
    piped.redirects[1] = (struct redirect){STDERR_FILENO, ends[1]};
    piped.redirect_count = MIN(settings->redirect_count + 2, PROCESS_MAX_REDIRECTS);
    for (size_t i = 2; i < piped.redirect_count; i++)
        piped.redirects[i] = settings->redirects[i - 2];
    const pid_t child = process_start(&piped, error);
    close(ends[1]);
    *output = child < 0 ? NULL : read_to_end(ends[0]);
    close(ends[0]);
    return child;
}

bool process_run(const struct process_settings *settings, char **output, int *status, struct error *error)
{
    const pid_t child = output ? start_and_read(settings, output, error) : process_start(settings, error);
    return child > 0 && process_wait(child, INFINITY, status);
}

static bool is_executable(const char *path)
{
    return file_exists(path) && access(path, X_OK) == 0;
}

char *process_find(const char *program)
{
    if (strchr(program, '/'))
        return is_executable(program) ? text_format("%s", program) : NULL;
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        const size_t length = strcspn(folders, ":");
        char *path = text_format("%.*s/%s", (int)length, folders, program);
        if (length > 0 && is_executable(path))
            return path;
        free(path);
        folders += length + (folders[length] == ':');
    }
    return NULL;
}

struct process_ending process_ending(int status)
{
    struct process_ending ending;
    if (status == PROCESS_STATUS_UNKNOWN)
        TEXT_SET(ending.text, "ended in a way that lanefuzz could not learn");
    else if (WIFSIGNALED(status))
        TEXT_SET(ending.text, "was killed by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        TEXT_SET(ending.text, "exited with code %d", WEXITSTATUS(status));
    return ending;
}
