// Calls the target so that there is always an ending to report: after a crash, an exit or a hang too.
//
// Where nothing can be left half done, the sandbox jumps out of the target, and sandbox_call returns. That
// takes the calling thread, alone and in the target's own code or a hook. Any other ending is the process's
// last: it is reported from where it happened, with every stack left as it is.
#pragma once

#include "harness/sandbox/ending.h"
#include "harness/sandbox/watchdog.h"

#include <setjmp.h>

struct sandbox_hooks {
    // True if the access that a page refused is no crash, and can be tried again.
    bool (*absorb_fault)(const void *address, const struct call_stack *stack);
    // Called once, on any thread, and the process ends after it. It may allocate, whatever state the C
    // library's heap is in.
    void (*report_last_ending)(const struct ending *ending);
};

// The calling thread is the one that will call the target. The hooks are copied.
bool sandbox_start(const struct sandbox_hooks *hooks, struct error *error);

// The result is valid until the next call.
const struct ending *sandbox_call(void (*function)(void), const struct allowance *allowance);
bool sandbox_is_calling(void);

// Leaves the target, from any of its threads. Its destructors do not run.
_Noreturn void sandbox_leave(void);
// For the hooks around CUDA calls, on any thread. It stops a target that is late, and with `should_leave` one
// that can be left without ending the process.
void sandbox_checkpoint(bool should_leave);

// An interpreter cannot be jumped out of. So its target sets no way back, and each of its calls into lanefuzz
// sets one for that call alone. After a jump, the target has to return by itself.
void sandbox_set_way_back(sigjmp_buf *way_back);
bool sandbox_is_being_left(void);

// The rest is for the functions that stand in for the C library's.

// Ends the target in place of the process. `caller` is a return address. Returns only if the target is not
// being called, or in a process that it has forked.
void sandbox_end(const struct ending *ending, const char *caller);
// The same for an ending that the process must not outlive, whether or not the target is being called.
void sandbox_end_process(const struct ending *ending, const char *caller);
// Whether this thread is reporting the last ending.
bool sandbox_is_reporting(void);
// If the call now ends badly, that is put down to the machine.
void sandbox_note_lack_of_memory(void);
