// Finds the PTX that a cubin was assembled from.
#pragma once

#include <stddef.h>

// By its headers. SIZE_MAX unless all of it lies within `limit` bytes.
size_t cubin_bytes(const char *cubin, size_t limit);
// To be freed; NULL if it is not known.
char *cubin_ptx(const char *cubin, size_t bytes);
