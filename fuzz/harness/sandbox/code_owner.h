// Whose code an address belongs to. That decides whom a crash is put down to, and what may be jumped out of.
#pragma once

#include <stdbool.h>

enum code_owner {
    CODE_OF_TARGET,   // the user's objects and archives
    CODE_OF_LANEFUZZ, // the runtime that `lanefuzz build` links in
    CODE_OF_NVIDIA,   // the driver, or one of CUDA's shared libraries
    CODE_OF_LIBRARY,  // any other, or no code at all
};

// For a function of lanefuzz's that only passes a call on, to the target or from it. Its frame stands in for
// the target's.
#define COUNTS_AS_TARGET __attribute__((noinline, section("lanefuzz_entry")))

enum code_owner code_owner(const void *address);
// Whether the address is in the user's objects and archives themselves. Quick.
bool code_is_targets_own(const void *address);
// Whether the address is in the executable, and in no function of lanefuzz's.
bool code_may_have_users_line(const void *address);

// Finds the C++ library, for the next function.
void code_owner_start(void);
// Whether a call that returns to the address is the target's, perhaps through `new` or std::thread. Quick.
bool code_acts_for_target(const void *address);

// Where an interpreter runs the target: `address` is any in its code.
void code_owner_set_interpreter(const void *address);
bool code_is_interpreter(const void *address);
