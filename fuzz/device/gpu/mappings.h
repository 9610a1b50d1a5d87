// The memory behind the slots. A slot keeps its mapping between owners, since mapping costs more than a run.
#pragma once

#include "base/sparse.h"
#include "device/gpu/batch.h"
#include "ptx/slots.h"

struct gpu_mapping {
    CUdeviceptr start;
    size_t bytes;
    bool is_on_host;
};

struct mappings {
    struct batch *batch;
    size_t granule;
    bool has_room_before;
    bool is_reserved;    // the address space as a whole, and not mapping by mapping
    struct sparse slots; // struct gpu_mapping; of small slots that share one, the first has it
    struct gpu_mapping class_tables[SLOT_CLASSES];
};

bool mappings_start(struct mappings *mappings, struct batch *batch, bool has_room_before,
                    struct error *error);
void mappings_release(struct mappings *mappings);

// Makes `bytes` at the slot's start usable. Nothing may be using the slot. A failure other than
// CUDA_ERROR_OUT_OF_MEMORY has stopped the run.
CUresult mappings_provide(struct mappings *mappings, uint32_t slot, size_t bytes, bool is_on_host);
// The same for the table of a class of small slots.
CUresult mappings_provide_table(struct mappings *mappings, uint32_t slot_class, CUdeviceptr start,
                                size_t bytes);
// The slot's owner has gone; a large mapping is given back.
void mappings_retire(struct mappings *mappings, uint32_t slot);
