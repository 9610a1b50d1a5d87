// lib/lanefuzz/python-target FILE.py --lanefuzz MODE ...: makes a Python file a built target.
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "harness/worker/afl_signatures.h"
#include "protocol/python_file.h"
#include "protocol/python_forks.h"
#include "protocol/signals.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// The script is beside this program, as is the library that it loads.
_Noreturn static void become_python(int count, char **arguments)
{
    const char **command = memory_allocate((size_t)count + 2, sizeof *command);
    command[0] = python_interpreter();
    command[1] = text_format("%.*spython/worker.py", (int)(basename(*arguments) - *arguments), *arguments);
    memcpy((void *)(command + 2), (void *)(arguments + 1), ((size_t)count - 1) * sizeof *command);
    execvp(command[0], (char **)command);
    error_exit(
        text_format("cannot run %s: %s; name your Python in " PYTHON_VARIABLE, command[0], strerror(errno)));
}

// `words` are the mode, the back end, and the target or NULL.
static bool ask_for_fork(char **words, int status_socket)
{
    struct fork_request request = {.group = text_equal(words[0], "serve") ? getpgrp() : 0};
    TEXT_SET(request.mode, "%s", words[0]);
    TEXT_SET(request.backend, "%s", words[1]);
    TEXT_SET(request.target, "%s", words[2] ? words[2] : "");
    int descriptors[FORKS_SOCKET + 1];
    for (int i = 0; i <= FORKS_SOCKET; i++)
        descriptors[i] = i == FORKS_SOCKET ? status_socket : i;
    union fork_descriptors control = {{CMSG_LEN(sizeof descriptors), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), descriptors, sizeof descriptors);
    const struct msghdr message = {.msg_iov = &(struct iovec){&request, sizeof request},
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = sizeof control};
    return sendmsg(FORKS_SOCKET, &message, MSG_NOSIGNAL) > 0;
}

// False if there is no fork server.
static bool run_forked(char **words, int *status)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0 ||
        !ask_for_fork(words, sockets[1]))
        return false;
    close(sockets[1]);
    // It says when it has forked, and then how the child has ended.
    if (TEMP_FAILURE_RETRY(read(sockets[0], status, sizeof *status)) <= 0)
        return false;
    if (TEMP_FAILURE_RETRY(read(sockets[0], status, sizeof *status)) <= 0)
        *status = W_EXITCODE(0, SIGKILL);
    return true;
}

int main(int count, char **arguments)
{
    (void)afl_signatures[0];
    int status;
    const bool may_fork =
        count >= 5 && (text_equal(arguments[3], "serve") || text_equal(arguments[3], "executor"));
    // If the import has killed the fork server, it does the same here, where lanefuzz sees how.
    if (!may_fork || !run_forked(arguments + 3, &status))
        become_python(count, arguments);
    if (WIFSIGNALED(status)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_OWN_FAULT;
}
