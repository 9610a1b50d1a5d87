// Which pairs of accesses to one location are a finding, which a warning, and which are fine. docs/races.md
// lists the same rules for users.
#pragma once

#include "executor/checkers/state.h"

// What a cell of memory remembers about an access, beside its thread and its time.
struct site {
    uint32_t step : STEP_INDEX_BITS;
    uint32_t semantics : 3;
    uint32_t stores : 1;
    uint32_t has_block_scope : 1, has_cluster_scope : 1;
    uint32_t size_bits : 2; // of an element
    uint32_t decides : 1;   // the value that is read, a branch
    // A load's value goes into a store; or another thread has stored a store's value too, so a reader may owe
    // it to either.
    uint32_t is_stored : 1;
    uint32_t is_library : 1;
    uint32_t is_observed : 1; // by a strong read that order_observe had no room for
};

INLINE struct site site_of_word(uint32_t word)
{
    return REINTERPRET(struct site, uint32_t, word);
}

INLINE uint32_t word_of_site(struct site site)
{
    return REINTERPRET(uint32_t, struct site, site);
}

// Two accesses of different threads to one location, of which one at least stores.
struct conflict {
    struct site earlier, later;
    bool earlier_changed, later_changed;
    bool later_reads; // and uses what it has read
    bool is_shared;
    bool looks_back; // both are in one kernel whose blocks wait for each other in library code
    bool is_from_triton;
    bool may_be_spare; // both are in one block of Triton's, and the thread that reads may be a copy of the
                       // other
    enum distance distance;
};

enum severity {
    SEVERITY_NONE,
    SEVERITY_WARNING,
    SEVERITY_FINDING,
    SEVERITY_IF_READER_STORES // a finding if the warp that reads goes on to store anything
};

struct ruling {
    enum severity severity;
    const char *remark; // continues "unordered with another block"
};

static inline bool is_strong(struct site site)
{
    return site.semantics >= VOLATILE;
}

// The commonest pair that is fine in any order.
static inline bool are_plainly_atomic(struct site a, struct site b, bool is_in_one_block)
{
    return a.semantics > VOLATILE && b.semantics > VOLATILE && a.size_bits == b.size_bits &&
           (is_in_one_block ||
            !(a.has_block_scope | b.has_block_scope | a.has_cluster_scope | b.has_cluster_scope));
}

struct ruling conflict_ruling(const struct conflict *conflict, enum order order);
