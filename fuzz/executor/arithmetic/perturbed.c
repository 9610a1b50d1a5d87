// Works out each result once more, with digits to spare, for noise.c to round.
#include "executor/arithmetic/perturbed.h"

#include "base/memory.h"
#include "executor/arithmetic/real.h"

#include <math.h>
#include <string.h>

enum { MAX_SOURCES = 3 };

static double rest_of_sum(double a, double b)
{
    const double sum = a + b, from_b = sum - a;
    return (a - (sum - from_b)) + (b - from_b);
}

// Where the terms do not cancel, the noise of the result covers that of the addend.
static struct unrounded sum(const struct noise *noise, enum ptx_type type, double a, double b)
{
    struct unrounded result = {.value = a + b, .rest = rest_of_sum(a, b), .operands = {a, b, NAN}};
    if (2 * fabs(result.value) < fabs(b))
        result.error = noise_of_operand(noise, type, a) + noise_of_operand(noise, type, b);
    return result;
}

static struct unrounded fused(const struct noise *noise, enum ptx_type type, double a, double b, double c)
{
    const double product = a * b, rest = type == PTX_F64 ? fma(a, b, -product) : 0;
    return (struct unrounded){
        .value = product + c + rest,
        .rest = rest_of_sum(product, c) + rest_of_sum(product + c, rest),
        .error = noise_of_operand(noise, type, a) * b + a * noise_of_operand(noise, type, b) +
                 (2 * fabs(product + c) < fabs(c) ? noise_of_operand(noise, type, c) : 0),
        .operands = {a, b, c},
    };
}

static struct unrounded quotient(const struct noise *noise, enum ptx_type type, double a, double b)
{
    const double value = a / b;
    return (struct unrounded){
        .value = value,
        .rest = type == PTX_F64 ? fma(-value, b, a) / b : 0,
        .error = (noise_of_operand(noise, type, a) - value * noise_of_operand(noise, type, b)) / b,
        .operands = {a, NAN, NAN},
    };
}

// The PTX manual's bounds, which the hardware uses and the executor does not.
static double bound_of_approximation(enum ptx_opcode opcode, double operand, double value)
{
    switch (opcode) {
    case PTX_OP_SIN:
    case PTX_OP_COS:
        return 0x1p-20 + 0x1p-22 * fabs(operand);
    case PTX_OP_LG2:
        return 0x1p-22 * MAX(fabs(value), 1);
    case PTX_OP_TANH:
        return 0x1p-11 * fabs(value);
    default:
        return 0x1p-22 * fabs(value);
    }
}

static struct unrounded compute(const struct operation *operation, const struct noise *noise,
                                enum ptx_type type, const double *x)
{
    const enum ptx_opcode opcode = operation->form->opcode;
    if (has(operation, APPROX | FULL)) {
        const double value = operation->form->real(operation, x[0], x[1], x[2]);
        return (struct unrounded){.value = value,
                                  .reach = type == PTX_F64 ? 0 : bound_of_approximation(opcode, x[0], value),
                                  .operands = {NAN, NAN, NAN}};
    }
    switch (opcode) {
    case PTX_OP_ADD:
        return sum(noise, type, x[0], x[1]);
    case PTX_OP_SUB:
        return sum(noise, type, x[0], -x[1]);
    case PTX_OP_MUL:
        return fused(noise, type, x[0], x[1], -0.0);
    case PTX_OP_DIV:
        return quotient(noise, type, x[0], x[1]);
    case PTX_OP_RCP:
        return quotient(noise, type, 1, x[0]);
    case PTX_OP_SQRT: {
        const double root = sqrt(x[0]);
        return (struct unrounded){
            .value = root, .rest = fma(-root, root, x[0]) / (2 * root), .operands = {NAN, NAN, NAN}};
    }
    default:
        return fused(noise, type, x[0], x[1], x[2]);
    }
}

// Adding 1.5 * 2^23 is how expf and its kin find the nearest whole number. Noise would pick another.
static bool is_shifter(enum ptx_type type, double addend)
{
    const double first_whole = real_power_of_two(real_digits(type) - 1);
    return type_bits(type) >= 32 &&
           (fabs(addend) == first_whole || fabs(fabs(addend) - 1.5 * first_whole) < 256);
}

static double unpack(enum ptx_type type, uint64_t bits, uint64_t modifiers)
{
    return type == PTX_F32 && !(modifiers & FTZ) ? REINTERPRET(float, uint32_t, bits)
                                                 : real_unpack(type, bits, modifiers);
}

static uint64_t perturb_arithmetic(const struct operation *operation, struct noise *noise, enum ptx_type type,
                                   const uint64_t *sources, uint32_t shift, uint64_t usual)
{
    double x[MAX_SOURCES] = {0};
    for (uint32_t i = 0; i < operation->source_count; i++)
        x[i] = unpack(type, sources[i] >> shift, operation->modifiers);
    const struct unrounded result = compute(operation, noise, type, x);
    const uint64_t bits = noise_round(noise, type, operation->modifiers, &result, usual);
    return is_shifter(type, x[operation->source_count - 1]) ? usual : bits;
}

// Of two sources, the first makes the upper half of a pair.
static uint64_t perturb_conversion(const struct operation *operation, struct noise *noise, enum ptx_type type,
                                   const uint64_t *sources, uint32_t shift, uint64_t usual)
{
    const enum ptx_type from = operation->types[1];
    const uint64_t bits = sources[shift ? 0 : operation->source_count - 1];
    struct unrounded result = {.operands = {NAN, NAN, NAN}};
    if (ptx_type_class(from) == PTX_FLOATING) {
        result.value = unpack(from, bits, 0);
    } else {
        const __int128 whole = exact(operation, extend(bits, operation->bits, operation->is_signed));
        result.value = (double)whole;
        result.rest = (double)(whole - (__int128)result.value);
    }
    return noise_round(noise, type, operation->modifiers, &result, usual);
}

bool operation_may_round(const struct operation *operation)
{
    if (ptx_type_class(operation->types[0]) != PTX_FLOATING || !operation->form)
        return false;
    switch (operation->form->opcode) {
    case PTX_OP_CVT:
        return has(operation, ROUNDING | RNA) && operation->types[0] != PTX_UE8M0X2 &&
               operation->types[1] != PTX_UE8M0X2 && real_element(operation->types[1]) == operation->types[1];
    case PTX_OP_NEG:
    case PTX_OP_ABS:
    case PTX_OP_MIN:
    case PTX_OP_MAX:
        return false;
    default:
        return operation->form->real != NULL;
    }
}

static uint64_t read_lane(const union lanes *from, enum ptx_type type, uint32_t lane)
{
    return type_bits(type) == 64 ? from->wide[lane] : from->narrow[lane];
}

void operation_run_perturbed(const struct operation *operation, union lanes *registers,
                             const uint32_t *operands, uint32_t lanes, struct noise *noise)
{
    union lanes copies[1 + MAX_SOURCES];
    for (uint32_t i = 1; i <= operation->source_count; i++)
        copies[i] = registers[operands[i]];
    operation->run(operation, copies, (const uint32_t[]){0, 1, 2, 3});

    const enum ptx_type whole = operation->types[0], type = real_element(whole);
    const uint32_t bits = type_bits(whole), step = real_element_bits(whole), count = operation->source_count;
    const bool converts = operation->form->opcode == PTX_OP_CVT;
    for (; lanes; lanes &= lanes - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(lanes);
        uint64_t values[1 + MAX_SOURCES] = {0}, result = 0;
        for (uint32_t i = 0; i <= count; i++)
            values[i] = read_lane(&copies[i], operation->types[i], lane);
        for (uint32_t shift = 0; shift < bits; shift += step) {
            const uint64_t usual = low_bits(values[0] >> shift, step);
            result |= (converts ? perturb_conversion(operation, noise, type, values + 1, shift, usual)
                                : perturb_arithmetic(operation, noise, type, values + 1, shift, usual))
                      << shift;
        }
        if (bits == 64)
            registers[operands[0]].wide[lane] = result;
        else
            registers[operands[0]].narrow[lane] = (uint32_t)result;
    }
}

uint64_t fma_perturb(struct noise *noise, enum ptx_type type, double a, double b, double c, uint64_t usual)
{
    const struct unrounded result = fused(noise, type, a, b, c);
    return noise_round(noise, type, 0, &result, usual);
}

// Addition is all that atomics do to floating types.
uint64_t atomic_perturb(struct noise *noise, enum ptx_type type, uint64_t old, uint64_t operand,
                        uint64_t usual)
{
    if (ptx_type_class(type) != PTX_FLOATING)
        return usual;
    const enum ptx_type element = real_element(type);
    uint64_t bits = 0;
    for (uint32_t shift = 0; shift < type_bits(type); shift += type_bits(element)) {
        const struct unrounded result =
            sum(noise, element, unpack(element, old >> shift, 0), unpack(element, operand >> shift, 0));
        bits |= noise_round(noise, element, 0, &result, low_bits(usual >> shift, type_bits(element)))
                << shift;
    }
    return bits;
}
