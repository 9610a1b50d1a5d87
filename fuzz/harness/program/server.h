// The worker's end of protocol/fork_server.h.
#pragma once

#include "case/verdict.h"
#include "protocol/fork_server.h"
#include "protocol/program_command.h"

#include <sys/types.h>

// All zero is one that has not started.
struct server {
    struct arena arena;
    const char *folder; // as protocol/program_folder.h describes it
    pid_t process;
    int socket, output;
};

// A global constructor may use CUDA before the server is ready, so it needs a request too.
bool server_start(struct server *server, const struct program_command *command, enum backend backend,
                  const struct request *request, struct error *error);
void server_stop(struct server *server);

struct execution {
    struct fork_reply reply;
    bool printed_mismatch;
};

// What the program prints, on either stream, goes on to standard output.
bool server_run(struct server *server, enum process_choice choice, const char *const *arguments,
                const struct request *request, const char *mismatch_text, struct execution *execution,
                struct error *error);
