// One input of a target: its named values, and the conditions under which it runs.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { INPUT_MAX_VALUES = 64, VALUE_NAME_SIZE = 48, VALUE_LABEL_SIZE = 30 };

enum value_kind {
    VALUE_INT,
    VALUE_SIZE,
    VALUE_POW2,
    VALUE_MULTIPLE,
    VALUE_REAL,    // the only kind that uses number.real
    VALUE_THREADS, // an axis of lf_block
    VALUE_SURPLUS, // an axis of lf_grid_over
    VALUE_CHOICE,  // a position in a list, or NO_POSITION while only its label is known
    VALUE_KIND_COUNT
};

enum { NO_POSITION = -1, MOST_CHOICES = 1024 };

union number {
    int64_t integer;
    double real;
};

// What a target asks for when it draws. Bounds are inclusive.
struct range {
    enum value_kind kind;
    union number lo, hi;
    int64_t step; // of VALUE_MULTIPLE
};

// Until a target has drawn it, a value knows only whether it is a whole number, a real one or a choice.
struct value {
    char name[VALUE_NAME_SIZE];
    union number number;
    struct range range;
    // What a choice is called. It counts only while `number` is the position that it was given for.
    char label[VALUE_LABEL_SIZE];
    int16_t labelled_position;
};

enum pattern {
    PATTERN_RANDOM,
    PATTERN_CONSTANT,
    PATTERN_SORTED,
    PATTERN_SPARSE,
    PATTERN_BOUNDS,
    PATTERN_COUNT
};

// What fresh device memory holds.
enum poison { POISON_ONES, POISON_ZERO, POISON_MIXED, POISON_COUNT };

// What lies beside each buffer in the unmodified build, where nothing stops a stray read.
enum neighbours { NEIGHBOURS_POISON, NEIGHBOURS_ZERO, NEIGHBOURS_COUNT };

// What production gives a kernel and tests seldom do. A target may accept each; a set of them has the bits of
// lf_accept.
enum item {
    ITEM_SPECIAL_VALUES,
    ITEM_LARGE_VALUES,
    ITEM_OFFSET_VIEWS,
    ITEM_SIDE_STREAM,
    ITEM_STRIDED_VIEWS,
    ITEM_COUNT
};

#define ITEM_BIT(item) (1U << (item))

enum special {
    SPECIAL_NONE,
    SPECIAL_NAN,
    SPECIAL_INFINITY,
    SPECIAL_NEGATIVE_INFINITY,
    SPECIAL_NEGATIVE_ZERO,
    SPECIAL_DENORMAL,
    SPECIAL_MIXED, // among ordinary numbers; without denormals, as a flushed one times infinity is NaN
    SPECIAL_COUNT
};

// How a tensor lies in its storage.
enum strides {
    STRIDES_CONTIGUOUS,
    STRIDES_TRANSPOSED, // x.mT
    STRIDES_SLICED,     // x[..., :n]
    STRIDES_STEPPED,    // x[..., ::2]
    STRIDES_EXPANDED,   // x[:1].expand(...)
    STRIDES_COUNT
};

// How an input uses an item. The rest means nothing while `amount` is 0.
struct item_use {
    // An enum special, a binary exponent, an offset in elements, 1 for the side stream, or an enum strides.
    uint16_t amount;
    // Empty for each buffer that it suits. Those who know no names write "#2" for the second of them.
    char buffer[VALUE_NAME_SIZE];
    uint64_t start, length; // in scalars: a start past the end means the last, and a length of 0 all the rest
};

// All zero is the simplest, and the default.
struct conditions {
    uint64_t seed; // of the buffers' data
    enum pattern pattern;
    enum poison poison;
    uint64_t schedule; // seeds the executor's order and the GPU's delays; 0 is in order, without delays
    enum neighbours neighbours;
    bool serial_streams; // every stream waits for every other
    bool plan_first;     // a cuFFT plan is made before the target runs
    bool if_accepted;    // leave out the items that the target does not accept, as the search must
    struct item_use items[ITEM_COUNT];
};

struct input {
    struct conditions conditions;
    size_t count;
    struct value values[INPUT_MAX_VALUES]; // after a run, in the order of drawing
};

// Quicker than assignment, as it leaves out the unused values.
void input_copy(struct input *to, const struct input *from);
// NULL if there is none.
const struct value *input_find(const struct input *input, const char *name);
// Adds the value, or replaces the one of its name.
bool input_set(struct input *input, const struct value *value, struct error *error);
// The one order of simplicity, over drawn inputs: negative if `a` is simpler, 0 if they are the same.
int input_compare(const struct input *a, const struct input *b);

// The byte that fresh memory is filled with.
uint8_t poison_byte(enum poison poison);

// False if no number lies in the range; the other range functions need one that holds some.
bool range_is_valid(const struct range *range);
bool range_contains(const struct range *range, union number number);
union number range_simplest(const struct range *range);
// The number itself if the range contains it, or else the nearest one that it does.
union number range_fit(const struct range *range, union number number);
// The same for a number given as a double, whatever the range's kind.
union number range_nearest(const struct range *range, double real);
// A number of the range as a double, which rounds integers beyond 2^53.
double range_real(const struct range *range, union number number);

// NULL unless it is a choice whose label is known.
const char *value_label(const struct value *value);
double value_real(const struct value *value);
// The least change that leads from `value` to another number of its kind. Integers only.
int64_t value_step(const struct value *value);
