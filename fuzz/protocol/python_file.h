// A Python file stands wherever a built target does.
#pragma once

#include "base/text.h"

#include <stdlib.h>

#define PYTHON_VARIABLE "LANEFUZZ_PYTHON"

static inline bool is_python_file(const char *path)
{
    return text_ends_with(path, ".py");
}

static inline const char *python_interpreter(void)
{
    const char *chosen = getenv(PYTHON_VARIABLE);
    return chosen && *chosen ? chosen : "python3";
}
