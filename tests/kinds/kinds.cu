// One translation unit, as nvcc takes seconds to start on each.
#include "device.cuh"
#include "host.cuh"
#include "no_reference.cuh"
