// Starts the fork server of protocol/python_forks.h.
#pragma once

// The socket to the server that `command` starts, which lasts as long as this process; else
// PROCESS_NULL_DEVICE. A server gets `output` for what the import prints.
int python_forks_socket(const char *path, const char *const *command, int output);
