// What depends on the host's processor. A port to another one, such as Grace, edits host.c, detour.h and
// stepping.c.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// 4 KiB on x86-64, and up to 64 KiB on ARM. Safe in a signal handler.
size_t host_page_bytes(void);

// For each turn of a loop that spins on another thread or on the GPU.
void host_pause(void);

// Between these two, the thread's float and double arithmetic rounds in the given mode of <fenv.h>, keeps
// subnormal numbers and does not trap. The second also puts the inexact flag back as it was.
uint32_t host_begin_rounding(int mode);
void host_end_rounding(uint32_t saved);

// `context` is the third argument of a signal handler.
const char *host_interrupted_instruction(const void *context);
const char *host_interrupted_stack(const void *context);
// Whether the access that raised a SIGSEGV was a write. False where the processor does not say.
bool host_fault_was_write(const void *context);

// Turns the direct call of `callee` that ends at `return_address` into an instruction that does nothing,
// while other threads may be running it. Any other call is left alone. False if this process may not change
// its code.
bool host_remove_call(uint8_t *return_address, uintptr_t callee);

// Assembly, on one line each, for a function of any signature that calls another and then jumps to the
// address which that returns, with its own arguments as they were. The other's name goes between the two.
extern const struct host_detour {
    const char *call, *jump;
} host_detour;

// Leaves the pages writable. False if the process may not change them.
bool host_make_writable(void *start, size_t bytes, bool is_code);

// The rest writes code, into memory that has been made writable for it.

// Replaces the first host_jump_bytes of a function that no thread is running.
void host_write_jump(void *function, const void *to);
extern const size_t host_jump_bytes;

struct host_detour_record {
    void *(*choose)(void *context);
    void *context;
    uint8_t code[32];
};

// Returns a function like host_detour's, which lives in the record.
void *host_make_detour(struct host_detour_record *record, void *(*choose)(void *context), void *context);
