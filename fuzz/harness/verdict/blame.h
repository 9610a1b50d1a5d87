// Turns a bad ending of the host's code into a finding against the launcher or the reference.
#pragma once

#include "case/verdict.h"
#include "harness/sandbox/sandbox.h"

// False, with the verdict unchanged, if the host's code did nothing wrong.
bool blame_host(const struct ending *ending, struct verdict *verdict);
