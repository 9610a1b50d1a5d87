#include "ptx/tiles.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>

// The programming guide asks for strides in multiples of this, and the hardware loads so much at once.
enum { ROW_ALIGNMENT = 16 };
enum { LARGEST_DIMENSION = 1024 };

static uint32_t read_dimension(const char **text, char letter)
{
    char *end;
    if (**text != letter || !isdigit((unsigned char)(*text)[1]))
        return 0;
    const unsigned long number = strtoul(*text + 1, &end, 10);
    *text = end;
    return (uint32_t)MIN(number, LARGEST_DIMENSION);
}

static struct dimensions read_dimensions(const char *modifier)
{
    struct dimensions dimensions;
    dimensions.m = read_dimension(&modifier, 'm');
    dimensions.n = read_dimension(&modifier, 'n');
    dimensions.k = read_dimension(&modifier, 'k');
    return *modifier ? (struct dimensions){0} : dimensions;
}

struct dimensions dimensions_of(const struct ptx_instruction *instruction)
{
    struct dimensions dimensions = {0};
    for (size_t i = 0; i < instruction->modifier_count && !dimensions.m; i++)
        dimensions = read_dimensions(instruction->modifiers[i]);
    return dimensions;
}

bool ptx_tile_of(const struct ptx_instruction *instruction, struct ptx_tile *tile)
{
    if (instruction->opcode != PTX_OP_WMMA || ptx_has(instruction, "mma"))
        return false;
    const struct dimensions size = dimensions_of(instruction);
    const uint32_t height = ptx_has(instruction, "b") ? size.k : size.m;
    const uint32_t width = ptx_has(instruction, "a") ? size.k : size.n;
    const bool is_row_major = ptx_has(instruction, "row");
    const uint32_t bits = ptx_type_bits(instruction->types[0]),
                   bytes = (is_row_major ? width : height) * bits / 8;
    *tile = (struct ptx_tile){is_row_major ? height : width, bytes, bits, MIN(bytes, ROW_ALIGNMENT)};
    return tile->rows && bytes >= sizeof(uint64_t) && !(bytes & (bytes - 1));
}
