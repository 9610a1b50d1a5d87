// Reads what the user's objects and libraries call.
#pragma once

#include "cli/build/words.h"

struct symbols {
    struct words defined, undefined;
};

// Adds those that nm lists with the option, which may be NULL.
bool binary_read_symbols(struct arena *arena, const char *option, const char *const *files,
                         struct symbols *symbols, struct error *error);

// Each takes an object, a shared library or a file of PTX.
bool binary_has_kernels(const char *path);
// Whether its device code launches or changes graphs.
bool binary_has_graph_kernels(const char *path);
// Whether it holds the name of a driver's function for graphs, by which it could ask for that function.
bool binary_names_graph_call(const char *path);
