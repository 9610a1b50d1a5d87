// Runs PTX on the CPU, a warp at a time, checking every access. It is deterministic under its settings.
//
// Work runs to its end when it is issued. Timelines say only what a real device could have run at once.
#pragma once

#include "executor/placer.h"
#include "executor/requests.h"
#include "executor/texture.h"
#include "ptx/fault.h"

struct executor *executor_create(void);
void executor_destroy(struct executor *executor);

// From now on, modules that are loaded keep their __managed__ variables where this says.
void executor_set_placer(struct executor *executor, struct placer placer);

// Links modules into one program: one module, or all those of a -rdc build. They are borrowed until they
// are unloaded. A kernel is decoded at its first launch, so only what runs has to be supported. After a
// failure none of them is loaded.
bool executor_load(struct executor *executor, const struct ptx_module *const *modules,
                   const struct numbering *numberings, size_t count, struct error *error);
// Unloads the module and those that were loaded with it, if it is loaded. Their launches count as finished.
// Read the run's fault and warnings first: they point into modules, so only the fault's kind is kept.
void executor_unload(struct executor *executor, const struct ptx_module *module);
// Does now what the kernel's first launch would have to. What goes wrong is left for that launch to say.
void executor_decode(struct executor *executor, const struct ptx_function *kernel);
// Of a global or constant variable at module scope, on that device.
uint64_t executor_variable_address(const struct executor *executor, const struct ptx_module *module,
                                   const struct ptx_variable *variable, uint32_t ordinal);

// Before any module is loaded. With several, each has its own copy of every variable that is not __managed__,
// and launches must lie between the next two calls.
void executor_set_device_count(struct executor *executor, uint32_t count);
void executor_enter_device(struct executor *executor, uint32_t ordinal);
void executor_leave_device(struct executor *executor);
// Until the device is left, every access to it is out of bounds.
void executor_hide_slot(struct executor *executor, uint32_t slot);

// Starts a run: forgets faults, and takes all earlier work as finished.
void executor_begin_run(struct executor *executor, const struct executor_settings *settings);

// Gives a slot `bytes` of unwritten memory, which stays the caller's. NULL and 0 take it away.
void executor_set_slot(struct executor *executor, uint32_t slot, void *memory, uint64_t bytes);
// The host reads and writes the slot's memory without a word, as it does pinned and managed memory.
void executor_share_slot(struct executor *executor, uint32_t slot);
// Makes the slot a second address of the bytes from `address` on, which lie in another slot that outlives it.
// Only the full checks see an access to the first `lead_bytes` of them as out of bounds.
void executor_set_piece(struct executor *executor, uint32_t slot, uint64_t address, uint64_t lead_bytes,
                        uint64_t bytes);
// The host's view of a range in a slot, a variable or the device heap; NULL unless one object holds it all.
void *executor_resolve(const struct executor *executor, uint64_t address, uint64_t bytes);

// With full checks: for each byte of the slot, 0xff if it has been written and else 0. NULL if all have been.
const uint8_t *executor_written_bytes(struct executor *executor, uint32_t slot);
// For the rest of the run.
void executor_set_poison(struct executor *executor, uint8_t poison);

// For code that is loaded in the middle of a run, and so has numbers beyond those of the run's settings.
void executor_set_feedback(struct executor *executor, struct feedback feedback);

// As cudaLimitMallocHeapSize: malloc in a kernel returns NULL rather than keep more than this alive.
void executor_set_heap_limit(struct executor *executor, uint64_t bytes);

// Returns a handle for kernels, which is never 0.
uint64_t executor_create_texture(struct executor *executor, const struct texture *texture);
void executor_destroy_texture(struct executor *executor, uint64_t handle);

// From now on `waiter` follows all that `signaller` has done or waited for.
void executor_wait(struct executor *executor, uint32_t waiter, uint32_t signaller);
// `event` forgets its past, and then waits for `stream`.
void executor_record(struct executor *executor, uint32_t event, uint32_t stream);
// Whether `waiter` follows all that `signaller` has done or waited for. Always true without full checks.
bool executor_has_waited(const struct executor *executor, uint32_t waiter, uint32_t signaller);

// Tells the checkers. A copy between device addresses carries over which bytes are unwritten.
void executor_note_transfer(struct executor *executor, const struct executor_transfer *transfer);

// With full checks: whether work that the host has not waited for may have touched the slot.
bool executor_slot_is_in_use(struct executor *executor, uint32_t slot);
// Whether the host's own access to a range in such a slot conflicts with that work, and with which access.
bool executor_host_conflicts(struct executor *executor, uint64_t address, uint64_t bytes,
                             enum access_kind access, struct actor *other);
// Whether one transfer that the host has not waited for writes all of these bytes.
bool executor_transfer_covers(struct executor *executor, uint64_t address, uint64_t bytes);

// Stops at the first fault. False only if the kernel cannot be run: the error names the instruction or the
// function, with its source line.
bool executor_launch(struct executor *executor, const struct executor_launch *launch, struct error *error);

// The run's first fault, or NULL.
const struct fault *executor_fault(const struct executor *executor);
// What did not stop the run, once a source line: FAULT_UNINITIALIZED, the likeliest to matter first, and
// FAULT_RACE between stores of one same value.
const struct fault *executor_warnings(const struct executor *executor, size_t *count);
