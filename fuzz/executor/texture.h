// A texture object over one or two dimensions of device memory, or a surface object over up to three.
#pragma once

#include "ptx/opcodes.h"

// In the order of cudaTextureAddressMode.
enum texture_edge { TEXTURE_WRAP, TEXTURE_CLAMP, TEXTURE_MIRROR, TEXTURE_BORDER };

struct texture {
    uint64_t address, pitch;
    uint64_t extents[2];                  // in texels; at least 1
    uint32_t channels, channel_bytes;     // 1, 2 or 4 of each
    enum ptx_class channel_class;         // signed, unsigned or floating
    bool reads_normalized;                // integers become floats in [0, 1] or [-1, 1]
    bool normalized_coordinates, filters; // linearly
    enum texture_edge edges[2];
    float border[4];

    bool is_surface; // then nothing from `reads_normalized` on matters
    uint64_t depth;  // of a surface: its slices or layers, each right behind the last; 0 for one
};
