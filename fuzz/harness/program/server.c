#include "harness/program/server.h"

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "protocol/program_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 16 };

// Looks for a text in output that comes in pieces.
struct search {
    const char *text;
    char *window; // the end of the last piece, and then the next
    size_t kept;
    bool is_found;
};

// False once there is no more for now.
static bool pass_on_output(const struct server *server, struct search *search)
{
    const ssize_t size = read(server->output, search->window + search->kept, CHUNK_BYTES);
    if (size <= 0)
        return false;
    fwrite(search->window + search->kept, 1, (size_t)size, stdout);
    const size_t length = strlen(search->text), held = search->kept + (size_t)size;
    search->is_found |= length && memmem(search->window, held, search->text, length);
    search->kept = MIN(held, length);
    memmove(search->window, search->window + held - search->kept, search->kept);
    return true;
}

static bool await_status(const struct server *server, const char *mismatch_text, struct execution *execution)
{
    struct search search = {mismatch_text,
                            .window = memory_require(malloc(strlen(mismatch_text) + CHUNK_BYTES))};
    struct pollfd awaited[] = {{.fd = server->socket, .events = POLLIN},
                               {.fd = server->output, .events = POLLIN}};
    while (!awaited[0].revents)
        if (poll(awaited, COUNT_OF(awaited), -1) > 0 && awaited[1].revents &&
            !pass_on_output(server, &search))
            awaited[1].fd = -1;
    while (pass_on_output(server, &search))
        continue;
    free(search.window);
    execution->printed_mismatch = search.is_found;
    return recv(server->socket, &execution->reply, sizeof execution->reply, 0) == sizeof execution->reply;
}

static pid_t start_process(struct server *server, const struct program_command *command, enum backend backend,
                           int socket, int output, struct error *error)
{
    size_t count = 0;
    while (command->words[count + 1])
        count++;
    const char *more = arena_format(&server->arena, FORK_SERVER_VARIABLE "=%zu", count);
    return process_start(
        &(struct process_settings){
            .arguments = command->words,
            .environment = program_environment(&server->arena, server->folder, backend_name(backend), more),
            .folder = command->folder,
            .redirect_count = 4,
            .redirects = {{STDIN_FILENO, PROCESS_NULL_DEVICE},
                          {STDOUT_FILENO, output},
                          {STDERR_FILENO, output},
                          {FORK_SERVER_SOCKET, socket}}},
        error);
}

bool server_start(struct server *server, const struct program_command *command, enum backend backend,
                  const struct request *request, struct error *error)
{
    int sockets[2], output[2];
    if (!(server->folder = program_folder_create(&server->arena, getenv(PROGRAM_SCRATCH_VARIABLE),
                                                 command->preload, error)) ||
        !program_write_request(server->folder, request, error))
        return false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0 ||
        pipe2(output, O_CLOEXEC) != 0 || fcntl(output[0], F_SETFL, O_NONBLOCK) != 0)
        return error_set(error, "cannot make a pipe: %s", strerror(errno));
    server->socket = sockets[0];
    server->output = output[0];
    server->process = start_process(server, command, backend, sockets[1], output[1], error);
    close(sockets[1]);
    close(output[1]);
    if (server->process > 0 && await_status(server, "", &(struct execution){0}))
        return true;
    if (server->process > 0)
        error_set(error,
                  "%s ended before its main began; see why with `lanefuzz run`. It must be linked "
                  "dynamically with the C library",
                  command->words[0]);
    server_stop(server);
    return false;
}

void server_stop(struct server *server)
{
    if (server->process > 0)
        process_stop(server->process, SIGKILL, 0);
    close(server->socket);
    close(server->output);
    folder_remove(server->folder, &(struct error){0});
    arena_release(&server->arena);
    *server = (struct server){0};
}

bool server_run(struct server *server, enum process_choice choice, const char *const *arguments,
                const struct request *request, const char *mismatch_text, struct execution *execution,
                struct error *error)
{
    static char message[FORK_SERVER_MESSAGE_BYTES];
    size_t size = 0;
    message[size++] = (char)choice;
    for (; *arguments; size += strlen(*arguments++) + 1) {
        if (size + strlen(*arguments) + 1 >= sizeof message)
            return error_set(error, "the program's arguments are longer than %zu bytes", sizeof message);
        memcpy(message + size, *arguments, strlen(*arguments) + 1);
    }
    if (!program_write_request(server->folder, request, error))
        return false;
    if (send(server->socket, message, size, MSG_NOSIGNAL) > 0 &&
        await_status(server, mismatch_text, execution))
        return true;
    server_stop(server);
    return error_set(error, "the program's fork server was killed, perhaps for lack of memory");
}
