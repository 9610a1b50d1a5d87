// The most that a GPU which the executor answers as may have: the figures of an H100.
#pragma once

enum {
    MULTIPROCESSORS = 132,
    BLOCKS_A_MULTIPROCESSOR = 32,
    WARPS_A_MULTIPROCESSOR = 64,
    SHARED_BYTES_A_MULTIPROCESSOR = 228 * 1024,
    RESERVED_SHARED_BYTES = 1024, // of each block
    OPT_IN_SHARED_BYTES = SHARED_BYTES_A_MULTIPROCESSOR - RESERVED_SHARED_BYTES,
};
