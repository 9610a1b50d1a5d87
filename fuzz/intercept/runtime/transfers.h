// From the runtime's ways of describing a copy to the device's. Each function fills in the ends and the
// extent of a transfer that has its call's name. What is wrong with the arguments becomes the run's finding.
#pragma once

#include "intercept/runtime/call.h"
#include "ptx/fault.h"

static inline struct transfer_side side_in_rows(const void *pointer, size_t pitch)
{
    return (struct transfer_side){.pointer = (char *)pointer, .pitch = pitch};
}

static inline struct transfer_side side_in_array(const void *array, size_t x_bytes, size_t y)
{
    return (struct transfer_side){.array = (CUarray)array, .x_bytes = x_bytes, .y = y};
}

struct transfer_side side_in_volume(struct cudaPitchedPtr volume, struct cudaPos at);

static inline struct cudaExtent rows_of(size_t width, size_t rows)
{
    return (struct cudaExtent){width, rows, 1};
}

// The sizes are 0 if it is no array, or a packed or compressed one.
struct array_sizes {
    size_t texel_bytes, row_bytes;
    bool is_packed;
};
struct array_sizes array_sizes(struct device *device, const void *array);
bool has_packed_array(struct device *device, const struct cudaMemcpy3DParms *what);

cuda_status describe_fill(struct transfer *work, struct transfer_side to, unsigned value,
                          struct cudaExtent extent);
cuda_status describe_copy(struct device *device, struct transfer *work, struct transfer_side to,
                          struct transfer_side from, struct cudaExtent extent, enum cudaMemcpyKind direction);
cuda_status describe_linear_copy(struct device *device, struct transfer *work, void *to, const void *from,
                                 size_t bytes, enum cudaMemcpyKind direction);
cuda_status describe_volume_copy(struct device *device, struct transfer *work,
                                 const struct cudaMemcpy3DParms *what);
// `access` is what happens to the symbol.
cuda_status describe_symbol_copy(struct device *device, struct transfer *work, enum access_kind access,
                                 const void *symbol, size_t offset, const void *other, size_t bytes,
                                 enum cudaMemcpyKind direction);
