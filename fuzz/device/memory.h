// A device's calls that allocate, free and find memory. `call` is a literal that names the call in reports.
#pragma once

#include "device/state.h"

// Device, managed or pinned memory.
CUresult device_allocate(struct device *device, const char *call, void **pointer, size_t bytes,
                         enum memory_kind kind);
// Waits for all work first. Pinned memory, and no other, is freed with `is_pinned`.
CUresult device_free(struct device *device, const char *call, void *pointer, bool is_pinned);
// All that calls have allocated, but for graphs.
CUresult device_free_all(struct device *device);
// In the order of a stream.
CUresult device_allocate_async(struct device *device, const char *call, void **pointer, size_t bytes,
                               CUstream stream);
CUresult device_free_async(struct device *device, const char *call, void *pointer, CUstream stream);

CUresult device_register(struct device *device, const char *call, void *host, size_t bytes);
CUresult device_unregister(struct device *device, void *host);
// Where kernels reach pinned or registered memory.
CUresult device_map_host(struct device *device, void **on_device, void *host);

// A pointer into a slot has the kind of the slot's last owner, even if that has been freed.
enum memory_kind device_memory_kind(struct device *device, const void *pointer);
// The same, but MEMORY_PAGEABLE once it has been freed.
enum memory_kind device_live_memory_kind(struct device *device, const void *pointer);
size_t device_spare_bytes(struct device *device);
// What the memory nodes of graphs have allocated, and is not freed yet.
size_t device_graph_bytes(struct device *device);

// The result lasts as long as the module. The host reaches a __managed__ variable at the same address.
CUresult device_get_variable(struct device *device, const struct variable **variable, struct module *module,
                             const char *name);
