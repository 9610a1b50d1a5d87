// What a device's calls take and give, where the driver API has no type that fits.
#pragma once

#include "case/finding.h"

#include <cuda.h>

static inline bool is_legacy(CUstream stream)
{
    return !stream || stream == CU_STREAM_LEGACY;
}

struct launch {
    struct kernel *kernel;
    struct geometry geometry;
    void **arguments;
    CUstream stream;
    bool cooperative;
    bool is_dependent;   // it may start before the kernel ahead of it on its stream has ended
    uint32_t cluster[3]; // zeros unless the launch asks for clusters
    const char *caller;  // a return address in the line that launches, if the stack no longer shows it
};

// One end of a transfer: linear memory, or a position in a CUDA array.
struct transfer_side {
    char *pointer;
    size_t pitch, slice_rows;
    bool must_be_on_device; // the call's direction says so
    CUarray array;
    size_t x_bytes, y, z;
};

// A copy or a memset of `slices` times `rows` rows of `width` bytes.
struct transfer {
    const char *call; // a literal
    struct transfer_side to, from;
    bool is_fill;
    uint32_t fill, fill_bytes; // a value of 1, 2 or 4 bytes; 0 counts as 1
    size_t width, rows, slices;
    CUstream stream;
    bool asynchronous;
    bool is_node; // of a graph, for which the host never waits
    bool is_own;  // lanefuzz's, on which nothing of the program's waits
};

// The arguments of cuTensorMapEncodeTiled or, with corners, of cuTensorMapEncodeIm2col.
struct tensor_layout {
    CUtensorMapDataType type;
    cuuint32_t rank;
    void *address;
    const cuuint64_t *extents, *strides;
    const cuuint32_t *box, *steps; // for im2col, the box is its channels and its pixels
    CUtensorMapInterleave interleave;
    CUtensorMapSwizzle swizzle;
    CUtensorMapL2promotion promotion;
    CUtensorMapFloatOOBfill fill;
    const int *lower_corner, *upper_corner;
};

// What is over by the time that a transfer's call returns.
enum transfer_wait { WAITS_FOR_NOTHING, WAITS_FOR_EARLIER_WORK, WAITS_FOR_ITSELF };

struct stream_facts {
    unsigned flags;
    int priority;
};

struct device_identity {
    char name[256];
    CUuuid uuid;
    size_t memory_bytes;
    int driver_version;
};

// Of one texel; 0 for a format that is packed or compressed.
static inline size_t texel_bytes(CUarray_format format, unsigned channels)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return channels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return (size_t)2 * channels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return (size_t)4 * channels;
    default:
        return 0;
    }
}
