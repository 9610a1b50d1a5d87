// PyTorch's CPU operators, as they stand in for its CUDA ones. The executor cannot add noise to each of their
// roundings, so they get operands that are slightly off, and another rounding mode.
#include "base/random.h"
#include "device/state.h"
#include "executor/arithmetic/noise.h"
#include "harness/python/exports.h"
#include "intercept/intercept.h"
#include "oracle/perturb.h"

#include <fenv.h>
#include <float.h>

static _Thread_local fenv_t outer_environment;

void lf_python_note_stand_in(void)
{
    struct device *device = intercept_device();
    device_lock(device);
    report_stand_in(&device->report, "PyTorch", "its CPU code");
    device_unlock(device);
}

bool lf_python_measures_rounding(void)
{
    return intercept_device()->settings.noise;
}

void lf_python_begin_operator(bool is_perturbed)
{
    const struct noise *noise = intercept_device()->settings.noise;
    feholdexcept(&outer_environment);
    if (is_perturbed && noise->least_digits <= FLT_MANT_DIG)
        fesetround(perturbation_host_mode(&(struct perturbation){PERTURB_HOST_MODE, .seed = noise->seed}));
}

bool lf_python_end_operator(bool may_round_unseen)
{
    const bool is_inexact = may_round_unseen || fetestexcept(FE_INEXACT);
    feupdateenv(&outer_environment);
    intercept_device()->settings.noise->inexact |= is_inexact;
    return is_inexact;
}

// Equal numbers of one operand stay equal, so that a later kernel has no excuse for what it does with a tie.
void lf_python_perturb_operand(enum lf_scalar id, void *data, size_t count, unsigned position,
                               enum lf_scalar coarsest)
{
    const struct noise *noise = intercept_device()->settings.noise;
    const struct scalar *scalar = scalar_of(id);
    const int digits = scalar_of(scalar_of(coarsest)->digits < noise->least_digits ? id : coarsest)->digits;
    if (!scalar_is_floating(scalar) || digits < noise->least_digits)
        return;
    const uint64_t key = hash_mix(hash_mix(noise->seed) + position);
    for (uint8_t *at = data; count > 0; count--, at += scalar->bytes)
        perturb_scalar(scalar, digits,
                       &(struct random){key ^ REINTERPRET(uint64_t, double, scalar_at(scalar, at, 0))}, at);
}
