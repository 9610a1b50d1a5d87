#pragma once

#include <stdint.h>
#include <string.h>

// The first byte of a redzone that is no longer `canary`, or NULL.
static inline const uint8_t *redzone_find_damage(const uint8_t *redzone, size_t bytes, uint8_t canary)
{
    if (bytes == 0 || (redzone[0] == canary && memcmp(redzone, redzone + 1, bytes - 1) == 0))
        return NULL;
    while (*redzone == canary)
        redzone++;
    return redzone;
}
