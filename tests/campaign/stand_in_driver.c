// A libcuda.so.1 with four GPUs, of which CUDA_VISIBLE_DEVICES picks some by number. Each byte of a GPU's
// UUID is its number.
#include <stdlib.h>
#include <string.h>

#define DRIVER_CALL __attribute__((visibility("default"))) int

enum { GPUS = 4, INVALID_DEVICE = 101 };

DRIVER_CALL cuInit(unsigned flags)
{
    return flags != 0;
}

DRIVER_CALL cuDeviceGet(int *device, int ordinal)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    list = list ? list : "0,1,2,3";
    for (int i = 0; i <= ordinal; i++) {
        char *end;
        *device = (int)strtol(list, &end, 10);
        if (end == list || *device >= GPUS)
            return INVALID_DEVICE;
        list = end + (*end == ',');
    }
    return 0;
}

DRIVER_CALL cuDeviceGetUuid(char uuid[16], int device)
{
    memset(uuid, device, 16);
    return 0;
}
