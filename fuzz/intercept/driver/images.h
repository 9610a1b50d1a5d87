// What a program gives the driver as device code: PTX text, a fatbin, a cubin, or the result of a link.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Between the PTX of the files that have been linked.
#define IMAGE_LINK_SEPARATOR "\n// lanefuzz links the next file to this one.\n"

struct image {
    char *bytes; // with a zero byte behind them, to be freed; NULL if it is no device code
    size_t size;
};

// A cubin whose PTX is known gives that instead. `limit` is how much may be read, or SIZE_MAX.
struct image image_copy(const void *given, size_t limit);
// Also NULL if the file cannot be read.
struct image image_read(const char *path);
