#include "intercept/cufft/stand_in.h"

#include "executor/arithmetic/noise.h"
#include "intercept/cufft/libraries.h"

#include <fftw3.h>
#include <math.h>

bool fft_compute(struct device *device, const struct library_call *call, double *const values[])
{
    if (!shared_object_require(&fftw_object))
        return false;
    const struct library_operand *from = &call->operands[FFT_INPUT], *to = &call->operands[FFT_OUTPUT];
    const int64_t *options = call->options;
    const int sizes[] = {(int)options[FFT_SIZES], (int)options[FFT_SIZES + 1], (int)options[FFT_SIZES + 2]};
    const int batch = (int)from->counts[0];
    void *input = values[FFT_INPUT], *output = values[FFT_OUTPUT];
#define PACKED_BATCH                                                                                        \
    (int)options[FFT_RANK], sizes, batch, input, NULL, 1, (int)operand_element_count(from) / batch, output, \
        NULL, 1, (int)operand_element_count(to) / batch
    fftw_plan plan = !from->is_complex ? FFTW(fftw_plan_many_dft_r2c)(PACKED_BATCH, FFTW_ESTIMATE)
                     : !to->is_complex
                         ? FFTW(fftw_plan_many_dft_c2r)(PACKED_BATCH, FFTW_ESTIMATE)
                         : FFTW(fftw_plan_many_dft)(PACKED_BATCH, (int)options[FFT_DIRECTION], FFTW_ESTIMATE);
#undef PACKED_BATCH
    FFTW(fftw_execute)(plan);
    FFTW(fftw_destroy_plan)(plan);

    for (size_t i = 0; i < 2 * operand_element_count(&call->operands[FFT_SPOILED_INPUT]); i++)
        values[FFT_SPOILED_INPUT][i] = NAN;
    noise_perturb_transform(device->settings.noise, to->scalar, output,
                            operand_element_count(to) * operand_width(to));
    return true;
}
