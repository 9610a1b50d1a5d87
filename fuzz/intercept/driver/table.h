// Finds the driver's calls that lanefuzz models.
#pragma once

#include <stdbool.h>

// Both take an exact symbol, such as "cuMemcpyHtoD_v2_ptds". NULL if the device's back end has no model of
// it.
__attribute__((visibility("default"))) void *driver_find_function(const char *name);
// Whether a GPU's driver may have the call without lanefuzz's knowing.
bool driver_call_is_harmless(const char *name);
