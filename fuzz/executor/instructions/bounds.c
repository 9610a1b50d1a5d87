// The rarer paths of an access: variables, the heap, frames, parameters and other blocks' shared memory; and
// the faults.
#include "executor/instructions/bounds.h"

#include "base/text.h"
#include "executor/report.h"

static void choose_part(struct access *access, struct object *object, const struct layout *layout,
                        uint64_t start)
{
    access->object = object;
    access->variable = &access->part;
    access->part.start = start;
    access->part.bytes = layout->bytes;
    access->part.name = layout->name;
    access->part.space = layout->space;
}

static struct share find_local(struct access *access, uint64_t cell)
{
    struct warp *warp = access->warp;
    const uint32_t leader = first_lane(access->pending);
    const uint64_t depth = cell >> LOCAL_VARIABLE_BITS, index = cell % (1 << LOCAL_VARIABLE_BITS);
    if (!uses_frames(warp->launch->program) || depth > warp->depths[leader])
        return (struct share){0};
    struct level *level = &warp->levels.items[depth];
    const struct routine *routine = level->frames[leader].routine;
    if (index >= routine->function->variable_count)
        return (struct share){0};

    choose_part(access, &level->object, &routine->locals[index], cell_start(LOCAL_REGION, cell));
    struct share share = {ALL_LANES, routine->locals[index].offset, level->object.bytes / WARP_LANES};
    FOR_LANES (lane, depth ? access->pending : 0)
        if (depth > warp->depths[lane] || level->frames[lane].routine != routine)
            share.lanes &= ~(1U << lane);
    return share;
}

// NULL if the cluster has no such block, or no longer.
static struct block *find_peer(const struct warp *warp, uint64_t rank)
{
    return rank < warp->launch->cluster_blocks ? warp->block->cluster->blocks[rank] : NULL;
}

static void find_in_peer(struct access *access, uint64_t address)
{
    const struct launch *launch = access->warp->launch;
    const uint64_t rank = rank_of_address(launch, address),
                   cell = cell_of(SHARED_REGION, address) % launch->program->shared.count;
    if (!(access->peer = find_peer(access->warp, rank)))
        return;
    struct object *object = &access->peer->shared.items[cell];
    choose_part(access, object,
                &(struct layout){.name = object->name, .bytes = object->bytes, .space = PTX_SHARED},
                peer_address(launch, object->start, rank));
}

struct share access_find_part(struct access *access, uint64_t address)
{
    struct launch *launch = access->warp->launch;
    access->variable = access->object = global_object(access->warp->executor, address);
    if (region_holds(LOCAL_REGION, address))
        return find_local(access, cell_of(LOCAL_REGION, address));
    if (rank_of_address(launch, address) != UINT64_MAX)
        find_in_peer(access, address);
    const uint64_t cell = cell_of(PARAMETER_REGION, address);
    if (cell >= kernel_routine(launch->program)->function->parameter_count)
        return (struct share){.lanes = ALL_LANES};
    choose_part(access, &launch->parameters, &launch->program->parameters[cell],
                cell_start(PARAMETER_REGION, cell));
    return (struct share){.lanes = ALL_LANES, .offset = launch->program->parameters[cell].offset};
}

static enum fault_kind kind_of_fault(const struct access *access, uint64_t address)
{
    if (access->object && !access->object->memory && heap_object_at(&access->warp->executor->heap, address))
        return FAULT_FREED;
    const bool starts_within = access->object && address - access->variable->start < access->variable->bytes;
    return starts_within && address % access->alignment ? FAULT_MISALIGNED : FAULT_OUT_OF_BOUNDS;
}

static void report_absent_peer(struct access *access, uint32_t lane, uint32_t rank)
{
    const uint32_t blocks = access->warp->launch->cluster_blocks;
    struct fault *fault =
        raise_fault(access->warp, access->step, lane, rank < blocks ? FAULT_RACE : FAULT_OUT_OF_BOUNDS);
    if (rank < blocks)
        TEXT_SET(fault->detail,
                 "an access to the shared memory of the block of rank %u, which has exited; a cluster "
                 "barrier is missing before its exit",
                 rank);
    else
        TEXT_SET(fault->detail, "an access to the shared memory of a rank that a cluster of %u block%s lacks",
                 blocks, text_plural(blocks));
}

void access_report(struct access *access, uint32_t lane)
{
    const uint64_t address = access_address(access, lane),
                   rank = rank_of_address(access->warp->launch, address);
    if (!access->object && rank <= access->warp->launch->cluster_blocks) {
        report_absent_peer(access, lane, (uint32_t)rank);
        return;
    }
    struct fault *fault = raise_fault(access->warp, access->step, lane, kind_of_fault(access, address));
    fault->actor.access = access->kind;
    if (!access->object) {
        report_place(fault, &(struct object){.start = address, .space = access->space}, address,
                     access->width);
        return;
    }
    report_place(fault, access->variable, address, access->width);
    if (!access_is_allowed(access))
        TEXT_SET(fault->detail, "%s",
                 access->object->space == PTX_CONST || access->object->space == PTX_PARAM
                     ? "which is read-only"
                     : "through a pointer for another space");
}

bool access_rows(struct warp *warp, const struct step *step, enum access_kind kind, uint32_t lanes,
                 const uint64_t addresses[WARP_LANES], uint8_t rows[WARP_LANES][WIDEST_ROW], uint32_t width,
                 uint32_t alignment)
{
    struct access access;
    access_at(&access, warp, step, kind, lanes, addresses, width);
    access.alignment = alignment;
    while (access_next(&access)) {
        FOR_ACCESS_LANES (lane, &access) {
            uint8_t *memory = access_memory(&access, lane);
            if (kind == ACCESS_READ) {
                memcpy(rows[lane], memory, width);
            } else if (memcmp(memory, rows[lane], width) != 0) {
                memcpy(memory, rows[lane], width);
                access.changed |= 1U << lane;
            }
        }
        access_announce(&access);
    }
    return !has_faulted(warp->executor);
}

bool access_one(struct warp *warp, const struct step *step, uint32_t lane, enum access_kind kind,
                uint64_t address, void *bytes, uint32_t width)
{
    uint64_t addresses[WARP_LANES] = {0};
    uint8_t rows[WARP_LANES][WIDEST_ROW];
    addresses[lane] = address;
    if (kind != ACCESS_READ)
        memcpy(rows[lane], bytes, width);
    if (!access_rows(warp, step, kind, 1U << lane, addresses, rows, width, width))
        return false;
    memcpy(bytes, rows[lane], width);
    return true;
}
