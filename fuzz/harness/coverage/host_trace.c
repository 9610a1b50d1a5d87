#include "harness/coverage/host_trace.h"

#include "base/host.h"
#include "base/memory.h"
#include "harness/api/current.h"

enum {
    SITES = 8192,
    // A launcher decides once a run. A site that runs more often than this is a loop, most likely the
    // reference's, whose hook would cost more than the work.
    HOT_HITS = 128,
    // The cases of a switch, and the first turns of a short loop such as a search in a tuning table, each
    // count as a site of their own.
    PARTS = 32,
};

// The user's threads may race on these. That can blur the feedback, but every index stays within bounds.
static struct host_site sites[SITES];
static const struct host_site *touched[SITES];
static size_t touched_count;
static bool tracing;

extern const char __executable_start[];

static void retire(uint8_t *return_address, uintptr_t hook)
{
    static bool refused;
    refused = refused || !host_remove_call(return_address, hook);
}

static struct host_site *find_site(uint32_t id)
{
    enum { PROBES = 8 };
    for (uint32_t i = 0; i < PROBES; i++) {
        struct host_site *site = &sites[((id * 0x9e3779b1U >> 16) + i) % SITES];
        if (!site->id)
            site->id = id;
        if (site->id == id)
            return site;
    }
    return NULL;
}

static struct host_site *hit(const void *return_address, uint32_t part)
{
    const uint32_t id = (uint32_t)((uintptr_t)return_address - (uintptr_t)__executable_start) ^ part << 26;
    struct host_site *site = tracing ? find_site(id) : NULL;
    if (site && site->hits++ == 0)
        touched[touched_count++ % SITES] = site;
    return site;
}

// False if the site is not worth tracing.
static bool record(struct host_site *site, int64_t left, int64_t right, enum ordering ordering)
{
    if (!site)
        return false;
    site->ordering = ordering;
    site->left = left;
    site->right = right;
    return site->hits <= HOT_HITS;
}

// The many runs that measure an input's rounding would make every site look like a loop.
static bool is_paused(void)
{
    return current.plan.perturbation.kind != PERTURB_NOTHING;
}

// The site itself keeps the latest turn.
static bool record_turn(const void *return_address, int64_t left, int64_t right, enum ordering ordering)
{
    if (is_paused())
        return true;
    struct host_site *site = hit(return_address, 0);
    if (site && site->hits > 1 && site->hits <= PARTS)
        record(hit(return_address, site->hits - 1), site->left, site->right, site->ordering);
    return record(site, left, right, ordering);
}

static int64_t whole_part(double real)
{
    return real > -0x1p62 && real < 0x1p62 ? (int64_t)real : 0;
}

static enum ordering ordering_of_reals(double left, double right)
{
    return ordering_of(left > right, left < right);
}

// AFL++'s runtime defines the hooks too, so `lanefuzz build` redirects them with --wrap. The exported name is
// only an alias, because GNU ld crashes on debug information that mentions an unused __wrap_ symbol.
#define EXPORT(name)                                                 \
    extern __typeof__(on_##name) __wrap___sanitizer_cov_trace_##name \
        __attribute__((visibility("default"), alias("on_" #name)))

#define HOOK(name, type, widen, order)                                                  \
    static void on_##name(type a, type b)                                               \
    {                                                                                   \
        if (!record_turn(__builtin_return_address(0), widen(a), widen(b), order(a, b))) \
            retire(__builtin_return_address(0), (uintptr_t)on_##name);                  \
    }                                                                                   \
    EXPORT(name);

HOOK(cmp1, uint8_t, (int64_t), ordering_of)
HOOK(cmp2, uint16_t, (int64_t), ordering_of)
HOOK(cmp4, int32_t, (int64_t), ordering_of)
HOOK(cmp8, int64_t, (int64_t), ordering_of)
HOOK(const_cmp1, uint8_t, (int64_t), ordering_of)
HOOK(const_cmp2, uint16_t, (int64_t), ordering_of)
HOOK(const_cmp4, int32_t, (int64_t), ordering_of)
HOOK(const_cmp8, int64_t, (int64_t), ordering_of)
HOOK(cmpf, float, whole_part, ordering_of_reals)
HOOK(cmpd, double, whole_part, ordering_of_reals)

// `cases` holds their count, their width and then the cases.
static void on_switch(int64_t value, const int64_t *cases)
{
    bool wanted = true;
    for (uint32_t i = 0; !is_paused() && i < MIN(cases[0], PARTS); i++)
        wanted &= record(hit(__builtin_return_address(0), i), value, cases[2 + i],
                         value == cases[2 + i] ? ORDERING_EQUAL : ORDERING_LESS);
    if (!wanted)
        retire(__builtin_return_address(0), (uintptr_t)on_switch);
}
EXPORT(switch);

void host_trace_begin(void)
{
    for (size_t i = 0; i < MIN(touched_count, SITES); i++)
        if (touched[i])
            sites[touched[i] - sites].hits = 0;
    touched_count = 0;
    tracing = true;
}

const struct host_site *const *host_trace_sites(size_t *count)
{
    static const struct host_site *cool[SITES];
    *count = 0;
    for (size_t i = 0; i < MIN(touched_count, SITES); i++)
        if (touched[i] && touched[i]->hits <= HOT_HITS)
            cool[(*count)++] = touched[i];
    return cool;
}

void host_trace_save(host_site_list *copy)
{
    copy->count = 0;
    for (size_t i = 0; i < MIN(touched_count, SITES); i++)
        if (touched[i])
            ARRAY_PUSH(*copy, *touched[i]);
}

void host_trace_restore(const host_site_list *copy)
{
    host_trace_begin();
    for (size_t i = 0; i < copy->count; i++) {
        struct host_site *site = find_site(copy->items[i].id);
        *site = copy->items[i];
        touched[touched_count++] = site;
    }
}
