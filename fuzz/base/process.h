// Child processes. Each dies with the thread that started it, however that ends.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <sys/types.h>

enum { PROCESS_MAX_REDIRECTS = 8, PROCESS_NULL_DEVICE = -1 };
// Of a child that could not be waited for. It is not 0, and neither an exit nor a signal.
enum { PROCESS_STATUS_UNKNOWN = -1 };

struct redirect {
    int child;  // this descriptor of the child
    int parent; // is this one of ours, or PROCESS_NULL_DEVICE
};

// All zero but the arguments is the default. Both lists end with NULL.
struct process_settings {
    const char *const *arguments;   // the first is looked up in PATH, unless it holds a slash
    const char *const *environment; // changes to ours: "NAME=VALUE" sets, and "NAME" removes
    const char *folder;             // to run in
    size_t redirect_count;
    struct redirect redirects[PROCESS_MAX_REDIRECTS];
    bool own_group;   // Ctrl-C does not reach the child, and process_stop reaches its children too
    int death_signal; // what the child gets when we die; 0 is SIGKILL
};

// The child's id, or -1 if the program could not be started.
pid_t process_start(const struct process_settings *settings, struct error *error);
// True once the child has ended; `status` is then as from waitpid. `seconds` may be 0 or INFINITY.
bool process_wait(pid_t child, double seconds, int *status);
// The same without waiting, and the child is still to be waited for or stopped.
bool process_has_ended(pid_t child);
// Sends `signal`, which may be 0, and SIGKILL if the child has not ended within `seconds`. Nothing is left of
// a group that it leads. Returns its status.
int process_stop(pid_t child, int signal, double seconds);

// Runs a program to its end, and is false only if it could not be started. Unless `output` is NULL, it
// receives standard output and error together, to be freed; `redirects` may send either elsewhere.
bool process_run(const struct process_settings *settings, char **output, int *status, struct error *error);

// Where process_start would find the program, to be freed; NULL if nowhere.
char *process_find(const char *program);

// "exited with code 3", or "was killed by signal 11 (Segmentation fault)".
struct process_ending {
    char text[80];
};
struct process_ending process_ending(int status);
