#include "protocol/fork_server.h"

#include "base/memory.h"
#include "harness/checker/exports.h"
#include "harness/preload/loader.h"
#include "harness/preload/persistent.h"
#include "protocol/signals.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static main_function *programs_main;
static int drawn_count;

// A persistent child stops itself after each execution, and finds its next arguments here.
static struct shared_with_child {
    char message[FORK_SERVER_MESSAGE_BYTES];
    int exit_code;
} * shared;

// They replace the last ones, as a script's interpreter has arguments of its own before them.
static char **take_arguments(int count, char **given)
{
    static char message[sizeof shared->message];
    static char **arguments;
    arguments = arguments ? arguments : (char **)memory_allocate((size_t)count + 1, sizeof *arguments);
    memcpy((void *)arguments, (void *)given, (size_t)count * sizeof *arguments);
    char *text = message + 1;
    for (int i = MAX(count - drawn_count, 0); i < count; i++, text += strlen(text) + 1) {
        const char *from = shared->message + (text - message);
        arguments[i] = memcpy(text, from, strlen(from) + 1);
    }
    return arguments;
}

static int wait_for(pid_t child)
{
    int status;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, WUNTRACED)) != child)
        _exit(0);
    return status;
}

// Returns in each child.
static void serve(void)
{
    struct fork_reply reply = {0};
    pid_t stopped = 0;
    while (send(FORK_SERVER_SOCKET, &reply, sizeof reply, MSG_NOSIGNAL) > 0 &&
           TEMP_FAILURE_RETRY(recv(FORK_SERVER_SOCKET, shared->message, sizeof shared->message, 0)) > 0) {
        if (stopped && *shared->message != PROCESS_PERSISTENT) {
            kill(stopped, SIGKILL);
            wait_for(stopped);
            stopped = 0;
        }
        shared->exit_code = -1;
        reply.was_reused = stopped && kill(stopped, SIGCONT) == 0;
        const pid_t child = reply.was_reused ? stopped : fork();
        if (child == 0)
            return;
        // Something else may stop it too, such as a debugger.
        while (WIFSTOPPED(reply.status = wait_for(child)) && shared->exit_code < 0)
            continue;
        stopped = WIFSTOPPED(reply.status) ? child : 0;
        reply.status = stopped ? W_EXITCODE(shared->exit_code, 0) : reply.status;
    }
    _exit(0);
}

static int serving_main(int count, char **given, char **environment)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    memory_require(shared == MAP_FAILED ? NULL : shared);
    const bool can_fork = !checker_is_open() || CHECKER(lf_prepare_for_forks)();
    serve();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(FORK_SERVER_SOCKET);
    if (!can_fork) {
        execv("/proc/self/exe", take_arguments(count, given));
        _exit(EXIT_OWN_FAULT);
    }
    while (*shared->message != PROCESS_ORDINARY) {
        shared->exit_code =
            (uint8_t)persistent_execute(programs_main, count, take_arguments(count, given), environment);
        raise(SIGSTOP);
    }
    return programs_main(count, take_arguments(count, given), environment);
}

typedef int start_function(main_function *main, int count, char **arguments, void *initialize, void *finalize,
                           void *finalize_loader, void *stack_end);

__attribute__((visibility("default"))) int __libc_start_main(main_function *main, int count, char **arguments,
                                                             void *initialize, void *finalize,
                                                             void *finalize_loader, void *stack_end)
{
    const char *wanted = getenv(FORK_SERVER_VARIABLE);
    if (wanted) {
        drawn_count = (int)strtol(wanted, NULL, 10);
        unsetenv(FORK_SERVER_VARIABLE);
        programs_main = main;
        main = serving_main;
    }
    start_function *start = dlsym(RTLD_NEXT, "__libc_start_main");
    return start(main, count, arguments, initialize, finalize, finalize_loader, stack_end);
}
