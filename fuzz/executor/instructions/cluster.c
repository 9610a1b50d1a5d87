// Clusters: their barrier, the addresses of other blocks' shared memory, and asynchronous stores to it.
#include "executor/instructions/async.h"
#include "executor/instructions/instructions.h"

static bool have_all_arrived(const struct cluster *cluster)
{
    FOR_LANES (rank, cluster->live_blocks)
        FOR_LANES (index, cluster->blocks[rank]->live_warps) {
            const struct warp *warp = cluster->blocks[rank]->warps[index];
            if (!warp || warp->live & ~warp->arrived_lanes)
                return false;
        }
    return true;
}

// A thread that has exited counts as arrived, so it is those who wait that look for the end of a phase.
static void try_to_complete(const struct warp *asking)
{
    const struct cluster *cluster = asking->block->cluster;
    if (!have_all_arrived(cluster))
        return;
    FOR_LANES (rank, cluster->live_blocks)
        FOR_LANES (index, cluster->blocks[rank]->live_warps) {
            struct warp *warp = cluster->blocks[rank]->warps[index];
            warp->released_lanes = warp->arrived_lanes;
            warp->arrived_lanes = 0;
        }
    asking->executor->progress++;
    if (is_checking(asking->executor))
        checkers_cluster_completion(asking);
}

static const struct step *run_cluster_arrival(struct warp *warp, const struct step *step, uint32_t lanes)
{
    if (warp->arrived_lanes & lanes)
        try_to_complete(warp);
    warp->cluster_arrivals += !warp->arrived_lanes;
    warp->arrived_lanes |= lanes;
    warp->released_lanes &= ~lanes;
    warp->executor->progress++;
    if (is_checking(warp->executor))
        checkers_cluster_arrival(warp, lanes, step->releases);
    return step + 1;
}

static const struct step *run_cluster_wait(struct warp *warp, const struct step *step, uint32_t lanes)
{
    if (lanes & ~warp->released_lanes)
        try_to_complete(warp);
    if (lanes & ~warp->released_lanes)
        return warp_divert(warp, step, lanes, step, GROUP_SPINNING);
    warp->released_lanes &= ~lanes;
    warp->cluster_waits = warp->cluster_arrivals;
    if (is_checking(warp->executor))
        checkers_cluster_pass(warp, lanes);
    return step + 1;
}

void decode_cluster_barrier(struct decoder *decoder)
{
    const bool waits = has_modifier(decoder, "wait");
    use_clusters(decoder);
    emit_step(decoder, (struct step){.run = waits ? run_cluster_wait : run_cluster_arrival,
                                     .may_park = waits,
                                     .releases = !has_modifier(decoder, "relaxed")});
}

// As on a GPU, the block's own rank gives its own address.
static const struct step *run_mapa(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes) {
        const uint64_t rank = operand_value(warp, step, 2, lane), cells = warp->launch->program->shared.count;
        const uint64_t mapped =
            peer_address(warp->launch, lane_address(warp, step, 1, lane, PTX_SHARED), rank) -
            (rank == warp->block->rank ? cells * (rank + 1) << SHARED_REGION.cell_bits : 0);
        set_operand_value(warp, step, 0, lane, step->space == PTX_SHARED ? (uint32_t)mapped : mapped);
    }
    return step + 1;
}

void decode_mapa(struct decoder *decoder)
{
    use_clusters(decoder);
    add_destination(decoder, operand_at(decoder, 0), decoder->instruction->types[0]);
    add_source(decoder, operand_at(decoder, 1), decoder->instruction->types[0]);
    add_source(decoder, operand_at(decoder, 2), PTX_U32);
    emit_step(decoder, (struct step){.run = run_mapa, .space = decoder->instruction->space});
}

static const struct step *run_getctarank(struct warp *warp, const struct step *step, uint32_t lanes)
{
    FOR_LANES (lane, lanes) {
        const uint64_t rank = rank_of_address(warp->launch, lane_address(warp, step, 1, lane, PTX_SHARED));
        set_operand_value(warp, step, 0, lane, rank == UINT64_MAX ? warp->block->rank : rank);
    }
    return step + 1;
}

void decode_getctarank(struct decoder *decoder)
{
    use_clusters(decoder);
    add_destination(decoder, operand_at(decoder, 0), PTX_U32);
    add_source(decoder, operand_at(decoder, 1), decoder->instruction->types[0]);
    emit_step(decoder, (struct step){.run = run_getctarank});
}

enum { DESTINATION, MBARRIER, VALUES };

static const struct step *run_async_store(struct warp *warp, const struct step *step, uint32_t lanes)
{
    const uint32_t size = step->element_bytes, count = step->operand_count - VALUES;
    FOR_LANES (lane, lanes) {
        const uint64_t mbarrier = lane_address(warp, step, MBARRIER, lane, step->space);
        struct async work = async_begin_on(warp, step, 1U << lane, ASYNC_STORE, mbarrier);
        work.semantics = step->update ? ATOMIC : WEAK;
        work.element_bytes = size;
        uint8_t *memory =
            async_access(warp, step, lane, &work, step->update ? ACCESS_ATOMIC : ACCESS_WRITE,
                         lane_address(warp, step, DESTINATION, lane, step->space), size * count);
        if (!memory)
            return NULL;
        for (uint32_t i = 0; i < count; i++) {
            const uint64_t value = operand_value(warp, step, VALUES + i, lane);
            async_deliver(warp->executor, memory + i * size, (const uint8_t *)&value, size, step->update,
                          step->instruction->types[0]);
        }
        async_complete(warp, step, lane, mbarrier, size * count);
    }
    return next_step(warp, step);
}

// st.async or red.async [address], value, [mbarrier]
void decode_async_store(struct decoder *decoder)
{
    const struct ptx_instruction *instruction = decoder->instruction;
    const enum ptx_type type = instruction->types[0];
    const bool reduces = instruction->opcode != PTX_OP_ST;
    const struct step step = {.run = run_async_store,
                              .space = instruction->space,
                              .element_bytes = (uint8_t)ptx_type_bytes(type),
                              .update = reduces ? atomic_decode(instruction) : NULL};
    if (instruction->operand_count != 3 || (reduces && !step.update) || !step.element_bytes ||
        step.element_bytes > sizeof(uint64_t))
        refuse_form(decoder);
    use_clusters(decoder);
    add_whole_address(decoder, operand_at(decoder, 0));
    add_whole_address(decoder, operand_at(decoder, 2));
    for (uint32_t i = 0; i < instruction->vector; i++)
        add_source(decoder, element_at(operand_at(decoder, 1), i), type);
    emit_step(decoder, step);
}
