// The fork server of a whole program, which spares each input the loading of the program and of its kernels.
//
// It stops before main, and talks over a SOCK_SEQPACKET socket. It says once that it is ready, with a reply.
// Each message to it holds a byte for an enum process_choice, and then the program's arguments, with a zero
// byte behind each. It replies once a process has run main on them.
#pragma once

#include <stdbool.h>

// Set, to the number of arguments, for the process that is to serve.
#define FORK_SERVER_VARIABLE "LANEFUZZ_FORK_SERVER"

enum { FORK_SERVER_SOCKET = 3, FORK_SERVER_MESSAGE_BYTES = 64 * 1024 };

// A persistent process runs main again and again, as in AFL++'s persistent mode.
enum process_choice { PROCESS_ORDINARY, PROCESS_PERSISTENT, PROCESS_NEW_PERSISTENT };

struct fork_reply {
    int status;      // as from waitpid
    bool was_reused; // the process had run main before
};
