// The forms that have a loop of their own, as tables for vector.c. A, B and C are a lane's sources.
//
// Forms of 16 bits share a loop with those of 32 wherever the upper bits cannot reach the lower.
#pragma once

// clang-format off

// X(name, opcode, types, second types, required modifiers, optional modifiers, result, source, expression)
#define INTEGER_LOOPS(X) \
    X(move_32,          MOV, ANY_NARROW,          0, 0,    0, uint32_t, uint32_t, A) \
    X(move_64,          MOV, ANY_64,              0, 0,    0, uint64_t, uint64_t, A) \
    X(select_32,       SELP, ANY_NARROW,          0, 0,    0, uint32_t, uint32_t, CHOOSE(A, B)) \
    X(select_64,       SELP, ANY_64,              0, 0,    0, uint64_t, uint64_t, CHOOSE(A, B)) \
    X(add_32,           ADD, NARROW_INTEGERS,     0, 0,    0, uint32_t, uint32_t, A + B) \
    X(add_64,           ADD, INTEGERS_64,         0, 0,    0, uint64_t, uint64_t, A + B) \
    X(subtract_32,      SUB, NARROW_INTEGERS,     0, 0,    0, uint32_t, uint32_t, A - B) \
    X(subtract_64,      SUB, INTEGERS_64,         0, 0,    0, uint64_t, uint64_t, A - B) \
    X(negate_32,        NEG, S16 | S32,           0, 0,    0, uint32_t, uint32_t, -A) \
    X(negate_64,        NEG, S64,                 0, 0,    0, uint64_t, uint64_t, -A) \
    X(absolute_32,      ABS, S32,                 0, 0,    0, uint32_t, uint32_t, A >> 31 ? -A : A) \
    X(multiply_32,      MUL, NARROW_INTEGERS,     0, LO,   0, uint32_t, uint32_t, A * B) \
    X(multiply_64,      MUL, INTEGERS_64,         0, LO,   0, uint64_t, uint64_t, A * B) \
    X(high_s32,         MUL, S32,                 0, HI,   0, int32_t,  int32_t,  (int64_t)A * B >> 32) \
    X(high_u32,         MUL, U32,                 0, HI,   0, uint32_t, uint32_t, (uint64_t)A * B >> 32) \
    X(high_s64,         MUL, S64,                 0, HI,   0, int64_t,  int64_t,  (__int128)A * B >> 64) \
    X(high_u64,         MUL, U64,                 0, HI,   0, uint64_t, uint64_t, (unsigned __int128)A * B >> 64) \
    X(wide_u16,         MUL, U16,                 0, WIDE, 0, uint32_t, uint32_t, (A & 0xffff) * (B & 0xffff)) \
    X(wide_s32,         MUL, S32,                 0, WIDE, 0, int64_t,  int32_t,  (int64_t)A * B) \
    X(wide_u32,         MUL, U32,                 0, WIDE, 0, uint64_t, uint32_t, (uint64_t)A * B) \
    X(multiply_add_32,  MAD, NARROW_INTEGERS,     0, LO,   0, uint32_t, uint32_t, A * B + C) \
    X(multiply_add_64,  MAD, INTEGERS_64,         0, LO,   0, uint64_t, uint64_t, A * B + C) \
    X(wide_add_s32,     MAD, S32,                 0, WIDE, 0, uint64_t, int32_t,  (uint64_t)((int64_t)A * B) + WIDE_C) \
    X(wide_add_u32,     MAD, U32,                 0, WIDE, 0, uint64_t, uint32_t, (uint64_t)A * B + WIDE_C) \
    X(divide_s32,       DIV, S32,                 0, 0,    0, uint32_t, int32_t,  signed_quotient(A, B) | ALL_IF(!B)) \
    X(divide_u32,       DIV, U32,                 0, 0,    0, uint32_t, uint32_t, unsigned_quotient(A, B) | ALL_IF(!B)) \
    X(divide_s64,       DIV, S64,                 0, 0,    0, uint64_t, int64_t,  !B ? UINT64_MAX : B == -1 ? -(uint64_t)A : (uint64_t)(A / B)) \
    X(divide_u64,       DIV, U64,                 0, 0,    0, uint64_t, uint64_t, B ? A / B : UINT64_MAX) \
    X(remainder_s32,    REM, S32,                 0, 0,    0, uint32_t, uint32_t, (A - signed_quotient((int32_t)A, (int32_t)B) * B) | ALL_IF(!B)) \
    X(remainder_u32,    REM, U32,                 0, 0,    0, uint32_t, uint32_t, (A - unsigned_quotient(A, B) * B) | ALL_IF(!B)) \
    X(remainder_s64,    REM, S64,                 0, 0,    0, int64_t,  int64_t,  !B ? -1 : B == -1 ? 0 : A % B) \
    X(remainder_u64,    REM, U64,                 0, 0,    0, uint64_t, uint64_t, B ? A % B : UINT64_MAX) \
    X(minimum_s32,      MIN, S32,                 0, 0,    0, int32_t,  int32_t,  MIN(A, B)) \
    X(minimum_u32,      MIN, U32,                 0, 0,    0, uint32_t, uint32_t, MIN(A, B)) \
    X(minimum_s64,      MIN, S64,                 0, 0,    0, int64_t,  int64_t,  MIN(A, B)) \
    X(minimum_u64,      MIN, U64,                 0, 0,    0, uint64_t, uint64_t, MIN(A, B)) \
    X(maximum_s32,      MAX, S32,                 0, 0,    0, int32_t,  int32_t,  MAX(A, B)) \
    X(maximum_u32,      MAX, U32,                 0, 0,    0, uint32_t, uint32_t, MAX(A, B)) \
    X(maximum_s64,      MAX, S64,                 0, 0,    0, int64_t,  int64_t,  MAX(A, B)) \
    X(maximum_u64,      MAX, U64,                 0, 0,    0, uint64_t, uint64_t, MAX(A, B)) \
    X(and_32,           AND, B16 | B32,           0, 0,    0, uint32_t, uint32_t, A & B) \
    X(and_64,           AND, B64,                 0, 0,    0, uint64_t, uint64_t, A & B) \
    X(or_32,             OR, B16 | B32,           0, 0,    0, uint32_t, uint32_t, A | B) \
    X(or_64,             OR, B64,                 0, 0,    0, uint64_t, uint64_t, A | B) \
    X(xor_32,           XOR, B16 | B32,           0, 0,    0, uint32_t, uint32_t, A ^ B) \
    X(xor_64,           XOR, B64,                 0, 0,    0, uint64_t, uint64_t, A ^ B) \
    X(not_32,           NOT, B16 | B32,           0, 0,    0, uint32_t, uint32_t, ~A) \
    X(not_64,           NOT, B64,                 0, 0,    0, uint64_t, uint64_t, ~A) \
    X(left_32,          SHL, B16 | B32,           0, 0,    0, uint32_t, uint32_t, A << (B & 31) & ALL_IF(B < 32)) \
    X(left_64,          SHL, B64,                 0, 0,    0, uint64_t, uint64_t, A << (COUNT & 63) & -(uint64_t)(COUNT < 64)) \
    X(right_u16,        SHR, B16 | U16,           0, 0,    0, uint32_t, uint32_t, (A & 0xffff) >> MIN(B, 16)) \
    X(right_s16,        SHR, S16,                 0, 0,    0, int32_t,  int32_t,  (int16_t)A >> MIN(COUNT, 15)) \
    X(right_u32,        SHR, B32 | U32,           0, 0,    0, uint32_t, uint32_t, A >> (B & 31) & ALL_IF(B < 32)) \
    X(right_s32,        SHR, S32,                 0, 0,    0, int32_t,  int32_t,  A >> MIN(COUNT, 31)) \
    X(right_u64,        SHR, B64 | U64,           0, 0,    0, uint64_t, uint64_t, A >> (COUNT & 63) & -(uint64_t)(COUNT < 64)) \
    X(right_s64,        SHR, S64,                 0, 0,    0, int64_t,  int64_t,  A >> MIN(COUNT, 63)) \
    X(permute,         PRMT, B32,                 0, 0,    0, uint32_t, uint32_t, permute_bytes(A, B, C)) \
    X(count_ones,      POPC, B32,                 0, 0,    0, int32_t,  uint32_t, __builtin_popcount(A)) \
    X(count_zeros,      CLZ, B32,                 0, 0,    0, int32_t,  uint32_t, A ? __builtin_clz(A) : 32) \
    X(funnel_left,      SHF, B32,                 0, LEFT | WRAP,  0, uint32_t, uint32_t, ((uint64_t)B << 32 | A) << (C & 31) >> 32) \
    X(funnel_right,     SHF, B32,                 0, RIGHT | WRAP, 0, uint32_t, uint32_t, ((uint64_t)B << 32 | A) >> (C & 31)) \
    X(field_u32,        BFE, U32,                 0, 0,    0, uint32_t, uint32_t, field_of(A, B & 0xff, C & 0xff)) \
    X(dot_s8,          DP4A, S32,               S32, 0,    0, uint32_t, uint32_t, dot_of_bytes(A, B) + C)

#define CONVERSION_LOOPS(X) \
    X(keep_32,          CVT, NARROW_INTEGERS, INTEGERS_32, 0,   0,        uint32_t, uint32_t, A) \
    X(narrow_64,        CVT, NARROW_INTEGERS, INTEGERS_64, 0,   0,        uint32_t, uint64_t, A) \
    X(widen_u8,         CVT, NARROW_INTEGERS, U8,          0,   0,        uint32_t, uint32_t, A & 0xff) \
    X(widen_s8,         CVT, NARROW_INTEGERS, S8,          0,   0,        uint32_t, uint32_t, ((A & 0xff) ^ 0x80) - 0x80) \
    X(widen_u16,        CVT, NARROW_INTEGERS, U16,         0,   0,        uint32_t, uint32_t, A & 0xffff) \
    X(widen_s16,        CVT, NARROW_INTEGERS, S16,         0,   0,        int32_t,  int32_t,  (int16_t)A) \
    X(widen_u32,        CVT, INTEGERS_64,     U32,         0,   0,        uint64_t, uint32_t, A) \
    X(widen_s32,        CVT, INTEGERS_64,     S32,         0,   0,        int64_t,  int32_t,  A) \
    X(single_of_u16,    CVT, F32,             U16,         0,   ROUNDING, float,    int32_t,  A & 0xffff) \
    X(single_of_s16,    CVT, F32,             S16,         0,   ROUNDING, float,    int32_t,  (int16_t)A) \
    X(single_of_u32,    CVT, F32,             U32,         RN,  0,        float,    uint32_t, A) \
    X(single_of_s32,    CVT, F32,             S32,         0,   ROUNDING, float,    int32_t,  A) \
    X(double_of_s32,    CVT, F64,             S32,         0,   ROUNDING, double,   int32_t,  A) \
    X(double_of_single, CVT, F64,             F32,         0,   0,        double,   float,    A) \
    X(single_of_double, CVT, F32,             F64,         0,   ROUNDING, float,    double,   A) \
    X(single_of_half,   CVT, F32,             F16,         0,   0,        float,    uint32_t, canonical(from_half(A))) \
    X(half_of_single,   CVT, F16,             F32,         RN,  0,        uint32_t, float,    to_half(A)) \
    X(halves_of_two,    CVT, F16X2,           F32,         RN,  0,        uint32_t, float,    to_half(A) << 16 | to_half(B)) \
    X(single_of_bfloat, CVT, F32,             BF16,        0,   0,        uint32_t, uint32_t, A << 16) \
    X(bfloat_of_single, CVT, BF16,            F32,         RN,  0,        uint32_t, float,    to_bfloat(A)) \
    X(bfloats_of_two,   CVT, BF16X2,          F32,         RN,  0,        uint32_t, float,    to_bfloat(A) << 16 | to_bfloat(B)) \
    X(truncate_to_s32,  CVT, S32,             F32,         RZI, FTZ,      int32_t,  float,    to_s32(A)) \
    X(truncate_to_u32,  CVT, U32,             F32,         RZI, FTZ,      uint32_t, float,    A >= 0x1p32F ? UINT32_MAX : A > 0 ? (uint32_t)A : 0) \
    X(round_to_s32,     CVT, S32,             F32,         RNI, FTZ,      int32_t,  float,    to_s32(rintf(A))) \
    X(floor_to_s32,     CVT, S32,             F32,         RMI, 0,        int32_t,  float,    to_s32(floorf(A))) \
    X(truncate_single,  CVT, F32,             F32,         RZI, FTZ,      float,    float,    canonical(truncf(A))) \
    X(round_single,     CVT, F32,             F32,         RNI, FTZ,      float,    float,    canonical(rintf(A))) \
    X(floor_single,     CVT, F32,             F32,         RMI, 0,        float,    float,    canonical(floorf(A))) \
    X(saturate_single,  CVT, F32,             F32,         SAT, 0,        float,    float,    A > 0 ? MIN(A, 1) : 0)

#define DOUBLE_LOOPS(X) \
    X(add_double,       ADD, F64, 0, 0, ROUNDING, double, double, A + B) \
    X(subtract_double,  SUB, F64, 0, 0, ROUNDING, double, double, A - B) \
    X(multiply_double,  MUL, F64, 0, 0, ROUNDING, double, double, A * B) \
    X(fused_double,     FMA, F64, 0, 0, ROUNDING, double, double, fma(A, B, C)) \
    X(divide_double,    DIV, F64, 0, 0, ROUNDING, double, double, A / B) \
    X(root_double,     SQRT, F64, 0, 0, ROUNDING, double, double, sqrt(A)) \
    X(reciprocal_double, RCP, F64, 0, RN, 0,      double, double, 1 / A) \
    X(negate_double,    NEG, F64, 0, 0, 0,        double, double, -A) \
    X(absolute_double,  ABS, F64, 0, 0, 0,        double, double, fabs(A)) \
    X(minimum_double,   MIN, F64, 0, 0, 0,        double, double, least_double(A, B)) \
    X(maximum_double,   MAX, F64, 0, 0, 0,        double, double, -least_double(-A, -B))

#define PAIR_LOOP(X, name, opcode, expression) \
    X(name, opcode, F32X2, 0, 0, RN, uint64_t, uint64_t, \
      (uint64_t)bits_of(canonical(expression(single, 32))) << 32 | bits_of(canonical(expression(single, 0))))
#define PLAINLY_FUSED(...) fmaf(ELEMENT(A, __VA_ARGS__), ELEMENT(B, __VA_ARGS__), ELEMENT(C, __VA_ARGS__))

#define PAIR_LOOPS(X) \
    PAIR_LOOP(X, add_pairs,      ADD, SUM) \
    PAIR_LOOP(X, subtract_pairs, SUB, DIFFERENCE) \
    PAIR_LOOP(X, multiply_pairs, MUL, PRODUCT) \
    PAIR_LOOP(X, fused_pairs,    FMA, PLAINLY_FUSED)

// No type matches these: packing_decode takes them by name. Unpacking has the low half as a first result.
#define PACKING_LOOPS(X) \
    X(pack_words,    MOV, 0, 0, 0, 0, uint64_t, uint32_t, (uint64_t)B << 32 | A) \
    X(pack_halves,   MOV, 0, 0, 0, 0, uint32_t, uint32_t, B << 16 | (A & 0xffff))
#define UNPACKING_LOOPS(X) \
    X(unpack_words,  MOV, 0, 0, 0, 0, uint32_t, uint64_t, B >> 32) \
    X(unpack_halves, MOV, 0, 0, 0, 0, uint32_t, uint32_t, B >> 16)

// A single type and its pair share a loop. Singles have digits enough to round twice.
#define HALF_LOOP(X, name, opcode, types, format, expression) \
    X(name, opcode, types, 0, 0, RN, uint32_t, uint32_t, \
      to_##format(expression(format, 16)) << 16 | to_##format(expression(format, 0)))

#define ELEMENT(source, format, shift) from_##format((source) >> (shift))
#define SUM(...) ELEMENT(A, __VA_ARGS__) + ELEMENT(B, __VA_ARGS__)
#define DIFFERENCE(...) ELEMENT(A, __VA_ARGS__) - ELEMENT(B, __VA_ARGS__)
#define PRODUCT(...) ELEMENT(A, __VA_ARGS__) * ELEMENT(B, __VA_ARGS__)
#define FUSED(...) sum_to_odd(PRODUCT(__VA_ARGS__), ELEMENT(C, __VA_ARGS__))
#define WIDELY_FUSED(...) fused_to_odd(ELEMENT(A, __VA_ARGS__), ELEMENT(B, __VA_ARGS__), ELEMENT(C, __VA_ARGS__))

#define HALF_LOOPS(X) \
    HALF_LOOP(X, add_halves,       ADD, HALVES,  half,   SUM) \
    HALF_LOOP(X, subtract_halves,  SUB, HALVES,  half,   DIFFERENCE) \
    HALF_LOOP(X, multiply_halves,  MUL, HALVES,  half,   PRODUCT) \
    HALF_LOOP(X, fused_halves,     FMA, HALVES,  half,   FUSED) \
    HALF_LOOP(X, add_bfloats,      ADD, BFLOATS, bfloat, SUM) \
    HALF_LOOP(X, subtract_bfloats, SUB, BFLOATS, bfloat, DIFFERENCE) \
    HALF_LOOP(X, multiply_bfloats, MUL, BFLOATS, bfloat, PRODUCT) \
    HALF_LOOP(X, fused_bfloats,    FMA, BFLOATS, bfloat, WIDELY_FUSED)

// Each row makes two loops: one plain, and one for .ftz. A result that rounding could lift to the smallest
// normal number also gives its double, which tells whether to flush it.
#define SINGLE_LOOP(X, name, opcode, required, optional, expression, doubled) \
    X(name##_single,   opcode, F32, 0, required,         optional, float, float,   canonical(expression)) \
    X(name##_flushing, opcode, F32, 0, (required) | FTZ, optional, float, flushed, canonical(flush_result(expression, doubled)))

#define SINGLE_LOOPS(X) \
    SINGLE_LOOP(X, add,             ADD,   0,      ROUNDING,          A + B,         1) \
    SINGLE_LOOP(X, subtract,        SUB,   0,      ROUNDING,          A - B,         1) \
    SINGLE_LOOP(X, multiply,        MUL,   0,      ROUNDING,          A * B,         2 * A * B) \
    SINGLE_LOOP(X, fused,           FMA,   0,      ROUNDING,          fmaf(A, B, C), fmaf(2 * A, B, 2 * C)) \
    SINGLE_LOOP(X, divide,          DIV,   0,      ROUNDING | FULL,   A / B,         2 * A / B) \
    SINGLE_LOOP(X, reciprocal,      RCP,   0,      ROUNDING | APPROX, 1 / A,         2 / A) \
    SINGLE_LOOP(X, root,            SQRT,  0,      ROUNDING | APPROX, sqrtf(A),      1) \
    SINGLE_LOOP(X, negate,          NEG,   0,      0,                 -A,            1) \
    SINGLE_LOOP(X, absolute,        ABS,   0,      0,                 fabsf(A),      1) \
    SINGLE_LOOP(X, minimum,         MIN,   0,      0,                 minimum(A, B), 1) \
    SINGLE_LOOP(X, maximum,         MAX,   0,      0,                 -minimum(-A, -B), 1) \
    SINGLE_LOOP(X, power_of_two,    EX2,   APPROX, 0,                 power_of_two(A), 1) \
    SINGLE_LOOP(X, logarithm,       LG2,   APPROX, 0,                 log2f(A),      1) \
    SINGLE_LOOP(X, reciprocal_root, RSQRT, APPROX, 0,                 (float)(1 / sqrt((double)A)), 1) \
    SINGLE_LOOP(X, estimate,        DIV,   APPROX, 0,                 A / (fabsf(B) > 0x1p126F ? B * INFINITY : B), 1)

// These are setp, so their result is a predicate.
#define ORDERED_TESTS(X, name, types, flush, source) \
    X(name##_eq, SETP, types, 0, EQ | (flush), 0, bool, source, A == B) \
    X(name##_ne, SETP, types, 0, NE | (flush), 0, bool, source, A < B || A > B) \
    X(name##_lt, SETP, types, 0, LT | (flush), 0, bool, source, A < B) \
    X(name##_le, SETP, types, 0, LE | (flush), 0, bool, source, A <= B) \
    X(name##_gt, SETP, types, 0, GT | (flush), 0, bool, source, A > B) \
    X(name##_ge, SETP, types, 0, GE | (flush), 0, bool, source, A >= B)

#define FLOATING_TESTS(X, name, types, flush, source) \
    ORDERED_TESTS(X, name, types, flush, source) \
    X(name##_neu, SETP, types, 0, NEU | (flush), 0, bool, source, A != B) \
    X(name##_ltu, SETP, types, 0, LTU | (flush), 0, bool, source, !(A >= B)) \
    X(name##_leu, SETP, types, 0, LEU | (flush), 0, bool, source, !(A > B)) \
    X(name##_gtu, SETP, types, 0, GTU | (flush), 0, bool, source, !(A <= B)) \
    X(name##_geu, SETP, types, 0, GEU | (flush), 0, bool, source, !(A < B)) \
    X(name##_equ, SETP, types, 0, EQU | (flush), 0, bool, source, !(A < B || A > B)) \
    X(name##_nan, SETP, types, 0, EITHER_NAN | (flush), 0, bool, source, isunordered(A, B)) \
    X(name##_num, SETP, types, 0, BOTH_NUMBERS | (flush), 0, bool, source, !isunordered(A, B))

#define TEST_LOOPS(X) \
    ORDERED_TESTS(X, test_s16, S16, 0, int16_t) \
    ORDERED_TESTS(X, test_u16, B16 | U16, 0, uint16_t) \
    ORDERED_TESTS(X, test_s32, S32, 0, int32_t) \
    ORDERED_TESTS(X, test_u32, B32 | U32, 0, uint32_t) \
    ORDERED_TESTS(X, test_s64, S64, 0, int64_t) \
    ORDERED_TESTS(X, test_u64, B64 | U64, 0, uint64_t) \
    FLOATING_TESTS(X, test_single, F32, 0, float) \
    FLOATING_TESTS(X, test_flushing, F32, FTZ, flushed) \
    FLOATING_TESTS(X, test_double, F64, 0, double)

// A predicate of all lanes is one word, so these need no loop.
#define PREDICATE_FORMS(X) \
    X(move_predicate, MOV, PRED, 0, 0, 0, bool, bool, MASK(1)) \
    X(not_predicate,  NOT, PRED, 0, 0, 0, bool, bool, ~MASK(1)) \
    X(and_predicate,  AND, PRED, 0, 0, 0, bool, bool, MASK(1) & MASK(2)) \
    X(or_predicate,    OR, PRED, 0, 0, 0, bool, bool, MASK(1) | MASK(2)) \
    X(xor_predicate,  XOR, PRED, 0, 0, 0, bool, bool, MASK(1) ^ MASK(2))

#define VALUE_LOOPS(X) INTEGER_LOOPS(X) CONVERSION_LOOPS(X) HALF_LOOPS(X) SINGLE_LOOPS(X) DOUBLE_LOOPS(X) \
    PAIR_LOOPS(X) PACKING_LOOPS(X)
#define ALL_LOOPS(X) VALUE_LOOPS(X) UNPACKING_LOOPS(X) TEST_LOOPS(X) PREDICATE_FORMS(X)

// clang-format on
