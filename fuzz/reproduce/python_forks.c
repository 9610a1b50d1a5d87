#include "reproduce/python_forks.h"

#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"
#include "protocol/python_forks.h"

#include <pthread.h>
#include <unistd.h>

struct server {
    char *path;
    enum backend backend;
    int socket;
};

// It gets the wire's descriptors too, so that no file that it opens takes their numbers.
static int start_server(const char *const *command, int output)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return PROCESS_NULL_DEVICE;
    process_start(&(struct process_settings){.arguments = command,
                                             .redirect_count = 6,
                                             .redirects = {{STDIN_FILENO, PROCESS_NULL_DEVICE},
                                                           {STDOUT_FILENO, output},
                                                           {STDERR_FILENO, output},
                                                           {WIRE_REQUESTS, PROCESS_NULL_DEVICE},
                                                           {WIRE_ANSWERS, PROCESS_NULL_DEVICE},
                                                           {FORKS_SOCKET, sockets[1]}},
                                             .own_group = true},
                  &(struct error){0});
    close(sockets[1]);
    return sockets[0];
}

int python_forks_socket(const char *path, enum backend backend, const char *const *command, int output)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static ARRAY(struct server) servers;
    pthread_mutex_lock(&lock);
    size_t at = 0;
    while (at < servers.count &&
           (!text_equal(servers.items[at].path, path) || servers.items[at].backend != backend))
        at++;
    if (at == servers.count)
        ARRAY_PUSH(servers, (struct server){text_format("%s", path), backend, start_server(command, output)});
    const int socket = servers.items[at].socket;
    pthread_mutex_unlock(&lock);
    return socket;
}
