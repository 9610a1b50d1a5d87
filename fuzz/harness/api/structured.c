// The API's structured inputs: each checks what it is asked for, and draws its shape.
#include "harness/api/structured.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"

#include <fenv.h>
#include <inttypes.h>

#define REQUIRE(condition, ...)                              \
    do {                                                     \
        struct error error;                                  \
        if (!(condition) && !error_set(&error, __VA_ARGS__)) \
            structured_refuse(&error);                       \
    } while (0)

#define ADVICE "; mend the bounds, or rule this out with lf_assume first"

// Longer than any name may be, so that one which is too long is refused as that.
struct part_name {
    char text[2 * VALUE_NAME_SIZE];
};

static struct part_name name_part(const char *name, const char *part)
{
    REQUIRE(name && *name, "a buffer has no name; give it one");
    struct part_name result;
    TEXT_SET(result.text, "%s.%s", name, part);
    return result;
}

static int draw_skew(const char *name)
{
    return (int)lf_int(name_part(name, "skew").text, 0, MOST_SKEW);
}

static struct recipe whole_numbers(enum lf_scalar id, const char *type, size_t element_bytes,
                                   const char *name, int64_t lo, int64_t hi)
{
    const struct scalar *scalar = scalar_of(id);
    REQUIRE(id != LF_BYTES && !scalar_is_floating(scalar) && element_bytes == scalar->bytes,
            "\"%s\" is to hold indices, so its type must be a plain integer, not %s", name, type);
    REQUIRE(hi < lo || (lo >= scalar->least && hi <= scalar->most),
            "\"%s\" is to hold numbers from %" PRId64 " to %" PRId64 ", which do not fit its type %s", name,
            lo, hi, type);
    return (struct recipe){.lo = lo, .hi = hi, .scalar = scalar, .name = name};
}

void *lf_impl_indices(enum lf_scalar scalar, const char *type, size_t element_bytes, const char *name,
                      int64_t count, int64_t lo, int64_t hi, unsigned order)
{
    struct recipe recipe = whole_numbers(scalar, type, element_bytes, name, lo, hi);
    const uint64_t highest = (uint64_t)hi - (uint64_t)lo;
    const bool are_distinct = order & LF_DISTINCT;
    REQUIRE(order <= (LF_SORTED | LF_DISTINCT),
            "the order of \"%s\" must be 0, LF_SORTED, LF_DISTINCT or both", name);
    REQUIRE(count <= 0 || (lo <= hi && (!are_distinct || (uint64_t)count - 1 <= highest)),
            "\"%s\" cannot hold %" PRId64 "%s numbers from %" PRId64 " to %" PRId64 ADVICE, name, count,
            are_distinct ? " distinct" : "", lo, hi);
    if (order) {
        recipe.structure = (struct structure){are_distinct ? STRUCTURE_DISTINCT : STRUCTURE_SORTED, count,
                                              highest, .skew = draw_skew(name)};
    }
    if (order == LF_DISTINCT)
        recipe.structure.shuffle = (int)lf_int(name_part(name, "shuffle").text, 0, MOST_SHUFFLE);
    return structured_input(type, element_bytes, name, count, recipe);
}

void *lf_impl_permutation(enum lf_scalar scalar, const char *type, size_t element_bytes, const char *name,
                          int64_t count)
{
    const int64_t last = MAX(count, 1) - 1;
    struct recipe recipe = whole_numbers(scalar, type, element_bytes, name, 0, last);
    recipe.structure =
        (struct structure){STRUCTURE_DISTINCT, count, last,
                           .shuffle = (int)lf_int(name_part(name, "shuffle").text, 0, MOST_SHUFFLE)};
    return structured_input(type, element_bytes, name, count, recipe);
}

static bool segments_can_add_up(int64_t segments, int64_t total, int64_t shortest, int64_t longest)
{
    return segments >= 0 && segments < INT64_MAX && shortest >= 0 && longest >= shortest &&
           total >= (__int128)segments * shortest && total <= (__int128)segments * longest;
}

void *lf_impl_offsets(enum lf_scalar scalar, const char *type, size_t element_bytes, const char *name,
                      int64_t segments, int64_t total, int64_t shortest, int64_t longest)
{
    struct recipe recipe = whole_numbers(scalar, type, element_bytes, name, 0, total);
    REQUIRE(segments_can_add_up(segments, total, shortest, longest),
            "\"%s\" cannot split %" PRId64 " into %" PRId64 " segments of %" PRId64 " to %" PRId64 ADVICE,
            name, total, segments, shortest, MIN(longest, total));
    recipe.structure =
        (struct structure){STRUCTURE_OFFSETS, segments, total, shortest, longest, .skew = draw_skew(name)};
    return structured_input(type, element_bytes, name, segments + 1, recipe);
}

void lf_impl_csr(enum lf_scalar scalar, const char *type, size_t element_bytes, const char *name,
                 int64_t rows, int64_t cols, int64_t nonzeros, void *offsets, void *columns)
{
    REQUIRE(segments_can_add_up(rows, nonzeros, 0, cols),
            "\"%s\" cannot have %" PRId64 " nonzeros in %" PRId64 " rows of %" PRId64 " columns" ADVICE, name,
            nonzeros, rows, cols);
    struct recipe recipe = whole_numbers(scalar, type, element_bytes, name, 0, MAX(nonzeros, cols - 1));
    recipe.structure =
        (struct structure){STRUCTURE_OFFSETS, rows, nonzeros, 0, cols, .skew = draw_skew(name)};
    void *made = structured_input(type, element_bytes, name_part(name, "offsets").text, rows + 1, recipe);
    memcpy(offsets, (void *)&made, sizeof made);
    recipe.structure.kind = STRUCTURE_COLUMNS;
    made = structured_input(type, element_bytes, name_part(name, "columns").text, nonzeros, recipe);
    memcpy(columns, (void *)&made, sizeof made);
}

void *lf_impl_crowded(enum lf_scalar scalar, const char *type, size_t element_bytes, const char *name,
                      int64_t count, long double lo, long double hi)
{
    struct recipe recipe = {.lo = lo, .hi = hi, .scalar = scalar_of(scalar), .name = name};
    recipe.bins = lf_size(name_part(name, "bins").text, 1, MOST_BINS);
    recipe.bin_bits = lf_int(name_part(name, "width").text, 0, MOST_BIN_BITS);
    const uint32_t targets_rounding = host_begin_rounding(FE_TONEAREST);
    const bool has_numbers = scalar_narrow_range(recipe.scalar, &recipe.lo, &recipe.hi);
    host_end_rounding(targets_rounding);
    REQUIRE(has_numbers, "lf_crowded cannot fill \"%s\": no %s lies in its range, from %Lg to %Lg", name,
            type, lo, hi);
    return structured_input(type, element_bytes, name, count, recipe);
}
