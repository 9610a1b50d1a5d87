// Matrices in shared memory, as the descriptors of wgmma and tcgen05 lay them out.
#pragma once

#include "executor/instructions/async.h"

struct shared_matrix {
    uint64_t descriptor;
    uint32_t swizzle_bytes; // the width of the pattern: 16 for none, 32, 64 or 128
    bool swizzles_pairs;    // of pieces, in groups of 4 rows
    bool is_transposed;     // what the manual calls MN-major
    uint32_t element_bytes;
    uint32_t first_line, lines, line_bytes; // the part that is wanted
};

// Reads the lines for asynchronous work that the lane has issued. False after a fault.
bool read_shared_matrix(struct warp *warp, const struct step *step, uint32_t lane, struct async *work,
                        const struct shared_matrix *matrix, uint8_t *lines);
