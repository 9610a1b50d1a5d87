// Tensor maps, which describe a buffer to the kernels' tensor copies.
#pragma once

#include "device/state.h"

// `call` is the name for warnings: of a failure, with its reason, and of a tensor that does not fit its
// buffer.
CUresult device_encode_tensor_map(struct device *device, const char *call, CUtensorMap *map,
                                  const struct tensor_layout *layout);
CUresult device_move_tensor_map(struct device *device, CUtensorMap *map, void *address);
