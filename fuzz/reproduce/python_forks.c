#include "reproduce/python_forks.h"

#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"
#include "protocol/python_forks.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct server {
    char *path;
    enum backend backend;
    int socket;
};

// It gets the wire's descriptors too, so that no file that it opens takes their numbers.
static int start_server(const char *const *command, int output, int executors_socket)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return PROCESS_NULL_DEVICE;
    process_start(&(struct process_settings){.arguments = command,
                                             .redirect_count = 7,
                                             .redirects = {{STDIN_FILENO, PROCESS_NULL_DEVICE},
                                                           {STDOUT_FILENO, output},
                                                           {STDERR_FILENO, output},
                                                           {WIRE_REQUESTS, PROCESS_NULL_DEVICE},
                                                           {WIRE_ANSWERS, PROCESS_NULL_DEVICE},
                                                           {FORKS_SOCKET, sockets[1]},
                                                           {EXECUTOR_FORKS_SOCKET, executors_socket}},
                                             .own_group = true},
                  &(struct error){0});
    close(sockets[1]);
    return sockets[0];
}

int python_forks_socket(const char *launcher, const char *path, enum backend backend, int output)
{
    // One server has both kinds of process on a GPU.
    backend = backend == BACKEND_CPU ? BACKEND_CPU : BACKEND_GPU;
    const int executors_socket = backend == BACKEND_CPU
                                     ? PROCESS_NULL_DEVICE
                                     : python_forks_socket(launcher, path, BACKEND_CPU, PROCESS_NULL_DEVICE);
    const char *const command[] = {launcher, path, "--lanefuzz", "forks", backend_name(backend), NULL};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static ARRAY(struct server) servers;
    char file[PATH_MAX];
    if (!realpath(path, file))
        return PROCESS_NULL_DEVICE;
    pthread_mutex_lock(&lock);
    size_t at = 0;
    while (at < servers.count &&
           (!text_equal(servers.items[at].path, file) || servers.items[at].backend != backend))
        at++;
    if (at == servers.count)
        ARRAY_PUSH(servers, (struct server){text_format("%s", file), backend,
                                            start_server(command, output, executors_socket)});
    const int socket = servers.items[at].socket;
    pthread_mutex_unlock(&lock);
    return socket;
}
