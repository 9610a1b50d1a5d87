// Tells by a function's name which of NVIDIA's libraries it belongs to.
#pragma once

#include <stdbool.h>

struct family {
    const char *pattern;
    const char *library; // as after -l
    bool uses_device;    // else its functions are helpers that run anywhere
};

// NULL if the function is none of NVIDIA's.
const struct family *family_of(const char *function);
// Whether some family's library has this name, or one that begins so, like "cufft_static".
bool family_has_library(const char *name, bool is_whole_name);

// What lanefuzz models with handles of its own.
enum own_handles { HANDLES_OF_GRAPHS, HANDLES_OF_POOLS, HANDLES_NONE };

// Which of them the function takes or gives.
enum own_handles family_own_handles(const char *function);
// Whether it gives something that only NVIDIA's graphs can hold in a node, such as a kernel of the driver's.
bool family_feeds_graphs(const char *function);
