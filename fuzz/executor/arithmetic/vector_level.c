#include "executor/arithmetic/vector_level.h"

static enum vector_level limit = VECTOR_AVX512;

void vector_limit(enum vector_level level)
{
    limit = level;
}

enum vector_level vector_level(void)
{
    const enum vector_level best = host_vector_level();
    return best < limit ? best : limit;
}
