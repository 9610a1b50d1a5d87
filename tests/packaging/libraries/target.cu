// lint: nvcc only, with the folders and definitions that CMake gives
#include <lanefuzz.h>
#include <stages.cuh>

LF_TARGET(stages)
{
    Mistake mistakes[4] = {};
    const int stage = (int)lf_int("stage", 0, 3);
    mistakes[stage] = (Mistake)lf_int("mistake", NONE, UNMODELLED_CALL);
    int *numbers = lf_inout(int, "numbers", BLOCK);
    lf_fill(numbers, 0, 100);
    archived(numbers, mistakes);
    shared(numbers, mistakes + 2);
    for (int i = 0; i < BLOCK; i++)
        lf_host(numbers)[i] += 4;
}
