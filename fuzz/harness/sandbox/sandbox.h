// Calls the user's code so that it always comes back: from a crash, an exit, an abort or an endless loop.
#pragma once

#include "base/error.h"
#include "harness/sandbox/host_place.h"

#include <stddef.h>

enum ending_kind {
    ENDED_BY_RETURN,
    ENDED_BY_LEAVING, // through sandbox_leave
    ENDED_BY_SIGNAL,
    ENDED_BY_EXIT, // exit, abort or a failed assert
    ENDED_BY_TIME,
};

struct ending {
    enum ending_kind kind;
    bool is_unsafe; // a library may be left locked or half changed, so the process should end
    struct call_stack stack;

    int signal;
    bool has_address; // if not, a SIGSEGV usually comes of a misaligned vector access
    const void *address;

    char deed[200]; // of ENDED_BY_EXIT, as in "called exit(1)"
};

// The host's patience, in seconds of processor time. The time that the device takes does not count.
struct patience {
    double seconds;
    bool is_final;                // stop the code even where that is unsafe
    size_t (*measure_work)(void); // the seconds start again as long as this grows; called in a signal handler
};

// True if the access that a page refused is no crash, and can be tried again.
typedef bool fault_absorber(const void *address, const struct call_stack *stack);

// Installs the handlers. The calling thread is the one that runs the user's code.
bool sandbox_start(fault_absorber *absorb_fault, struct error *error);

// The result is valid until the next call.
const struct ending *sandbox_call(void (*function)(void), const struct patience *patience);
bool sandbox_is_calling(void);

// Leaves the user's code, from any of its threads. Its destructors do not run.
_Noreturn void sandbox_leave(void);
// Ends the user's code in place of the process, with the deed as printf would write it. Returns only if the
// user's code is not running. `caller` is a return address.
__attribute__((format(printf, 2, 3))) void sandbox_exit(const char *caller, const char *format, ...);
// Lets the watchdog see a loop that spends its time in launches, and stop it here.
void sandbox_note_launch(void);
