// Each register holds a tile of 8 rows: lanes 4r to 4r + 3 hold row r, a word each. A's tiles go down and
// then across; B's rows are the columns of the product.
#include "executor/arithmetic/matrix.h"

#include "base/memory.h"
#include "base/text.h"
#include "executor/arithmetic/real.h"

#include <math.h>

enum { TILE_ROWS = 8, ROW_LANES = 4, MAX_ROWS = 16, COLUMNS = 8, MAX_DEPTH = 32 };

// A tensor core lines its terms up with the largest, keeps this many bits behind its point, and drops the
// rest.
enum { ALIGNED_FRACTION_BITS = 25, LOWEST_ALIGNMENT = -133, EXPONENT_OF_ZERO = -1000 };

struct term {
    double value;
    int exponent;
};

struct layout {
    uint32_t rows, depth;
    uint32_t a, b, c; // the first operand of each
};

static struct term read_term(enum ptx_type type, uint64_t bits)
{
    if (ptx_type_class(type) != PTX_FLOATING)
        return (struct term){(double)(int64_t)extend(bits, type_bits(type), type_is_signed(type)), 0};
    const double value = real_unpack(type, bits, 0);
    if (value == 0 || !isfinite(value))
        return (struct term){value, EXPONENT_OF_ZERO};
    return (struct term){value, MAX(ilogb(value), real_lowest_exponent(type))};
}

static void read_factor(const union lanes *registers, const uint32_t *operands, enum ptx_type type,
                        uint32_t rows, uint32_t depth, struct term (*terms)[MAX_DEPTH])
{
    const uint32_t bits = type_bits(type), per_word = 32 / bits, per_tile = per_word * ROW_LANES;
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t k = 0; k < depth; k++) {
            const union lanes *tile =
                &registers[operands[k / per_tile * (rows / TILE_ROWS) + row / TILE_ROWS]];
            const uint32_t word = tile->narrow[row % TILE_ROWS * ROW_LANES + k % per_tile / per_word];
            terms[row][k] = read_term(type, word >> k % per_word * bits);
        }
}

static double exact_sum(const struct term *a, const struct term *b, uint32_t depth, struct term c)
{
    double sum = c.value;
    for (uint32_t k = 0; k < depth; k++)
        sum += a[k].value * b[k].value;
    return sum;
}

static double aligned_sum(const struct term *a, const struct term *b, uint32_t depth, struct term c)
{
    const double unaligned = exact_sum(a, b, depth, c);
    if (!isfinite(unaligned))
        return unaligned;
    int exponent = MAX(c.exponent, LOWEST_ALIGNMENT);
    for (uint32_t k = 0; k < depth; k++)
        exponent = MAX(exponent, a[k].exponent + b[k].exponent);
    const double scale = real_power_of_two(ALIGNED_FRACTION_BITS - exponent);
    int64_t sum = (int64_t)(c.value * scale);
    for (uint32_t k = 0; k < depth; k++)
        sum += (int64_t)(a[k].value * b[k].value * scale);
    return (double)sum / scale;
}

// Lining the terms up costs each of them digits at the scale of the largest.
static uint64_t perturb_sum(struct noise *noise, enum ptx_type type, const struct term *a,
                            const struct term *b, uint32_t depth, struct term c, uint64_t usual)
{
    struct unrounded result = {.value = exact_sum(a, b, depth, c), .operands = {c.value, NAN, NAN}};
    if (result.value == real_unpack(type, usual, 0))
        return usual;
    for (uint32_t k = 0; k < depth; k++)
        result.reach = MAX(result.reach, 0x1p-22 * fabs(a[k].value * b[k].value));
    return noise_round(noise, type, 0, &result, usual);
}

static uint64_t accumulate(const struct operation *operation, const struct term *a, const struct term *b,
                           uint32_t depth, uint64_t addend, struct noise *noise)
{
    const enum ptx_type type = real_element(operation->types[0]);
    const struct term c = read_term(type, addend);
    if (type == PTX_S32) {
        const int64_t sum = (int64_t)exact_sum(a, b, depth, c);
        return has(operation, SATFINITE) ? saturate_integer(sum, 32, true) : (uint64_t)sum;
    }
    const double sum = aligned_sum(a, b, depth, c);
    const uint64_t bits = real_pack(type, sum, type == PTX_F32 && fabs(sum) < 0x1p128 ? RZ : RN);
    // A sum that rounds to zero loses its sign.
    const uint64_t usual = bits == BIT(type_bits(type) - 1) ? 0 : bits;
    return noise ? perturb_sum(noise, type, a, b, depth, c, usual) : usual;
}

static struct layout layout_of(const struct operation *operation)
{
    const uint32_t results = operation->destination_count, factors = operation->source_count - results;
    const uint32_t row_tiles = operation->types[0] == PTX_F16X2 ? results : results / 2;
    const uint32_t depth_tiles = factors / (row_tiles + 1);
    return (struct layout){.rows = row_tiles * TILE_ROWS,
                           .depth = depth_tiles * ROW_LANES * 32 / operation->bits,
                           .a = results,
                           .b = results + factors - depth_tiles,
                           .c = results + factors};
}

// The operation's `factors` say what the words of A and B hold.
void matrix_multiply(const struct operation *operation, union lanes *registers, const uint32_t *operands,
                     struct noise *noise)
{
    const struct layout layout = layout_of(operation);
    struct term a[MAX_ROWS][MAX_DEPTH], b[COLUMNS][MAX_DEPTH];
    read_factor(registers, operands + layout.a, operation->factors[0], layout.rows, layout.depth, a);
    read_factor(registers, operands + layout.b, operation->factors[1], COLUMNS, layout.depth, b);

    // A lane has two neighbouring elements of a row: in two registers, or as a pair in one.
    const bool is_paired = operation->types[0] == PTX_F16X2;
    uint32_t results[4][WARP_LANES] = {{0}};
    for (uint32_t row = 0; row < layout.rows; row++)
        for (uint32_t column = 0; column < COLUMNS; column++) {
            const uint32_t lane = row % TILE_ROWS * ROW_LANES + column / 2,
                           element = row / TILE_ROWS * 2 + column % 2;
            const uint32_t word = element >> is_paired, shift = is_paired ? column % 2 * 16 : 0;
            const uint32_t addend = registers[operands[layout.c + word]].narrow[lane] >> shift;
            results[word][lane] |=
                (uint32_t)accumulate(operation, a[row], b[column], layout.depth, addend, noise) << shift;
        }
    for (uint32_t i = 0; i < operation->destination_count; i++)
        memcpy(registers[operands[i]].narrow, results[i], sizeof results[i]);
}

static void multiply_matrices(const struct operation *operation, union lanes *registers,
                              const uint32_t *operands)
{
    matrix_multiply(operation, registers, operands, NULL);
}

bool matrix_is_product(const struct operation *operation)
{
    return operation->run == multiply_matrices;
}

static void transpose(const struct operation *operation, union lanes *registers, const uint32_t *operands)
{
    (void)operation;
    uint16_t from[TILE_ROWS][TILE_ROWS], to[TILE_ROWS][TILE_ROWS];
    memcpy(from, registers[operands[1]].narrow, sizeof from);
    for (uint32_t row = 0; row < TILE_ROWS; row++)
        for (uint32_t column = 0; column < TILE_ROWS; column++)
            to[row][column] = from[column][row];
    memcpy(registers[operands[0]].narrow, to, sizeof to);
}

static const struct shape {
    const char *name;
    uint64_t factors, results;
    uint8_t words[3]; // of the result, A and B
} shapes[] = {
    {"m16n8k16", F16 | BF16, F32, {4, 4, 2}}, {"m16n8k16", F16, F16, {2, 4, 2}},
    {"m16n8k8", F16 | BF16, F32, {4, 2, 1}},  {"m16n8k8", F16, F16, {2, 2, 1}},
    {"m16n8k8", TF32, F32, {4, 4, 2}},        {"m16n8k4", TF32, F32, {4, 2, 1}},
    {"m16n8k32", S8 | U8, S32, {4, 4, 2}},    {"m16n8k16", S8 | U8, S32, {4, 2, 1}},
    {"m8n8k16", S8 | U8, S32, {2, 1, 1}},
};

// mma.sync.aligned.SHAPE.row.col{.satfinite}.D.A.B.C {d}, {a}, {b}, {c}
static bool has_shape(const struct ptx_instruction *instruction, const struct shape *shape)
{
    const enum ptx_type *types = instruction->types;
    if (instruction->modifier_count != 9U + ptx_has(instruction, "satfinite") ||
        instruction->operand_count != 4 || !ptx_has(instruction, shape->name) ||
        !ptx_has(instruction, "row") || !ptx_has(instruction, "col"))
        return false;
    for (size_t i = 0; i < 4; i++)
        if (instruction->operands[i].item_count != shape->words[i % 3])
            return false;
    return (shape->results & BIT(types[0])) && (shape->factors & BIT(types[1])) &&
           (shape->factors & BIT(types[2])) && types[3] == types[0];
}

static void lay_out_product(const struct ptx_instruction *instruction, const struct shape *shape,
                            struct operation *operation)
{
    const uint8_t results = shape->words[0], factors = shape->words[1] + shape->words[2];
    const enum ptx_type result = instruction->types[0] == PTX_F16 ? PTX_F16X2 : instruction->types[0];
    *operation = (struct operation){.run = multiply_matrices,
                                    .destination_count = results,
                                    .source_count = factors + results,
                                    .bits = (uint8_t)type_bits(instruction->types[1]),
                                    .factors = {instruction->types[1], instruction->types[2]},
                                    .modifiers = ptx_has(instruction, "satfinite") ? SATFINITE : 0};
    for (int i = 0; i < results + factors + results; i++)
        operation->types[i] = i >= results && i < results + factors ? PTX_B32 : result;
}

bool matrix_decode(const struct ptx_instruction *instruction, struct operation *operation)
{
    if (instruction->opcode == PTX_OP_MOVMATRIX) {
        *operation = (struct operation){
            .run = transpose, .destination_count = 1, .source_count = 1, .types = {PTX_B32, PTX_B32}};
        return instruction->operand_count == 2 &&
               text_equal(instruction->spelling, "movmatrix.sync.aligned.m8n8.trans.b16");
    }
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (has_shape(instruction, &shapes[i])) {
            lay_out_product(instruction, &shapes[i], operation);
            return true;
        }
    return false;
}
