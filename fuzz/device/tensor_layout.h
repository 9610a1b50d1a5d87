// The rules of cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col.
#pragma once

#include "base/error.h"
#include "device/work.h"
#include "executor/tensor_map.h"

// Whether the executor has such maps at all: it lacks interleaved layouts, packed types and one swizzle.
bool tensor_layout_is_supported(const struct tensor_layout *layout);
// These two are for a supported layout. The error names the argument that the driver refuses.
bool tensor_layout_is_valid(const CUtensorMap *map, const struct tensor_layout *layout, struct error *error);
struct tensor_map tensor_layout_encode(const struct tensor_layout *layout);
