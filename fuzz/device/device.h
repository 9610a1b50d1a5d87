// The device as the harness sees it: guarded buffers, runs and what went wrong in them.
//
// The user's code reaches the same device through the CUDA runtime's calls, which carry no context. So there
// is one device in a process, and one thread uses it at a time.
#pragma once

#include "case/verdict.h"
#include "ptx/feedback.h"
#include "ptx/module.h"

struct device;

// Parses and instruments the kernels. It starts neither CUDA nor a thread, so the process may still fork.
bool device_prepare(enum backend backend, struct error *error);
// Opens the device, and fills in the platform's back end, device, driver and toolkit.
bool device_start(struct platform *platform, struct error *error);

// After device_prepare: every module with its numbering, and the arrays that each run fills afresh.
size_t device_module_count(__attribute__((unused)) struct device *device);
const struct ptx_module *device_module(__attribute__((unused)) struct device *device, size_t index,
                                       struct numbering *numbering);
const struct feedback *device_feedback(__attribute__((unused)) struct device *device);

// Of host code, innermost first. Each address lies within an instruction.
struct call_stack {
    int depth;
    const char *addresses[32];
};

struct device_settings {
    struct conditions conditions;
    uint64_t budget;
    bool full_checks;
    struct noise *noise; // perturbs the executor's rounding, unless it is NULL; borrowed for the run
    // Leaves the user's code for good, when the run cannot go on. The report says why.
    void (*abandon)(void);
    // Called first in each launch, if not NULL. It may use the device, or leave the user's code.
    void (*before_launch)(void);
    // Sets the place to the line of the user's host code that is now calling CUDA.
    void (*locate_caller)(struct place *place);
    // The same for an earlier stack.
    void (*locate)(const struct call_stack *stack, struct place *place);
};

enum { DEVICE_LAUNCHES_KEPT = 8 };

// All that the device has seen of a run. It is complete after device_synchronize.
struct device_report {
    struct finding finding; // the first; KIND_NONE if none. Later launches are skipped.
    bool out_of_budget;     // the finding is a hang only by the budget, so a larger one may clear it
    bool may_deadlock;      // the finding is a divergent or blocked barrier, or a wrong mask
    bool too_large;         // the run asked for more memory than the limit; `error` says how much
    bool unsupported;       // this back end cannot run what the run asked for; `error` says what
    bool failed;            // lanefuzz could not do the job; `error` says why
    struct error error;
    bool must_stop; // the user's code cannot go on, and should be left
    bool spent;     // the device is lost, or the launcher holds too much: use a new process
    size_t warning_count;
    struct finding warnings[VERDICT_MAX_WARNINGS]; // those of KIND_UNINITIALIZED await another poison
    uint32_t launch_count;
    struct geometry launches[DEVICE_LAUNCHES_KEPT]; // the first ones
    const char *last_kernel;                        // as the user wrote its name; NULL before a launch
};

void device_begin_run(const struct device_settings *settings);
const struct device_report *device_report(__attribute__((unused)) struct device *device);
// Whether the time is going to kernels or to CUDA, and not to the user's host code. Safe in a signal handler.
bool device_is_busy(void);
// For the handler of SIGSEGV. True if the device had closed the memory to watch the host, and the access can
// be tried again.
bool device_absorb_fault(__attribute__((unused)) struct device *device, const void *address,
                         const struct call_stack *stack);
// Waits for all work on all streams, and for the reads asked for.
void device_synchronize(__attribute__((unused)) struct device *device);
// Releases the run's buffers. What the launcher has allocated lives on.
void device_end_run(__attribute__((unused)) struct device *device);

// How reports speak of a buffer. The name is copied; the type is borrowed for good.
struct buffer_label {
    const char *name, *type;
    size_t element_bytes;
};

// A guarded buffer that is unwritten, and holds the run's poison. NULL past the memory limit.
void *device_buffer_create(__attribute__((unused)) struct device *device, const struct buffer_label *label,
                           size_t bytes);
// Takes a copy of `from` at once. The write comes before all later work, on any stream.
void device_write(__attribute__((unused)) struct device *device, void *to, const void *from, size_t bytes);
// Where the range's contents will be after the next device_synchronize, until the next call that uses the
// device.
const void *device_read(__attribute__((unused)) struct device *device, const void *from, size_t bytes);

// Launches on the default stream. A name that fits no kernel, or several, fails the run.
void device_launch_by_name(__attribute__((unused)) struct device *device, const char *name,
                           const struct geometry *geometry, void **arguments);
