// What asynchronous instructions are built from. Their work is carried out at the issue, and only the
// checkers know that it is still in flight.
#pragma once

#include "executor/instructions/bounds.h"
#include "executor/operands/decoder.h"

// For a decoder whose instruction goes through the async proxy.
void use_async_proxy(struct decoder *decoder);

// Work that ends at a wait for its group, or at async_arrive.
struct async async_begin(struct warp *warp, uint32_t lane, enum async_kind kind);
void async_commit(struct warp *warp, uint32_t lanes, enum async_kind kind);
// Ends all but the latest `pending` groups.
void async_wait(struct warp *warp, uint32_t lanes, enum async_kind kind, uint32_t pending);

// Checks one range at a generic address, and returns its memory for the caller to use; NULL after a fault.
// The address must be aligned to 16 bytes, or for ASYNC_STORE to the length.
uint8_t *async_access(struct warp *warp, const struct step *step, uint32_t lane, const struct async *work,
                      enum access_kind kind, uint64_t address, uint32_t bytes);
// Writes `bytes` into memory from async_access, or with `update` combines them with it element by element.
void async_deliver(const struct executor *executor, uint8_t *memory, const uint8_t *from, uint32_t bytes,
                   atomic_function *update, enum ptx_type type);

// The generic address of an offset in the block's shared memory, as a matrix descriptor gives it.
uint64_t descriptor_address(const struct warp *warp, uint32_t offset);
// The generic address that one lane has in an operand of the space.
uint64_t lane_address(const struct warp *warp, const struct step *step, uint32_t index, uint32_t lane,
                      enum ptx_space space);
// Adds an address as one source, with its displacement folded in.
void add_whole_address(struct decoder *decoder, const struct ptx_operand *address);

// mbarrier.c
// Work that the mbarrier at a generic address tracks, for these lanes.
struct async async_begin_on(struct warp *warp, const struct step *step, uint32_t lanes, enum async_kind kind,
                            uint64_t mbarrier);
// The work has moved so many bytes.
void async_complete(struct warp *warp, const struct step *step, uint32_t lane, uint64_t mbarrier,
                    uint32_t bytes);
// One arrival, with which all the lane's work of this kind has ended. ASYNC_NONE is for work from
// async_begin_on.
void async_arrive(struct warp *warp, const struct step *step, uint32_t lane, enum async_kind kind,
                  uint64_t mbarrier);
