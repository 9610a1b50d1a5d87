// One translation unit, as nvcc takes seconds to start on each.
#include "elementwise.cuh"
#include "formulas.cuh"
#include "halves.cuh"
#include "planted.cuh"
#include "sums.cuh"
