#include "intercept/pools.h"

#include "device/pieces.h"
#include "intercept/process.h"

void *lf_carve(void *p, size_t bytes)
{
    void *piece = device_carve(intercept_device(), p, bytes);
    intercept_after_call();
    return piece;
}

void *lf_uncarve(void *piece)
{
    void *p = device_uncarve(intercept_device(), piece);
    intercept_after_call();
    return p;
}
