// A persistent trie over the hashes of the keys.
#include "executor/checkers/knowledge.h"

#include "base/random.h"

#include <stdbool.h>
#include <string.h>

enum { DIGIT_BITS = 2, DIGITS = 1 << DIGIT_BITS };

// A branch remembers its latest join. Blocks that meet at a barrier have nearly the same sets and all learn
// the same, so without that each would go through all that the others have added.
struct knowledge {
    union {
        uint64_t hash;                   // of a leaf's key; hash_mix is one to one
        const struct knowledge *partner; // of a branch
    };
    uint32_t time;                      // of a leaf, and never 0; 0 for a branch
    const struct knowledge *children[]; // and behind them, the join with the partner
};

static const struct knowledge *child(const struct knowledge *node, uint32_t shift, uint32_t digit)
{
    if (!node->time)
        return node->children[digit];
    return (node->hash >> shift) % DIGITS == digit ? node : NULL;
}

static const struct knowledge *join_children(struct arena *arena, const struct knowledge *ours,
                                             const struct knowledge *theirs, uint32_t shift);

static const struct knowledge *join(struct arena *arena, const struct knowledge *ours,
                                    const struct knowledge *theirs, uint32_t shift)
{
    if (!ours || !theirs || ours == theirs)
        return theirs ? theirs : ours;
    if (ours->time && theirs->time && ours->hash == theirs->hash)
        return ours->time > theirs->time ? ours : theirs;
    if (ours->time)
        return join_children(arena, ours, theirs, shift);
    struct knowledge *branch = (struct knowledge *)ours;
    if (branch->partner != theirs) {
        branch->children[DIGITS] = join_children(arena, ours, theirs, shift);
        branch->partner = theirs;
    }
    return branch->children[DIGITS];
}

static const struct knowledge *join_children(struct arena *arena, const struct knowledge *ours,
                                             const struct knowledge *theirs, uint32_t shift)
{
    const struct knowledge *children[DIGITS];
    bool is_ours = true, is_theirs = true;
    for (uint32_t digit = 0; digit < DIGITS; digit++) {
        children[digit] =
            join(arena, child(ours, shift, digit), child(theirs, shift, digit), shift + DIGIT_BITS);
        is_ours &= children[digit] == child(ours, shift, digit);
        is_theirs &= children[digit] == child(theirs, shift, digit);
    }
    if (is_theirs || is_ours)
        return is_theirs ? theirs : ours;
    struct knowledge *branch = arena_allocate(arena, 1, sizeof *branch + sizeof children + sizeof *children);
    memcpy(branch->children, children, sizeof children);
    return branch;
}

const struct knowledge *knowledge_join(struct arena *arena, const struct knowledge *ours,
                                       const struct knowledge *theirs)
{
    return join(arena, ours, theirs, 0);
}

const struct knowledge *knowledge_add(struct arena *arena, const struct knowledge *known, uint64_t threads,
                                      uint32_t time)
{
    if (time <= knowledge_time(known, threads))
        return known;
    const struct knowledge leaf = {.hash = hash_mix(threads), .time = time};
    return join(arena, known, arena_copy(arena, &leaf, 1, sizeof leaf), 0);
}

uint32_t knowledge_time(const struct knowledge *known, uint64_t threads)
{
    const uint64_t hash = hash_mix(threads);
    for (uint64_t digits = hash; known && !known->time; digits >>= DIGIT_BITS)
        known = known->children[digits % DIGITS];
    return known && known->hash == hash ? known->time : 0;
}
