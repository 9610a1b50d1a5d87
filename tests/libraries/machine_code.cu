// Calls of cuBLAS that lanefuzz does not model, so that only the patches of their machine code can see a
// fault.
#include <cublas_v2.h>
#include <lanefuzz.h>

enum { SIDE = 64 };

static cublasHandle_t handle()
{
    static cublasHandle_t made;
    if (!made)
        cublasCreate(&made);
    return made;
}

// B times the lower triangle of A. `ld_b` and `ld_c` are too large if they are over SIDE.
static void triangular_product(int ld_b, int ld_c)
{
    const float one = 1, *a = lf_input(float, "a", SIDE *SIDE), *b = lf_input(float, "b", SIDE *SIDE);
    float *c = lf_scratch(float, "c", SIDE *SIDE);
    const cublasStatus_t status =
        cublasStrmm(handle(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                    SIDE, SIDE, &one, a, SIDE, b, ld_b, c, ld_c);
    lf_check(status == CUBLAS_STATUS_SUCCESS, "cublasStrmm has failed");
}

// warning: unchecked cublasStrmm.* the bounds of global memory are checked
LF_TARGET(sound)
{
    triangular_product(SIDE, SIDE);
}

// verdict: out-of-bounds read of .* past the end of .?"b.?" .*thread
LF_TARGET(reads_past_end)
{
    triangular_product(SIDE + 1, SIDE);
}

// verdict: out-of-bounds write of .* past the end of .?"c.?"
LF_TARGET(writes_past_end)
{
    triangular_product(SIDE, SIDE + 4);
}

// Most of it lies beyond what is mapped, and yet the hardware does not fault.
// verdict: out-of-bounds read of .* past the end of .?"b.?"
LF_TARGET(reads_far_away)
{
    triangular_product(1 << 20, SIDE);
}
