// The instructions that are not arithmetic. Each file holds a family: how it is decoded, and how it runs.
#pragma once

#include "executor/operands/decoder.h"
#include "executor/warp.h"

// compute.c
instruction_decoder decode_operation, decode_mov, decode_cvta, decode_isspacep, decode_hint;
step_function run_comparison;

// branch.c
instruction_decoder decode_branch, decode_indexed_branch, decode_nanosleep, decode_trap;
step_function run_branch, run_branch_to_exit, run_exit, run_jump;
// Whether some lanes may exit at the step, while the others go on.
bool may_exit(const struct step *step);
bool falls_through(const struct ptx_instruction *instruction);
// To the instruction of this index.
void emit_jump(struct decoder *decoder, uint32_t target);

static inline void mark_edge(const struct warp *warp, uint32_t edge)
{
    const struct feedback *feedback = &warp->executor->settings.feedback;
    if (edge < feedback->edge_count)
        feedback->edges[edge] = 1;
}

// call.c
instruction_decoder decode_call, decode_return;
// Whether the function takes the call's arguments and gives its result.
bool call_fits(const struct ptx_instruction *call, const struct ptx_function *function);
// Emits the steps that begin a function.
void receive_parameters(struct decoder *decoder);
void enter_kernel(struct warp *warp);
void release_levels(struct warp *warp);

// stack.c
instruction_decoder decode_stack;
// Frees the lanes' blocks that lie above `height`, in calls that are at least `depth` deep.
void release_allocas(struct warp *warp, uint32_t lanes, uint32_t depth, uint64_t height);

// surface.c
instruction_decoder decode_surface;

// memory.c, atomic.c, texture.c
instruction_decoder decode_load, decode_store, decode_atomic, decode_fence, decode_dependency, decode_texture;
step_function run_load, run_store;
// A step with the space, the scope and the ordering that the instruction's modifiers give.
struct step decode_access(struct decoder *decoder, step_function *run);
// Adds what the modifiers say of scope, acquire and release to the step's defaults.
void decode_ordering(struct decoder *decoder, struct step *step);

// copy.c, bulk.c, tensor.c, cluster.c
instruction_decoder decode_copy, decode_bulk, decode_tensormap, decode_cluster_barrier, decode_mapa,
    decode_getctarank, decode_async_store;

// mbarrier.c
instruction_decoder decode_mbarrier;
// For a grid that stands still. False unless one of its warps waits on an mbarrier.
bool report_stuck_mbarrier(const struct executor *executor);

// collective.c
instruction_decoder decode_shuffle, decode_vote, decode_match, decode_redux, decode_elect, decode_warp_sync,
    decode_activemask;
// Emits a wait for all live lanes.
void emit_convergence(struct decoder *decoder, bool accesses_memory);
// The same, and it orders memory as __syncwarp does.
void emit_syncwarp(struct decoder *decoder);
// Completes one collective for which all lanes have arrived; false if there is none.
bool complete_collective(struct warp *warp);
void report_stuck_collective(struct warp *warp);

// barrier.c
instruction_decoder decode_barrier;
step_function run_sync;
// For a warp whose live lanes are all parked at barriers.
void arrive_at_barrier(struct warp *warp);
void release_complete_barriers(struct block *block);
void report_stuck_barrier(struct block *block);
