// The server's half of protocol/python_forks.h.
#pragma once

#include "protocol/python_forks.h"

// Returns in each child, which then has the descriptors and the process group of the python-target that has
// asked.
void forks_serve(struct fork_request *request);
