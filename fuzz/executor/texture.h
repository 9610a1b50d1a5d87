// A texture or a surface object over up to three dimensions of device memory.
#pragma once

#include "ptx/opcodes.h"

// In the order of cudaTextureAddressMode.
enum texture_edge { TEXTURE_WRAP, TEXTURE_CLAMP, TEXTURE_MIRROR, TEXTURE_BORDER };

enum { TEXTURE_AXES = 3, MAX_MIPMAP_LEVELS = 18 };

struct texture {
    uint64_t address, pitch;
    uint64_t extents[2];              // in texels; at least 1
    uint64_t depth;                   // its slices, layers or faces, each right behind the last; 0 for one
    uint32_t channels, channel_bytes; // 1, 2 or 4 of each
    enum ptx_class channel_class;     // signed, unsigned or floating
    bool is_surface;                  // then nothing below matters

    bool reads_normalized;                // integers become floats in [0, 1] or [-1, 1]
    bool normalized_coordinates, filters; // linearly
    enum texture_edge edges[TEXTURE_AXES];
    float border[4];

    // Of a mipmap. Each further level halves the extents, and the depth too unless that counts layers or
    // faces.
    uint32_t last_level;
    uint64_t level_addresses[MAX_MIPMAP_LEVELS];
    bool has_layers, filters_levels;
    float level_bias, level_range[2];
};
