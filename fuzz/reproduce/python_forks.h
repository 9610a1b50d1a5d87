// Starts the fork servers of protocol/python_forks.h. Each lasts as long as this process.
#pragma once

#include "case/verdict.h"

// The socket to the file's server for the back end; else PROCESS_NULL_DEVICE. `launcher` is the
// python-target. A new server gets `output` for what the import prints.
int python_forks_socket(const char *launcher, const char *path, enum backend backend, int output);
