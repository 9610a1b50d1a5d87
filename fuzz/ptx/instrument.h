// Rewrites PTX so that it checks itself. A thread that would go wrong records why and exits instead, so the
// hardware never faults.
#pragma once

#include "ptx/control.h"
#include "ptx/fault.h"
#include "ptx/feedback.h"

// The modules of a process, in one numbering. Each is borrowed until it is forgotten.
struct instrumenter *instrumenter_create(void);
void instrumenter_destroy(struct instrumenter *instrumenter);

// The rewritten module, valid until it is forgotten; NULL on failure. Kernels and variables keep their
// names and parameters, and a kernel launches wherever its original does. `is_linked` is for -rdc code.
const char *instrument_module(struct instrumenter *instrumenter, const struct ptx_module *module,
                              struct numbering numbering, bool is_linked, struct error *error);

struct device_range {
    uint64_t address, bytes;
};

// Forgets a module that has been unloaded, or that could not be rewritten. Returns the device memory in which
// its registrar has listed its variables, for the caller to fill with zeros; often there is none.
struct device_range instrument_forget(struct instrumenter *instrumenter, const struct ptx_module *module);

// A rewritten module can also be loaded in parts. A kernel that uses no global or constant variable and no
// function pointer has a part of its own; the common part holds all else. Each is NULL where there is no such
// part. Release the result with free().
char *instrument_lone_part(const struct instrumenter *instrumenter, const struct ptx_function *kernel);
char *instrument_common_part(const struct instrumenter *instrumenter, const struct ptx_module *module);

// Each rewritten module has a kernel without parameters that makes its variables known to the checks of all
// modules. Run it once in one thread, after loading the module. NULL if the module needs none.
const char *instrument_registrar(const struct instrumenter *instrumenter, const struct ptx_module *module);

// Modules that are linked together must be compiled with this limit, which their kernels carry.
enum { INSTRUMENTED_REGISTERS = 64 };

// The driver sizes the stack by itself unless functions may recurse. Instrumented ones then need a deeper
// one.
enum { INSTRUMENTED_STACK_BYTES = 4096 };
bool instrument_may_recurse(const struct ptx_module *module);

// An access that the kernel or its callees make without a check, or NULL if there is none.
const struct ptx_instruction *instrument_unchecked(const struct instrumenter *instrumenter,
                                                   const struct ptx_function *kernel);

// Copies device memory to the host, for the text of an assertion.
struct device_reader {
    bool (*read)(void *context, void *to, uint64_t address, size_t bytes);
    void *context;
};

// Fills in all of `fault`, with its kernel.
void instrument_explain(const struct instrumenter *instrumenter, const struct fault_record *record,
                        struct device_reader reader, struct fault *fault);

// Threads that end at a fault never free their blocks. If so many are left that a later run might find the
// device heap full, the process should be replaced.
bool instrument_heap_is_littered(const struct instrumenter *instrumenter, struct device_reader reader);
