// A device's calls that allocate, free and find memory. `call` is a literal that names the call in reports.
#pragma once

#include "device/state.h"

// Device, managed or pinned memory.
CUresult device_allocate(struct device *device, const char *call, void **pointer, size_t bytes,
                         enum memory_kind kind);
CUresult device_allocate_pitched(struct device *device, const char *call, void **pointer, size_t *pitch,
                                 size_t width, size_t rows, size_t slices);
// Waits for all work first. Pinned memory, and no other, is freed with `is_pinned`.
CUresult device_free(struct device *device, const char *call, void *pointer, bool is_pinned);
void device_set_owner(struct device *device, const void *pointer, unsigned owner);
// All that calls have allocated in that context, but for graphs.
CUresult device_free_all(struct device *device, unsigned owner);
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
// Of the device that has allocated it; 0 if none has.
uint32_t device_ordinal_of(struct device *device, const void *pointer);
// As device_memory_kind, but MEMORY_PAGEABLE once it has been freed.
enum memory_kind device_live_memory_kind(struct device *device, const void *pointer);
struct memory_range {
    void *start;
    size_t bytes;
};
// The live allocation or the variable that holds the address, or zeros.
struct memory_range device_find_range(struct device *device, const void *pointer);
// The same on every device, so that a launcher which sizes its work by them replays anywhere.
CUresult device_tell_memory(struct device *device, size_t *free_bytes, size_t *total_bytes);
// What the memory nodes of graphs have allocated, and is not freed yet.
size_t device_graph_bytes(struct device *device);

// The result lasts as long as the module. The host reaches a __managed__ variable at the same address.
CUresult device_get_variable(struct device *device, const struct variable **variable, struct module *module,
                             const char *name);
