// Special registers, which answer as an H100 does, and the clock.
#include "base/text.h"
#include "executor/operands/decoder.h"
#include "executor/warp.h"

enum source {
    // Filled when a warp starts.
    FROM_THREAD_INDEX,
    FROM_BLOCK_INDEX,
    // The same in every warp of a launch.
    FROM_CONSTANT,
    FROM_BLOCK_SIZE,
    FROM_GRID_SIZE,
    FROM_CLUSTER_SIZE,
    FROM_CLUSTER_COUNT,
    FROM_CLUSTER_BLOCKS,
    FROM_EXPLICIT_CLUSTERS,
    FROM_WORKSPACE,
    FROM_DYNAMIC_SHARED,
    FROM_TOTAL_SHARED,
    FROM_RESERVED_SHARED,
    FROM_LANE,
    FROM_LANE_MASK,
    // Read anew each time.
    FROM_WARP,
    FROM_CLUSTER_INDEX,
    FROM_INDEX_IN_CLUSTER,
    FROM_RANK,
    FROM_MULTIPROCESSOR,
    FROM_CLOCK,
};

enum { LOWER_LANES = 1, OWN_LANE = 2, HIGHER_LANES = 4 };

// A name that ends with a dot takes an axis.
static const struct special {
    const char *name;
    enum source source;
    int64_t value; // a constant, a shift, an offset or a choice of lanes
    bool is_wide;
} SPECIALS[] = {
    {.name = "%tid.", .source = FROM_THREAD_INDEX},
    {.name = "%ctaid.", .source = FROM_BLOCK_INDEX},
    {.name = "%ntid.", .source = FROM_BLOCK_SIZE},
    {.name = "%nctaid.", .source = FROM_GRID_SIZE},
    {.name = "%clusterid.", .source = FROM_CLUSTER_INDEX},
    {.name = "%nclusterid.", .source = FROM_CLUSTER_COUNT},
    {.name = "%cluster_ctaid.", .source = FROM_INDEX_IN_CLUSTER},
    {.name = "%cluster_nctaid.", .source = FROM_CLUSTER_SIZE},
    {.name = "%cluster_ctarank", .source = FROM_RANK},
    {.name = "%cluster_nctarank", .source = FROM_CLUSTER_BLOCKS},
    {.name = "%is_explicit_cluster", .source = FROM_EXPLICIT_CLUSTERS},
    {.name = "%laneid", .source = FROM_LANE},
    {.name = "%lanemask_eq", .source = FROM_LANE_MASK, .value = OWN_LANE},
    {.name = "%lanemask_lt", .source = FROM_LANE_MASK, .value = LOWER_LANES},
    {.name = "%lanemask_le", .source = FROM_LANE_MASK, .value = LOWER_LANES | OWN_LANE},
    {.name = "%lanemask_gt", .source = FROM_LANE_MASK, .value = HIGHER_LANES},
    {.name = "%lanemask_ge", .source = FROM_LANE_MASK, .value = HIGHER_LANES | OWN_LANE},
    {.name = "%warpid", .source = FROM_WARP},
    {.name = "%nwarpid", .source = FROM_CONSTANT, .value = WARPS_A_MULTIPROCESSOR},
    {.name = "%smid", .source = FROM_MULTIPROCESSOR},
    {.name = "%nsmid", .source = FROM_CONSTANT, .value = MULTIPROCESSORS},
    {.name = "%gridid", .source = FROM_CONSTANT, .value = 1, .is_wide = true},
    {.name = "WARP_SZ", .source = FROM_CONSTANT, .value = WARP_LANES},
    {.name = "%clock", .source = FROM_CLOCK},
    {.name = "%clock_hi", .source = FROM_CLOCK, .value = 32},
    {.name = "%clock64", .source = FROM_CLOCK, .is_wide = true},
    {.name = "%globaltimer", .source = FROM_CLOCK, .is_wide = true},
    {.name = "%globaltimer_lo", .source = FROM_CLOCK},
    {.name = "%globaltimer_hi", .source = FROM_CLOCK, .value = 32},
    {.name = "%envreg1", .source = FROM_WORKSPACE, .value = 32},
    {.name = "%envreg2", .source = FROM_WORKSPACE},
    {.name = "%dynamic_smem_size", .source = FROM_DYNAMIC_SHARED},
    {.name = "%total_smem_size", .source = FROM_TOTAL_SHARED},
    {.name = "%reserved_smem_offset_begin", .source = FROM_RESERVED_SHARED},
    {.name = "%reserved_smem_offset_0", .source = FROM_RESERVED_SHARED},
    {.name = "%reserved_smem_offset_1", .source = FROM_RESERVED_SHARED, .value = 64},
    {.name = "%reserved_smem_offset_end", .source = FROM_RESERVED_SHARED, .value = RESERVED_SHARED_BYTES},
    {.name = "%reserved_smem_offset_cap", .source = FROM_CONSTANT, .value = RESERVED_SHARED_BYTES},
};

static uint32_t lane_mask(uint32_t lane, int64_t choice)
{
    return (choice & LOWER_LANES ? lanes_below(lane) : 0) | (choice & OWN_LANE ? 1U << lane : 0) |
           (choice & HIGHER_LANES ? ~lanes_below(lane + 1) : 0);
}

static uint64_t block_index(const struct warp *warp, int64_t axis)
{
    const struct launch *launch = warp->launch;
    uint64_t rest = thread_in_grid(launch, warp->first_thread) / launch->block_threads;
    for (int64_t lower = 0; lower < axis; lower++)
        rest /= launch->grid[lower];
    return rest % launch->grid[axis];
}

static uint64_t uniform_value(const struct warp *warp, enum source source, int64_t value)
{
    enum { NANOSECONDS_A_READING = 1000 };
    const struct launch *launch = warp->launch;
    switch (source) {
    case FROM_BLOCK_SIZE:
        return launch->block[value];
    case FROM_GRID_SIZE:
        return launch->grid[value];
    case FROM_CLUSTER_SIZE:
        return launch->cluster[value];
    case FROM_CLUSTER_COUNT:
        return launch->grid[value] / launch->cluster[value];
    case FROM_CLUSTER_BLOCKS:
        return launch->cluster_blocks;
    case FROM_EXPLICIT_CLUSTERS:
        return launch->has_explicit_clusters;
    case FROM_CLUSTER_INDEX:
        return block_index(warp, value) / launch->cluster[value];
    case FROM_INDEX_IN_CLUSTER:
        return block_index(warp, value) % launch->cluster[value];
    case FROM_RANK:
        return warp->block->rank;
    case FROM_WORKSPACE:
        return launch->grid_workspace >> value;
    case FROM_DYNAMIC_SHARED:
        return launch->shared_bytes;
    case FROM_TOTAL_SHARED:
        return launch->program->static_shared_bytes + launch->shared_bytes;
    case FROM_RESERVED_SHARED:
        return cell_start(SHARED_REGION, SHARED_RESERVED) + (uint64_t)value;
    case FROM_WARP:
        return warp->index;
    case FROM_MULTIPROCESSOR:
        return warp->first_thread / launch->block_threads % MULTIPROCESSORS;
    case FROM_CLOCK:
        warp->executor->effects++;
        return (warp->executor->nanoseconds += NANOSECONDS_A_READING) >> value;
    default:
        return (uint64_t)value;
    }
}

static const struct step *run_special(struct warp *warp, const struct step *step, uint32_t lanes)
{
    (void)lanes;
    fill_register(warp, step->operands[0], uniform_value(warp, step->number, step->value));
    return step + 1;
}

static const struct step *run_lane_special(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes)
        operand(warp, step, 0)->narrow[lane] =
            step->number == FROM_LANE ? lane : lane_mask(lane, step->value);
    return step + 1;
}

static uint32_t index_register(struct decoder *decoder, enum index_register which)
{
    uint32_t *number = &decoder->program->index_registers[which];
    if (!*number)
        *number = new_register(decoder, SHAPE_NARROW);
    return *number;
}

static uint32_t decode_special(struct decoder *decoder, const struct special *special, uint32_t axis)
{
    const enum source source = special->source;
    const enum shape shape = source == FROM_EXPLICIT_CLUSTERS ? SHAPE_MASK
                             : special->is_wide               ? SHAPE_WIDE
                                                              : SHAPE_NARROW;
    if (source <= FROM_BLOCK_INDEX)
        return index_register(decoder, (source == FROM_BLOCK_INDEX ? INDEX_BLOCK_X : INDEX_THREAD_X) + axis);
    if (strstr(special->name, "cluster"))
        use_clusters(decoder);
    if (source == FROM_RESERVED_SHARED)
        use_reserved_shared_memory(decoder);
    decoder->program->needs_whole_blocks |= source >= FROM_LANE && source != FROM_CLOCK;

    const struct step step = {.run = source == FROM_LANE || source == FROM_LANE_MASK ? run_lane_special
                                                                                     : run_special,
                              .number = source,
                              .value = text_ends_with(special->name, ".") ? axis : special->value};
    if (source >= FROM_WARP)
        return computed_register(decoder, step, shape);
    union entry *known =
        table_entry(&decoder->constants, (uint64_t)step.value, SHAPE_COUNT + (uint64_t)(special - SPECIALS));
    if (!known->number)
        known->number = invariant_register(decoder, step, shape);
    return (uint32_t)known->number;
}

uint32_t special_register(struct decoder *decoder, const char *name)
{
    for (const struct special *special = SPECIALS; special < SPECIALS + COUNT_OF(SPECIALS); special++) {
        if (!text_starts_with(name, special->name))
            continue;
        const char *rest = name + strlen(special->name);
        const bool takes_axis = text_ends_with(special->name, ".");
        if (takes_axis ? rest[0] >= 'x' && rest[0] <= 'z' && !rest[1] : !rest[0])
            return decode_special(decoder, special, takes_axis ? (uint32_t)(rest[0] - 'x') : 0);
    }
    refuse_instruction(decoder, "the special register %s", name);
    return new_register(decoder, SHAPE_NARROW);
}

// Adds `carries` to one digit of a number in mixed radix, and leaves in them what passes to the next.
INLINE void add_to_digit(union lanes *restrict digits, union lanes *restrict carries, uint32_t first,
                         uint32_t radix)
{
    // A carry is below 32, so a large radix passes on at most 1, and for a small one 16 bits divide exactly.
    const uint32_t reciprocal = radix < WARP_LANES ? (1U << 16) / radix + 1 : 0;
    FOR_ALL_LANES (lane) {
        const uint32_t sum = first + carries->narrow[lane];
        const uint32_t carry = reciprocal ? sum * reciprocal >> 16 : sum >= radix;
        digits->narrow[lane] = sum - (reciprocal ? carry * radix : radix & -carry);
        carries->narrow[lane] = carry;
    }
}

VECTOR_FUNCTION(void, fill_digits, (struct warp * warp), (warp))
{
    const struct launch *launch = warp->launch;
    uint64_t rest =
        launch->cluster_blocks > 1 ? thread_in_grid(launch, warp->first_thread) : warp->first_thread;
    union lanes carries, unread;
    bool has_carries = true;
    FOR_ALL_LANES (lane)
        carries.narrow[lane] = lane;
    for (const struct digit *digit = launch->digits; digit < launch->digits + launch->digit_count; digit++) {
        const uint32_t radix = digit->radix, number = digit->index_register;
        const uint64_t quotient = rest < radix ? 0 : rest >> 32 ? rest / radix : (uint32_t)rest / radix;
        const uint32_t first = (uint32_t)(rest - quotient * radix);
        union lanes *digits = number ? &warp->registers[number] : &unread;
        rest = quotient;
        if (!has_carries) {
            fill_lanes(digits, SHAPE_NARROW, first);
        } else if (radix - first < WARP_LANES) {
            add_to_digit(digits, &carries, first, radix);
        } else {
            FOR_ALL_LANES (lane)
                digits->narrow[lane] = first + carries.narrow[lane];
            has_carries = false;
        }
    }
}

void fill_index_registers(struct warp *warp)
{
    fill_digits(warp);
}
