// A device's kernels, and their launches, which are held to the limits of a real GPU.
#pragma once

#include "device/state.h"

// It lasts as long as its module. NULL if there is none of this name in the PTX.
struct kernel *device_get_kernel(struct device *device, struct module *module, const char *name);

// These answer for the unmodified kernel.
CUresult device_get_kernel_attribute(struct device *device, int *value, CUfunction_attribute attribute,
                                     struct kernel *kernel);
CUresult device_set_kernel_attribute(struct device *device, struct kernel *kernel,
                                     CUfunction_attribute attribute, int value);
CUresult device_count_resident_blocks(struct device *device, int *blocks, struct kernel *kernel, int threads,
                                      size_t shared_bytes);
CUresult device_count_resident_clusters(struct device *device, int *clusters, struct launch launch);

CUresult device_launch(struct device *device, const struct launch *launch);
// Whether some kernel could have such a grid and block.
bool geometry_is_valid(const struct geometry *geometry, struct error *error);
// In blocks: the size that it requires, or else the largest that it allows.
uint32_t potential_cluster_of(const struct kernel *kernel);
