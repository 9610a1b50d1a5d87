#include "protocol/fork_server.h"

#include "base/memory.h"
#include "harness/checker/exports.h"
#include "harness/preload/loader.h"
#include "protocol/signals.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int main_function(int count, char **arguments, char **environment);

static main_function *programs_main;
static int drawn_count;

// They replace the last ones, as a script's interpreter has arguments of its own before them.
static bool receive_arguments(int count, char **arguments)
{
    static char message[FORK_SERVER_MESSAGE_BYTES];
    if (TEMP_FAILURE_RETRY(recv(FORK_SERVER_SOCKET, message, sizeof message, 0)) <= 0)
        return false;
    char *text = message;
    for (int i = MAX(count - drawn_count, 0); i < count; i++, text += strlen(text) + 1)
        arguments[i] = text;
    return true;
}

// Returns in each child.
static void serve(int count, char **arguments)
{
    const bool can_fork = !checker_is_open() || CHECKER(lf_prepare_for_forks)();
    int status = 0;
    while (send(FORK_SERVER_SOCKET, &status, sizeof status, MSG_NOSIGNAL) > 0 &&
           receive_arguments(count, arguments)) {
        const pid_t child = fork();
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            close(FORK_SERVER_SOCKET);
            if (can_fork)
                return;
            execv("/proc/self/exe", arguments);
            _exit(EXIT_OWN_FAULT);
        }
        if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
            break;
    }
    _exit(0);
}

static int serving_main(int count, char **arguments, char **environment)
{
    serve(count, arguments);
    return programs_main(count, arguments, environment);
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
