// A target without kernels, whose exported program runs on host_runtime.c. Its buffers lie end to end there.
#include <lanefuzz.h>

// Prints where a buffer starts within its line, and a checksum of its data.
template <class T> static void show(const char *name, const T *buffer, int count)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < count * sizeof(T); i++)
        sum = 31 * sum + ((const uint8_t *)lf_host(buffer))[i];
    printf("data %s %d %08x\n", name, (int)((uintptr_t)buffer % 256), sum);
}

static void show_items_and_structures()
{
    int *offsets, *columns;
    lf_accept(LF_SPECIAL_VALUES);
    show("floats", lf_input(float, "floats", 20), 20);
    show("halves", lf_input(__half, "halves", 20), 20);
    show("order", lf_permutation(short, "order", 20), 20);
    show("slots", lf_indices(int, "slots", 20, -5, 99, LF_SORTED | LF_DISTINCT), 20);
    show("starts", lf_offsets(int64_t, "starts", 19, 99), 20);
    show("keys", lf_crowded(float, "keys", 20, -3, 3), 20);
    lf_csr(int, "matrix", 7, 9, 20, &offsets, &columns);
    show("offsets", offsets, 8);
    show("columns", columns, 20);
}

LF_TARGET(packed)
{
    const int n = lf_size("n", 1, 128);
    int *in = lf_input(int, "in", n), *out = lf_output(int, "out", n),
        *checked = lf_output(int, "checked", n);
    cudaMemcpy(out, in, n * sizeof(int), cudaMemcpyDeviceToDevice);
    cudaMemcpy(checked, in, n * sizeof(int), cudaMemcpyDeviceToDevice);
    memcpy(lf_host(out), lf_host(in), n * sizeof(int));
    lf_check(*lf_result(checked) == *lf_host(in), "the copy differs");
    show_items_and_structures();
}
