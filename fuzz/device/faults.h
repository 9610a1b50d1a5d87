// Puts what went wrong into the user's terms: buffers by name, kernels and source lines.
#pragma once

#include "device/state.h"
#include "ptx/fault.h"

// `launch` may be NULL; the kernel's latest launch is then taken.
void fault_to_finding(const struct device *device, const struct fault *fault, const struct geometry *launch,
                      struct finding *finding);
// Makes such a finding the run's.
void report_fault(struct device *device, enum fault_kind kind, const struct finding *finding);
// Says which checks `function` gets, though it is not instrumented. `subject` is a clause that tells why not,
// and `why_unpatched` is what the back end's admit_closed_code has returned.
void device_warn_of_closed_code(struct device *device, const char *function, const char *subject,
                                const char *why_unpatched);
// If a kernel has faulted, waits for all work and makes that the run's finding. Otherwise it does not wait.
void device_notice_fault(struct device *device);

// Makes a call that cannot be carried out the run's finding, at the line that is making it unless the finding
// has a line. If it is suppressed, the call merely fails. These two lock the device.
void device_refuse(struct device *device, const struct finding *finding);
// The headline is the call's name, and then the text.
__attribute__((format(printf, 4, 5))) void device_refuse_call(struct device *device, enum finding_kind kind,
                                                              const char *call, const char *format, ...);

// The running thread's stack, with the return address `caller` on top unless that is NULL.
void call_stack_of_caller(struct call_stack *stack, const char *caller);
// The same, but for work that a graph is issuing it is the stack that made the node.
void call_stack_of_work(const struct device *device, struct call_stack *stack, const char *caller);
// Sets the place's file and line, and its function if it has none.
void place_at_stack(const struct device *device, const struct call_stack *stack, struct place *place);

// Adds the lines that made and freed it, where they are known.
void note_allocation(const struct device *device, const struct allocation *allocation,
                     struct finding *finding);

// As in: memory from cudaMalloc
struct allocation_phrase {
    char text[80];
};
struct allocation_phrase allocation_phrase(const struct allocation *allocation);
