// Importing PyTorch takes seconds, so a command does it once for all of its workers in the mode "serve" on
// the executor, and once for those on a GPU.
//
// It starts Python in the mode "forks", and gives each python-target a socket to that. The python-target
// sends its descriptors, its process group and its arguments, and then ends as the child that was forked for
// it does.
#pragma once

#include "protocol/wire.h"

#include <sys/socket.h>
#include <sys/types.h>

// A process on a GPU gets the second too. It leads to the executor's server, which forks those that measure
// its rounding.
enum { FORKS_SOCKET = WIRE_ANSWERS + 1, EXECUTOR_FORKS_SOCKET = 22 };

// The descriptors below FORKS_SOCKET come with it, and in that one's place a socket for the child's status.
struct fork_request {
    pid_t group; // 0 in another session, as a job is
    char mode[16], backend[16], target[256];
};

union fork_descriptors {
    struct cmsghdr header;
    char bytes[CMSG_SPACE((FORKS_SOCKET + 1) * sizeof(int))];
};
