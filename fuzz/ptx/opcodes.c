// The facts of each type.
#include "ptx/opcodes.h"

static const struct {
    const char *name;
    enum ptx_class class;
    uint32_t bits;
} types[PTX_TYPE_COUNT] = {{"", PTX_BITS, 0},
#define X(id, ...) {__VA_ARGS__},
                           PTX_TYPES(X)
#undef X
};

const char *ptx_type_name(enum ptx_type type)
{
    return types[type].name;
}

enum ptx_class ptx_type_class(enum ptx_type type)
{
    return types[type].class;
}

uint32_t ptx_type_bits(enum ptx_type type)
{
    return types[type].bits;
}

uint32_t ptx_type_bytes(enum ptx_type type)
{
    return (types[type].bits + 7) / 8;
}
