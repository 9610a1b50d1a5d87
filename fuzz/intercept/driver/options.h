// The options of the driver's compiler and linker. None changes what the executor does.
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>

// Fills in those that the compiler is to answer: its logs are empty, and it has taken no time.
static inline void options_answer(unsigned count, const CUjit_option *options, void **values)
{
    for (unsigned i = 0; options && values && i < count; i++) {
        const CUjit_option log = options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES ? CU_JIT_INFO_LOG_BUFFER
                                                                                 : CU_JIT_ERROR_LOG_BUFFER;
        const bool is_size = options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES ||
                             options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES;
        for (unsigned k = 0; is_size && values[i] && k < count; k++)
            if (options[k] == log && values[k])
                *(char *)values[k] = '\0';
        if (is_size || options[i] == CU_JIT_WALL_TIME)
            values[i] = NULL;
    }
}
