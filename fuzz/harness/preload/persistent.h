// Lets one process run main many times, since starting CUDA takes far longer than a small program does.
//
// Between two executions, the executable's variables get back the values that they had before the first, and
// the device forgets the program's memory. Shared libraries and the heap stay as they are, so a failure
// counts only once a new process has shown it too.
#pragma once

#include <stdbool.h>

typedef int main_function(int count, char **arguments, char **environment);

// Runs main, and returns its exit code if the process can run it again. Otherwise the process exits as usual.
int persistent_execute(main_function *main, int count, char **arguments, char **environment);
