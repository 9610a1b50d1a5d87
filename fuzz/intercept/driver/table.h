// Finds the driver's calls that lanefuzz models.
#pragma once

// By its exact symbol, such as "cuMemcpyHtoD_v2_ptds". NULL if it is not modelled. Only the tensor maps'
// calls and cuGetProcAddress may be called on a GPU.
__attribute__((visibility("default"))) void *driver_find_function(const char *name);
