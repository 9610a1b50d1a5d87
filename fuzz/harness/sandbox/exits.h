// The ways in which host code ends a process, each made into an ending of the sandbox's.
#pragma once

// For those that the linker cannot wrap: an uncaught exception, and exit in a shared library.
void exits_start(void);
