#include "harness/python/forks.h"

#include "protocol/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool receive(struct fork_request *request, int descriptors[FORKS_SOCKET + 1])
{
    union fork_descriptors control;
    struct msghdr message = {.msg_iov = &(struct iovec){request, sizeof *request},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(FORKS_SOCKET, &message, 0)) <= 0 ||
        message.msg_controllen != sizeof control)
        return false;
    memcpy(descriptors, CMSG_DATA(&control.header), (FORKS_SOCKET + 1) * sizeof *descriptors);
    return true;
}

static pid_t fork_dependent(void)
{
    const pid_t child = fork();
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

// Returns in its own child. The server could not wait for that, and stay ready for the next request.
static void supervise(const struct fork_request *request, const int descriptors[FORKS_SOCKET + 1])
{
    signal(SIGCHLD, SIG_DFL);
    for (int i = 0; i <= FORKS_SOCKET; i++) {
        dup2(descriptors[i], i);
        close(descriptors[i]);
    }
    int status = 0;
    // In that group, whatever kills the python-target kills these two as well. It may be gone already.
    if ((request->group && setpgid(0, request->group) != 0) ||
        send(FORKS_SOCKET, &status, sizeof status, MSG_NOSIGNAL) < 0)
        _exit(0);
    const pid_t child = fork_dependent();
    if (child == 0) {
        close(FORKS_SOCKET);
        return;
    }
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
        status = W_EXITCODE(EXIT_OWN_FAULT, 0);
    send(FORKS_SOCKET, &status, sizeof status, MSG_NOSIGNAL);
    _exit(0);
}

void forks_serve(struct fork_request *request)
{
    int descriptors[FORKS_SOCKET + 1];
    signal(SIGCHLD, SIG_IGN);
    while (receive(request, descriptors)) {
        if (fork_dependent() == 0) {
            supervise(request, descriptors);
            return;
        }
        for (int i = 0; i <= FORKS_SOCKET; i++)
            close(descriptors[i]);
    }
    _exit(0);
}
