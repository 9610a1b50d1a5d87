// The fork server of a whole program, which spares each input the loading of the program and of its kernels.
//
// It stops before main, and talks over a SOCK_SEQPACKET socket. It says once that it is ready, with an int.
// Each message to it holds the program's arguments, with a zero byte behind each. It answers with the int
// that waitpid gave for a process that ran main on them.
#pragma once

// Set, to the number of arguments, for the process that is to serve.
#define FORK_SERVER_VARIABLE "LANEFUZZ_FORK_SERVER"

enum { FORK_SERVER_SOCKET = 3, FORK_SERVER_MESSAGE_BYTES = 64 * 1024 };
