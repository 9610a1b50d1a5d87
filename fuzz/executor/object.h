// The executor's address space, and the objects in it.
//
// As with slots, each object lies alone in a wide cell of its region. Address bits therefore find its exact
// bounds, and a pointer that strays still names the object that it came from.
#pragma once

#include "executor/model.h"
#include "executor/shadow.h"
#include "ptx/module.h"

struct region {
    uint64_t base, cell_count;
    uint32_t cell_bits;
};

// A shared address is the low 32 bits of its generic form. In every other space the two are the same.
static const struct region VARIABLE_REGION = {.base = 0x800000000000, .cell_bits = 31, .cell_count = 1 << 14};
// For many small blocks, and for a few large ones.
static const struct region HEAP_REGIONS[] = {
    {.base = 0xa00000000000, .cell_bits = 25, .cell_count = 1 << 19},
    {.base = 0xb80000000000, .cell_bits = 33, .cell_count = 1 << 10}};
static const struct region SHARED_REGION = {.base = 0xb00000000000, .cell_bits = 22, .cell_count = 1 << 9};
static const struct region PARAMETER_REGION = {
    .base = 0xb10000000000, .cell_bits = 20, .cell_count = 1 << 15};
static const struct region FUNCTION_REGION = {.base = 0xb20000000000, .cell_bits = 6, .cell_count = 1 << 26};
// A local cell's number is the depth of the call, above the index of the variable in its function.
enum { LOCAL_VARIABLE_BITS = 16, MAX_CALL_DEPTH = 1024 };
static const struct region LOCAL_REGION = {
    .base = 0xc00000000000, .cell_bits = 20, .cell_count = MAX_CALL_DEPTH << LOCAL_VARIABLE_BITS};

// The low bits of a shared address are an offset in the block's memory, as on a GPU: swizzles depend on them,
// and a matrix descriptor keeps no others.
enum { SHARED_OFFSETS = 1 << 18 };

// The first cells of SHARED_REGION. Null names nothing. Behind a program's cells come as many again for each
// block of the cluster.
enum { SHARED_NULL, SHARED_RESERVED, SHARED_DYNAMIC, SHARED_FIRST_STATIC };

// A quarter of the cell lies before its object.
static inline uint64_t cell_start(struct region region, uint64_t cell)
{
    return region.base + (cell << region.cell_bits) + (UINT64_C(1) << (region.cell_bits - 2));
}

static inline uint64_t cell_capacity(struct region region)
{
    return UINT64_C(3) << (region.cell_bits - 2);
}

// Past `cell_count` for an address outside the region.
static inline uint64_t cell_of(struct region region, uint64_t address)
{
    return (address - region.base) >> region.cell_bits;
}

static inline bool region_holds(struct region region, uint64_t address)
{
    return cell_of(region, address) < region.cell_count;
}

struct object {
    uint8_t *memory; // NULL once freed
    uint64_t start, bytes;
    const char *name; // NULL for a slot
    enum ptx_space space;
    bool is_shared_with_host;
    struct shadow shadow;

    // Of a piece, which is a second address of a part of `whole`, and uses that one's shadow.
    struct object *whole;
    uint64_t lead_bytes; // are there only to keep the alignment
};

// Where a variable lies among others of its frame, its block or its launch.
struct layout {
    const char *name;
    uint64_t offset, bytes;
    enum ptx_space space;
    uint64_t start; // the generic address of a shared one
};
