// Who owns each slot of the guarded address space.
#pragma once

#include "base/memory.h"
#include "base/sparse.h"
#include "device/settings.h"
#include "ptx/slots.h"

#include <stddef.h>
#include <sys/queue.h>

#define MEBIBYTE ((size_t)1 << 20)
// What every device says that it has. The machine and the run's limits decide how much can be had.
#define NOMINAL_MEMORY_BYTES (4096 * MEBIBYTE)
// It starts in the middle of its slot, and leaves room for a mapping's granule and a redzone.
#define MOST_ALLOCATION_BYTES (SLOT_BYTES / 2 - 1024 * MEBIBYTE)

// How many freed slots stay empty. Each may still hold memory on the GPU.
enum { QUARANTINE_SLOTS = 32 };

enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_MANAGED,
    MEMORY_PINNED,
    MEMORY_REGISTERED, // the program's own memory, pinned afterwards
    MEMORY_PAGEABLE,   // host memory that CUDA knows nothing of
};

enum allocation_state {
    ALLOCATION_UNUSED,
    ALLOCATION_LIVE,
    ALLOCATION_FREED, // kept empty for the rest of the run, so that a use is caught
};

// How reports speak of a buffer. The name is copied; the type is borrowed for good.
struct buffer_label {
    const char *name, *type;
    size_t element_bytes;
    size_t lead_bytes; // of the allocation, before the view that the target is given
};

struct allocation {
    enum allocation_state state;
    enum memory_kind kind;
    uint32_t slot;
    uint32_t ordinal; // of its device
    size_t bytes;
    char *host;        // where the host reaches it; NULL for MEMORY_DEVICE
    const char *maker; // the call that made it; NULL for a buffer of the harness, and for a variable
    char name[48];     // of those two
    const char *type;  // of a buffer's elements
    size_t element_bytes, lead_bytes;
    unsigned owner; // the context that it goes with; 0 for the primary one
    bool is_of_graph;
    bool is_freed_ahead; // of kernels that may still use it as a live one
    size_t holders; // the nodes that allocate it anew at each launch, and so keep its slot while it is freed
    struct call_stack *made_at, *freed_at; // NULL unless the run keeps stacks
    // A piece has no memory of its own, and is in none of the lists. It starts at `offset` in `whole`.
    struct allocation *whole;
    size_t offset;
    bool is_uncarved;
    void *pieces; // the live ones of this one, as a tree of tsearch
    TAILQ_ENTRY(allocation) among_live, among_visible;
};

typedef ARRAY(struct allocation) allocation_list;

struct slot_class {
    uint32_t used_count;     // of its slots, from the first
    ARRAY(uint32_t) vacated; // among those
};

struct allocations {
    struct sparse slots; // struct allocation
    struct slot_class classes[SLOT_CLASSES];
    TAILQ_HEAD(, allocation) live, visible; // the second has those that the host reaches
    size_t registered_count;
    struct allocation *buffers[SLOT_COUNT], *quarantine[QUARANTINE_SLOTS];
    size_t buffer_count, buffer_bytes, freed_count;
    size_t live_count, held_count, piece_count, live_bytes, graph_bytes, host_visible_count;
    const allocation_list *of_earlier_run; // while its fault is described; else NULL
};

void allocations_create(struct allocations *allocations);
void allocations_release(struct allocations *allocations);

// Gives `wanted` a slot, in which it is not live yet. NULL if there is none left.
struct allocation *allocations_reserve(struct allocations *allocations, const struct allocation *wanted);
// Lets another take the slot of one that is not live.
void allocations_vacate(struct allocations *allocations, const struct allocation *allocation);
void allocations_commit(struct allocations *allocations, struct allocation *allocation);
void allocations_commit_piece(struct allocations *allocations, struct allocation *piece);
// Its slot is used again at once if `state` is ALLOCATION_UNUSED, and else after a quarantine.
void allocations_remove(struct allocations *allocations, const struct allocation *allocation,
                        enum allocation_state state);
// Forgets the buffers, which have been removed, and what was freed.
void allocations_end_run(struct allocations *allocations);
// Whether the launcher holds so much that the next run should have a new process.
bool allocations_are_hoarded(const struct allocations *allocations);

// The owner of the address's slot, in whatever state; NULL outside the slots.
const struct allocation *allocation_at(const struct allocations *allocations, const void *address);
// The same for a fault, which may be an earlier run's. An unused slot may have none.
const struct allocation *allocation_at_fault(const struct allocations *allocations, uint64_t address);
// A live allocation whose host side overlaps the range, or NULL.
const struct allocation *allocation_on_host(const struct allocations *allocations, const void *start,
                                            size_t bytes);

// A live piece of the same whole, or NULL.
const struct allocation *allocation_overlapped_by(const struct allocation *piece);
// Any live one, or NULL.
const struct allocation *allocation_some_piece(const struct allocation *whole);

static inline void *pointer_to(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): device addresses are numbers
}

static inline char *allocation_start(const struct allocation *allocation)
{
    return pointer_to(slot_start(allocation->slot));
}
