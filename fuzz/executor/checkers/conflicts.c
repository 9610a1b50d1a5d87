#include "executor/checkers/conflicts.h"

static const struct ruling FINE = {SEVERITY_NONE, ""}, RACE = {SEVERITY_FINDING, ""};

static struct ruling warning(const char *remark)
{
    return (struct ruling){SEVERITY_WARNING, remark};
}

static bool is_volatile_store(struct site site)
{
    return site.semantics == VOLATILE && site.stores;
}

// One write replaces another that its thread has not seen, and one of them is a volatile store.
static bool overwrites_blindly(const struct conflict *conflict)
{
    if (!conflict->later_changed || conflict->later_reads)
        return false;
    return is_volatile_store(conflict->earlier) ||
           (is_volatile_store(conflict->later) && conflict->earlier_changed);
}

// Volatile accesses are strong, so formally they do not race. That is all that a flag needs. But code also
// passes data through them, and then takes an order for granted.
static struct ruling rule_on_volatile(const struct conflict *conflict)
{
    const struct site read = conflict->later.stores ? conflict->earlier : conflict->later;
    const struct site write = conflict->later.stores ? conflict->later : conflict->earlier;
    const bool is_blind = overwrites_blindly(conflict);
    if (!is_blind && (read.stores || read.semantics != VOLATILE || !is_volatile_store(write)))
        return FINE;
    if (conflict->is_shared && conflict->distance == SAME_WARP &&
        (is_blind || !read.decides || read.is_stored))
        return (struct ruling){SEVERITY_FINDING, "; volatile does not keep lanes in step"};
    if (is_blind)
        return warning("; volatile does not say which value stays");
    return read.decides ? FINE : warning("; a volatile read may see either value");
}

// Code from before the memory model polls with accesses that bypass L1.
static bool polls_past_cache(struct site read, struct site write)
{
    return !read.stores && (is_strong(read) || (read.semantics == CACHE_HINTED && read.decides)) &&
           write.semantics >= CACHE_HINTED;
}

static bool checks_guess(struct site read, struct site write)
{
    return read.semantics == WEAK_BEFORE_SWAP && write.semantics == SWAP;
}

static struct ruling rule_on_unordered(const struct conflict *conflict)
{
    const struct site a = conflict->earlier, b = conflict->later;
    if (is_strong(a) && is_strong(b)) {
        if ((a.has_block_scope || b.has_block_scope) && conflict->distance > SAME_BLOCK)
            return (struct ruling){SEVERITY_FINDING, "; block scope does not reach that far"};
        if ((a.has_cluster_scope || b.has_cluster_scope) && conflict->distance > SAME_CLUSTER)
            return (struct ruling){SEVERITY_FINDING, "; cluster scope does not reach that far"};
        if (a.size_bits != b.size_bits)
            return warning("; strong accesses of different sizes are not atomic with each other");
        return rule_on_volatile(conflict);
    }
    if (checks_guess(a, b) || checks_guess(b, a))
        return warning("; harmless if a compare-and-swap checks the value that is read");
    if (polls_past_cache(a, b) || polls_past_cache(b, a))
        return warning("; a cache hint does not make an access atomic");
    return RACE;
}

// The earlier access was released and the release was seen, but nothing acquired it. What is at stake is a
// stale value in a register or in L1.
static struct ruling rule_without_acquire(const struct conflict *conflict)
{
    const struct site later = conflict->later;
    if (is_strong(later) && !(is_volatile_store(later) && overwrites_blindly(conflict)))
        return FINE;
    const bool may_be_stale = later.semantics == WEAK && !later.stores;
    const bool may_be_stale_guess =
        later.semantics == WEAK_BEFORE_SWAP && conflict->earlier.semantics != SWAP;
    return (struct ruling){may_be_stale || may_be_stale_guess ? SEVERITY_FINDING : SEVERITY_WARNING,
                           "; its release was seen, but no acquire or fence of that scope follows"};
}

// As thrust::unique and remove_if do: a block overwrites input that an earlier one has read. Only the relaxed
// flags of the look-back lie between, but the earlier block cannot have set its flag without the values.
static bool compacts_in_place(const struct conflict *conflict)
{
    return conflict->looks_back && conflict->distance > SAME_BLOCK && !conflict->earlier.stores;
}

// Where a tensor has fewer elements than the block has threads, Triton lets several threads load each
// element, and only one of them store it. The others' results are dropped, and their warps have no branch to
// part their lanes.
static struct ruling rule_on_spare_copy(const struct conflict *conflict, struct ruling otherwise)
{
    const struct site read = conflict->later.stores ? conflict->earlier : conflict->later;
    const struct site write = conflict->later.stores ? conflict->later : conflict->earlier;
    const char *remark = "; harmless if Triton only gave that warp a spare copy of the element";
    if (!conflict->may_be_spare || conflict->is_shared || read.stores)
        return otherwise;
    if (conflict->distance == SAME_WARP)
        return FINE;
    // torch.compile reads back what it has stored. So does a kernel that lacks a barrier behind the store of
    // a scalar, but there the other warps use the value.
    if (read.step > write.step && otherwise.severity == SEVERITY_FINDING)
        return (struct ruling){SEVERITY_IF_READER_STORES, remark};
    return read.step < write.step && !read.decides ? warning(remark) : otherwise;
}

// Each thread that has a copy of a value stores it, when Triton changes a tensor's layout. The copies of a
// sum may have been rounded differently, and any of them will do.
static bool stores_copies(const struct conflict *conflict)
{
    return conflict->is_from_triton && conflict->is_shared && conflict->later.stores &&
           conflict->earlier.step == conflict->later.step;
}

struct ruling conflict_ruling(const struct conflict *conflict, enum order order)
{
    struct ruling ruling = order == FORMAL ? FINE : rule_on_unordered(conflict);
    if (ruling.severity == SEVERITY_NONE || stores_copies(conflict))
        return FINE;
    if (order == IN_PRACTICE)
        ruling = warning(", except by a warp primitive or a cache hint that orders no memory");
    else if (order == WITHOUT_ACQUIRE)
        ruling = rule_without_acquire(conflict);

    // Users cannot mend the toolkit's libraries, whose authors know the hardware.
    const bool is_library = conflict->earlier.is_library && conflict->later.is_library;
    const bool is_idiom =
        order != UNORDERED || ruling.severity == SEVERITY_WARNING || compacts_in_place(conflict);
    return is_library && is_idiom ? FINE : rule_on_spare_copy(conflict, ruling);
}
