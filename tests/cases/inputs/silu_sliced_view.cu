// SiLU of a bfloat16 matrix, eight elements at a time where the width is a multiple of eight. The launcher takes
// the pointers' alignment for granted, so a view that starts in the middle of 16 bytes faults.
// kinds: misaligned
// trigger: rows=1 width=8
// usual: rows=16 width=4096
// accept: offset-views
// under: offset=1
#include <lanefuzz.h>

template <int N> struct alignas(2 * N) Pack {
    __nv_bfloat16 values[N];
};

template <int N> __global__ void silu_rows(int width, const __nv_bfloat16 *in, __nv_bfloat16 *out)
{
    const Pack<N> *source = (const Pack<N> *)(in + blockIdx.x * width);
    Pack<N> *result = (Pack<N> *)(out + blockIdx.x * width);
    for (int p = threadIdx.x; p < width / N; p += blockDim.x) {
        Pack<N> pack = source[p];
        for (int k = 0; k < N; k++) {
            float x = __bfloat162float(pack.values[k]);
            pack.values[k] = __float2bfloat16(x / (1 + expf(-x)));
        }
        result[p] = pack;
    }
}

static void silu(int rows, int width, const __nv_bfloat16 *in, __nv_bfloat16 *out)
{
    bool wide = width % 8 == 0;
#ifdef FIXED
    wide = wide && (uintptr_t)in % 16 == 0 && (uintptr_t)out % 16 == 0;
#endif
    if (wide)
        silu_rows<8><<<rows, 128>>>(width, in, out);
    else
        silu_rows<1><<<rows, 128>>>(width, in, out);
}

static void silu_serial(int count, const __nv_bfloat16 *in, __nv_bfloat16 *out)
{
    for (int i = 0; i < count; i++) {
        float x = __bfloat162float(in[i]);
        out[i] = __float2bfloat16(x / (1 + expf(-x)));
    }
}

LF_TARGET(silu_sliced_view)
{
    int rows = lf_size("rows", 1, 64);
    int width = lf_size("width", 1, 8192);
    __nv_bfloat16 *in = lf_input(__nv_bfloat16, "in", rows * width);
    __nv_bfloat16 *out = lf_output(__nv_bfloat16, "out", rows * width);

    silu(rows, width, in, out);
    silu_serial(rows * width, lf_host(in), lf_host(out));
}
