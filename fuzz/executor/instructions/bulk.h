// One lane's bulk copy to one destination, between a range of shared memory and either a range or a tensor's
// box.
#pragma once

#include "executor/instructions/async.h"

// Every bulk copy has these sources. Those of a tensor go on with its coordinates, and then any im2col
// offsets.
enum { BULK_SHARED, BULK_OTHER, BULK_MBARRIER, BULK_RANKS, BULK_BYTES, BULK_COORDINATES = BULK_BYTES };

struct bulk_copy {
    struct warp *warp;
    const struct step *step;
    uint32_t lane;
    bool loads;                    // into `shared`
    uint64_t shared, other;        // generic addresses; the second is that of the map, if there is one
    struct async reading, writing; // the work on either side
};

// The memory of one side, or NULL after a fault.
static inline uint8_t *bulk_source(const struct bulk_copy *copy, uint64_t address, uint32_t bytes)
{
    return async_access(copy->warp, copy->step, copy->lane, &copy->reading, ACCESS_READ, address, bytes);
}

// `type` is that of a reduction's elements, and `values` are what a store will write.
static inline uint8_t *bulk_destination(const struct bulk_copy *copy, uint64_t address, uint32_t bytes,
                                        enum ptx_type type, const void *values)
{
    const bool reduces = copy->step->semantics == ATOMIC;
    struct async work = copy->writing;
    work.semantics = copy->step->semantics;
    work.element_bytes = ptx_type_bytes(type);
    work.values = reduces || copy->loads ? NULL : values;
    return async_access(copy->warp, copy->step, copy->lane, &work, reduces ? ACCESS_ATOMIC : ACCESS_WRITE,
                        address, bytes);
}

// tensor.c
// Returns the number of bytes that it has moved.
uint32_t copy_tensor(const struct bulk_copy *copy);
// Adds the coordinates of `tensor` and what follows them. `next_operand` moves past any im2col offsets.
// Returns the step's `value`.
int64_t add_tensor_sources(struct decoder *decoder, const struct ptx_operand *tensor, size_t *next_operand);
