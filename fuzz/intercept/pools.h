// The real functions behind include/lanefuzz_pool.h, which they replace in a built target.
#pragma once

#include <stddef.h>

__attribute__((visibility("default"))) void *lf_carve(void *p, size_t bytes);
__attribute__((visibility("default"))) void *lf_uncarve(void *piece);
