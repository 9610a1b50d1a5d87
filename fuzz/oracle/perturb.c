#include "oracle/perturb.h"

#include <fenv.h>
#include <float.h>

int perturbation_host_mode(const struct perturbation *perturbation)
{
    static const int modes[HOST_MODES] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    return perturbation->kind == PERTURB_HOST_MODE ? modes[perturbation->seed % HOST_MODES] : FE_TONEAREST;
}

double perturbation_input_step(int digits)
{
    return ldexp(4, -digits);
}

void perturb_recipe(const struct perturbation *perturbation, struct recipe *recipe)
{
    if (perturbation->kind != PERTURB_DATA)
        return;
    recipe->seed = perturbation->seed;
    recipe->pattern = perturbation->seed % 2 ? PATTERN_BOUNDS : PATTERN_RANDOM;
    recipe->special = recipe->large = (struct stretch){0};
}

void perturb_scalar(const struct scalar *scalar, int digits, struct random *random, void *at)
{
    const double share = perturbation_input_step(digits) * (2 * random_unit(random) - 1);
    const double moved = scalar_at(scalar, at, 0) * (1 + share);
    if (fabs(moved) <= scalar->most)
        scalars_store(scalar, &moved, 1, at);
}

void perturb_input(const struct perturbation *perturbation, const struct scalar *scalar, const char *name,
                   bool is_large, size_t first, void *data, size_t count)
{
    if (perturbation->kind != PERTURB_INPUTS || !scalar_is_floating(scalar))
        return;
    // A whole number may be an index or a label. Among halves or large values, too many are whole to spare
    // them.
    const bool spares_whole_numbers = perturbation->digits >= FLT_MANT_DIG && !is_large;
    struct random random = {hash_mix(perturbation->seed) ^ hash_text(name)};
    random_skip(&random, first);
    for (uint8_t *at = data; count > 0; count--, at += scalar->bytes) {
        const double number = scalar_at(scalar, at, 0);
        if (spares_whole_numbers && number == trunc(number))
            random_skip(&random, 1);
        else
            perturb_scalar(scalar, perturbation->digits, &random, at);
    }
}
