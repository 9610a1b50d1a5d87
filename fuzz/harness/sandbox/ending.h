// How a call of the target ended.
#pragma once

#include "harness/sandbox/code_owner.h"
#include "harness/sandbox/host_heap.h"
#include "harness/sandbox/host_place.h"

#include <signal.h>

enum ending_kind {
    ENDED_BY_RETURN,
    ENDED_BY_LEAVING, // through sandbox_leave
    ENDED_BY_SIGNAL,
    ENDED_BY_EXIT, // exit, abort, a failed assert or an uncaught exception
    ENDED_BY_TIME,
    ENDED_BY_CHECK, // of the heap's, or of a host sanitizer's
    // The target is not to blame for these.
    ENDED_BY_LACK_OF_MEMORY,
    ENDED_BY_LARGE_INPUT, // that has used up its time
    ENDED_BY_OWN_FAULT,
};

struct ending {
    enum ending_kind kind;
    struct call_stack stack;
    bool device_is_lost; // a CUDA call was under way, and cannot be completed
    bool is_past_limit;  // of harness/sandbox/limits.h, and `deed` says which

    int signal;
    bool has_address; // if not, a SIGSEGV usually comes of a misaligned vector access
    const void *address;
    bool is_stack_overflow;

    char deed[200];  // as in "called exit(1)"
    char notes[900]; // lines that say more
};

// The owner of the innermost frame that is the target's or lanefuzz's, else CODE_OF_LIBRARY.
enum code_owner ending_culprit(const struct ending *ending);
bool ending_has_frame_of(const struct ending *ending, enum code_owner owner);

// Without its stack. `context` is the handler's.
struct ending ending_of_signal(const siginfo_t *info, const void *context);
// Of a damaged block, with the call that allocated it as the stack.
struct ending ending_of_overrun(const struct heap_block *block);
// Puts it down to an overrun that came before it, or to lanefuzz if it came about in lanefuzz's code and not
// through a pointer of the target's.
void ending_assign_blame(struct ending *ending);
