// lib/lanefuzz/python-target FILE.py ARGUMENT...: starts Python as a built target.
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "harness/worker/afl_signatures.h"
#include "protocol/python_file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    (void)afl_signatures[0];
    // The script is beside this program, as is the library that it loads.
    const char *script =
        text_format("%.*spython/worker.py", (int)(basename(*arguments) - *arguments), *arguments);
    const char **command = memory_allocate((size_t)count + 2, sizeof *command);
    command[0] = python_interpreter();
    command[1] = script;
    memcpy((void *)(command + 2), (void *)(arguments + 1), ((size_t)count - 1) * sizeof *command);
    execvp(command[0], (char **)command);
    error_exit(
        text_format("cannot run %s: %s; name your Python in " PYTHON_VARIABLE, command[0], strerror(errno)));
}
