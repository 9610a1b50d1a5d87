// PTX that a cmocka test expects to be well formed.
#pragma once

#include "ptx/module.h"
#include "unit.h"

static inline struct ptx_module *parse(const char *text)
{
    struct error error;
    struct ptx_module *module = ptx_parse(text, strlen(text), &error);
    if (!module)
        fail_msg("%s", error.message);
    return module;
}
