#include "harness/coverage/coverage.h"

#include "harness/coverage/host_trace.h"
#include "intercept/intercept.h"

// Sites of the host are offsets into the program, and stay below this.
#define DEVICE_SITE 0x80000000U

static const double QUICK_SECONDS = 200e-6;

// Above every site, which is the family of its own features.
#define FAMILY(number) ((uint64_t)(number) << 32)
enum family { EDGES = 1, PAIRS, EQUALITIES, SIGNATURES, CONDITIONS, LAUNCHES, GEOMETRY, RELATIONS };

static void add(feature_list *features, uint64_t family, uint64_t member)
{
    ARRAY_PUSH(*features, feature_of(family, member));
}

static unsigned bit_length(uint64_t number)
{
    return number ? 64 - __builtin_clzll(number) : 0;
}

// Reading first keeps the cache line shared among the jobs. True if the flag was clear.
static bool raise_flag(atomic_uchar *flag)
{
    return !atomic_load_explicit(flag, memory_order_relaxed) && !atomic_exchange(flag, 1);
}

static void add_edges(struct shared_memory *shared, feature_list *features, enum plane plane)
{
    const struct feedback *feedback = device_feedback(intercept_device());
    for (uint32_t edge = 0; edge < feedback->edge_count; edge++) {
        if (feedback->edges[edge]) {
            add(features, FAMILY(EDGES) + plane, edge);
            raise_flag(&shared->reached[edge % SHARED_EDGES]);
        }
    }
}

// Conditions that are joined without a branch show progress only in what holds at once: so each equality is
// also paired with its neighbours' outcomes, and the equalities are counted.
struct conjunction {
    enum plane plane;
    enum ordering previous;
    size_t equalities;
};

static void add_comparison(feature_list *features, struct conjunction *run, uint32_t site,
                           enum ordering ordering)
{
    ARRAY_PUSH(*features, feature_of_comparison(site, ordering, run->plane));
    if (ordering == ORDERING_EQUAL || run->previous == ORDERING_EQUAL)
        add(features, FAMILY(PAIRS) + site, run->previous * ORDERING_COUNT + ordering);
    run->previous = ordering;
    run->equalities += ordering == ORDERING_EQUAL;
}

static void add_comparisons(feature_list *features, enum plane plane)
{
    struct conjunction run = {.plane = plane};
    size_t count;
    const struct host_site *const *sites = host_trace_sites(&count);
    for (size_t i = 0; i < count; i++)
        add_comparison(features, &run, sites[i]->id, sites[i]->ordering);
    const struct feedback *feedback = device_feedback(intercept_device());
    for (uint32_t i = 0; i < feedback->compare_count; i++) {
        const struct operands operands = feedback->compares[i];
        if (operands.left || operands.right)
            add_comparison(features, &run, DEVICE_SITE | i, ordering_of(operands.left, operands.right));
    }
    add(features, FAMILY(EQUALITIES), run.equalities);
}

static void add_values(feature_list *features, const struct input *input)
{
    enum { RELATED_VALUES = 6, AT_MOST = 128 };
    for (size_t i = 0; i < input->count; i++) {
        const struct value *value = &input->values[i];
        const uint64_t name = hash_text(value->name);
        const int64_t number = value->number.integer;
        if (value->range.kind == VALUE_REAL) {
            add(features, name, ordering_of(number, 0));
            continue;
        }
        add(features, name,
            number == value->range.hi.integer ? AT_MOST : bit_length(number) * 2 + (number & 1));
        for (size_t j = 0; j < i && i < RELATED_VALUES; j++) {
            const int64_t other = input->values[j].number.integer;
            const bool divides = number > 1 && other > 1 && MAX(number, other) % MIN(number, other) == 0;
            add(features, FAMILY(RELATIONS) + i * RELATED_VALUES + j,
                ordering_of(number, other) * 2 + divides);
        }
    }
    const struct conditions *conditions = &input->conditions;
    add(features, FAMILY(CONDITIONS),
        (conditions->pattern * POISON_COUNT + conditions->poison) * 2 + (conditions->schedule != 0));
}

static void add_launches(feature_list *features)
{
    enum { WARP = 32 };
    const struct device_report *report = device_report(intercept_device());
    add(features, FAMILY(LAUNCHES), bit_length(report->launches.count));
    for (uint32_t i = 0; i < MIN(report->launches.count, DEVICE_LAUNCHES_KEPT); i++) {
        const struct geometry *launch = &report->launches.first[i];
        const uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2];
        uint64_t shape = (threads > WARP) * 2 + (threads % WARP == 0);
        for (int axis = 0; axis < 3; axis++)
            shape = shape * 4 + (launch->block[axis] > 1) * 2 + (launch->grid[axis] > 1);
        add(features, FAMILY(GEOMETRY), shape);
        add(features, FAMILY(GEOMETRY) + 1,
            bit_length((uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2] * threads));
        add(features, FAMILY(GEOMETRY) + 2, bit_length(launch->shared_bytes));
    }
}

// A queued input goes to the verifier, which reports its warnings.
static void add_warnings(feature_list *features, const struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->warning_count; i++)
        if (verdict->warnings[i].kind != KIND_UNUSED_VALUE)
            add(features, FAMILY(SIGNATURES), finding_signature(&verdict->warnings[i]));
}

static bool mark_seen(struct shared_memory *shared, const feature_list *features, size_t first)
{
    bool any_new = false;
    for (size_t i = first; i < features->count; i++)
        any_new |= raise_flag(&shared->seen[features->items[i]]);
    return any_new;
}

enum novelty coverage_collect(struct shared_memory *shared, const struct verdict *verdict, double seconds,
                              feature_list *features)
{
    const bool passed = verdict->outcome == OUTCOME_PASS;
    const enum plane plane = !passed ? PLANE_STOPPED : seconds < QUICK_SECONDS ? PLANE_QUICK : PLANE_PASSED;
    features->count = 0;
    add_edges(shared, features, plane);
    add_comparisons(features, plane);
    const bool new_path = mark_seen(shared, features, 0);

    const size_t path_count = features->count;
    add_warnings(features, verdict);
    if (passed) {
        add_values(features, &verdict->drawn);
        add_launches(features);
    }
    const bool new_shape = mark_seen(shared, features, path_count);
    return new_path ? NOVELTY_PATH : new_shape ? NOVELTY_SHAPE : NOVELTY_NONE;
}

static void list(struct trial *trial, uint32_t site, int64_t left, int64_t right)
{
    if (trial->comparison_count < TRACE_COMPARISONS)
        trial->comparisons[trial->comparison_count++] = (struct traced_comparison){site, left, right};
}

void coverage_list_comparisons(struct trial *trial)
{
    size_t count;
    const struct host_site *const *sites = host_trace_sites(&count);
    for (size_t i = 0; i < MIN(count, TRACE_COMPARISONS / 2); i++)
        list(trial, sites[i]->id, sites[i]->left, sites[i]->right);
    const struct feedback *feedback = device_feedback(intercept_device());
    for (uint32_t i = 0; i < feedback->compare_count; i++)
        if (feedback->compares[i].left || feedback->compares[i].right)
            list(trial, DEVICE_SITE | i, feedback->compares[i].left, feedback->compares[i].right);
}
