#include "oracle/perturb.h"

#include "base/memory.h"
#include "base/random.h"

double perturbation_drift(double depth, const struct scalar *scalar)
{
    return MIN(depth * MIN(scalar->rounding, scalar_of(LF_FLOAT)->rounding), MAX_DRIFT);
}

static bool is_whole(double number)
{
    return fabs(number) < 0x1p24 && number == trunc(number);
}

// As a share of the number.
static double next_step(const struct perturbation *perturbation, const struct scalar *scalar, double number,
                        struct random *random)
{
    const double drift = perturbation_drift(perturbation->depth, scalar);
    if (perturbation->kind == PERTURB_TOGETHER)
        return perturbation->direction * drift;
    if (perturbation->kind == PERTURB_BY_VALUE) {
        memcpy(&random->state, &number, sizeof number);
        random->state ^= hash_mix(perturbation->seed);
    }
    return perturbation->direction * (scalar->tolerance + drift) * (2 * random_unit(random) - 1);
}

static double move_seeded(const struct perturbation *perturbation, const struct recipe *recipe, double number,
                          struct random *random)
{
    const double lo = (double)recipe->lo, hi = (double)recipe->hi;
    if (perturbation->kind == PERTURB_ANYWHERE) {
        const double share = perturbation->direction ? perturbation->direction > 0 : random_unit(random);
        return lo * (1 - share) + hi * share;
    }
    const double step = next_step(perturbation, recipe->scalar, number, random);
    // A formula such as exp(x) - 1 rounds at the scale of the range, however small x happens to be.
    if (perturbation->kind == PERTURB_APART)
        return number + step * MAX(fabs(number), MIN(MAX(fabs(lo), fabs(hi)), 1));
    const double moved = is_whole(number) ? number : number + step * fabs(number);
    return lo < hi ? MIN(MAX(moved, lo), hi) : moved;
}

void perturb_seeded(const struct perturbation *perturbation, const struct recipe *recipe, void *data,
                    size_t count)
{
    const struct scalar *scalar = recipe->scalar;
    if (perturbation->kind == PERTURB_NONE || !scalar_is_floating(scalar))
        return;
    struct random random = {hash_mix(perturbation->seed) ^ hash_text(recipe->name)};
    for (uint8_t *at = data; count > 0; count--, at += scalar->bytes) {
        double number;
        scalars_load(scalar, at, 1, &number);
        number = move_seeded(perturbation, recipe, number, &random);
        scalars_store(scalar, &number, 1, at);
    }
}

void perturb_written(const struct perturbation *perturbation, const struct scalar *scalar, const char *name,
                     const void *before, void *data, size_t count)
{
    if (perturbation->kind == PERTURB_NONE || perturbation->kind == PERTURB_ANYWHERE ||
        !scalar_is_floating(scalar))
        return;
    struct random random = {hash_mix(~perturbation->seed) ^ hash_text(name)};
    for (size_t offset = 0; offset < count * scalar->bytes; offset += scalar->bytes) {
        uint8_t *at = (uint8_t *)data + offset;
        double number;
        scalars_load(scalar, at, 1, &number);
        const double step = next_step(perturbation, scalar, number, &random);
        if (!isfinite(number) || is_whole(number) ||
            memcmp(at, (const uint8_t *)before + offset, scalar->bytes) == 0)
            continue;
        number += step * fabs(number);
        scalars_store(scalar, &number, 1, at);
    }
}
