// What closed code gives to a capturing stream, kept as a graph of the driver's.
#include "device/gpu/calls.h"
#include "device/gpu/order.h"

// The strict modes would hold lanefuzz's own calls against the capture, and the device applies their rules
// itself.
CUresult gpu_begin_closed_capture(struct device *device, CUstream stream)
{
    return DRIVER(device, cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
}

CUresult gpu_end_closed_capture(struct device *device, CUstream stream, CUgraphExec *executable)
{
    CUgraph graph;
    CUresult status = DRIVER(device, cuStreamEndCapture, stream, &graph);
    if (status != CUDA_SUCCESS)
        return status;
    size_t count = 0;
    status = DRIVER(device, cuGraphGetNodes, graph, NULL, &count);
    if (count)
        status = DRIVER(device, cuGraphInstantiateWithFlags, executable, graph,
                        CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    DRIVER(device, cuGraphDestroy, graph);
    return status;
}

CUresult gpu_launch_closed_graph(struct device *device, CUgraphExec executable, CUstream stream)
{
    order_admit_closed_code(device);
    order_before_work(device, stream);
    return DRIVER(device, cuGraphLaunch, executable, stream);
}

void gpu_destroy_closed_graph(struct device *device, CUgraphExec executable)
{
    DRIVER(device, cuGraphExecDestroy, executable);
}

bool gpu_find_closed_parameter(struct device *device, const struct kernel *kernel, size_t index,
                               size_t *offset, size_t *bytes)
{
#if CUDA_VERSION >= 12040
    return device->gpu->driver.cuFuncGetParamInfo(kernel->handle, index, offset, bytes) == CUDA_SUCCESS;
#else
    (void)index, (void)offset, (void)bytes;
    return report_stop(&device->report, STOP_UNSUPPORTED,
                       "%s has no PTX, and a graph can hold such a kernel only from CUDA 12.4 on",
                       kernel->short_name);
#endif
}
