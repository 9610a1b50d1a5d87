// A scalar form is taken for a SIMD form of one element, which may merge into any part of the result.
#include "executor/arithmetic/video.h"

#include "base/memory.h"
#include "executor/arithmetic/form.h"

#include <string.h>

enum primary {
    NO_VIDEO,
    ADD,
    SUBTRACT,
    AVERAGE,
    DISTANCE,
    MINIMUM,
    MAXIMUM,
    COMPARE,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    MULTIPLY
};

static const struct {
    enum primary primary;
    uint8_t elements;
} OPCODES[PTX_OPCODE_COUNT] = {
#define SIMD(opcode, primary) [opcode##2] = {primary, 2}, [opcode##4] = {primary, 4}
#define ANY_WIDTH(opcode, primary) [opcode] = {primary, 1}, SIMD(opcode, primary)
    ANY_WIDTH(PTX_OP_VADD, ADD),     ANY_WIDTH(PTX_OP_VSUB, SUBTRACT), ANY_WIDTH(PTX_OP_VABSDIFF, DISTANCE),
    ANY_WIDTH(PTX_OP_VMIN, MINIMUM), ANY_WIDTH(PTX_OP_VMAX, MAXIMUM),  ANY_WIDTH(PTX_OP_VSET, COMPARE),
    SIMD(PTX_OP_VAVRG, AVERAGE),     [PTX_OP_VSHL] = {SHIFT_LEFT, 1},  [PTX_OP_VSHR] = {SHIFT_RIGHT, 1},
    [PTX_OP_VMAD] = {MULTIPLY, 1},
};

enum { WORD_SIZE = 2 };

// Which parts of the pair (b, a) a source takes, or which of its own the result replaces.
struct parts {
    uint16_t indices : 12; // an octal digit for each element; for the result, a set
    uint16_t size : 2;     // 8 << size bits
    uint16_t is_signed : 1;
};

// It lives in an operation's `modifiers`.
union video {
    uint64_t bits;
    struct {
        struct parts result, sources[2];
        uint16_t primary : 4, secondary : 4, elements : 3;
        uint16_t saturates : 1, wraps : 1;
        uint16_t negates_product : 1, negates_addend : 1, adds_one : 1;
    };
};

_Static_assert(sizeof(union video) == sizeof(uint64_t), "a video instruction fits the modifiers");

static __int128 element_of(uint64_t pair, struct parts parts, uint32_t element)
{
    const uint32_t bits = 8U << parts.size, index = parts.indices >> 3 * element & 7;
    return (int64_t)extend(pair >> index * bits, bits, parts.is_signed);
}

static __int128 apply(const struct operation *operation, enum primary primary, __int128 a, __int128 b)
{
    const bool wraps = (union video){operation->modifiers}.wraps;
    const uint32_t shift = wraps ? (uint32_t)b % 32 : MIN((uint32_t)b, 32);
    switch (primary) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case AVERAGE:
        return (a + b + (a + b >= 0)) >> 1;
    case DISTANCE:
        return a > b ? a - b : b - a;
    case MINIMUM:
        return MIN(a, b);
    case MAXIMUM:
        return MAX(a, b);
    case COMPARE:
        return (operation->relations & (a < b ? LESS : a == b ? EQUAL : GREATER)) != 0;
    case SHIFT_LEFT:
        return (int64_t)extend((uint64_t)a << shift, 34, true);
    case SHIFT_RIGHT:
        return a >> shift;
    default:
        return a * b;
    }
}

// `bits` of the operation is the shift of vmad's result.
static uint32_t multiply_add(const struct operation *operation, __int128 product, uint32_t c)
{
    const union video video = {operation->modifiers};
    const bool is_signed = video.sources[0].is_signed || video.sources[1].is_signed ||
                           video.negates_product || video.negates_addend;
    const __int128 addend = (int64_t)extend(c, 32, is_signed);
    const __int128 sum = ((video.negates_product ? -product : product) +
                          (video.negates_addend ? -addend : addend) + video.adds_one) >>
                         operation->bits;
    return (uint32_t)(video.saturates ? saturate_integer(sum, 32, is_signed) : (uint64_t)sum);
}

static uint32_t run_lane(const struct operation *operation, uint64_t pair, uint32_t c)
{
    const union video video = {operation->modifiers};
    const uint32_t bits = 8U << video.result.size;
    for (uint32_t part = 0; part < 32 / bits; part++) {
        const uint32_t element = video.elements > 1 ? part : 0;
        if (!(video.result.indices >> part & 1))
            continue;
        __int128 value = apply(operation, video.primary, element_of(pair, video.sources[0], element),
                               element_of(pair, video.sources[1], element));
        if (video.primary == MULTIPLY)
            return multiply_add(operation, value, c);
        if (video.saturates)
            value = (int64_t)saturate_integer(value, bits, video.result.is_signed);
        const uint32_t field = (uint32_t)low_bits(UINT64_MAX, bits) << part * bits;
        c = video.secondary ? (uint32_t)apply(operation, video.secondary, value,
                                              (int64_t)extend(c, 32, video.result.is_signed))
                            : (c & ~field) | ((uint32_t)value << part * bits & field);
    }
    return c;
}

static void run_video(const struct operation *operation, union lanes *registers, const uint32_t *operands)
{
    const uint32_t *a = registers[operands[1]].narrow, *b = registers[operands[2]].narrow;
    const uint32_t *c = registers[operands[operation->source_count]].narrow;
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        registers[operands[0]].narrow[lane] = run_lane(operation, (uint64_t)b[lane] << 32 | a[lane], c[lane]);
}

// What __vsadu4 becomes. It is the inner loop of block matching, so it has a loop of its own.
static bool sums_byte_distances(union video video)
{
    return video.primary == DISTANCE && video.secondary == ADD && !video.saturates && video.elements == 4 &&
           video.result.indices == 0xf && video.sources[0].indices == 03210 &&
           video.sources[1].indices == 07654 && !video.sources[0].is_signed && !video.sources[1].is_signed;
}

static void sum_byte_distances(const struct operation *operation, union lanes *registers,
                               const uint32_t *operands)
{
    const uint8_t *a = (const uint8_t *)registers[operands[1]].narrow,
                  *b = (const uint8_t *)registers[operands[2]].narrow;
    const uint32_t *c = registers[operands[operation->source_count]].narrow;
    union lanes distances;
    for (size_t i = 0; i < sizeof distances.narrow; i++)
        ((uint8_t *)&distances)[i] = (uint8_t)(MAX(a[i], b[i]) - MIN(a[i], b[i]));
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        const uint32_t pairs =
            (distances.narrow[lane] & 0x00ff00ff) + (distances.narrow[lane] >> 8 & 0x00ff00ff);
        distances.narrow[lane] = c[lane] + (pairs & 0xffff) + (pairs >> 16);
    }
    memcpy(registers[operands[0]].narrow, distances.narrow, sizeof distances.narrow);
}

// `position` is that of the operand: the result, a or b. False if its selector does not fit.
static bool read_parts(const struct ptx_instruction *instruction, size_t position, struct parts *parts)
{
    static const char *const defaults[][3] = {
        [1] = {"w0", "w0", "w0"}, [2] = {"h10", "h10", "h32"}, [4] = {"b3210", "b3210", "b7654"}};
    const uint32_t elements = OPCODES[instruction->opcode].elements;
    const char *selector = instruction->operands[position].selector;
    selector = selector ? selector : defaults[elements][position];
    parts->size = selector[0] == 'b' ? 0 : selector[0] == 'h' ? 1 : 2;
    const uint32_t count = 4U >> parts->size, is_simd_source = position && elements > 1;
    for (const char *digit = selector + 1; *digit; digit++) {
        const uint32_t index = (uint32_t)(*digit - '0');
        if (index >= count << is_simd_source)
            return false;
        if (position)
            parts->indices = parts->indices << 3 | (index + (position == 2 && elements == 1 ? count : 0));
        else
            parts->indices |= 1U << index;
    }
    return (elements == 1 || elements == count) && (strlen(selector + 1) == elements || !position);
}

static uint8_t relations_of(const struct ptx_instruction *instruction)
{
    static const char *const names[] = {[LESS] = "lt",    [EQUAL] = "eq",          [LESS | EQUAL] = "le",
                                        [GREATER] = "gt", [LESS | GREATER] = "ne", [GREATER | EQUAL] = "ge"};
    for (size_t relations = LESS; relations < COUNT_OF(names); relations++)
        if (ptx_has(instruction, names[relations]))
            return (uint8_t)relations;
    return 0;
}

static bool is_unsigned_word(struct parts parts)
{
    return parts.size == WORD_SIZE && !parts.is_signed;
}

// ptxas builds the scalar forms from other instructions, and for these an H200's results are not the
// manual's.
static bool departs_from_manual(union video video, bool is_scaled)
{
    if (video.primary == MULTIPLY)
        return (video.saturates || is_scaled) &&
               (is_unsigned_word(video.sources[0]) || is_unsigned_word(video.sources[1]));
    if (video.result.size != WORD_SIZE)
        return video.saturates || video.result.size != 0;
    if (video.result.is_signed ||
        (video.primary != ADD && video.primary != SUBTRACT && video.primary != DISTANCE))
        return false;
    return video.saturates ? video.sources[0].size == WORD_SIZE || video.sources[1].size == WORD_SIZE
                           : video.secondary == MINIMUM || video.secondary == MAXIMUM;
}

bool video_decode(const struct ptx_instruction *instruction, struct operation *operation)
{
    const enum primary primary = OPCODES[instruction->opcode].primary;
    const struct ptx_operand *operands = instruction->operands;
    const size_t count = instruction->operand_count;
    if (primary == NO_VIDEO || count < 3 || count > 4)
        return false;
    union video video = {0};
    video.primary = primary;
    video.elements = OPCODES[instruction->opcode].elements;
    video.secondary = ptx_has(instruction, "add")   ? ADD
                      : ptx_has(instruction, "min") ? MINIMUM
                      : ptx_has(instruction, "max") ? MAXIMUM
                                                    : NO_VIDEO;
    video.saturates = ptx_has(instruction, "sat");
    video.wraps = ptx_has(instruction, "wrap");
    video.adds_one = ptx_has(instruction, "po");
    video.negates_product = operands[1].has_minus != operands[2].has_minus;
    video.negates_addend = count == 4 && operands[3].has_minus;

    // A comparison names no type for its result.
    const enum ptx_type *source_types = instruction->types + (primary != COMPARE);
    video.result.is_signed = primary != COMPARE && instruction->types[0] == PTX_S32;
    for (size_t i = 0; i < 2; i++)
        video.sources[i].is_signed = source_types[i] == PTX_S32;
    if (!read_parts(instruction, 0, &video.result) || !read_parts(instruction, 1, &video.sources[0]) ||
        !read_parts(instruction, 2, &video.sources[1]))
        return false;
    *operation = (struct operation){.run = sums_byte_distances(video) ? sum_byte_distances : run_video,
                                    .destination_count = 1,
                                    .source_count = (uint8_t)(count - 1),
                                    .types = {PTX_B32, PTX_B32, PTX_B32, PTX_B32},
                                    .bits = ptx_has(instruction, "shr7")    ? 7
                                            : ptx_has(instruction, "shr15") ? 15
                                                                            : 0,
                                    .relations = relations_of(instruction),
                                    .modifiers = video.bits};
    return video.elements > 1 || !departs_from_manual(video, operation->bits);
}
