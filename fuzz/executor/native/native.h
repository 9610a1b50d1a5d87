// Compiles the steps of a hot program to the host's own code, on x86-64 with AVX-512. That code does exactly
// what the interpreter would, so it can hand over at any step, and take over wherever lanes can be parked.
#pragma once

#include "executor/machine.h"

struct native_version {
    uint8_t *code; // NULL until it is compiled, and where there can be none
    size_t bytes;
    int64_t patience; // steps that the interpreter has yet to run, before compiling is worth its time
};

struct native {
    struct feedback feedback; // that the code writes to
    struct native_version versions[COVERAGE_COUNT];
};

struct native *native_create(const struct program *program);
void native_destroy(struct native *native);
// Drops code that was made for other settings.
void native_begin_launch(const struct program *program, const struct executor *executor);
// Ends the patience, whether it succeeds or not.
void native_compile(const struct program *program, const struct executor *executor, enum coverage coverage);
// For tests: later programs are compiled once they have run each of their steps about so often.
void native_set_patience(uint32_t runs);

static inline enum coverage coverage_of(uint32_t lanes)
{
    return lanes == ALL_LANES ? WHOLE_WARP : lanes >> WARP_LANES / 2 ? ANY_LANES : LOWER_HALF;
}

// Runs the active lanes from `step` on. Returns as a step_function does, at the latest once they reach the
// warp's `rejoin`.
static inline const struct step *native_run(const uint8_t *code, enum coverage coverage, struct warp *warp,
                                            const struct step *step)
{
    typedef const struct step *entrance(struct warp * warp, const void *entry, uint32_t spared);
    return ((entrance *)(uintptr_t)code)(
        warp, code + step->entries[coverage],
        coverage == WHOLE_WARP || warp->convergence == NEVER_DIRECT ? 0 : ~warp->active);
}
