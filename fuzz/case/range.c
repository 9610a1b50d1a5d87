// The numbers that a range holds.
#include "case/input.h"

#include "base/memory.h"

#include <math.h>

// Wide enough for any sum or difference of two bounds.
typedef __int128 wide;

// The nearest member of the unbounded kind that is not above `number`; 0 if there is no such power of two.
static wide member_below(const struct range *range, wide number)
{
    if (range->kind == VALUE_POW2)
        return number < 1 ? 0 : (wide)1 << (63 - __builtin_clzll((uint64_t)number));
    if (range->kind != VALUE_MULTIPLE)
        return number;
    const wide remainder = number % range->step;
    return number - (remainder < 0 ? remainder + range->step : remainder);
}

static wide member_above(const struct range *range, wide number)
{
    if (range->kind == VALUE_POW2)
        return number <= 1 ? 1 : 2 * member_below(range, number - 1);
    return -member_below(range, -number);
}

bool range_is_valid(const struct range *range)
{
    if (range->kind == VALUE_REAL)
        return isfinite(range->lo.real) && isfinite(range->hi.real) && range->lo.real <= range->hi.real;
    if (range->kind == VALUE_MULTIPLE && range->step <= 0)
        return false;
    return member_above(range, range->lo.integer) <= range->hi.integer;
}

bool range_contains(const struct range *range, union number number)
{
    if (range->kind == VALUE_REAL)
        return number.real >= range->lo.real && number.real <= range->hi.real;
    return number.integer >= range->lo.integer && number.integer <= range->hi.integer &&
           member_above(range, number.integer) == number.integer;
}

union number range_simplest(const struct range *range)
{
    const union number zero = {0};
    return range_contains(range, zero) ? zero : range_fit(range, range->lo);
}

union number range_fit(const struct range *range, union number number)
{
    if (range_contains(range, number))
        return number;
    if (range->kind == VALUE_REAL)
        return number.real > range->hi.real ? range->hi : range->lo;
    const wide first = member_above(range, range->lo.integer), last = member_below(range, range->hi.integer);
    const wide inside = MIN(MAX((wide)number.integer, first), last);
    const wide below = member_below(range, inside), above = member_above(range, inside);
    return (union number){.integer = (int64_t)(inside - below <= above - inside ? below : above)};
}

union number range_nearest(const struct range *range, double real)
{
    if (range->kind == VALUE_REAL)
        return range_fit(range, (union number){.real = real});
    const int64_t integer = real >= 0x1p63 ? INT64_MAX : real > -0x1p63 ? llround(real) : INT64_MIN;
    return range_fit(range, (union number){.integer = integer});
}

double range_real(const struct range *range, union number number)
{
    return range->kind == VALUE_REAL ? number.real : (double)number.integer;
}

const char *value_label(const struct value *value)
{
    const bool is_known = value->range.kind == VALUE_CHOICE && value->label[0] &&
                          value->labelled_position == value->number.integer;
    return is_known ? value->label : NULL;
}

double value_real(const struct value *value)
{
    return range_real(&value->range, value->number);
}

int64_t value_step(const struct value *value)
{
    if (value->range.kind == VALUE_POW2)
        return value->number.integer;
    return value->range.kind == VALUE_MULTIPLE ? value->range.step : 1;
}
