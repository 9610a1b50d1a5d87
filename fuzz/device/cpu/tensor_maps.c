// Tensor maps in the executor's layout.
#include "device/cpu/calls.h"
#include "device/tensor_layout.h"

#include <string.h>

CUresult cpu_encode_tensor_map(struct device *device, CUtensorMap *map, const struct tensor_layout *layout)
{
    if (!tensor_layout_is_supported(layout)) {
        report_stop(&device->report, STOP_UNSUPPORTED,
                    "the cpu back end has no tensor maps that are interleaved, hold packed 4-bit or 6-bit "
                    "elements, or swizzle with a flip; use --backend gpu");
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    if (!tensor_layout_is_valid(map, layout, &(struct error){0}))
        return CUDA_ERROR_INVALID_VALUE;
    const struct tensor_map encoded = tensor_layout_encode(layout);
    memset(map, 0, sizeof *map);
    memcpy(map, &encoded, sizeof encoded);
    return CUDA_SUCCESS;
}

CUresult cpu_move_tensor_map(struct device *device, CUtensorMap *map, void *address)
{
    (void)device;
    if (!map || (uintptr_t)address % 16)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy((char *)map + offsetof(struct tensor_map, address), &address, sizeof address);
    return CUDA_SUCCESS;
}
