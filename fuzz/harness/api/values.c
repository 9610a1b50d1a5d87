// The API's draws: each takes its value from the request, and records it with its range.
#include "harness/api/values.h"

#include "base/memory.h"
#include "base/text.h"
#include "case/input_text.h"
#include "case/labels.h"
#include "harness/api/current.h"
#include "ptx/limits.h"

#include <inttypes.h>

enum { MAX_SURPLUS = 8 };

static const struct axis {
    const char *block_suffix, *grid_suffix;
} axes[3] = {{".x", ".extra_x"}, {".y", ".extra_y"}, {".z", ".extra_z"}};

struct phrase {
    char text[128];
};

static struct phrase number_text(bool is_real, union number number)
{
    struct phrase phrase;
    if (is_real)
        TEXT_SET(phrase.text, "%.15g", number.real);
    else
        TEXT_SET(phrase.text, "%" PRId64, number.integer);
    return phrase;
}

static struct phrase range_text(const struct range *range)
{
    const bool is_real = range->kind == VALUE_REAL;
    struct phrase phrase;
    if (range->kind == VALUE_MULTIPLE)
        TEXT_SET(phrase.text, "a multiple of %" PRId64, range->step);
    else
        TEXT_SET(phrase.text, is_real                     ? "a finite number"
                              : range->kind == VALUE_POW2 ? "a power of two"
                                                          : "a whole number");
    TEXT_APPEND(phrase.text, " from %s to %s", number_text(is_real, range->lo).text,
                number_text(is_real, range->hi).text);
    return phrase;
}

// The given value as the range's kind of number. False if that changes it.
static bool convert(const struct value *given, const struct range *range, union number *number)
{
    const bool is_real = given->range.kind == VALUE_REAL;
    *number = given->number;
    if (is_real == (range->kind == VALUE_REAL))
        return true;
    if (!is_real) {
        number->real = (double)given->number.integer;
        return true;
    }
    number->integer = fabs(given->number.real) < 0x1p63 ? (int64_t)given->number.real : 0;
    return (double)number->integer == given->number.real;
}

static union number choose_label(const struct value *given, const struct range *range,
                                 const char *const *names)
{
    const struct number_text wanted = value_text(given);
    char known[400] = "";
    int64_t found = NO_POSITION;
    for (int64_t position = 0; position <= range->hi.integer; position++) {
        const struct label label = label_of(names, (size_t)range->hi.integer + 1, (size_t)position);
        if (text_equal(label.text, wanted.text) ||
            (found == NO_POSITION && label_is_spelled_by(label.text, given)))
            found = position;
        TEXT_APPEND(known, "%s%s", position ? ", " : "", label.text);
    }
    if (found != NO_POSITION)
        return (union number){.integer = found};
    if (!current.plan.request->fit)
        current_stop(OUTCOME_STALE, "%s = %s is out of range: the target draws one of %s", given->name,
                     wanted.text, known);
    return range->lo;
}

static union number choose(const char *name, const struct range *range, const char *const *names)
{
    const struct request *request = current.plan.request;
    const struct value *given = input_find(&request->input, name);
    if (!given)
        return range_simplest(range);
    const bool is_choice = given->range.kind == VALUE_CHOICE;
    if (names && (!is_choice || given->number.integer == NO_POSITION))
        return choose_label(given, range, names);
    if (is_choice && !names && !request->fit)
        current_stop(OUTCOME_ERROR, "%s takes one number, as in 1024 or 0.5, not \"%s\"", name,
                     value_text(given).text);
    union number number;
    if (convert(given, range, &number) && range_contains(range, number))
        return number;
    if (!request->fit)
        current_stop(OUTCOME_STALE, "%s = %s is out of range: the target draws %s", name,
                     number_text(given->range.kind == VALUE_REAL, given->number).text,
                     range_text(range).text);
    return range_fit(range, number);
}

static struct value *draw(const char *name, const char *suffix, const struct range *range,
                          const char *const *names)
{
    current_check_name(name, suffix);
    struct input *drawn = &current.verdict->drawn;
    if (drawn->count == INPUT_MAX_VALUES)
        current_stop(OUTCOME_ERROR,
                     "\"%s%s\" is one value too many: a target may draw %d; put bulk data in a buffer", name,
                     suffix, INPUT_MAX_VALUES);
    struct value *value = &drawn->values[drawn->count];
    memset(value->name, 0, sizeof value->name);
    memcpy(stpcpy(value->name, name), suffix, strlen(suffix) + 1);
    if (input_find(drawn, value->name))
        current_stop(OUTCOME_ERROR,
                     "\"%s\" is drawn twice; keep its value in a variable, or use another name", value->name);
    if (!range_is_valid(range))
        current_stop(
            OUTCOME_ERROR,
            "\"%s\" cannot be drawn: nothing is %s; mend the bounds, or rule this out with lf_assume first",
            value->name, range_text(range).text);
    value->range = *range;
    value->number = choose(value->name, range, names);
    drawn->count++;
    return value;
}

static int64_t draw_integer(const char *name, const char *suffix, enum value_kind kind, int64_t lo,
                            int64_t hi)
{
    return draw(name, suffix, &(struct range){.kind = kind, .lo.integer = lo, .hi.integer = hi}, NULL)
        ->number.integer;
}

int64_t lf_int(const char *name, int64_t lo, int64_t hi)
{
    return draw_integer(name, "", VALUE_INT, lo, hi);
}

int64_t lf_size(const char *name, int64_t lo, int64_t hi)
{
    return draw_integer(name, "", VALUE_SIZE, lo, hi);
}

int64_t lf_pow2(const char *name, int64_t lo, int64_t hi)
{
    return draw_integer(name, "", VALUE_POW2, lo, hi);
}

int64_t lf_multiple(const char *name, int64_t lo, int64_t hi, int64_t step)
{
    const struct range range = {.kind = VALUE_MULTIPLE, .lo.integer = lo, .hi.integer = hi, .step = step};
    return draw(name, "", &range, NULL)->number.integer;
}

double lf_real(const char *name, double lo, double hi)
{
    return draw(name, "", &(struct range){.kind = VALUE_REAL, .lo.real = lo, .hi.real = hi}, NULL)
        ->number.real;
}

size_t values_choose(const char *name, const char *const *names, size_t count)
{
    if (count == 0 || count > MOST_CHOICES)
        current_stop(OUTCOME_ERROR, "\"%s\" has %zu choices; give it 1 to %d", name, count, MOST_CHOICES);
    const struct range range = {.kind = VALUE_CHOICE, .hi.integer = (int64_t)count - 1};
    struct value *value = draw(name, "", &range, names);
    value->labelled_position = (int16_t)value->number.integer;
    TEXT_SET(value->label, "%s", label_of(names, count, (size_t)value->labelled_position).text);
    return (size_t)value->labelled_position;
}

dim3 lf_block_up_to(const char *name, int rank, int max_threads)
{
    current_check_name(name, "");
    if (rank < 1 || rank > 3)
        current_stop(OUTCOME_ERROR, "the block \"%s\" has the rank %d; use 1, 2 or 3", name, rank);
    int64_t threads[3] = {1, 1, 1}, room = MIN(max_threads, MAX_BLOCK_THREADS);
    for (int i = 0; i < rank; i++) {
        threads[i] =
            draw_integer(name, axes[i].block_suffix, VALUE_THREADS, 1, MIN(room, (int64_t)MAX_BLOCK[i]));
        room /= MAX(threads[i], 1);
    }
    return (dim3){threads[0], threads[1], threads[2]};
}

dim3 lf_block(const char *name, int rank)
{
    return lf_block_up_to(name, rank, MAX_BLOCK_THREADS);
}

dim3 lf_grid_over(const char *name, dim3 block, int64_t nx, int64_t ny, int64_t nz)
{
    current_check_name(name, "");
    const int64_t extents[3] = {nx, ny, nz}, threads[3] = {block.x, block.y, block.z};
    int64_t blocks[3];
    for (int i = 0; i < 3; i++) {
        if (extents[i] < 0 || threads[i] == 0)
            current_stop(OUTCOME_ERROR,
                         "the grid \"%s\" cannot cover an extent of %" PRId64 " with blocks of %" PRId64
                         " along %c",
                         name, extents[i], threads[i], "xyz"[i]);
        int64_t surplus = 0;
        if (i == 0 || extents[i] > 1 || threads[i] > 1)
            surplus = draw_integer(name, axes[i].grid_suffix, VALUE_SURPLUS, 0, MAX_SURPLUS);
        blocks[i] = extents[i] == 0 ? 1 : (extents[i] - 1) / threads[i] + 1;
        if (blocks[i] > (int64_t)MAX_GRID[i] - surplus)
            current_stop(OUTCOME_DISCARDED,
                         "the grid \"%s\" needs more than the device's %" PRId64 " blocks along %c", name,
                         (int64_t)MAX_GRID[i], "xyz"[i]);
        blocks[i] += surplus;
    }
    return (dim3){blocks[0], blocks[1], blocks[2]};
}
