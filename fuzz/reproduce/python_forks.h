// Starts the fork server of protocol/python_forks.h.
#pragma once

#include "case/verdict.h"

// The socket to the server that `command` starts, which lasts as long as this process; else
// PROCESS_NULL_DEVICE. A server gets `output` for what the import prints.
int python_forks_socket(const char *path, enum backend backend, const char *const *command, int output);
