#include "case/calculations.h"

#include "base/text.h"

#include <inttypes.h>

static __int128 result_of(const struct calculation *calculation)
{
    if (calculation->kind == CALCULATION_PRODUCT)
        return (__int128)calculation->left * calculation->right + calculation->addend;
    // The last row of a buffer starts some way before its end.
    if (calculation->kind == CALCULATION_SIZE)
        return calculation->left - calculation->left / 32;
    return (__int128)calculation->left + calculation->right;
}

// An unsigned result below 0 is how code subtracts.
double calculation_fullness(const struct calculation *calculation)
{
    const double result = (double)result_of(calculation);
    if (calculation->is_signed)
        return (result < 0 ? -result - 1 : result) * 0x1p-31;
    return result < 0 ? 0 : result * 0x1p-32;
}

void calculation_describe(const struct calculation *calculation, char *text, size_t size)
{
    char sum[128];
    const bool is_product = calculation->kind == CALCULATION_PRODUCT;
    const int64_t last = is_product ? calculation->addend : calculation->right;
    TEXT_SET(sum, "%" PRId64, calculation->left);
    if (is_product)
        TEXT_APPEND(sum, " * %" PRId64, calculation->right);
    if (last || calculation->kind == CALCULATION_SUM)
        TEXT_APPEND(sum, " %c %.0Lf", last < 0 ? '-' : '+', last < 0 ? -(long double)last : last);
    if (is_product || calculation->kind == CALCULATION_SUM)
        TEXT_APPEND(sum, " = %.0Lf, which", (long double)result_of(calculation));
    text_set(text, size, "%s does not fit in %s 32-bit integer", sum,
             calculation->is_signed ? "a signed" : "an unsigned");
}

const struct calculation *calculations_find(const struct calculations *calculations, uint64_t site)
{
    for (size_t i = 0; i < calculations->count; i++)
        if (calculations->items[i].site == site)
            return &calculations->items[i];
    return NULL;
}

double calculations_fullness(const struct calculations *calculations, uint64_t site)
{
    const struct calculation *calculation = calculations_find(calculations, site);
    return calculation ? calculation_fullness(calculation) : 0;
}

static size_t place_for(struct calculations *calculations, uint64_t site)
{
    const struct calculation *known = calculations_find(calculations, site);
    if (known)
        return known - calculations->items;
    if (calculations->count < MOST_CALCULATIONS) {
        calculations->items[calculations->count] = (struct calculation){0};
        return calculations->count++;
    }
    size_t emptiest = 0;
    for (size_t i = 1; i < calculations->count; i++)
        if (calculation_fullness(&calculations->items[i]) <
            calculation_fullness(&calculations->items[emptiest]))
            emptiest = i;
    return emptiest;
}

void calculations_add(struct calculations *calculations, const struct calculation *calculation,
                      const void *code)
{
    const double fullness = calculation_fullness(calculation);
    if (fullness == 0)
        return;
    const size_t place = place_for(calculations, calculation->site);
    if (fullness > calculation_fullness(&calculations->items[place])) {
        calculations->items[place] = *calculation;
        calculations->code[place] = code;
    }
}
