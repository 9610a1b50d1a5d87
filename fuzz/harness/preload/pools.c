// What include/lanefuzz_pool.h looks for in a whole program.
#include "intercept/pools.h"

#include "harness/preload/loader.h"

__attribute__((visibility("default"))) void *lf_impl_carve(void *p, size_t bytes)
{
    return CHECKER(lf_carve)(p, bytes);
}

__attribute__((visibility("default"))) void *lf_impl_uncarve(void *piece)
{
    return CHECKER(lf_uncarve)(piece);
}
